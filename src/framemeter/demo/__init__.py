"""Neon Drift: a self-playing pygame game with deliberate performance defects."""
