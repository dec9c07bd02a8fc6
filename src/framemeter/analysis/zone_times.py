"""The time spent in zones. A zone nested in another of the same site, by recursion, counts once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from framemeter.reader.capture import Capture
from framemeter.reader.model import BoolArray, FloatArray, Frames, IntArray, Zones


def compute_outermost_ns(zones: Zones) -> FloatArray:
    """Return each zone's duration, or 0 if it is nested in a zone of the same site."""
    order = np.argsort(zones.site.astype(np.uint16), kind="stable")
    # A separate time range for each site keeps zones of different sites from nesting.
    offset_ns = zones.site[order] * (zones.to_ns - zones.from_ns + 1) - zones.from_ns
    duration_ns = (zones.end_ns - zones.start_ns).astype(np.float64)
    duration_ns[order[_find_nested(zones.end_ns[order] + offset_ns)]] = 0
    return duration_ns


def find_new_calls(zones: Zones) -> BoolArray:
    """Return a mask of the zones that begin a call: those that are neither resumed nor carried."""
    is_new_call = ~zones.resumed
    is_new_call[: len(zones.carried_start_ns)] = False
    return is_new_call


def compute_time_in_frames(
    zone_start_ns: IntArray, zone_end_ns: IntArray, frame_start_ns: IntArray, frame_end_ns: IntArray
) -> IntArray:
    """Return the time in each frame that one thread's zones, in order of entry, cover."""
    is_outermost = ~_find_nested(zone_end_ns)
    start_ns, end_ns = zone_start_ns[is_outermost], zone_end_ns[is_outermost]
    cumulative_ns, last_end_ns = np.append(0, np.cumsum(end_ns - start_ns)), np.append(0, end_ns)
    boundaries_ns = np.array([frame_start_ns, frame_end_ns])
    started_counts = np.searchsorted(start_ns, boundaries_ns)
    remaining_ns = np.maximum(last_end_ns[started_counts] - boundaries_ns, 0)
    elapsed_ns: IntArray = cumulative_ns[started_counts] - remaining_ns
    return np.diff(elapsed_ns, axis=0)[0]  # type: ignore[no-any-return]


def compute_zone_times(
    capture: Capture, frames: Frames, sites_by_name: Mapping[str, Sequence[int]]
) -> dict[str, IntArray]:
    """Return the nanoseconds in each frame, summed over threads, for each name that ran in one.

    Every chunk is read even if `sites_by_name` is empty, so `capture.damage` is then complete.
    """
    times_ns = defaultdict[str, IntArray](lambda: np.zeros(len(frames), np.int64))
    for thread in capture.chunks:
        for events, _ in capture.iterate_events(thread):
            first = int(np.searchsorted(frames.end_ns, events.from_ns))
            rows = slice(first, int(np.searchsorted(frames.start_ns, events.to_ns, "right")))
            from_ns, to_ns = frames.start_ns[rows], frames.end_ns[rows]
            if not (sites_by_name and len(from_ns)):
                continue
            zones = capture.pair_events(thread, [events])
            for name, site_ids in sites_by_name.items():
                mask = np.isin(zones.site, site_ids)
                start_ns = zones.start_ns[mask]
                time_ns = compute_time_in_frames(start_ns, zones.end_ns[mask], from_ns, to_ns)
                # A zone that ran may still be shorter than one clock tick.
                if time_ns.any() or np.any((start_ns > from_ns[0]) & (start_ns < to_ns[-1])):
                    times_ns[name][rows] += time_ns
    return dict(times_ns)


def _find_nested(end_ns: IntArray) -> BoolArray:
    """Return a mask of the zones, in order of entry, that end no later than an earlier zone."""
    is_nested = np.zeros(len(end_ns), bool)
    is_nested[1:] = end_ns[1:] <= np.maximum.accumulate(end_ns)[:-1]
    return is_nested
