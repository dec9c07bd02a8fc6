"""The overlay's exception."""


class CannotDrawError(Exception):
    """The overlay cannot be drawn in this window. The message gives the user the reason."""
