"""Turns labels in other tools' formats, and saved reviews, into a dataset."""
