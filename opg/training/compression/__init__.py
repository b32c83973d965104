"""Low-rank compression of trained convolutions."""
