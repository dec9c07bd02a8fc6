"""Support for moderngl."""
