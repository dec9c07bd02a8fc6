"""Support for moderngl-window."""
