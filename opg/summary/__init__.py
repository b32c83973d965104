"""From charts and their reviews to a study's tables."""
