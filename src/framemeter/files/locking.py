"""Marks a file as in use while it is open. The lock is released when its process exits.

On POSIX systems the mark is a shared `flock`. Windows needs no lock, because it refuses to rename
a file that another handle has open.
"""

import os
import stat
import sys
from contextlib import suppress
from io import FileIO

if sys.platform != "win32":
    import fcntl


def open_unused(path: str, flags: int = os.O_CREAT, mode: int = 0o666) -> FileIO | None:
    """Opens `path` to read and append, without truncating. Returns None if the file is in use."""
    while True:
        if sys.platform == "win32" and not _can_rename(path):
            return None
        file = FileIO(
            path,
            "a+",
            opener=lambda _, default_flags: os.open(
                path, default_flags & ~os.O_CREAT | flags, mode
            ),
        )
        if not _lock_if_unused(file):
            file.close()
            return None
        # The previous holder may have renamed the file just before releasing the lock.
        if is_at_path(file, path):
            return file
        file.close()


def open_shared(path: str) -> FileIO:
    """Opens a file that this process or its launcher has already claimed with `open_unused`."""
    if is_special_file(path):
        return FileIO(path, "w")
    file = FileIO(path, "a+")
    if sys.platform != "win32":
        with suppress(OSError):  # the file system has no locks
            fcntl.flock(file, fcntl.LOCK_SH)
    return file


def close_before_rename(file: FileIO) -> None:
    """Closes `file` on Windows, which cannot rename or delete an open file.

    On other systems the file stays open, so that its lock outlasts the rename.
    """
    if sys.platform == "win32":
        file.close()


def is_at_path(file: FileIO, path: str | os.PathLike[str]) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), os.stat(path))
    except OSError, ValueError:
        return False


def is_special_file(path: str | os.PathLike[str]) -> bool:
    """Returns whether `path` is a pipe, a device or a directory, which must not be replaced."""
    status = get_status(path)
    return status is not None and not stat.S_ISREG(status.st_mode)


def get_status(path: str | os.PathLike[str]) -> os.stat_result | None:
    """Returns `os.stat(path)`, or None. A separate existence test would race with removal."""
    try:
        return os.stat(path)
    except OSError, ValueError:
        return None


def _lock_if_unused(file: FileIO) -> bool:
    if sys.platform != "win32":
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            fcntl.flock(file, fcntl.LOCK_SH)
        except BlockingIOError:
            return False
        except OSError:
            pass  # the file system has no locks
    return True


def _can_rename(path: str) -> bool:
    try:
        os.rename(path, path)
    except FileNotFoundError:
        pass
    except PermissionError:
        return False
    return True
