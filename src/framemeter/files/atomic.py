"""Replaces a file atomically, and preserves its mode, owner and links."""

import errno
import os
import re
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from io import BufferedRandom, FileIO

from framemeter.files import locking

# The number of leading bytes of an existing file that `is_replaceable` receives.
HEAD_BYTES = 4096
_TEMPORARY_NAME = re.compile(r"\.framemeter-[0-9a-f]{16}\.part")
_COPY_BYTES = 1 << 20
_REPLACE_ATTEMPTS = 20
_RETRY_SECONDS = 0.05
# Each path is added before its file is created, so that a signal cannot leave an untracked file.
_pending_paths: set[str] = set()


class AtomicFile:
    """Collects bytes in a hidden temporary file, which `commit` moves to `path`.

    A `with` block commits if it succeeds. The temporary file is beside the target, or in
    `staging_directory`. Temporary files that killed processes left there are removed first.
    """

    def __init__(
        self, path: str | os.PathLike[str], staging_directory: str | os.PathLike[str] | None = None
    ) -> None:
        self.path = os.fspath(path)
        self._target = os.path.realpath(path)
        directory = os.fspath(staging_directory or os.path.dirname(self._target))
        remove_abandoned_files(directory)
        try:
            self._raw = _create_temporary_file(directory, self._target)
        except OSError as error:
            raise self._with_target_path(error) from None
        self.file = BufferedRandom(self._raw, _COPY_BYTES)

    def commit(self) -> None:
        try:
            self.file.flush()
            status = locking.get_status(self._target)
            if status and stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
                self._copy_to_target()
            else:
                locking.close_before_rename(self._raw)
                _replace_file(self._raw.name, self._target)
        except OSError as error:
            raise self._with_target_path(error) from None

    def close(self) -> None:
        """Discards any uncommitted data."""
        # Closing the buffer would try again to write to a full disk.
        with suppress(OSError):
            self._raw.close()
        _remove_pending_file(self._raw.name)

    def __enter__(self) -> BufferedRandom:
        return self.file

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        try:
            if error is None:
                self.commit()
            elif isinstance(error, OSError) and error.filename is None:
                error.filename = self.path
        finally:
            self.close()

    def _copy_to_target(self) -> None:
        """Overwrites the target in place, because a rename would break its hard links."""
        self.file.seek(0)
        with open(self._target, "wb") as target:
            while block := self.file.read(_COPY_BYTES):
                target.write(block)

    def _with_target_path(self, error: OSError) -> OSError:
        return OSError(error.errno, error.strerror, self.path)


def check_replaceable(path: str, kind: str, is_replaceable: Callable[[bytes], object]) -> None:
    """Raises FileExistsError if `path` holds anything other than an earlier output of `kind`."""
    with suppress(FileNotFoundError), open(path, "rb") as existing:
        if (head := existing.read(HEAD_BYTES)) and not is_replaceable(head):
            raise FileExistsError(errno.EEXIST, f"it exists and is not {kind}, so it is kept", path)


def copy_permissions(original: os.stat_result, file: FileIO) -> None:
    """Copies the owner and mode of `original`, as far as the system permits."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.fchown(file.fileno(), original.st_uid, original.st_gid)
    with suppress(OSError):
        os.fchmod(file.fileno(), stat.S_IMODE(original.st_mode))


def remove_abandoned_files(directory: str | os.PathLike[str]) -> None:
    """Removes the temporary files that no process has open."""
    with suppress(OSError):
        for name in filter(_TEMPORARY_NAME.fullmatch, os.listdir(directory)):
            path = os.path.join(directory, name)
            with suppress(OSError):
                if stat.S_ISREG(os.lstat(path).st_mode) and (file := locking.open_unused(path, 0)):
                    with file:
                        locking.close_before_rename(file)
                        os.unlink(path)


def remove_pending_files() -> None:
    """Removes this process's temporary files, including any that a signal left unreferenced."""
    for path in list(_pending_paths):
        _remove_pending_file(path)


def _remove_pending_file(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
    _pending_paths.discard(path)


def _create_temporary_file(directory: str, target: str) -> FileIO:
    original = locking.get_status(target)
    if original and not os.access(target, os.W_OK):
        # `os.access` also fails if another process has just removed the target.
        current = locking.get_status(target)
        if current and os.path.samestat(original, current):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    while True:
        path = os.path.join(directory, f".framemeter-{os.urandom(8).hex()}.part")
        _pending_paths.add(path)
        try:
            file = locking.open_unused(path, os.O_CREAT | os.O_EXCL, 0o600 if original else 0o666)
        except OSError:
            _pending_paths.discard(path)
            raise
        if file:
            if original:
                copy_permissions(original, file)
            return file
        # Another process treated the new file as abandoned, and will remove it.
        _pending_paths.discard(path)


def _replace_file(source: str, target: str) -> None:
    # On Windows, os.replace fails while a reader has the target open.
    for _ in range(_REPLACE_ATTEMPTS if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(_RETRY_SECONDS)
    os.replace(source, target)
