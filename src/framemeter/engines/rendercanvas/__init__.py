"""Support for rendercanvas."""
