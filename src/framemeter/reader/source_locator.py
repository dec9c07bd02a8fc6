"""Finds a capture's source files. A capture is untrusted, so it cannot name any other file."""

import enum
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path

from framemeter.format import anonymizer
from framemeter.format.source_hash import compute_source_hash, read_source_bytes
from framemeter.reader.capture import Capture


class SourceMatch(enum.Enum):
    """How a file on disk relates to the one that ran. The best comes first."""

    IDENTICAL = enum.auto()
    EDITED = enum.auto()  # it differs, and is in the directory where the program ran
    UNVERIFIABLE = enum.auto()  # the capture has no hash of it
    DIFFERENT = enum.auto()  # it differs, and may be another project's


@dataclass(frozen=True)
class SourceFile:
    text: str
    match: SourceMatch


def find_source(capture: Capture, name: str) -> SourceFile | None:
    """Return the best match for `name`, which is a site's relative path."""
    expected_hash, candidates = capture.source_hashes.get(name), []
    for directory, is_original in _list_directories(capture):
        path = _resolve_within(directory, name)
        if path is None or (data := read_source_bytes(path)) is None:
            continue
        if expected_hash is None:
            match = SourceMatch.UNVERIFIABLE
        elif compute_source_hash(data) == expected_hash:
            match = SourceMatch.IDENTICAL
        else:
            match = SourceMatch.EDITED if is_original else SourceMatch.DIFFERENT
        try:
            candidates.append(SourceFile(decode_source(data), match))
        except SyntaxError, ValueError, LookupError:
            continue
    return min(candidates, key=lambda source: source.match.value, default=None)


def _list_directories(capture: Capture) -> Iterator[tuple[str, bool]]:
    """Yield each project directory, and whether the program is known to have run there."""
    chosen_by_user = [os.getcwd(), os.path.dirname(capture.path)]
    root = capture.info.root
    for directory in anonymizer.expand_location(root):
        # A crafted capture cannot guess a directory's inode, except for a mount point's.
        if capture.info.root_inode and _get_inode(directory) == capture.info.root_inode:
            if not os.path.ismount(directory):
                yield directory, True
        for parent in chosen_by_user:
            if resolved := _resolve_within(parent, directory):
                yield resolved, False
    yield from ((directory, False) for directory in chosen_by_user)
    if installed := anonymizer.PACKAGE_DIRECTORY.match(root := root.replace("\\", "/")):
        for entry in sys.path:
            if anonymizer.PACKAGE_DIRECTORY.fullmatch(entry.replace(os.sep, "/")):
                if package := _resolve_within(entry, root[installed.end() :]):
                    yield package, False


def _resolve_within(directory: str, stored: str) -> str | None:
    """Return the real path of `stored`, unless `..` or a link leads out of `directory`."""
    base = Path(os.path.realpath(directory))
    for name in anonymizer.expand_location(stored):
        try:
            path = os.path.realpath(base / name)
        except OSError, ValueError:
            continue
        if Path(path).is_relative_to(base):
            return path
    return None


def _get_inode(directory: str) -> int | None:
    try:
        return os.stat(directory).st_ino or None
    except OSError, ValueError:
        return None
