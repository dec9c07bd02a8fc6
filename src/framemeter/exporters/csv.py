"""Writes UTF-8 CSV tables with the same columns as `fm.load`."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from framemeter.exporters.rows import BATCH_ROWS, split_batches
from framemeter.format.display_text import escape_unprintable
from framemeter.reader import columns
from framemeter.reader.model import Columns
from framemeter.reader.timeline import Timeline
from framemeter.reader.whole_zones import (
    WholeZones,
    concatenate_in_entry_order,
    iterate_whole_zones,
)

_FORMULA_PREFIXES = ("=", "+", "-", "@")
_BOOLEAN_CELLS = np.array(["false", "true"], object)
# The memory that even an empty batch of zones takes, in rows.
_BATCH_OVERHEAD_ROWS = 100


def write_zones(timeline: Timeline, file: BinaryIO) -> None:
    table = columns.ZoneColumnBuilder(timeline, _escape_cell)
    _write_header(
        file, table.build_columns(timeline.frame_thread, concatenate_in_entry_order([]), 0)
    )
    row_count = 0
    for thread in timeline.threads:
        first_id = row_count
        for zones in _merge_batches(
            zones for zones, _ in iterate_whole_zones(timeline.iterate_parts(thread))
        ):
            _write_rows(file, table.build_columns(thread, zones, first_id), range(len(zones)))
            row_count += len(zones)


def write_frames(timeline: Timeline, file: BinaryIO) -> None:
    frames = timeline.frames
    table = columns.add_counter_columns(
        columns.build_frame_columns(timeline.capture, frames.name), frames
    )
    _write_header(file, table)
    _write_rows(file, table, timeline.find_overlapping_rows(frames))


def _merge_batches(batches: Iterable[WholeZones]) -> Iterator[WholeZones]:
    """Merge small batches, so that a short export is entirely in order of entry."""
    buffered: list[WholeZones] = []
    row_count = 0
    for batch in batches:
        if row_count >= 8 * BATCH_ROWS:
            yield concatenate_in_entry_order(buffered)
            buffered, row_count = [], 0
        buffered.append(batch)
        row_count += len(batch) + _BATCH_OVERHEAD_ROWS
    yield concatenate_in_entry_order(buffered)


def _escape_cell(text: str) -> str:
    text = "\n".join(map(escape_unprintable, text.split("\n")))
    if text.lstrip().startswith(_FORMULA_PREFIXES):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if any(c in text for c in '",;\n') else text


def _write_header(file: BinaryIO, table: Columns) -> None:
    file.write((",".join(map(_escape_cell, table)) + "\r\n").encode())


def _write_rows(file: BinaryIO, table: Columns, rows: range) -> None:
    """The text columns of `table` must already be escaped."""
    for batch in split_batches(rows):
        cells = [_format_cells(column[batch]) for column in table.values()]
        file.write(("\r\n".join(map(",".join, zip(*cells, strict=True))) + "\r\n").encode())


def _format_cells(column: NDArray[Any]) -> list[str]:
    if column.dtype == bool:
        column = _BOOLEAN_CELLS[column.view(np.uint8)]
    elif column.dtype != object:
        # Formatting is the slow step, and most columns repeat a few values.
        values, inverse = np.unique(column, return_inverse=True)
        texts = np.array(list(map(repr, values.tolist())), object)
        texts[np.isnan(values)] = ""
        column = texts[inverse]
    return column.tolist()  # type: ignore[no-any-return]
