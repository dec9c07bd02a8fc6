"""The value types of a texture atlas."""

from dataclasses import dataclass, field


class AtlasError(ValueError):
    """An invalid image, atlas file or packing option. The message identifies it."""


@dataclass(frozen=True, slots=True)
class Page:
    """One texture of an atlas. `size` is its width and height in pixels."""

    size: tuple[int, int]
    rgba: bytes = field(repr=False)
    """Four bytes per pixel, top row first, with straight alpha."""


@dataclass(frozen=True, slots=True)
class Region:
    """The location of one image. `page` is an index into `Atlas.pages`."""

    page: int
    rect: tuple[int, int, int, int]
    """x, y, width and height, in pixels from the page's top left corner."""
    uv: tuple[float, float, float, float]
    """Left, top, right and bottom, for a texture created from `Page.rgba` without flipping."""


def create_region(page: int, page_size: tuple[int, int], rect: tuple[int, int, int, int]) -> Region:
    (page_width, page_height), (x, y, width, height) = page_size, rect
    uv = (x / page_width, y / page_height, (x + width) / page_width, (y + height) / page_height)
    return Region(page, rect, uv)
