"""Reserves a capture's path, from before the program starts until after the report is printed."""

import os
import tempfile
from contextlib import suppress
from typing import Self

from framemeter.files import locking
from framemeter.recorder.sinks import capture_paths


class CaptureReservation:
    """Locks `path`. An earlier capture there is set aside until it is discarded or restored."""

    def __init__(self, path: str | None, default_stem: str) -> None:
        """If `path` is None, creates a new name from `default_stem`. Raises OSError on failure."""
        self.previous_path: str | None = None
        if path is not None:
            claim = capture_paths.claim_path(path)
            self._file, self.previous_path = claim.file, claim.previous_path
        else:
            try:
                self._file = capture_paths.create_numbered(default_stem)
            except OSError:
                directory = tempfile.mkdtemp(prefix="framemeter-")
                self._file = capture_paths.create_numbered(os.path.join(directory, default_stem))
        self.path = str(self._file.name)

    def allow_replacement(self) -> None:
        """Lets the flight recorder replace the file, which an open handle prevents on Windows."""
        locking.close_before_rename(self._file)

    def renew_lock(self) -> None:
        """Locks the file with which the flight recorder has replaced the reserved one."""
        if os.path.isfile(self.path) and not locking.is_at_path(self._file, self.path):
            with suppress(OSError), self._file:
                self._file = locking.open_shared(self.path)

    def discard_previous(self) -> None:
        if self.previous_path:
            with suppress(OSError):
                os.unlink(self.previous_path)

    def roll_back(self, keep_new: bool) -> str | None:
        """Restores what was at the path. With `keep_new`, returns the new capture's new path."""
        target, new_path = os.path.realpath(self.path), None
        locking.close_before_rename(self._file)
        if keep_new:
            with capture_paths.create_numbered(*os.path.splitext(target)) as file:
                new_path = str(file.name)
            os.replace(target, new_path)
        if self.previous_path:
            os.replace(self.previous_path, target)
        elif os.path.isfile(target) and not os.path.getsize(target):
            os.unlink(target)
        return new_path

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
