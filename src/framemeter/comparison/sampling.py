"""Measures one run: each compared zone's self time per frame, in blocks of consecutive frames."""

import itertools
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from framemeter.analysis.frame_profile import may_block
from framemeter.analysis.statistics import compute_off_cpu_ns
from framemeter.comparison.estimates import split_into_blocks
from framemeter.comparison.matching import NON_WORK_KEY, ROOT_KEY, ZoneKey, ZoneMatcher
from framemeter.comparison.off_cpu import remove_off_cpu_time
from framemeter.format.schema.kinds import SiteKind
from framemeter.reader.model import BoolArray, FloatArray, IntArray, Zones
from framemeter.summary import Summary

# In a long capture, zones are read for this many windows of this many frames in each block.
WINDOWS_PER_BLOCK = 8
WINDOW_FRAMES = 60
# A muted zone is measured by up to this many calls, from this long after the first frame starts.
MAX_EARLY_CALLS = 100
_EARLY_CALLS_NS = 5_000_000_000


@dataclass(frozen=True)
class ZoneMeasurements:
    """Means per frame. The last axis of each array follows `ZoneMatcher.compared_keys`."""

    # Self time, with a row for each block.
    block_ms: FloatArray
    # The time removed from `block_ms` because the thread was not running.
    off_cpu_ms: FloatArray
    call_counts: FloatArray
    # The time of each folded zone, by the key of its caller and then by its own key.
    folded_ms: dict[ZoneKey, dict[ZoneKey, float]]


@dataclass
class EarlyCalls:
    """The first calls of a muted zone, which were recorded before it was muted."""

    self_ns: list[int] = field(default_factory=list)
    callers: set[ZoneKey] = field(default_factory=set)
    last_end_ns: int = 0
    # If True, the zone's callers during frames are unknown.
    is_startup_only: bool = False


def select_sampled_rows(run: Summary) -> IntArray:
    """Return the rows whose zones are in the capture and are representative of the run."""
    # A flight recording keeps every hitch but few other frames, so hitches would dominate.
    rows = run.analyzer.normal_rows if run.capture.info.flight else np.arange(len(run.frames))
    return run.analyzer.select_traced_rows(rows)


class ZoneReader:
    """Reads a run's zones by the keys that all runs share."""

    def __init__(self, run: Summary, matcher: ZoneMatcher) -> None:
        self._run, self._capture, self._frames = run, run.capture, run.frames
        self._compared_keys = matcher.compared_keys
        self._site_keys = matcher.get_site_keys(run.capture)
        columns: dict[ZoneKey | None, int] = {
            key: column for column, key in enumerate(self._compared_keys)
        }
        self._root_column, self._non_work_column = columns[ROOT_KEY], columns[NON_WORK_KEY]
        # These arrays are indexed by site id. A site that is not compared has column -1.
        self._columns = np.array([columns.get(key, -1) for key in self._site_keys])
        self._has_key = np.array([key is not None for key in self._site_keys])
        waiting_kinds = (SiteKind.LOAD, SiteKind.PRESENT)
        self._is_blocking = np.array(
            [may_block(site) or site.kind in waiting_kinds for site in run.capture.sites]
        )

    def measure_zones(self) -> ZoneMeasurements:
        frames, column_count = self._frames, len(self._compared_keys)
        blocks = [
            _subsample_rows(block) for block in split_into_blocks(select_sampled_rows(self._run))
        ]
        rows = np.concatenate(blocks)
        self_ns = np.zeros((len(rows), column_count))
        blocked_ns, call_counts = np.zeros_like(self_ns), np.zeros(column_count)
        folded_ns = defaultdict[ZoneKey, dict[ZoneKey, float]](lambda: defaultdict(float))
        for index, row in enumerate(rows.tolist()):
            start_ns, end_ns = int(frames.start_ns[row]), int(frames.end_ns[row])
            for zones in self._capture.read_zones(int(frames.thread[row]), start_ns, end_ns):
                columns, is_blocking = self._find_columns(zones), self._is_blocking[zones.site]
                self_ns[index] += np.bincount(columns, zones.self_ns, column_count)
                blocked_ns[index] += np.bincount(columns, zones.self_ns * is_blocking, column_count)
                entered = self._columns[zones.site[len(zones.carried_start_ns) :]]
                call_counts += np.bincount(entered[entered >= 0], minlength=column_count)
                self._add_folded_times(folded_ns, zones, columns)
            self_ns[index, self._root_column] += end_ns - start_ns - self_ns[index].sum()
        self_ns[:, self._non_work_column] = blocked_ns[:, self._non_work_column] = 0
        adjusted_ns = remove_off_cpu_time(self_ns, blocked_ns, compute_off_cpu_ns(frames)[rows])
        blocks_ns = np.split(adjusted_ns, list(itertools.accumulate(map(len, blocks[:-1]))))
        return ZoneMeasurements(
            np.array([block_ns.mean(axis=0) for block_ns in blocks_ns]) / 1e6,
            (self_ns - adjusted_ns).mean(axis=0) / 1e6,
            call_counts / len(rows),
            {
                caller: {key: total_ns / len(rows) / 1e6 for key, total_ns in callees.items()}
                for caller, callees in folded_ns.items()
            },
        )

    def read_early_calls(self, keys: set[ZoneKey]) -> dict[ZoneKey, EarlyCalls]:
        """Return the first complete calls of each zone in `keys`."""
        capture, calls_by_key = self._capture, defaultdict[ZoneKey, EarlyCalls](EarlyCalls)
        is_requested = np.array([key in keys for key in self._site_keys])
        first_frame_ns, thread = int(self._frames.start_ns[0]), int(self._frames.thread[0])
        for events, _ in capture.iterate_events(thread, 0, first_frame_ns + _EARLY_CALLS_NS):
            zones = capture.pair_events(thread, [events])
            mask = is_requested[zones.site] & ~zones.unfinished
            mask[: len(zones.carried_start_ns)] = False
            columns = self._find_columns(zones)
            for site_id in np.unique(zones.site[mask]).tolist():
                rows = np.flatnonzero(mask & (zones.site == site_id))
                calls = calls_by_key[self._site_keys[site_id] or ROOT_KEY]
                if len(early_rows := rows[: MAX_EARLY_CALLS - len(calls.self_ns)]):
                    calls.self_ns += zones.self_ns[early_rows].tolist()
                    calls.last_end_ns = int(zones.end_ns[early_rows[-1]])
                    calls.is_startup_only = calls.last_end_ns < first_frame_ns
                calls.callers |= {self._compared_keys[each] for each in np.unique(columns[rows])}
        return calls_by_key

    def _find_columns(self, zones: Zones) -> IntArray:
        """Return, for each zone, the column of the compared zone that its self time counts in."""
        rows = _find_nearest_marked(zones.parent, self._columns[zones.site] >= 0)
        return np.where(rows < 0, self._root_column, self._columns[zones.site[rows]])

    def _add_folded_times(
        self, folded_ns: dict[ZoneKey, dict[ZoneKey, float]], zones: Zones, columns: IntArray
    ) -> None:
        """Add the time folded into each caller to the outermost folded zone that contains it."""
        is_compared = self._columns[zones.site] >= 0
        is_folded = self._has_key[zones.site] & ~is_compared
        if not is_folded.any():
            return
        keyed_rows = _find_nearest_marked(zones.parent, is_folded | is_compared)
        caller_rows = np.append(keyed_rows, -1)[zones.parent]
        is_outermost = is_folded & ((caller_rows < 0) | is_compared[caller_rows])
        owner_rows = _find_nearest_marked(zones.parent, is_outermost | is_compared)
        rows = np.flatnonzero((owner_rows >= 0) & is_outermost[owner_rows])
        site_count = len(self._site_keys)
        pairs, pair_indices = np.unique(
            columns[rows] * site_count + zones.site[owner_rows[rows]], return_inverse=True
        )
        pair_ns = np.bincount(pair_indices, zones.self_ns[rows])
        for pair, time_ns in zip(pairs.tolist(), pair_ns.tolist(), strict=True):
            column, site_id = divmod(pair, site_count)
            if key := self._site_keys[site_id]:
                folded_ns[self._compared_keys[column]][key] += time_ns


def _find_nearest_marked(parent_rows: IntArray, is_marked: BoolArray) -> IntArray:
    """Return, for each row, the row itself or its nearest ancestor that is marked, or else -1."""
    rows = np.append(np.where(is_marked, np.arange(len(parent_rows)), parent_rows), -1)
    while not np.array_equal(next_rows := rows[rows], rows):
        rows = next_rows
    return rows[:-1]


def _subsample_rows(rows: IntArray) -> IntArray:
    if len(rows) <= WINDOWS_PER_BLOCK * WINDOW_FRAMES:
        return rows
    return np.concatenate(
        [part[:WINDOW_FRAMES] for part in np.array_split(rows, WINDOWS_PER_BLOCK)]
    )
