"""Compares two sets of captures, and tests whether each change is larger than noise."""
