"""Reads and writes TexturePacker's JSON (hash) format, with a PNG file beside each JSON file.

The format allows one image per JSON file. Additional pages have their own files, which the first
JSON file lists under `related_multi_packs`.
"""

import errno
import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

from PIL import Image, PngImagePlugin

from framemeter.files.atomic import AtomicFile
from framemeter.files.locking import get_status
from framemeter.render.atlas_model import AtlasError, Page, Region, create_region

_APP_NAME = "framemeter"


def is_atlas_file(path: Path) -> bool:
    """Returns whether the PNG or JSON file at `path` belongs to an atlas that framemeter wrote."""
    if path.suffix == ".png" and path.is_file():
        with suppress(Exception), PngImagePlugin.PngImageFile(path) as image:
            if image.info.get("Software") == _APP_NAME:
                return True
    # A PNG optimizer may have stripped the image's metadata.
    json_path = path.with_suffix(".json")
    with suppress(OSError, ValueError, LookupError, TypeError):
        meta = json.loads(json_path.read_bytes() if json_path.is_file() else b"")["meta"]
        return meta["app"] == _APP_NAME and (path == json_path or meta["image"] == path.name)
    return False


def _get_json_path(first_path: Path, page_index: int) -> Path:
    return (
        first_path.with_name(f"{first_path.stem}.page{page_index + 1}.json")
        if page_index
        else first_path
    )


def check_json_suffix(path: Path) -> None:
    if path.suffix.lower() != ".json":
        raise AtlasError(f"{path}: the output path must end in .json")


def write_atlas(path: Path, pages: Sequence[Page], regions: Mapping[str, Region]) -> list[Path]:
    """Returns each page's JSON file. No file is replaced until all have been written."""
    check_json_suffix(path)
    json_paths = [_get_json_path(path, page_index) for page_index in range(len(pages))]
    # The first JSON file is committed last, so a process that waits for it finds all the others.
    targets = [
        file
        for json_path in reversed(json_paths)
        for file in (json_path.with_suffix(".png"), json_path)
    ]
    for target in targets:
        if target.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(target))
        if (status := get_status(target)) and status.st_size and not is_atlas_file(target):
            raise AtlasError(f"{target}: the file exists and is not part of an atlas")
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanups:
        files = {
            target.name: cleanups.enter_context(closing(AtomicFile(target))) for target in targets
        }
        try:
            for name, content in _encode_files(json_paths, pages, regions):
                files[name].file.write(content)
                files[name].file.flush()
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from error
        for atomic_file in files.values():
            atomic_file.commit()
    for page_index in count(len(pages)):
        json_path = _get_json_path(path, page_index)
        stale_files = [
            file for file in (json_path.with_suffix(".png"), json_path) if is_atlas_file(file)
        ]
        if not stale_files:
            break
        for file in stale_files:
            file.unlink(missing_ok=True)
    return json_paths


def _encode_files(
    json_paths: list[Path], pages: Sequence[Page], regions: Mapping[str, Region]
) -> Iterator[tuple[str, bytes]]:
    frames: list[dict[str, object]] = [{} for _ in pages]
    for name, region in regions.items():
        x, y, width, height = region.rect
        frames[region.page][name] = {
            "frame": {"x": x, "y": y, "w": width, "h": height},
            "rotated": False,
            "trimmed": False,
            "spriteSourceSize": {"x": 0, "y": 0, "w": width, "h": height},
            "sourceSize": {"w": width, "h": height},
        }
    png_metadata = PngImagePlugin.PngInfo()
    png_metadata.add_text("Software", _APP_NAME)
    for json_path, page, page_frames in zip(json_paths, pages, frames, strict=True):
        image_name = json_path.with_suffix(".png").name
        meta: dict[str, object] = {
            "app": _APP_NAME,
            "version": "1.0",
            "image": image_name,
            "format": "RGBA8888",
            "size": {"w": page.size[0], "h": page.size[1]},
            "scale": "1",
        }
        if json_path is json_paths[0] and json_paths[1:]:
            meta["related_multi_packs"] = [other.name for other in json_paths[1:]]
        png = io.BytesIO()
        Image.frombytes("RGBA", page.size, page.rgba).save(png, "PNG", pnginfo=png_metadata)
        yield image_name, png.getvalue()
        yield (
            json_path.name,
            f"{json.dumps({'frames': page_frames, 'meta': meta}, indent=1)}\n".encode(),
        )


def read_atlas(path: Path) -> tuple[list[Page], dict[str, Region]]:
    pages: list[Page] = []
    regions: dict[str, Region] = {}
    json_paths = [path]
    for page_index, json_path in enumerate(json_paths):
        try:
            content = json.loads(json_path.read_bytes())
            if not page_index:
                json_paths += [
                    path.parent / name for name in content["meta"].get("related_multi_packs", ())
                ]
            with Image.open(json_path.parent / content["meta"]["image"], formats=["PNG"]) as image:
                pages.append(Page(image.size, image.convert("RGBA").tobytes()))
            for name, frame in content["frames"].items():
                regions[name] = create_region(
                    page_index, image.size, _parse_rect(name, frame, image.size)
                )
        except AtlasError as error:
            raise AtlasError(f"{json_path}: {error}") from None
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
            detail = f"missing key {error}" if isinstance(error, KeyError) else error
            raise AtlasError(f"{json_path}: not TexturePacker's JSON (hash): {detail}") from error
    return pages, dict(sorted(regions.items()))


def _parse_rect(name: str, frame: Any, page_size: tuple[int, int]) -> tuple[int, int, int, int]:
    x, y, width, height = (int(frame["frame"][key]) for key in "xywh")
    if frame.get("rotated") or frame.get("trimmed"):
        raise AtlasError(f"{name} is rotated or trimmed, which Region does not support")
    if min(x, y) < 0 or x + width > page_size[0] or y + height > page_size[1]:
        raise AtlasError(f"{name} lies outside its page of {page_size[0]}x{page_size[1]} pixels")
    return x, y, width, height
