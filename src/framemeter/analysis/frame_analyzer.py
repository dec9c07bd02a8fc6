"""Finds why frames were slow by comparing them with the normal frames around them."""

import bisect
import functools
import statistics
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from framemeter.analysis import interference
from framemeter.analysis.causes import Cause, CauseKind, build_cause
from framemeter.analysis.frame_profile import FrameProfile, FrameProfiler, may_block
from framemeter.analysis.statistics import find_hitches
from framemeter.format.schema.kinds import Level, SiteKind
from framemeter.reader.capture import Capture
from framemeter.reader.model import Frames, IntArray, StackSample

BASELINE_FRAMES = 6
MAX_CAUSES = 5
# A cause is listed if it exceeds this share of the largest cause.
MIN_CAUSE_SHARE = 0.1
# Costs are means over at most this many frames.
MAX_COST_FRAMES = 24


@dataclass(frozen=True)
class Hitch:
    """`typical_ms` is the median of the surrounding frames. The fields are JSON keys."""

    frame: int
    frame_ms: float
    typical_ms: float
    causes: tuple[Cause, ...]


@dataclass(frozen=True)
class TreeRow:
    """A call path in one frame. `typical_ms` is None if no normal frame has zones."""

    depth: int
    cause: Cause
    total_ms: float
    self_ms: float
    typical_ms: float | None
    muted: bool


class FrameAnalyzer:
    """Analyzes the frames of one series. A `row` is an index: see `Frames.get_row`.

    A normal frame is one that is not a hitch.
    """

    def __init__(self, capture: Capture, frames: Frames) -> None:
        self.capture = capture
        self.frames = frames
        profiler = FrameProfiler(capture, frames)
        self.tree = profiler.tree
        self.get_profile = functools.lru_cache(4 * BASELINE_FRAMES)(profiler.build_profile)
        self.hitch_rows, self._medians_ns = find_hitches(frames.frame_ns, frames.budget_ns)
        self.normal_rows = np.delete(np.arange(len(frames)), self.hitch_rows)
        self._traced_normal_rows = self.select_traced_rows(self.normal_rows)

    def select_traced_rows(self, rows: IntArray) -> IntArray:
        """Return those of `rows` that were at level full throughout and overlap no gap."""
        capture, frames = self.capture, self.frames
        start_ns, end_ns = frames.start_ns[rows], frames.end_ns[rows]
        changes_ns = [time_ns for time_ns, _ in capture.levels]
        is_full = np.array([False, *(level == Level.FULL for _, level in capture.levels)])
        start_index, end_index = np.searchsorted(changes_ns, (start_ns, end_ns), "right")
        is_traced = is_full[start_index] & (start_index == end_index)
        for thread in np.unique(frames.thread).tolist():
            if gaps := capture.list_gaps(thread):
                started_counts = np.searchsorted([gap.start_ns for gap in gaps], end_ns)
                ended_counts = np.searchsorted([gap.end_ns for gap in gaps], start_ns, "right")
                is_traced &= (started_counts <= ended_counts) | (frames.thread[rows] != thread)
        return rows[np.flatnonzero(is_traced)]

    def analyze_hitch(self, row: int) -> Hitch:
        """Return the hitch at `row`, which must be in `hitch_rows`."""
        frame_ms = float(self.frames.end_ns[row] - self.frames.start_ns[row]) / 1e6
        typical_ms = float(self._medians_ns[np.searchsorted(self.hitch_rows, row)]) / 1e6
        return Hitch(int(self.frames.number[row]), frame_ms, typical_ms, self.find_causes(row))

    def find_baseline_rows(self, row: int) -> list[int]:
        """Return the rows of the nearest normal frames that have zones, in ascending order."""
        index = int(np.searchsorted(self._traced_normal_rows, row))
        window = slice(max(index - BASELINE_FRAMES, 0), index + BASELINE_FRAMES + 1)
        rows = [other for other in self._traced_normal_rows[window].tolist() if other != row]
        return sorted(sorted(rows, key=lambda other: abs(other - row))[:BASELINE_FRAMES])

    def find_causes(self, row: int) -> tuple[Cause, ...]:
        """Return what took longer in this frame than in its baseline frames, largest first."""
        baseline_rows = self.find_baseline_rows(row)
        baseline = [self.get_profile(other) for other in baseline_rows]
        profile = self.get_profile(row)
        extra_ns = {
            path: self_ns - _compute_median(other.self_ns.get(path, 0) for other in baseline)
            for path, self_ns in profile.self_ns.items()
        }
        # Collections of one generation are one cause, wherever each of them started.
        gc_paths: dict[int, int] = {}
        for path in _rank_keys(extra_ns):
            site = self.tree.sites[path]
            if site.kind == SiteKind.GC and gc_paths.setdefault(site.id, path) != path:
                extra_ns[gc_paths[site.id]] += max(extra_ns.pop(path), 0)
        paths = _rank_keys(extra_ns)[: 4 * MAX_CAUSES]
        samples = self._get_samples(row)
        causes_by_path = {
            path: build_cause(self.capture, self.tree, profile, path, extra_ns[path], samples)
            for path in paths
            if extra_ns[path] > max(0.02 * extra_ns[paths[0]], 0)
        }
        causes = self._attribute_interference(row, baseline_rows, causes_by_path)
        if unrecorded := self._find_unrecorded_cause(row, baseline_rows, causes):
            causes.append(unrecorded)
        causes = sorted(causes, key=lambda cause: cause.extra_ms, reverse=True)[:MAX_CAUSES]
        return tuple(
            each for each in causes if each.extra_ms > MIN_CAUSE_SHARE * causes[0].extra_ms
        )

    def _attribute_interference(
        self, row: int, baseline_rows: list[int], causes: dict[int, Cause]
    ) -> list[Cause]:
        """Move the time that the thread spent off the CPU from its calls to the GIL or the OS."""
        capture, frames, profile = self.capture, self.frames, self.get_profile(row)
        baseline = [self.get_profile(other) for other in baseline_rows]
        blocked_ns: dict[int, float] = {}
        for path, cause in causes.items():
            typical_ns = _compute_median(other.blocked_ns.get(path, 0) for other in baseline)
            blocked_ns[path] = max(profile.blocked_ns.get(path, 0) - typical_ns, 0)
            if cause.site is not None and may_block(capture.sites[cause.site]):
                blocked_ns[path] = cause.extra_ms * 1e6
        unblocked = {
            path: cause
            for path, cause in causes.items()
            if blocked_ns[path] < cause.extra_ms * 1e6 / 2
        }
        unblocked_ns = sum(cause.extra_ms for cause in unblocked.values()) * 1e6
        measured_ns = interference.compute_idle_ns(frames, row, baseline_rows)
        renamed = [
            interference.classify_window_drag(cause, measured_ns) for cause in causes.values()
        ]
        if renamed != list(causes.values()):
            return renamed
        idle_ns = unblocked_ns if measured_ns is None else measured_ns - sum(blocked_ns.values())
        if idle_ns < max(1e6, unblocked_ns / 5):
            return list(causes.values())
        gil_cause = interference.find_gil_cause(capture, frames, row, idle_ns)
        external = [gil_cause] if gil_cause else []
        gil_ns = gil_cause.extra_ms * 1e6 if gil_cause else 0
        if measured_ns is not None and unblocked and 2 * gil_ns < idle_ns:
            path, largest = next(iter(unblocked.items()))
            is_in_baseline = any(path in other.self_ns for other in baseline)
            if interference.could_be_unscheduled(capture, frames, row, largest, is_in_baseline):
                extra_ms = (idle_ns - gil_ns) / 1e6
                external.append(
                    Cause(CauseKind.UNSCHEDULED, "the process was not running", extra_ms)
                )
        external_ns = sum(cause.extra_ms for cause in external) * 1e6
        scale = max(1 - external_ns / unblocked_ns, 0) if unblocked else 1
        return external + [
            replace(cause, extra_ms=cause.extra_ms * scale) if path in unblocked else cause
            for path, cause in causes.items()
        ]

    def _find_unrecorded_cause(
        self, row: int, baseline_rows: list[int], causes: list[Cause]
    ) -> Cause | None:
        """Return a cause for the time that has no zones, unless `causes` explain the frame."""
        frames, unrecorded_ns = self.frames, self.get_profile(row).unrecorded_ns
        if not unrecorded_ns:
            return None
        stride = max(len(self.normal_rows) // 64, 1)
        rows = [row, *(baseline_rows or self.normal_rows[::stride].tolist())]
        # Unlike work, this time includes overhead, because overhead may be one of `causes`.
        busy_ns = (frames.end_ns[rows] - frames.start_ns[rows] - frames.wait_ns[rows]).tolist()
        explained_ns = sum(cause.extra_ms for cause in causes) * 1e6
        unexplained_ns = busy_ns[0] - _compute_median(busy_ns[1:]) - explained_ns
        if causes and unexplained_ns <= 0:
            return None
        extra_ns = min(unrecorded_ns, unexplained_ns) if unexplained_ns > 0 else unrecorded_ns
        return Cause(CauseKind.UNRECORDED, "unknown", extra_ns / 1e6, self._describe_gap(row))

    def _describe_gap(self, row: int) -> str:
        start_ns, end_ns = int(self.frames.start_ns[row]), int(self.frames.end_ns[row])
        if (
            not self.capture.get_level_at(start_ns)
            == self.capture.get_level_at(end_ns)
            == Level.FULL
        ):
            return "the level was stats"
        for gap in self.capture.list_gaps(int(self.frames.thread[row])):
            if gap.end_ns > start_ns and gap.start_ns < end_ns:
                return f"its zones were {gap.reason}"
        return "its zones are missing"

    def _get_samples(self, row: int) -> list[StackSample]:
        samples, frames = self.capture.samples, self.frames
        first, last = (
            bisect.bisect_left(samples, int(time_ns), key=lambda sample: sample.time_ns)
            for time_ns in (frames.start_ns[row], frames.end_ns[row])
        )
        return [sample for sample in samples[first:last] if sample.thread == frames.thread[row]]

    def compute_costs(self, rows: IntArray, with_overhead: bool = False) -> list[Cause]:
        """Return the sites that make up the work of `rows`, largest first.

        Each `extra_ms` is the site's mean self time per frame.
        """
        excluded_kinds = (SiteKind.WAIT,) if with_overhead else (SiteKind.WAIT, SiteKind.OVERHEAD)
        rows = rows[np.isin(rows, self._traced_normal_rows, kind="table")]
        # The interquartile range by work keeps outliers from affecting the means.
        rows = rows[np.argsort(self.frames.work_ns[rows], kind="stable")]
        rows = np.sort(rows[len(rows) // 4 : len(rows) - len(rows) // 4])
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), MAX_COST_FRAMES)).astype(int)]
        mean_ns: dict[int, float] = defaultdict(float)
        first_calls: dict[int, tuple[int, FrameProfile]] = {}
        for row in rows.tolist():
            profile = self.get_profile(row)
            for path, self_ns in profile.self_ns.items():
                site = self.tree.sites[path]
                if site.kind not in excluded_kinds and self_ns:
                    mean_ns[site.id] += self_ns / len(rows)
                    first_calls.setdefault(site.id, (path, replace(profile, segments=[])))
        sites = self.capture.sites
        muted_callers = {
            (sites[site_id].file, sites[site_id].function)
            for site_id in self.capture.muted_ns
            if site_id < len(sites) and sites[site_id].kind != SiteKind.FUNCTION
        }
        costs = []
        for site_id in _rank_keys(mean_ns):
            path, profile = first_calls[site_id]
            cost = build_cause(self.capture, self.tree, profile, path, mean_ns[site_id])
            holds_muted = (sites[site_id].file, sites[site_id].name) in muted_callers
            costs.append(replace(cost, holds_muted=holds_muted))
        return costs

    def build_call_tree(self, row: int) -> list[TreeRow]:
        """Return the frame's paths, depth first and longest first, starting with the root."""
        tree, profile = self.tree, self.get_profile(row)
        baseline = [
            tree.compute_total_times(self.get_profile(other).self_ns)
            for other in self.find_baseline_rows(row)
        ]
        # Library frames that only lead to user code, such as runpy's, carry no information.
        root = tree.build_nodes(profile.self_ns).skip_wrappers(
            lambda node: bool(node.children) and not node.site.is_user_code and not node.self_time
        )
        rows = []
        for depth, node in root.iterate_depth_first():
            typical_ns = _compute_median(total_ns.get(node.path, 0) for total_ns in baseline)
            muted_ns = self.capture.muted_ns.get(node.site.id)
            rows.append(
                TreeRow(
                    depth,
                    build_cause(
                        self.capture, tree, profile, node.path, node.total_time - typical_ns
                    ),
                    node.total_time / 1e6,
                    node.self_time / 1e6,
                    typical_ns / 1e6 if baseline else None,
                    muted_ns is not None and muted_ns <= int(self.frames.end_ns[row]),
                )
            )
        return rows


def _rank_keys(times: dict[int, float]) -> list[int]:
    """Return the keys of `times` in descending order of value."""
    return sorted(times, key=times.__getitem__, reverse=True)


def _compute_median(values: Iterable[float]) -> float:
    """Return the median of `values`, or 0 if there are none."""
    return statistics.median(list(values) or [0])
