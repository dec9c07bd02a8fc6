"""Collections that only grow."""
