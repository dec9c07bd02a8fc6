"""Chooses a capture's file, so that each has one writer and no earlier capture is lost."""

import itertools
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO

from framemeter.files import atomic, locking
from framemeter.format import constants
from framemeter.instrumentation import errors

SUFFIX = ".fmeter"
MAX_PREVIOUS_CAPTURES = 3


@dataclass(eq=False, repr=False)
class ClaimedFile:
    """An empty, locked file. `previous_path` is where the earlier capture at its path was moved."""

    file: FileIO
    previous_path: str | None = None


def claim_path(path: str) -> ClaimedFile:
    """Lock `path`, or a numbered name if another recording has it. May raise OSError."""
    if locking.is_special_file(path):
        return ClaimedFile(FileIO(path, "w"))
    previous_path, original = None, None
    while file := locking.open_unused(path, mode=0o600 if original else 0o666):
        status = os.fstat(file.fileno())
        if not status.st_size:
            if original:
                atomic.copy_permissions(original, file)
            return ClaimedFile(file, previous_path)
        with file:
            _check_is_capture(path)
            target = os.path.realpath(path)
            number = max(_list_previous_captures(target), default=0) + 1
            previous_path, original = _format_previous_path(target, number), status
            locking.close_before_rename(file)
            os.rename(target, previous_path)
    file = create_numbered(*os.path.splitext(path))
    errors.warn_once(f"another recording is writing {path}, so this one goes to {file.name}")
    return ClaimedFile(file)


def create_numbered(stem: str, suffix: str = SUFFIX) -> FileIO:
    """Create and lock `stem.fmeter`, or `stem-2.fmeter` and so on if that exists."""
    for number in itertools.count(1):
        path = f"{stem}{f'-{number}' if number > 1 else ''}{suffix}"
        with suppress(FileExistsError):
            if file := locking.open_unused(path, os.O_CREAT | os.O_EXCL):
                return file
    raise AssertionError("unreachable")


def prune_previous_captures(path: str) -> None:
    """Delete all but the latest `MAX_PREVIOUS_CAPTURES` that `claim_path` has renamed."""
    target = os.path.realpath(path)
    with suppress(OSError):
        for number in sorted(_list_previous_captures(target))[:-MAX_PREVIOUS_CAPTURES]:
            previous_path = _format_previous_path(target, number)
            with suppress(OSError):
                if os.path.isfile(previous_path) and (
                    file := locking.open_unused(previous_path, 0)
                ):
                    with file:
                        _check_is_capture(previous_path)
                        locking.close_before_rename(file)
                        os.unlink(previous_path)


def _check_is_capture(path: str) -> None:
    atomic.check_replaceable(
        path, "a capture", lambda head: constants.MAGIC.startswith(head[: len(constants.MAGIC)])
    )


def _format_previous_path(path: str, number: int) -> str:
    stem, suffix = os.path.splitext(path)
    return f"{stem}.previous-{number}{suffix}"


def _list_previous_captures(path: str) -> list[int]:
    directory, name = os.path.split(path)
    stem, suffix = map(re.escape, os.path.splitext(name))
    # Case is ignored because the file system may ignore it.
    pattern = re.compile(rf"{stem}\.previous-([1-9][0-9]*){suffix}", re.IGNORECASE)
    return [int(match[1]) for match in map(pattern.fullmatch, os.listdir(directory)) if match]
