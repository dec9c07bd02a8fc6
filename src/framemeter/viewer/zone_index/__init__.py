"""A lazily built index of zones, so that a query costs the same in a capture of any length."""
