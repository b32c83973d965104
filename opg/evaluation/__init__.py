"""The metrics of the paper, and the published numbers to set them beside."""
