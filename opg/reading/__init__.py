"""Decodes image files into arrays."""
