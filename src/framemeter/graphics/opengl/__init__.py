"""Counters, timers and debug output for OpenGL."""
