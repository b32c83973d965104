"""Trains and measures the network of `opg.charting.input_check`."""
