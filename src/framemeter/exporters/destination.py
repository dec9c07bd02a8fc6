"""Opens the output file of an export, which is written atomically."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from framemeter.exporters import FILE_FORMATS
from framemeter.files import locking
from framemeter.files.atomic import AtomicFile, check_replaceable


@contextmanager
def open_destination(path: str, format_name: str) -> Iterator[BinaryIO]:
    """A `path` of "-" is standard output. Raise OSError rather than replace another format."""
    if path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif not os.path.basename(path) or locking.is_special_file(path):
        # For a directory, this raises the operating system's own error.
        with open(path, "wb") as file:
            yield file
    else:
        signature = re.compile(FILE_FORMATS[format_name].signature)
        check_replaceable(path, f"an earlier {format_name} export", signature.match)
        with AtomicFile(path) as file:
            yield file
