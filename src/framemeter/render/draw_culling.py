"""Finds the items of a draw list that are visible in a view."""

from dataclasses import dataclass
from itertools import groupby
from math import floor
from typing import Any, NamedTuple

from framemeter.render.draw_columns import ChildColumns, Edges
from framemeter.render.draw_tree import Group, Rect

type PixelRect = tuple[int, int, int, int]  # x, y, width and height, in whole pixels of the view
# A group, its parent's origin (x and y) in the view, and its parent's clip rectangle.
type _PendingGroup = tuple[Group[Any], float, float, PixelRect]

# Rounding errors in sums of offsets must not cull an item that barely reaches a pixel.
_ROUNDING_TOLERANCE = 1e-6


class ItemRun(NamedTuple):
    """Consecutive items of one group, whose origin is at (x, y) in the view."""

    columns: ChildColumns
    slots: list[int]
    x: float
    y: float
    clip: PixelRect


@dataclass(frozen=True, slots=True)
class VisibleItems:
    """Provides one list per attribute, because one tuple per item would trigger collections."""

    runs: list[ItemRun]
    order: list[int] | None = None

    def get_column(self, name: str) -> list[Any]:
        values = []
        for run in self.runs:
            column = getattr(run.columns, name)
            values += [column[slot] for slot in run.slots]
        return self._apply_order(values)

    def get_positions(self) -> tuple[list[float], list[float]]:
        xs, ys = [], []
        for columns, slots, x, y, _ in self.runs:
            run_xs, run_ys = columns.get_positions(slots, x, y)
            xs += run_xs
            ys += run_ys
        return self._apply_order(xs), self._apply_order(ys)

    def get_clips(self) -> list[PixelRect]:
        clips = []
        for run in self.runs:
            clips += [run.clip] * len(run.slots)
        return self._apply_order(clips)

    def _apply_order[V](self, values: list[V]) -> list[V]:
        return values if self.order is None else [values[index] for index in self.order]


def find_visible_items(root: Group[Any], view: Rect, sort_by_depth: bool) -> VisibleItems:
    """Returns items in tree order, or deepest first. A group is culled only if it has a clip."""
    runs = []
    # An explicit stack, because recursion would limit the depth of the tree.
    stack: list[ItemRun | _PendingGroup] = []
    if root.visible:
        stack.append((root, -float(view[0]), -float(view[1]), (0, 0, int(view[2]), int(view[3]))))
    while stack:
        entry = stack.pop()
        if isinstance(entry, ItemRun):
            runs.append(entry)
        else:
            stack += reversed(_cull_children(*entry))
    visible = VisibleItems(runs)
    if not sort_by_depth:
        return visible
    depths = visible.get_column("depths")
    return VisibleItems(runs, sorted(range(len(depths)), key=depths.__getitem__, reverse=True))


def _cull_children(
    group: Group[Any], x: float, y: float, clip: PixelRect
) -> list[ItemRun | _PendingGroup]:
    """Returns the visible children of `group`, whose parent's origin is at (x, y) in the view."""
    if group._clip is not None:
        clip = _intersect_clip(clip, group._clip, x, y)
    if clip[2] <= 0 or clip[3] <= 0:
        return []
    x, y = x + group._offset[0], y + group._offset[1]
    tolerance = _ROUNDING_TOLERANCE if x % 1 or y % 1 else 0
    left, top, columns = clip[0] - x, clip[1] - y, group._columns
    slots = columns.find_visible_slots(
        left - tolerance, top - tolerance, left + clip[2] + tolerance, top + clip[3] + tolerance
    )
    if not columns.group_slots:
        return [ItemRun(columns, slots, x, y, clip)]
    entries: list[ItemRun | _PendingGroup] = []
    for are_groups, run in groupby(slots, columns.group_slots.__contains__):
        if are_groups:
            entries += [(columns.nodes[slot], x, y, clip) for slot in run]
        else:
            entries.append(ItemRun(columns, list(run), x, y, clip))
    return entries


def _intersect_clip(clip: PixelRect, edges: Edges, x: float, y: float) -> PixelRect:
    left, top = floor(max(clip[0], edges[0] + x)), floor(max(clip[1], edges[1] + y))
    right = floor(min(clip[0] + clip[2], edges[2] + x))
    bottom = floor(min(clip[1] + clip[3], edges[3] + y))
    return left, top, right - left, bottom - top
