"""Several presents in one frame."""
