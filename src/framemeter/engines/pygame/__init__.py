"""Support for pygame."""
