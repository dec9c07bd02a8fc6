"""Presents results as terminal text, Markdown and JSON."""
