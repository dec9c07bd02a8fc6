"""Support for wgpu."""
