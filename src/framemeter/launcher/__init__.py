"""Starts the recorder in another process: a new child, or a program that is already running."""
