"""Support for Pyxel."""
