"""Labelled studies: their layout on disk, checks, and the examples drawn from them."""
