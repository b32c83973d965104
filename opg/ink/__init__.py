"""What was drawn on a radiograph is found and inpainted before any network sees it."""
