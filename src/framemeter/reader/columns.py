"""A capture as NumPy columns. Times are milliseconds, and an unknown value is NaN."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framemeter.format.display_text import escape_surrogates
from framemeter.reader.capture import Capture
from framemeter.reader.model import Columns, Frames, IntArray
from framemeter.reader.timeline import Timeline, find_frame_rows
from framemeter.reader.whole_zones import (
    WholeZones,
    concatenate_in_entry_order,
    iterate_whole_zones,
)


class TabularCapture(Capture):
    """The result of `fm.load`. Each table is a dict of columns that pandas and Polars accept."""

    def frames(self, series: str | None = None) -> Columns:
        """Return a row for each frame."""
        return build_frame_columns(self, series)

    def zones(self, frames: range | None = None) -> Columns:
        """Return a row for each zone of the whole capture, or of the frames numbered `frames`."""
        return _build_zone_columns(self, frames)

    def counters(self, series: str | None = None) -> Columns:
        """Return a row for each frame, and a column for each counter."""
        table = self.get_series(series)
        return add_counter_columns({"frame": table.number.copy()}, table)


def build_frame_columns(capture: Capture, series: str | None) -> Columns:
    table = capture.get_series(series)
    return {
        "frame": table.number.copy(),
        "start_ms": table.start_ns / 1e6,
        "frame_ms": table.frame_ns / 1e6,
        "work_ms": table.work_ns / 1e6,
        "wait_ms": table.wait_ns / 1e6,
        "present_ms": table.present_ns / 1e6,
        "overhead_ms": table.overhead_ns / 1e6,
        "cpu_ms": np.where(table.cpu_ns < 0, np.nan, table.cpu_ns / 1e6),
        "budget_ms": table.budget_ns / 1e6,
    }


def add_counter_columns(columns: Columns, table: Frames) -> Columns:
    columns = dict(columns)
    for name, values in table.counters.items():
        name = escape_surrogates(name)
        while name in columns:
            name += " (counter)"
        columns[name] = values.copy()
    return columns


def _build_zone_columns(capture: Capture, frames: range | None) -> Columns:
    series, rows = capture.main_series, None
    if frames is not None:
        if not isinstance(frames, range) or frames.step != 1:
            raise ValueError(f"frames must be a range such as range(200, 210), not {frames!r}")
        rows = find_frame_rows(series, frames.start, frames.stop - 1)
    timeline = Timeline(capture, series, rows)
    table = ZoneColumnBuilder(timeline, escape_surrogates)
    pieces, first_id = [], 0
    for thread in timeline.threads:
        whole = concatenate_in_entry_order(
            [batch for batch, _ in iterate_whole_zones(timeline.iterate_parts(thread))]
        )
        pieces.append(table.build_columns(thread, whole, first_id))
        first_id += len(whole)
    return {
        name: _concatenate_columns([piece.pop(name) for piece in pieces])
        for name in list(pieces[0])
    }


def _concatenate_columns(pieces: list[NDArray[Any]]) -> NDArray[Any]:
    nonempty = [piece for piece in pieces if len(piece)]
    if not nonempty:
        # Polars infers the type of an object column from its first item.
        return pieces[0].astype(str) if pieces[0].dtype == object else pieces[0]
    return np.concatenate(nonempty) if len(nonempty) > 1 else nonempty[0]


class ZoneColumnBuilder:
    """Builds the columns of zones. Each site's texts are escaped once, and shared by its rows."""

    def __init__(self, timeline: Timeline, escape_text: Callable[[str], str]) -> None:
        self._timeline, self._escape_text = timeline, escape_text
        sites = timeline.sites
        self._name = self._build_text_column(site.name for site in sites)
        self._kind = self._build_text_column(site.kind for site in sites)
        self._category = self._build_text_column(site.category for site in sites)
        self._file = self._build_text_column(map(timeline.capture.get_relative_path, sites))
        self._line = np.array([site.line for site in sites])

    def _build_text_column(self, texts: Iterable[str]) -> NDArray[np.object_]:
        return np.array([self._escape_text(text) for text in texts], object)

    def build_columns(self, thread: int, zones: WholeZones, first_id: int) -> Columns:
        """`first_id` is the number of zones in the threads before this one."""
        timeline, site = self._timeline, zones.site
        zones.detail[zones.has_detail] = self._build_text_column(zones.detail[zones.has_detail])
        return {
            "frame": _find_frame_numbers(timeline.frames, zones.start_ns),
            "thread": self._build_text_column([timeline.threads[thread]]).repeat(len(zones)),
            "name": self._name[site],
            "start_ms": zones.start_ns / 1e6,
            "duration_ms": (zones.end_ns - zones.start_ns) / 1e6,
            "self_ms": zones.self_ns / 1e6,
            "depth": zones.depth,
            "detail": zones.detail,
            "kind": self._kind[site],
            "category": self._category[site],
            "file": self._file[site],
            "line": self._line[site],
            "id": zones.id + first_id,
            "parent": np.where(zones.parent < 0, -1, zones.parent + first_id),
            "thread_id": np.full(len(zones), thread),
            "resumed": zones.resumed,
            "partial": zones.partial,
            "muted": timeline.muted[site],
        }


def _find_frame_numbers(table: Frames, time_ns: IntArray) -> IntArray:
    """Return the number of the frame that contains each time, or -1."""
    row = np.searchsorted(table.start_ns, time_ns, "right") - 1
    is_in_frame = row >= 0
    is_in_frame[is_in_frame] = time_ns[is_in_frame] < table.end_ns[row[is_in_frame]]
    number = np.full(len(row), -1)
    number[is_in_frame] = table.number[row[is_in_frame]]
    return number
