"""Many small draw calls that could be one: `unbatched-draws` and `texture-switches`."""
