"""Fits a model's thresholds and probabilities on `val`."""
