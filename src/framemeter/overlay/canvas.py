"""An indexed-color image. Each drawing operation is a few slice assignments, which is fast."""

import functools

from framemeter.overlay.colors import PALETTE, RAMP_LENGTH
from framemeter.overlay.font import Font


class Canvas:
    """`pixels` starts with the top row. `left` and `top` are its position in the window.

    Drawing is clipped to the canvas.
    """

    def __init__(self, left: int, top: int, width: int, height: int) -> None:
        self.left, self.top, self.width, self.height = left, top, width, height
        self.pixels = bytearray(width * height)
        # Increases with each redraw, so that a backend knows when to upload the pixels again.
        self.version = 0

    def fill_rect(self, x: int, y: int, width: int, height: int, color: int) -> None:
        left, right = max(x, 0), min(x + width, self.width)
        top, bottom = max(y, 0), min(y + height, self.height)
        if left >= right or top >= bottom:
            return
        pixels, stride = self.pixels, self.width
        if right - left < bottom - top:
            column = bytes([color]) * (bottom - top)
            for start in range(top * stride + left, top * stride + right):
                pixels[start : bottom * stride : stride] = column
        else:
            row = bytes([color]) * (right - left)
            for start in range(top * stride + left, bottom * stride, stride):
                pixels[start : start + len(row)] = row

    def outline_rect(self, x: int, y: int, width: int, height: int, color: int) -> None:
        self.fill_rect(x, y, width, 1, color)
        self.fill_rect(x, y + height - 1, width, 1, color)
        self.fill_rect(x, y, 1, height, color)
        self.fill_rect(x + width - 1, y, 1, height, color)

    def paste_columns(self, x: int, y: int, height: int, columns: bytes) -> None:
        """Draw a block of pixels that is stored in column-major order."""
        start_column, end_column = max(-x, 0), min(len(columns) // height, self.width - x)
        if start_column >= end_column:
            return
        columns = columns[start_column * height : end_column * height]
        pixels, stride, width = self.pixels, self.width, end_column - start_column
        for row in range(max(-y, 0), min(height, self.height - y)):
            start = (y + row) * stride + x + start_column
            pixels[start : start + width] = columns[row::height]

    def draw_text(self, x: int, y: int, font: Font, text: str, color: int) -> int:
        """Draw `text` with its background, and return the x at which it ends."""
        columns = font.render_columns(text).translate(_get_ramp_table(color))
        self.paste_columns(x, y, font.height, columns)
        return x + len(columns) // font.height

    def to_rgb(self, *, is_bgr: bool = False) -> bytearray:
        """Return three bytes for each pixel, with the top row first."""
        data = bytearray(3 * len(self.pixels))
        for offset, channel in enumerate((2, 1, 0) if is_bgr else (0, 1, 2)):
            data[offset::3] = self.pixels.translate(_get_channel_table(channel))
        return data


@functools.cache
def _get_ramp_table(color: int) -> bytes:
    """Return the `translate` table from glyph coverage to the palette indices of `color`."""
    return bytes(range(color - RAMP_LENGTH + 1, color + 1)).ljust(256, b"\0")


@functools.cache
def _get_channel_table(channel: int) -> bytes:
    """Return the `translate` table from palette indices to the values of one RGB channel."""
    return bytes(rgb[channel] for rgb in PALETTE).ljust(256, b"\0")
