"""A chart as files."""
