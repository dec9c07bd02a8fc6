import numpy as np
import pytest
from PIL import Image


class ImageDirectory:
    """A directory of random images, with the expected pixels of each."""

    def __init__(self, directory):
        self.directory, self.pixels = directory, {}
        directory.mkdir()

    def add_image(self, name, size=(9, 7), opaque=False):
        rng = np.random.default_rng(len(self.pixels))
        self.pixels[name] = pixels = rng.integers(0, 256, (size[1], size[0], 4), np.uint8)
        pixels[..., 3] |= 255 * opaque
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(self.directory / name, "PNG")

    def assert_packed_in(self, atlas):
        assert list(atlas.regions) == sorted(self.pixels)
        for name, pixels in self.pixels.items():
            assert np.array_equal(self.get_region_pixels(atlas, name), pixels), name

    @staticmethod
    def get_region_pixels(atlas, name, border=0):
        region = atlas.regions[name]
        page, (x, y, width, height) = atlas.pages[region.page], region.rect
        pixels = np.frombuffer(page.rgba, np.uint8).reshape(*page.size[::-1], 4)
        return pixels[y - border : y + height + border, x - border : x + width + border]


@pytest.fixture
def images(tmp_path):
    return ImageDirectory(tmp_path / "art")
