"""Writes rows of text from NumPy columns, with no Python code per row."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from framemeter.reader.model import IntArray

# Small enough that a batch's digits stay in the CPU cache.
BATCH_ROWS = 1 << 13

_FRACTION_DIGITS = np.frombuffer(b".%03d" * 1000 % (*range(1000),), np.uint32)
# 0 to 9999 padded with zeros, and then padded with spaces, for the leading digits of a number.
_DIGIT_GROUPS = np.frombuffer(
    (b"%04d" * 10_000 + b"%4d" * 10_000) % (*range(10_000), *range(10_000)), np.uint32
)
_SPACES = int.from_bytes(b"    ")


def split_batches(rows: range) -> Iterator[slice]:
    for first in rows[::BATCH_ROWS]:
        yield slice(first, min(first + BATCH_ROWS, rows.stop))


def write_rows(file: BinaryIO, prefixes: NDArray[np.object_], *fields: bytes | IntArray) -> None:
    """Write each prefix followed by `fields`: constant bytes, or ns columns as microseconds."""
    for batch in split_batches(range(len(prefixes))):
        columns = [
            column
            for field in fields
            for column in (
                [np.array(field)] if isinstance(field, bytes) else _format_digits(field[batch])
            )
        ]
        suffixes = np.empty(batch.stop - batch.start, [("", column.dtype) for column in columns])
        for index, column in enumerate(columns):
            suffixes[f"f{index}"] = column
        pieces = [b""] * (2 * len(suffixes))
        pieces[0::2] = prefixes[batch].tolist()
        pieces[1::2] = suffixes.view(f"V{suffixes.itemsize}").tolist()
        file.write(b"".join(pieces))


def _format_digits(times_ns: IntArray) -> list[NDArray[np.uint32]]:
    """Return columns of four characters each. The padding is spaces, which JSON allows."""
    quotient = times_ns // 1000
    columns = [_FRACTION_DIGITS[times_ns - quotient * 1000]]
    while len(columns) == 1 or quotient.any():
        value, quotient = quotient, quotient // 10_000
        column = _DIGIT_GROUPS[np.where(quotient, value - quotient * 10_000, value + 10_000)]
        if len(columns) > 1:
            column[value == 0] = _SPACES
        columns.append(column)
    return columns[::-1]
