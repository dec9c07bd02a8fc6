"""Stores a hash of each of the program's source files, so that a reader can verify its copy."""

import os
import sys

from framemeter.format.schema.core import SourceHashRecord
from framemeter.format.source_hash import compute_source_hash, read_source_bytes
from framemeter.recorder.tracing.state import state


class SourceHasher:
    def __init__(self, root: str) -> None:
        self._root = root
        self._seen_files: set[str] = set()

    def write_hash(self, file: str) -> None:
        if file in self._seen_files:
            return
        self._seen_files.add(file)
        # Generated code can claim any file name, so only a file that could be imported is read.
        entries = [self._root, *[entry for entry in sys.path if type(entry) is str]]
        try:
            directories = tuple([os.path.join(os.path.abspath(entry), "") for entry in entries])
            is_importable = os.path.abspath(file).startswith(directories)
        except OSError:
            return  # the working directory was deleted
        if is_importable and (data := read_source_bytes(file)) is not None:
            state.write_metadata(SourceHashRecord(file, compute_source_hash(data)))
