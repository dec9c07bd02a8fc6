"""Printing and logging in every frame."""
