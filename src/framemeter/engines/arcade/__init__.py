"""Support for arcade."""
