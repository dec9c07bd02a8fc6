"""OpenGL objects that are never released: `gl-leak`."""
