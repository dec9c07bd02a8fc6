"""Support for pygfx."""
