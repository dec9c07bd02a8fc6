"""Writing files safely: advisory locks and atomic replacement. Standard library only."""
