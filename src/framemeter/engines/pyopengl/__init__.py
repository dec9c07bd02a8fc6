"""Support for PyOpenGL."""
