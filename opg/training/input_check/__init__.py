"""Trains and measures the screen of `opg.inference.screen`."""
