from graphics.fixtures import programs  # noqa: F401
