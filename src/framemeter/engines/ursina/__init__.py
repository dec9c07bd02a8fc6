"""Support for Ursina."""
