"""Finds input files in directories, and processes them in parallel."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from framemeter.format.records import CaptureError

CAPTURE_SUFFIX = ".fmeter"
# Each worker holds NumPy, Arrow and one capture's frames, so this bounds the total memory.
MAX_WORKERS = 6
# With fewer files or bytes than these, starting a worker costs more time than it saves.
FILES_PER_WORKER = 100
BYTES_PER_WORKER = 30e6


@dataclass(frozen=True)
class SkippedFile:
    """An unreadable input. `reason` is a message that includes the path."""

    path: Path
    reason: str


def find_files(
    paths: Sequence[Path], predicate: Callable[[Path], bool]
) -> list[Path | SkippedFile]:
    """Return the files in `paths`, and those at any depth in its directories that match."""
    inputs: list[Path | SkippedFile] = []

    def skip_directory(error: OSError) -> None:
        inputs.append(_skip_file(Path(error.filename), error))

    for path in paths:
        if not path.is_dir():
            path.stat()  # raises if there is no such file
            inputs.append(path)
            continue
        visited: set[Path] = set()
        for directory, children, names in path.walk(on_error=skip_directory, follow_symlinks=True):
            if directory.resolve() in visited:
                children.clear()
                continue
            visited.add(directory.resolve())
            children.sort()
            # macOS adds a `._NAME` metadata file for each file in an archive or on a foreign disk.
            files = [directory / name for name in sorted(names) if not name.startswith("._")]
            inputs += [file for file in files if predicate(file)]
    return list(dict.fromkeys(inputs))


def is_capture(path: Path) -> bool:
    return path.suffix.lower() == CAPTURE_SUFFIX


def get_worker_limit() -> int:
    return min(os.process_cpu_count() or 1, MAX_WORKERS)


def map_files[T](
    function: Callable[[Path], T], files: Sequence[Path | SkippedFile]
) -> Iterator[T | SkippedFile]:
    """Yield the result of `function`, which must be picklable, for each file in order."""
    total_bytes = 0
    for file in files:
        with suppress(OSError):  # reported when the file is processed
            total_bytes += file.stat().st_size if isinstance(file, Path) else 0
    useful_worker_count = int(len(files) / FILES_PER_WORKER + total_bytes / BYTES_PER_WORKER)
    worker_count = min(get_worker_limit(), len(files), useful_worker_count)
    process_file = partial(_process_file, function)
    if worker_count < 2:
        yield from map(process_file, files)
        return
    pool = ProcessPoolExecutor(worker_count, multiprocessing.get_context("spawn"), _init_worker)
    try:
        yield from pool.map(process_file, files, buffersize=4 * worker_count)
    except BrokenExecutor:
        raise ChildProcessError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _process_file[T](function: Callable[[Path], T], file: Path | SkippedFile) -> T | SkippedFile:
    if isinstance(file, SkippedFile):
        return file
    if not file.is_file():  # reading a pipe could block forever
        return SkippedFile(file, f"{file} does not exist, or is not a regular file")
    try:
        return function(file)
    except CaptureError as error:
        return SkippedFile(file, str(error))
    except OSError as error:
        # An error on another path, such as a full output disk, would recur for every input.
        if error.filename is None or os.path.abspath(error.filename) != os.path.abspath(file):
            raise
        return _skip_file(file, error)


def _skip_file(path: Path, error: OSError) -> SkippedFile:
    return SkippedFile(path, f"{path}: {error.strerror or error}")


def _init_worker() -> None:
    """Leave Ctrl+C to the parent, and exit if the parent is killed instead of waiting forever."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
