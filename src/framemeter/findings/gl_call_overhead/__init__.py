"""Avoidable cost in each OpenGL call: `gl-error-checks` and `redundant-state`."""
