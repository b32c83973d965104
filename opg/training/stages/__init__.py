"""The paper's three training stages."""
