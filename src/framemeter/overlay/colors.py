"""The overlay's palette. A pixel of a canvas is an index into `PALETTE`."""

# Each color has a ramp of this many steps up from the background, for antialiased text.
RAMP_LENGTH = 16
BACKGROUND_RGB = (17, 20, 28)
_RAMP_ENDS = [BACKGROUND_RGB]


def _add_color(red: int, green: int, blue: int) -> int:
    """Return the palette index of the color at full intensity, which is the end of its ramp."""
    _RAMP_ENDS.append((red, green, blue))
    return RAMP_LENGTH * len(_RAMP_ENDS) - 1


GRAPH_BACKGROUND = _add_color(26, 31, 43)
BORDER = _add_color(54, 62, 82)
WAIT = _add_color(44, 58, 80)
TEXT = _add_color(232, 237, 245)
DIM_TEXT = _add_color(142, 153, 175)
NORMAL = _add_color(64, 208, 160)
WARNING = _add_color(250, 190, 70)
HITCH = _add_color(255, 98, 106)
ACCENT = _add_color(110, 180, 255)
OVERHEAD = _add_color(200, 140, 255)

PALETTE = [
    tuple(
        round(start + (end - start) * step / (RAMP_LENGTH - 1))
        for start, end in zip(BACKGROUND_RGB, end_rgb, strict=True)
    )
    for end_rgb in _RAMP_ENDS
    for step in range(RAMP_LENGTH)
]
