"""Support for pyglet."""
