"""Answers time-range queries from per-node summaries of each thread's zones.

A node's summary has its zones, downsampled to about a screen's width, and their sums. Summaries are
built on demand, within each request's time budget, so a capture opens immediately and nothing is
computed while no page is open.
"""

import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framemeter.format.call_tree import CallTree
from framemeter.format.gaps import iterate_level_gaps
from framemeter.format.schema.kinds import GapReason
from framemeter.reader.capture import Capture
from framemeter.reader.events import Events
from framemeter.reader.model import Gap, Zones
from framemeter.viewer.zone_index.lanes import Lanes, build_lanes, concatenate_lanes
from framemeter.viewer.zone_index.sums import ZoneSums, merge_sums, sum_zones
from framemeter.viewer.zone_index.tree import Node, build_leaves, build_root

SUMMARY_PIXELS = 1024
MAX_SUMMARY_ROWS = 6144
MAX_CACHED_ROWS = 1 << 21
# Beyond this many call paths, a call's time is attributed to its caller's path.
MAX_PATHS = 100_000
REQUEST_BUDGET_SECONDS = 0.06


@dataclass
class TimeBudget:
    """The time that one request may still spend on work that a later request could continue."""

    remaining_seconds: float = REQUEST_BUDGET_SECONDS


@dataclass(slots=True)
class NodeSummary:
    shift: int  # `lanes` is downsampled to buckets of 2**shift ns
    lanes: Lanes
    sites: NDArray[np.int32]
    # A leaf drops its sums once a final parent includes them: they are large and cheap to rebuild.
    sums: ZoneSums | None


class LanesResult(NamedTuple):
    lanes: Lanes
    unread_leaves: list[Node]  # omitted from `lanes` because the time budget ran out


class ZoneIndex:
    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        self.call_tree = CallTree(0, MAX_PATHS)
        self._summaries: dict[object, NodeSummary] = {}
        self._leaf_cache: dict[object, Lanes] = {}
        self._cached_row_count = 0
        self._damage_gaps: dict[int, set[Gap]] = defaultdict(set)
        self.rebuild_trees()

    def rebuild_trees(self) -> None:
        """Include the capture's new chunks, and keep the summaries of unchanged nodes."""
        self._gaps: dict[int, list[Gap]] = {}
        self.leaves = {thread: build_leaves(self.capture, thread) for thread in self.capture.chunks}
        self.roots = {thread: build_root(leaves) for thread, leaves in self.leaves.items()}
        keys = {node.key for root in self.roots.values() for node in root.iterate_subtree()}
        self._summaries = {key: value for key, value in self._summaries.items() if key in keys}

    def find_gaps(self, thread: int, from_ns: int, to_ns: int) -> list[Gap]:
        """Return gaps by start time. They may overlap. Damage is included once it has been read."""
        if thread not in self._gaps:
            level_gaps = iterate_level_gaps(self.capture.levels, 0, self.capture.duration_ns)
            self._gaps[thread] = self.capture.list_gaps(thread) + [
                Gap(thread, *gap) for gap in level_gaps
            ]
        gaps = (*self._gaps[thread], *self._damage_gaps[thread])
        overlapping = (gap for gap in gaps if gap.start_ns < to_ns and gap.end_ns > from_ns)
        return sorted(overlapping, key=lambda gap: gap.start_ns)

    def build_summaries(self, budget: TimeBudget) -> float:
        """Build more summaries, and return the fraction of the capture that has them."""
        if all([self.get_summary(root, budget) for root in self.roots.values()]):
            return 1
        leaves = [leaf for leaves in self.leaves.values() for leaf in leaves]
        return sum(leaf.key in self._summaries for leaf in leaves) / (len(leaves) + 1)

    def get_summary(self, node: Node, budget: TimeBudget) -> NodeSummary | None:
        """Return None if the summary is not cached and `budget` runs out before it is built."""
        if summary := self._summaries.get(node.key):
            return summary
        if budget.remaining_seconds <= 0:
            return None
        children = list(filter(None, [self.get_summary(child, budget) for child in node.children]))
        if len(children) < len(node.children):
            return None
        start_time, shift = time.perf_counter(), _compute_min_shift(node)
        if children:
            shift = max(shift, *(child.shift for child in children))
            lanes = concatenate_lanes([child.lanes for child in children])
            sums = merge_sums([child.sums for child in children if child.sums])
            for child, child_node in zip(children, node.children, strict=True):
                if not child_node.children and node.is_final:
                    child.sums = None
        else:
            segments = self._read_zones(node, node.from_ns, node.to_ns)
            lanes, sums = self._build_lanes(segments), self._sum_zones(segments)
        while len(lanes := lanes.downsample(shift)) > MAX_SUMMARY_ROWS:
            shift += 1
        self._summaries[node.key] = summary = NodeSummary(shift, lanes, sums.by_site.keys, sums)
        budget.remaining_seconds -= time.perf_counter() - start_time
        return summary

    def query_lanes(
        self, thread: int, from_ns: int, to_ns: int, shift: int, budget: TimeBudget
    ) -> LanesResult:
        """Return the zones in a time range, downsampled to buckets of 2**shift ns."""
        parts: list[Lanes] = []
        unread_leaves: list[Node] = []
        stack = [self.roots[thread]]
        while stack:
            node = stack.pop()
            if node.from_ns > to_ns or node.to_ns < from_ns:
                continue
            is_too_coarse = _compute_min_shift(node) > shift
            summary = None if is_too_coarse else self.get_summary(node, budget)
            if summary and summary.shift <= shift:
                parts.append(summary.lanes.select_range(from_ns, to_ns))
            elif node.children:
                stack += reversed(node.children)
            elif summary or is_too_coarse:
                parts.append(self.get_leaf_lanes(node).select_range(from_ns, to_ns))
            else:
                unread_leaves.append(node)
        return LanesResult(concatenate_lanes(parts).downsample(shift), unread_leaves)

    def query_sums(
        self, thread: int, from_ns: int, to_ns: int, budget: TimeBudget
    ) -> ZoneSums | None:
        """Return the sums over a time range, or None if `budget` runs out first."""
        parts, leaves_to_read = [], []
        stack = [self.roots[thread]] if thread in self.roots else []
        while stack:
            node = stack.pop()
            if node.from_ns >= to_ns or node.to_ns <= from_ns:
                continue
            is_contained = from_ns <= node.from_ns and node.to_ns <= to_ns
            summary = self.get_summary(node, budget) if is_contained else None
            if is_contained and not summary:
                return None
            if summary and summary.sums:
                parts.append(summary.sums)
            elif node.children:
                stack += node.children
            else:
                leaves_to_read.append(node)
        parts += [
            self._sum_zones(self._read_zones(leaf, from_ns, to_ns)) for leaf in leaves_to_read
        ]
        return merge_sums(parts)

    def get_leaf_lanes(self, leaf: Node) -> Lanes:
        """Return all zones of `leaf`, through a least-recently-used cache."""
        cache = self._leaf_cache
        if (lanes := cache.pop(leaf.key, None)) is None:
            lanes = self._build_lanes(self._read_zones(leaf, leaf.from_ns, leaf.to_ns))
            self._cached_row_count += len(lanes)
            while cache and self._cached_row_count > MAX_CACHED_ROWS:
                self._cached_row_count -= len(cache.pop(next(iter(cache))))
        cache[leaf.key] = lanes
        return lanes

    def _read_zones(self, leaf: Node, from_ns: int, to_ns: int) -> list[Zones]:
        """Return one segment, or several if damaged chunks split the leaf."""
        chunks = self.capture.chunks[leaf.thread]
        decoded = [
            self._decode_chunk(leaf.thread, index)
            for index in leaf.chunks
            if chunks[index].start_ns <= to_ns
            and (chunks[index].end_ns >= from_ns or index == leaf.chunks[-1])
        ]
        segments = (
            [
                events.slice_by_time(from_ns, to_ns)
                for events in run
                if events and events.to_ns >= from_ns
            ]
            for _, run in groupby(decoded, bool)
        )
        return [self.capture.pair_events(leaf.thread, segment) for segment in segments if segment]

    def _decode_chunk(self, thread: int, index: int) -> Events | None:
        if (events := self.capture.read_chunk_events(thread, index, cache=False)) is None:
            chunk = self.capture.chunks[thread][index]
            gap = Gap(thread, chunk.start_ns, chunk.end_ns, GapReason.DAMAGED)
            self._damage_gaps[thread].add(gap)
        return events

    def _build_lanes(self, segments: list[Zones]) -> Lanes:
        return concatenate_lanes([build_lanes(zones, self.capture.gc_sites) for zones in segments])

    def _sum_zones(self, segments: list[Zones]) -> ZoneSums:
        return merge_sums([sum_zones(zones, self.call_tree) for zones in segments if len(zones)])


def _compute_min_shift(node: Node) -> int:
    """A summary has this shift, or a greater one if it would exceed `MAX_SUMMARY_ROWS`."""
    return ((node.to_ns - node.from_ns) // SUMMARY_PIXELS).bit_length()
