"""Finds the images in a directory, and reads each as 8-bit RGBA."""

import io
import os
import unicodedata
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageFile, ImageOps, UnidentifiedImageError

from framemeter.files.locking import is_special_file
from framemeter.render.atlas_files import is_atlas_file
from framemeter.render.atlas_model import AtlasError

type Pixels = NDArray[np.uint8]  # rows, columns, RGBA

_SUFFIXES = (
    ".avif .bmp .gif .jfif .jpeg .jpg .pcx .pgm .png .ppm .qoi .tga .tif .tiff .webp".split()
)
# The format is detected from the content. Formats for which Pillow runs an external program are
# excluded.
_FORMATS = "PNG JPEG GIF BMP WEBP TIFF AVIF QOI PPM PCX TGA".split()
_SYSTEM_FILES = ("__macosx", "desktop.ini", "thumbs.db")
_MAX_LISTED_ITEMS = 10


def read_images(directory: Path, max_side: int) -> tuple[dict[str, Pixels], list[str]]:
    """Returns the images by name, and the `Atlas.notes`. Raises AtlasError if any is invalid."""
    images: dict[str, Pixels] = {}
    animated, skipped, errors = [], [], []
    for path in _walk_files(directory, ()):
        # macOS stores names in decomposed form, but typed names are in composed form.
        name = unicodedata.normalize("NFC", path.relative_to(directory).as_posix())
        if is_atlas_file(path):
            continue
        if path.suffix.lower() not in _SUFFIXES:
            skipped.append(name)
        elif name in images:
            errors.append(
                f"{path}: two files have this name, in different Unicode normalization forms"
            )
        else:
            try:
                images[name], frame_count = _read_image(path, max_side)
            except AtlasError as error:
                errors.append(str(error))
                continue
            if frame_count > 1:
                animated.append(name)
    if errors:
        raise AtlasError(_format_list(errors))
    if not images:
        raise AtlasError(f"{directory}: the directory contains no images ({' '.join(_SUFFIXES)})")
    notes = [
        f"{heading}: {_format_list(names)}"
        for heading, names in [
            ("Used only the first frame of", animated),
            ("Skipped, not a supported image format", skipped),
        ]
        if names
    ]
    return dict(sorted(images.items())), notes


def _format_list(items: list[str]) -> str:
    remainder = (
        f"; and {len(items) - _MAX_LISTED_ITEMS:,} more" if len(items) > _MAX_LISTED_ITEMS else ""
    )
    return "; ".join(items[:_MAX_LISTED_ITEMS]) + remainder


def _walk_files(directory: Path, ancestors: tuple[str, ...]) -> Iterator[Path]:
    real_path = os.path.realpath(directory)
    if real_path in ancestors:  # a symbolic link cycle
        return
    for path in sorted(directory.iterdir(), key=lambda path: path.name):
        if not path.name.startswith(".") and path.name.lower() not in _SYSTEM_FILES:
            yield from _walk_files(path, (*ancestors, real_path)) if path.is_dir() else [path]


def _read_image(path: Path, max_side: int) -> tuple[Pixels, int]:
    """Returns the first frame, with EXIF rotation applied, and the number of frames."""
    try:
        if is_special_file(path):
            raise ValueError("not a regular file")
        # Pillow warns about large images and unusual metadata. The size is checked below.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            if max(image.size) > max_side:
                size = f"{image.width}x{image.height}"
                raise ValueError(
                    f"the image is {size}, but a page has room for {max_side}x{max_side}"
                )
            frame_count = getattr(image, "n_frames", 1)
            if image.format == "PNG" and "transparency" in image.info:
                _scale_color_key(image)
            return _convert_to_rgba(ImageOps.exif_transpose(image)), frame_count
    except UnidentifiedImageError:
        raise AtlasError(f"{path}: the file is corrupt or is not an image") from None
    except Exception as error:  # Pillow's decoders raise many exception types
        raise AtlasError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def _scale_color_key(png: ImageFile.ImageFile) -> None:
    """Scales the transparent color to 8 bits. Pillow scales the pixels, but not always the key."""
    color_key, raw_mode = png.info["transparency"], png.tile[0].args
    if raw_mode == "RGB;16B":
        png.info["transparency"] = tuple(channel >> 8 for channel in color_key)
    elif max_value := {"1": 1, "L;2": 3, "L;4": 15}.get(str(raw_mode)):
        png.info["transparency"] = (color_key & max_value) * 255 // max_value


def _convert_to_rgba(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips these at 255, which turns nearly everything white.
        values = np.asarray(image)
        max_value = 1 if image.mode == "F" else 0xFFFF
        if not (values.min() >= 0 and values.max() <= max_value):
            raise ValueError(f"pixel values must be between 0 and {max_value}")
        grey = np.rint(values * 255) if image.mode == "F" else values >> 8
        alpha = np.where(values == image.info.get("transparency", -1), 0, 255)
        return np.dstack([grey, grey, grey, alpha]).astype(np.uint8)
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        source_profile, srgb_profile = io.BytesIO(profile), ImageCms.createProfile("sRGB")
        image = ImageCms.buildTransform(source_profile, srgb_profile, "CMYK", "RGB").apply(image)
    return np.asarray(image.convert("RGBA"))
