"""Support for raylib and pyray."""
