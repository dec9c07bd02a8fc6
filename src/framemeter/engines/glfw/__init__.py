"""Support for glfw."""
