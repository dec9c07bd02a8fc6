"""Zones arranged in the timeline's lanes, with downsampling that keeps the longest zones."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framemeter.format import constants
from framemeter.reader.model import BoolArray, IntArray, Zones

# A zone's lane is its depth. Garbage collections also appear in GC_LANE.
GC_LANE = -1
INFO_LANE = -2
MAX_DEPTH = 128
_TIME_BITS = 54


@dataclass(frozen=True, slots=True)
class Lanes:
    """A table in which a row is the longest of `count` zones that start in one bucket of a lane.

    A zone that spans segments has a row in each of them, with its true start, and is counted only
    in the first. An `unfinished` zone continues after `end_ns`.
    """

    lane: NDArray[np.int16]
    start_ns: IntArray
    end_ns: IntArray
    site: NDArray[np.int32]
    count: NDArray[np.uint32]
    unfinished: BoolArray
    text: NDArray[np.object_]

    def __len__(self) -> int:
        return len(self.lane)

    def select_rows(self, rows: NDArray[Any]) -> Lanes:
        return Lanes(*(getattr(self, name)[rows] for name in _COLUMNS))

    def select_range(self, from_ns: int, to_ns: int) -> Lanes:
        return self.select_rows(np.flatnonzero((self.start_ns <= to_ns) & (self.end_ns >= from_ns)))

    def downsample(self, shift: int) -> Lanes:
        """Keep the longest zone per lane and bucket of 2**shift ns, sorted by lane and time."""
        if not len(self):
            return self
        keys = (self.lane.astype(np.int64) << _TIME_BITS) + (self.start_ns >> shift)
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        first_rows = np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1])))
        # Of two rows for one zone that end at the same time, the finished row scores higher.
        scores = (2 * (self.end_ns - self.start_ns) - self.unfinished)[order]
        bucket_sizes = np.diff(first_rows, append=len(keys))
        max_scores = np.repeat(np.maximum.reduceat(scores, first_rows), bucket_sizes)
        max_rows = np.flatnonzero(scores == max_scores)
        result = self.select_rows(order[max_rows[np.searchsorted(max_rows, first_rows)]])
        result.count[:] = np.add.reduceat(self.count[order], first_rows)
        return result


_COLUMNS = [field.name for field in fields(Lanes)]


def concatenate_lanes(parts: Sequence[Lanes]) -> Lanes:
    parts = parts or [_build_info_lane([], [])]
    return Lanes(*(np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS))


def build_lanes(zones: Zones, gc_sites: list[int]) -> Lanes:
    carried_count = len(zones.carried_start_ns)
    count = np.ones(len(zones), np.uint32)
    count[:carried_count] = 0
    text = np.full(len(zones), None, object)
    text[list(zones.details)] = np.array(list(zones.details.values()), object)
    calls = Lanes(
        np.minimum(zones.depth, MAX_DEPTH).astype(np.int16),
        np.concatenate((zones.carried_start_ns, zones.start_ns[carried_count:])),
        zones.end_ns,
        zones.site.astype(np.int32),
        count,
        zones.unfinished,
        text,
    )
    pauses = calls.select_rows(np.flatnonzero(np.isin(zones.site, gc_sites)))
    pauses.lane[:] = GC_LANE
    marks = [mark for mark in zones.instant_events if mark.operation == constants.INFO]
    infos = _build_info_lane([mark.time_ns for mark in marks], [mark.text for mark in marks])
    rows = np.flatnonzero(calls.lane < MAX_DEPTH)
    rows = rows[np.argsort(calls.lane[rows], kind="stable")]
    return concatenate_lanes((infos, pauses, calls.select_rows(rows)))


def _build_info_lane(times_ns: list[int], texts: list[str]) -> Lanes:
    row_count = len(texts)
    return Lanes(
        np.full(row_count, INFO_LANE, np.int16),
        np.array(times_ns, np.int64),
        np.array(times_ns, np.int64),
        np.zeros(row_count, np.int32),
        np.ones(row_count, np.uint32),
        np.zeros(row_count, bool),
        np.array(texts, object),
    )
