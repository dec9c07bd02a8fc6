"""Decodes a thread's events, and pairs them into zones."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from framemeter.format import constants
from framemeter.format.constants import OPERAND_MASK
from framemeter.format.records import RecordHeader
from framemeter.reader.model import InstantEvent, IntArray, Zones
from framemeter.reader.tick_converter import TickConverter

_LAST_CODE = constants.ACCUMULATED | OPERAND_MASK


@dataclass(frozen=True)
class Events:
    """A contiguous range of one thread's events.

    `stack` and `stack_ns` hold the codes and start times of the zones that are open at `from_ns`.
    `texts` has one entry for each DETAIL or INFO event, in order.
    """

    from_ns: int
    to_ns: int
    stack: NDArray[np.uint32]
    stack_ns: IntArray
    time_ns: IntArray
    codes: NDArray[np.uint32]
    texts: list[str]

    def slice_by_time(self, from_ns: int, to_ns: int) -> Events:
        """Select times in (from_ns, to_ns], since a frame's last event is at its end."""
        if from_ns <= self.from_ns and to_ns >= self.to_ns:
            return self
        first, last = np.searchsorted(self.time_ns, (from_ns, to_ns), "right").tolist()
        first = first if from_ns > self.from_ns else 0
        earlier_codes = np.concatenate((self.stack, self.codes[:first]))
        depth_changes = _compute_depth_changes(earlier_codes)
        depth = np.cumsum(depth_changes, dtype=np.int32)
        still_open = np.flatnonzero(
            (depth_changes > 0) & (depth <= np.minimum.accumulate(depth[::-1])[::-1])
        )
        carried_count = np.count_nonzero(still_open < len(self.stack))
        stack_ns = self.time_ns[still_open[carried_count:] - len(self.stack)]
        codes = self.codes[first:last]
        skipped_text_count = np.count_nonzero(_has_text(earlier_codes)) if self.texts else 0
        return Events(
            max(from_ns, self.from_ns),
            min(to_ns, self.to_ns),
            earlier_codes[still_open],
            np.concatenate((self.stack_ns[still_open[:carried_count]], stack_ns)),
            self.time_ns[first:last],
            codes,
            self.texts[
                skipped_text_count : skipped_text_count + np.count_nonzero(_has_text(codes))
            ],
        )


def decode_events(
    header: RecordHeader, body: bytes, clock: TickConverter, site_count: int
) -> Events:
    """Raise ValueError unless `body` is a balanced sequence of events for known sites."""
    depth, event_count = int.from_bytes(body[:8], "little"), header.item_count
    stack, stack_ticks = np.frombuffer(body, "<i8", 2 * depth, 8).reshape(2, depth)
    deltas, codes = np.frombuffer(body, "<u4", 2 * event_count, 8 + 16 * depth).reshape(
        2, event_count
    )
    texts = [str(text) for text in json.loads(body[8 + 16 * depth + 8 * event_count :])]
    ticks = deltas.astype(np.int64)
    is_skip = codes >> constants.OPERAND_BITS == constants.SKIP >> constants.OPERAND_BITS
    ticks[is_skip] += (codes[is_skip] & OPERAND_MASK).astype(np.int64) << 32
    np.cumsum(ticks, out=ticks)
    ticks += header.start
    is_recorded = stack & (constants.ENTER | constants.RESUME) != 0
    open_codes = stack[is_recorded].astype(np.uint32)
    if (
        (event_count and ticks[-1] != header.end)
        or np.any((codes & OPERAND_MASK >= site_count) & ~is_skip)
        or np.any(((codes < constants.ENTER) & (codes != constants.EXIT)) | (codes > _LAST_CODE))
        or np.any(
            (open_codes & OPERAND_MASK >= site_count) | (_compute_depth_changes(open_codes) <= 0)
        )
        or np.cumsum(_compute_depth_changes(codes), dtype=np.int32).min(initial=0)
        < -len(open_codes)
    ):
        raise ValueError("inconsistent events")
    # A copy taken from a running thread may have one text too few or too many.
    text_count = int(np.count_nonzero(_has_text(codes)))
    start_ns, end_ns = clock.convert_ticks([header.start, header.end]).tolist()
    return Events(
        start_ns,
        end_ns,
        open_codes,
        clock.convert_ticks(stack_ticks[is_recorded]),
        clock.convert_ticks(ticks),
        codes,
        (texts + [""] * (text_count - len(texts)))[:text_count],
    )


def concatenate_events(parts: Sequence[Events]) -> Events:
    """Join `parts`, which must be contiguous."""
    if len(parts) == 1:
        return parts[0]
    return Events(
        parts[0].from_ns,
        parts[-1].to_ns,
        parts[0].stack,
        parts[0].stack_ns,
        np.concatenate([part.time_ns for part in parts]),
        np.concatenate([part.codes for part in parts]),
        [text for part in parts for text in part.texts],
    )


def pair_events(thread: int, events: Events) -> Zones:
    """Match entries with exits. Raise ValueError if an exit has no entry."""
    is_zone_event = events.codes < constants.SKIP
    zone_codes = events.codes[is_zone_event]
    carried_count = len(events.stack)
    unfinished_count = carried_count + 2 * int(np.count_nonzero(zone_codes)) - len(zone_codes)
    codes = np.concatenate(
        (events.stack, zone_codes, np.zeros(max(unfinished_count, 0), np.uint32))
    )
    time_ns = np.concatenate(
        (
            np.full(carried_count, events.from_ns),
            events.time_ns[is_zone_event],
            np.full(max(unfinished_count, 0), events.to_ns),
        )
    )
    is_entry = codes != constants.EXIT
    depth_changes = is_entry.view(np.int8) * np.int8(2) - np.int8(1)
    event_depth = np.cumsum(depth_changes, dtype=np.int32) - is_entry
    if event_depth.min(initial=0) < 0:
        raise ValueError("unbalanced events")
    # At any one depth, entries and exits alternate. A small type gets NumPy's radix sort.
    depth_type = np.min_scalar_type(event_depth.max(initial=0))
    order = np.argsort(event_depth.astype(depth_type), kind="stable")
    entries, exits = order[0::2], order[1::2]
    entry_indexes = np.flatnonzero(is_entry)
    rows = (np.cumsum(is_entry, dtype=np.int32) - 1)[entries]
    # Sorted, so a search for (depth, index) finds the last zone entered at that depth before it.
    keys = event_depth[entries].astype(np.int64) * len(codes) + entries

    exit_indexes = np.empty(len(rows), np.int64)
    exit_indexes[rows] = exits
    parent = np.empty(len(rows), np.int64)
    parent[rows] = rows[np.searchsorted(keys, keys - len(codes)) - 1]
    depth = event_depth[entry_indexes].astype(np.int64)
    parent[depth == 0] = -1
    start_ns, end_ns = time_ns[entry_indexes], time_ns[exit_indexes]
    duration = end_ns - start_ns
    child_ns = np.bincount(parent + 1, duration, len(rows) + 1)[1:].astype(np.int64)

    details: dict[int, str] = {}
    instants: list[InstantEvent] = []
    other_indexes = np.flatnonzero(~is_zone_event)
    instant_ranks = np.flatnonzero(events.codes[other_indexes] >= constants.DETAIL)
    texts = iter(events.texts)
    instant_indexes = other_indexes[instant_ranks]
    for rank, index in zip(instant_ranks.tolist(), instant_indexes.tolist(), strict=True):
        code = int(events.codes[index])
        operation, site_id = code & ~OPERAND_MASK, code & OPERAND_MASK
        text = next(texts) if operation <= constants.INFO else ""
        if operation != constants.DETAIL:
            instants.append(InstantEvent(int(events.time_ns[index]), operation, site_id, text))
        elif (previous := carried_count + index - rank - 1) >= 0:
            open_depth = int(event_depth[previous]) - (not is_entry[previous])
            if open_depth >= 0:
                key = open_depth * len(codes) + previous
                details[int(rows[np.searchsorted(keys, key, "right") - 1])] = text
    entry_codes = codes[entry_indexes]
    return Zones(
        thread,
        events.from_ns,
        events.to_ns,
        (entry_codes & OPERAND_MASK).astype(np.int64),
        start_ns,
        end_ns,
        duration - child_ns,
        depth,
        parent,
        entry_codes >= constants.RESUME,
        exit_indexes >= len(codes) - unfinished_count,
        events.stack_ns,
        details,
        instants,
    )


def _compute_depth_changes(codes: NDArray[np.uint32]) -> NDArray[np.int8]:
    """Return 1 where a zone opens, -1 where a zone closes, and 0 elsewhere."""
    exits = (codes == constants.EXIT).view(np.int8)
    return (codes < constants.SKIP).view(np.int8) - exits - exits


def _has_text(codes: NDArray[np.uint32]) -> NDArray[np.bool_]:
    return (codes >= constants.DETAIL) & (codes < constants.ACCUMULATE)
