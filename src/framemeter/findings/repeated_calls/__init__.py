"""Calls that repeat the previous frame's work."""
