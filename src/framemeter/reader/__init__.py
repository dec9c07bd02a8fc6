"""Reads a capture into NumPy tables and typed records."""
