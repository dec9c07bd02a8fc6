"""Computes statistics and the causes of hitches from a capture, with NumPy."""
