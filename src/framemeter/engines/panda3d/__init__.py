"""Support for Panda3D."""
