"""Every image format decodes to the same pixels as in ImageMagick."""

import shlex
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image
from support import require_program

from framemeter.render import Atlas, AtlasError

CONVERT_OPTIONS = [
    "-colors 16 PNG8:palette.png",
    "-colors 16 -define png:color-type=3 palette-alpha.png",
    "-colorspace Gray -alpha off -depth 8 grey.png",
    "-colorspace Gray -depth 8 grey-alpha.png",
    "-alpha off -monochrome one-bit.png",
    "-colorspace Gray -alpha off -define png:bit-depth=16 -depth 16 grey16.png",
    "-colorspace Gray -define png:bit-depth=16 -depth 16 grey-alpha16.png",
    "-colorspace Gray -alpha off -depth 16 -define tiff:endian=msb grey16.tif",
    "-colorspace Gray -alpha off -depth 16 grey16.pgm",
    "-colorspace Gray -alpha off -depth 32 -define quantum:format=floating-point float.tif",
    "PNG48:rgb16.png",
    "PNG64:rgba16.png",
    "-interlace PNG interlaced.png",
    "-alpha off PHOTO.JPG",
    "-alpha off -colorspace Gray grey.jpeg",
    "-alpha off -colorspace CMYK print.jpg",
    "-alpha off -colorspace CMYK print.tiff",
    "-orient RightTop turned.tif",
    "keyed.gif",
    "alpha.bmp",
    "-define webp:lossless=true alpha.webp",
]


def run_imagemagick(directory, *arguments):
    command = [require_program("convert"), *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, check=True).stdout


def normalize_transparent_pixels(pixels):
    """Zeroes fully transparent pixels, whose color is irrelevant."""
    return np.where(pixels[..., 3:] == 0, 0, pixels).astype(int).ravel()


def assert_matches_imagemagick(images, name):
    actual = images.get_region_pixels(Atlas.pack(images.directory), name)
    raw = run_imagemagick(
        images.directory, name, "-auto-orient", "-colorspace", "sRGB", "-depth", "8", "RGBA:-"
    )
    expected = np.frombuffer(raw, np.uint8).reshape(actual.shape)
    assert np.ptp(expected[..., :3]) > 100
    assert (
        np.abs(normalize_transparent_pixels(actual) - normalize_transparent_pixels(expected)).max()
        <= 2
    )


@pytest.mark.parametrize("options", CONVERT_OPTIONS, ids=lambda options: options.split()[-1])
def test_format_matches_imagemagick(images, options):
    images.add_image("source.png", (16, 8))
    run_imagemagick(images.directory, "source.png", *shlex.split(options))
    assert_matches_imagemagick(images, options.split()[-1].rpartition(":")[2])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(images, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    pixels = np.random.default_rng(1).integers(0, 256, (8, 16, 3), np.uint8)
    Image.fromarray(pixels).save(images.directory / "photo.jpg", exif=exif, subsampling=0)
    assert_matches_imagemagick(images, "photo.jpg")


@pytest.mark.parametrize(
    ("bits", "color_type", "row", "key"),
    [
        (1, 0, "80", "0001"),
        (2, 0, "70", "0001"),
        (4, 0, "5f", "0005"),
        (8, 0, "55ff", "0055"),
        (16, 0, "5555 5556", "5555"),
        (8, 2, "ff00ff 102030", "00ff 0000 00ff"),
        (16, 2, "ff0000118000 100020003000", "ff00 0011 8000"),
    ],
)
def test_png_color_key_at_every_bit_depth(images, bits, color_type, row, key):
    chunks = [
        b"IHDR" + struct.pack(">2I5B", 2, 1, bits, color_type, 0, 0, 0),
        b"tRNS" + bytes.fromhex(key),
        b"IDAT" + zlib.compress(b"\0" + bytes.fromhex(row)),
        b"IEND",
    ]
    encoded_chunks = [
        struct.pack(f">I{len(chunk)}sI", len(chunk) - 4, chunk, zlib.crc32(chunk))
        for chunk in chunks
    ]
    (images.directory / "key.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(encoded_chunks))
    assert images.get_region_pixels(Atlas.pack(images.directory), "key.png")[0, :, 3].tolist() == [
        0,
        255,
    ]


@pytest.mark.parametrize("name", ["walk.gif", "walk.png", "walk.webp"])
def test_animation_uses_first_frame_and_adds_a_note(images, name):
    first, *rest = (Image.new("RGB", (4, 4), color) for color in ("red", "blue", "green"))
    first.save(images.directory / name, save_all=True, append_images=rest, lossless=True)
    atlas = Atlas.pack(images.directory)
    assert (images.get_region_pixels(atlas, name) == (255, 0, 0, 255)).all()
    assert atlas.notes == (f"Used only the first frame of: {name}",)


def test_rejects_float_values_out_of_range(images):
    Image.new("F", (2, 2), 300).save(images.directory / "heights.tif")
    with pytest.raises(AtlasError, match=r"heights\.tif: pixel values must be between 0 and 1"):
        Atlas.pack(images.directory)
