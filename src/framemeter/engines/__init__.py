"""Engine support: one directory for each engine, listed in `registry`."""
