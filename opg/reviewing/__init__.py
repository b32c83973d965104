"""Readers correct charts: their saved reviews, their consensus, and the server."""
