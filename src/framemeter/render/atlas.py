"""Packs many images into a few textures, so that sprites can share a draw call."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from framemeter.render.atlas_model import AtlasError, Page, Region, create_region

try:
    from framemeter.render import atlas_files, atlas_images, atlas_layout
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'atlases need Pillow and rectangle-packer: pip install "framemeter[atlas]"', name=error.name
    ) from error

# The largest texture that common GPUs support. A page of this size holds 1 GB of pixels.
_MAX_PAGE_SIZE = 16384


@dataclass(frozen=True)
class Atlas:
    """Texture pages, and the region of each image on them."""

    pages: tuple[Page, ...]
    regions: dict[str, Region] = field(repr=False)
    """Keyed by each file's path relative to the input directory, such as "enemies/bat.png"."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    """Messages that list the skipped files, and the animations reduced to their first frame."""

    @classmethod
    def pack(
        cls,
        directory: str | os.PathLike[str],
        *,
        max_size: int = 4096,
        padding: int = 2,
        extrude: int = 1,
    ) -> Self:
        """Packs the images in `directory` and its subdirectories.

        Args:
            directory: The directory to read images from.
            max_size: The maximum width and height of a page, in pixels, up to 16384.
            padding: The number of transparent pixels between adjacent images.
            extrude: The number of pixels by which each image's edge is repeated outwards.

        Raises:
            AtlasError: An option is out of range, or images are unreadable or too large.
        """
        if padding < 0 or extrude < 0:
            raise AtlasError(
                f"padding and extrude cannot be negative, but are {padding} and {extrude}"
            )
        if not 2 * extrude < max_size <= _MAX_PAGE_SIZE:
            raise AtlasError(
                f"max_size must be from {2 * extrude + 1} to {_MAX_PAGE_SIZE}, not {max_size}"
            )
        if padding > max_size:
            raise AtlasError(f"padding must be at most max_size ({max_size}), not {padding}")
        images, notes = atlas_images.read_images(Path(directory), max_side=max_size - 2 * extrude)
        names = list(images)
        # A cell's padding is on its right and bottom sides, where it may extend past the page.
        margin = 2 * extrude + padding
        cell_sizes = [
            (image.shape[1] + margin, image.shape[0] + margin) for image in images.values()
        ]
        pages: list[Page] = []
        regions = {}
        for positions in atlas_layout.pack_rectangles(cell_sizes, max_size + padding):
            page_width, page_height = (
                side - padding for side in atlas_layout.get_bounding_size(cell_sizes, positions)
            )
            pixels = np.zeros((page_height, page_width, 4), np.uint8)
            for index, (x, y) in positions.items():
                image = images.pop(names[index])
                extruded = np.pad(image, [(extrude, extrude), (extrude, extrude), (0, 0)], "edge")
                pixels[y : y + extruded.shape[0], x : x + extruded.shape[1]] = extruded
                rect = (x + extrude, y + extrude, image.shape[1], image.shape[0])
                regions[names[index]] = create_region(len(pages), (page_width, page_height), rect)
            pages.append(Page((page_width, page_height), pixels.tobytes()))
        return cls(tuple(pages), {name: regions[name] for name in names}, tuple(notes))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads the atlas whose first JSON file is `path`, as written by `save`."""
        pages, regions = atlas_files.read_atlas(Path(path))
        return cls(tuple(pages), regions)

    def save(self, path: str | os.PathLike[str]) -> list[Path]:
        """Writes TexturePacker's JSON (hash) format to `path`. Returns each page's JSON file."""
        return atlas_files.write_atlas(Path(path), self.pages, self.regions)
