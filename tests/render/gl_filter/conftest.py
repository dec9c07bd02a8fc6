from graphics.fixtures import programs, uncompiled_environment  # noqa: F401
