"""Readers correct charts: their saved reviews, what these come to, and the server."""
