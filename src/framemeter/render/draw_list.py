"""A draw list, which culls, sorts and batches a game's sprites."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, pairwise
from operator import ne
from typing import Any, Literal, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from framemeter.render.draw_culling import PixelRect, VisibleItems, find_visible_items
from framemeter.render.draw_order import group_by_key, group_preserving_overlaps
from framemeter.render.draw_tree import DirtyFlag, Group, Item, Rect

Sort = Literal["submitted", "texture", "back_to_front", "front_to_back"]

# Positions are truncated to a GPU's subpixel precision. Their sums are then exact, so adjacent
# tiles never overlap.
_SUBPIXELS = 256


class BlitTarget(Protocol):
    """The part of pygame-ce's `Surface` interface that `DrawList.draw` uses."""

    def get_clip(self) -> Any: ...
    def set_clip(self, rect: Any, /) -> None: ...
    def fblits(self, blits: Any, special_flags: Any, /) -> None: ...


@dataclass(frozen=True, slots=True, eq=False)
class Batch[T]:
    """The items of one draw call. Coordinates are in pixels from the view's top left corner."""

    texture: T
    state: Hashable
    clip: PixelRect
    opaque: bool
    """Whether the batch belongs to the opaque pass of "front_to_back", which writes depth."""
    items: list[Item[T]]
    rects: NDArray[np.float32]
    """A row of x, y, width and height for each item."""
    z: NDArray[np.float32]
    """Between 0 and 1, and smaller for an item that is drawn later. All values are distinct."""

    @property
    def blits(self) -> list[tuple[T, list[float]]]:
        """The argument for pygame's `fblits`."""
        return [(self.texture, position) for position in self.rects[:, :2].tolist()]


class DrawList[T](Group[T]):
    """The root group of a tree of items. `T` is the game's texture type.

    Args:
        sort: "submitted" keeps tree order, and batches only adjacent items. "texture" also
            regroups items that do not overlap. "back_to_front" does so after sorting by depth.
            "front_to_back" draws opaque items first, nearest first, and needs a depth buffer.
    """

    __slots__ = ("_batches", "_blits", "_sort", "_view", "_visible_items")

    def __init__(self, sort: Sort = "submitted") -> None:
        if sort not in get_args(Sort):
            raise ValueError(f"sort must be one of {', '.join(get_args(Sort))}, not {sort!r}")
        super().__init__(DirtyFlag())
        self._sort = sort
        self._view: Rect | None = None
        self._visible_items = VisibleItems([])
        self._batches: tuple[Batch[T], ...] | None = None
        self._blits: list[tuple[PixelRect, Hashable, list[T], list[float], list[float]]] | None = (
            None
        )

    def draw(self, surface: BlitTarget, view: Iterable[float]) -> None:
        """Draws the visible items on a pygame-ce surface.

        An item's `state` is passed as `special_flags`. A surface has no depth buffer and no cost
        for a texture switch, so items are drawn back to front and are not regrouped.

        Args:
            surface: The target. The top left corner of `view` maps to its origin.
            view: The visible part of the world: x, y, width and height.
        """
        visible = self._update_visible_items(view)
        if self._blits is None:
            textures, (xs, ys) = visible.get_column("textures"), visible.get_positions()
            clips, states = visible.get_clips(), visible.get_column("states")
            self._blits = [
                (clips[run.start], states[run.start], textures[run], xs[run], ys[run])
                for run in _split_into_runs(clips, states)
            ]
        original_clip = surface.get_clip()
        try:
            for clip, state, textures, xs, ys in self._blits:
                surface.set_clip(original_clip.clip(clip))
                surface.fblits(zip(textures, zip(xs, ys, strict=True), strict=True), state)
        finally:
            surface.set_clip(original_clip)

    def batches(self, view: Iterable[float]) -> tuple[Batch[T], ...]:
        """Returns the draw calls for `view`, which is x, y, width and height in the world.

        The same tuple is returned until the tree or the view changes.
        """
        visible = self._update_visible_items(view)
        if self._batches is None:
            self._batches = tuple(_create_batches(visible, self._sort))
        return self._batches

    def _update_visible_items(self, view: Iterable[float]) -> VisibleItems:
        x, y, width, height = view
        if self._dirty.is_set or self._view != (x, y, width, height):
            self._batches = self._blits = None
            sort_by_depth = self._sort in ("back_to_front", "front_to_back")
            self._visible_items = find_visible_items(self, (x, y, width, height), sort_by_depth)
            self._view, self._dirty.is_set = (x, y, width, height), False
        return self._visible_items


def _split_into_runs(*columns: list[Any]) -> list[slice]:
    """Returns the index ranges within which every column is constant."""
    length = len(columns[0])
    starts = {0, length}
    for column in columns:
        if column and column.count(column[0]) < length:
            starts.update(compress(range(1, length), map(ne, column, column[1:], strict=False)))
    return [slice(*bounds) for bounds in pairwise(sorted(starts))]


def _create_batches(visible: VisibleItems, sort: Sort) -> Iterator[Batch[Any]]:
    items: list[Item[Any]] = visible.get_column("nodes")
    item_count = len(items)
    sizes = [item._width for item in items], [item._height for item in items]
    columns = [*visible.get_positions(), *sizes]
    rects = (np.trunc(np.array(columns).T * _SUBPIXELS) / _SUBPIXELS).astype(np.float32)
    has_depth = sort == "front_to_back"
    key_ids: dict[tuple[Any, Hashable, PixelRect, bool], int] = {}
    keys = [
        key_ids.setdefault(
            (item._texture, item._state, clip, has_depth and bool(item._opaque)), len(key_ids)
        )
        for item, clip in zip(items, visible.get_clips(), strict=True)
    ]
    order = list(range(item_count))
    if has_depth:
        # With a depth buffer, any order of the opaque items gives the correct image.
        opaque = group_by_key([index for index in reversed(order) if items[index]._opaque], keys)
        order = opaque + group_preserving_overlaps(
            [index for index in order if not items[index]._opaque], keys, rects
        )
    elif sort != "submitted":
        order = group_preserving_overlaps(order, keys, rects)
    ranks = np.array(order, np.intp)
    z = ((item_count - ranks) / (item_count + 1)).astype(np.float32)
    items, rects = [items[index] for index in order], np.ascontiguousarray(rects[ranks])
    # The arrays are cached for the next frame, so in-place changes would accumulate.
    rects.flags.writeable = z.flags.writeable = False
    batch_keys = list(key_ids)
    for run in _split_into_runs([keys[index] for index in order]):
        texture, state, clip, is_opaque = batch_keys[keys[order[run.start]]]
        yield Batch(texture, state, clip, is_opaque, items[run], rects[run], z[run])
