"""Charts many files into one folder, and goes on where it stopped."""
