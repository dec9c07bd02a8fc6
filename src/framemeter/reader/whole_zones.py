"""Joins the pieces of zones that span chunks, keeping only the open zones in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framemeter.reader.events import pair_events
from framemeter.reader.model import BoolArray, InstantEvent, IntArray
from framemeter.reader.timeline import TimelinePart

_DTYPES: list[Any] = [*[np.int64] * 7, *[bool] * 3, object]


@dataclass(frozen=True)
class WholeZones:
    """`id` counts a thread's zones in order of entry, and `parent` is an id, or -1.

    A `partial` zone is truncated by a gap or by an end of the timeline.
    """

    id: IntArray
    parent: IntArray
    site: IntArray
    start_ns: IntArray
    end_ns: IntArray
    self_ns: IntArray
    depth: IntArray
    resumed: BoolArray
    partial: BoolArray
    has_detail: BoolArray
    detail: NDArray[np.object_]

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, rows: slice | NDArray[Any]) -> WholeZones:
        return WholeZones(*[column[rows] for column in vars(self).values()])


def iterate_whole_zones(
    parts: Iterable[TimelinePart],
) -> Iterator[tuple[WholeZones, list[InstantEvent]]]:
    """For each part, yield the zones that end in it, in order of entry, and its instant events."""
    still_open: WholeZones | None = None
    entered_count = 0
    for part in parts:
        zones = pair_events(0, part.events)
        carried_count = len(zones.carried_start_ns)
        ids = np.arange(entered_count - carried_count, entered_count - carried_count + len(zones))
        entered_count += len(zones) - carried_count
        detail, detailed = np.full(len(zones), "", object), np.zeros(len(zones), bool)
        partial = np.full(len(zones), part.is_synthetic)
        if still_open:
            ids[:carried_count] = still_open.id
            detail[:carried_count], detailed[:carried_count] = (
                still_open.detail,
                still_open.has_detail,
            )
            zones.start_ns[:carried_count] = still_open.start_ns
            zones.self_ns[:carried_count] += still_open.self_ns
            partial[:carried_count] |= still_open.partial
        for row, text in zones.details.items():
            detail[row], detailed[row] = text, True
        whole = WholeZones(
            ids,
            np.where(zones.parent < 0, -1, ids[zones.parent]),
            zones.site,
            zones.start_ns,
            zones.end_ns,
            zones.self_ns,
            zones.depth,
            zones.resumed,
            partial,
            detailed,
            detail,
        )
        still_open = whole[np.flatnonzero(zones.unfinished)]
        yield (
            (whole[np.flatnonzero(~zones.unfinished)] if still_open else whole),
            zones.instant_events,
        )


def concatenate_in_entry_order(batches: Sequence[WholeZones]) -> WholeZones:
    """Join one thread's batches, of which there may be none, in order of entry."""
    if not batches:
        return WholeZones(*[np.empty(0, dtype) for dtype in _DTYPES])
    order = np.argsort(np.concatenate([batch.id for batch in batches]), kind="stable")
    columns = zip(*[vars(batch).values() for batch in batches], strict=True)
    return WholeZones(*[np.concatenate(column)[order] for column in columns])
