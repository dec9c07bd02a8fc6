"""Reads and hashes a source file, in the same way when recording and when reading a capture."""

import codecs
import hashlib
import os
from io import FileIO

MAX_SOURCE_BYTES = 4 << 20
_SUFFIXES = (".py", ".pyw")
_HASH_DIGITS = 32


def read_source_bytes(path: str) -> bytes | None:
    """Return None unless `path` is a readable, regular Python file within the size limit."""
    try:
        if path.endswith(_SUFFIXES) and os.path.isfile(path):
            if os.path.getsize(path) <= MAX_SOURCE_BYTES:
                with FileIO(path) as file:
                    return file.readall()
    except OSError:
        pass
    return None


def compute_source_hash(data: bytes) -> str:
    """Line endings and a byte order mark differ between checkouts, so they are ignored."""
    lines = data.removeprefix(codecs.BOM_UTF8).splitlines()
    return hashlib.sha256(b"\n".join(lines)).hexdigest()[:_HASH_DIGITS]
