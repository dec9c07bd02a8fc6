"""Stores a group's children in columns, so that drawing need not visit one object per child.

There is no spatial index. A scan costs a few nanoseconds per rectangle, regardless of its size and
position, and a move costs four stores. While nothing moves, only rectangles near the view are
scanned.
"""

from array import array
from collections.abc import Hashable, Sequence
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Edges = tuple[float, float, float, float]  # left, top, right, bottom

# For fewer elements than this, NumPy's per-call overhead outweighs its speed.
_MIN_VECTORIZED_COUNT = 64


def _find_overlapping(edges: Sequence[NDArray[np.float64]], area: Edges) -> NDArray[np.intp]:
    overlaps = edges[0] < area[2]
    overlaps &= edges[1] < area[3]
    overlaps &= edges[2] > area[0]
    overlaps &= edges[3] > area[1]
    return overlaps.nonzero()[0]


class _NearbyCache:
    """A copy of the rectangles that overlap `view`, extended by half its size on every side."""

    def __init__(self, edges: Sequence[NDArray[np.float64]], view: Edges) -> None:
        left, top, right, bottom = view
        margin_x, margin_y = (right - left) / 2, (bottom - top) / 2
        self.area = (left - margin_x, top - margin_y, right + margin_x, bottom + margin_y)
        self.slots = _find_overlapping(edges, self.area)
        self.edges = [column[self.slots] for column in edges]

    def contains_view(self, view: Edges) -> bool:
        left, top, right, bottom = self.area
        return left <= view[0] and top <= view[1] and right >= view[2] and bottom >= view[3]


class ChildColumns:
    """One slot per child. Freed slots are reused, because compaction would cause a hitch."""

    def __init__(self) -> None:
        self.lefts, self.tops, self.rights, self.bottoms = (array("d") for _ in range(4))
        self.nodes: list[Any] = []
        self.textures: list[Any] = []
        self.states: list[Hashable] = []
        self.depths: list[float] = []
        self.group_slots: set[int] = set()
        self.hidden_slots: set[int] = set()
        self.has_moved = False
        self._nearby: _NearbyCache | None = None
        self._sequence_numbers = array("q")
        self._added_count = 0
        self._free_slots: list[int] = []

    def add_node(
        self, node: object, edges: Edges, texture: object, state: Hashable, depth: float
    ) -> int:
        self._added_count += 1
        self.has_moved = True
        if self._free_slots:
            slot = self._free_slots.pop()
            self.set_edges(slot, edges)
            self.nodes[slot], self._sequence_numbers[slot] = node, self._added_count
            self.textures[slot], self.states[slot], self.depths[slot] = texture, state, depth
            return slot
        self.lefts.append(edges[0])
        self.tops.append(edges[1])
        self.rights.append(edges[2])
        self.bottoms.append(edges[3])
        self.nodes.append(node)
        self._sequence_numbers.append(self._added_count)
        self.textures.append(texture)
        self.states.append(state)
        self.depths.append(depth)
        return len(self.nodes) - 1

    def set_edges(self, slot: int, edges: Edges) -> None:
        self.lefts[slot], self.tops[slot], self.rights[slot], self.bottoms[slot] = edges
        self.has_moved = True

    def free_slot(self, slot: int) -> None:
        self.lefts[slot] = nan  # NaN fails every comparison
        self.has_moved = True
        self.nodes[slot] = self.textures[slot] = self.states[slot] = None
        self.group_slots.discard(slot)
        self.hidden_slots.discard(slot)
        self._free_slots.append(slot)

    def find_visible_slots(self, left: float, top: float, right: float, bottom: float) -> list[int]:
        """Returns the visible slots that overlap the rectangle, in insertion order."""
        lefts, tops, rights, bottoms = self.lefts, self.tops, self.rights, self.bottoms
        if len(lefts) < _MIN_VECTORIZED_COUNT:
            slots = [
                slot
                for slot, slot_left in enumerate(lefts)
                if slot_left < right
                and rights[slot] > left
                and tops[slot] < bottom
                and bottoms[slot] > top
            ]
        else:
            slots = self._scan_vectorized((left, top, right, bottom)).tolist()
        if self.hidden_slots:
            slots = [slot for slot in slots if slot not in self.hidden_slots]
        if self._added_count > len(lefts):  # a slot has been reused
            slots.sort(key=self._sequence_numbers.__getitem__)
        return slots

    def _scan_vectorized(self, view: Edges) -> NDArray[np.intp]:
        if self.has_moved:
            self.has_moved, self._nearby = False, None
            return _find_overlapping(self._get_edge_arrays(), view)
        if self._nearby is None or not self._nearby.contains_view(view):
            self._nearby = _NearbyCache(self._get_edge_arrays(), view)
        return self._nearby.slots[_find_overlapping(self._nearby.edges, view)]

    def _get_edge_arrays(self) -> list[NDArray[np.float64]]:
        # The caller must not keep these views: an array cannot grow while it exports a buffer.
        return [
            np.frombuffer(column) for column in (self.lefts, self.tops, self.rights, self.bottoms)
        ]

    def get_positions(
        self, slots: list[int], x: float, y: float
    ) -> tuple[list[float], list[float]]:
        lefts, tops = self.lefts, self.tops
        if len(slots) < _MIN_VECTORIZED_COUNT:
            return [lefts[slot] + x for slot in slots], [tops[slot] + y for slot in slots]
        indices = np.fromiter(slots, np.intp, len(slots))
        return (np.frombuffer(lefts)[indices] + x).tolist(), (
            np.frombuffer(tops)[indices] + y
        ).tolist()
