"""The nodes of a draw list: items, and groups that clip and offset them."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from math import inf
from operator import attrgetter
from typing import Any

from framemeter.render.draw_columns import ChildColumns, Edges

type Rect = tuple[float, float, float, float]  # x, y, width, height

_UNBOUNDED_EDGES = (-inf, -inf, inf, inf)


@dataclass(slots=True)
class DirtyFlag:
    """Set when any node changes. All the nodes of a tree share one flag."""

    is_set: bool = True


def _create_tracked_property(attribute: str, column: str | None = None) -> Any:
    """Returns a property whose setter updates `column` and invalidates the visible set."""

    def set_value(node: _DrawNode, value: object) -> None:
        setattr(node, attribute, value)
        if column and node._parent_columns is not None:
            getattr(node._parent_columns, column)[node._slot] = value
        node._dirty.is_set = True

    return property(attrgetter(attribute), set_value)


class _DrawNode:
    __slots__ = ("_dirty", "_parent_columns", "_slot", "_visible")
    _dirty: DirtyFlag
    _parent_columns: ChildColumns | None  # None for the root and for a removed node
    _slot: int
    _visible: bool

    @property
    def visible(self) -> bool:
        return self._visible

    @visible.setter
    def visible(self, visible: bool) -> None:
        self._visible = visible
        if (columns := self._parent_columns) is not None:
            (columns.hidden_slots.discard if visible else columns.hidden_slots.add)(self._slot)
        self._dirty.is_set = True

    def remove(self) -> None:
        """Removes this node from its group permanently. Repeated calls have no effect."""
        if self._parent_columns is not None:
            self._parent_columns.free_slot(self._slot)
            self._parent_columns = None
            self._dirty.is_set = True


class Item[T](_DrawNode):
    """A drawable, created by `Group.add`. Assign to its attributes to change it."""

    __slots__ = (
        "_data",
        "_depth",
        "_height",
        "_opaque",
        "_state",
        "_texture",
        "_width",
        "_x",
        "_y",
    )
    _texture: T
    _x: float
    _y: float
    _width: float
    _height: float
    _depth: float
    _opaque: bool
    _state: Hashable
    _data: Any

    data: Any = _create_tracked_property("_data")
    texture: T = _create_tracked_property("_texture", "textures")
    depth: float = _create_tracked_property("_depth", "depths")
    state: Hashable = _create_tracked_property("_state", "states")
    opaque: bool = _create_tracked_property("_opaque")

    @property
    def rect(self) -> Rect:
        return self._x, self._y, self._width, self._height

    @rect.setter
    def rect(self, rect: Iterable[float]) -> None:
        x, y, self._width, self._height = rect
        self.move_to(x, y)

    def move_to(self, x: float, y: float) -> None:
        """Moves the item's top left corner to (`x`, `y`), in its group's coordinates."""
        # ChildColumns.set_edges is inlined, because a game may move thousands of items per frame.
        if (columns := self._parent_columns) is not None:
            slot = self._slot
            columns.rights[slot] = x + self._width
            columns.bottoms[slot] = y + self._height
            columns.lefts[slot] = x
            columns.tops[slot] = y
            columns.has_moved = self._dirty.is_set = True
        self._x = x
        self._y = y


class Group[T](_DrawNode):
    """A container of items and groups, which keeps them in insertion order."""

    __slots__ = ("_clip", "_columns", "_offset")

    def __init__(self, dirty: DirtyFlag) -> None:
        self._dirty, self._parent_columns, self._visible = dirty, None, True
        self._clip: Edges | None = None
        self._offset: tuple[float, float] = (0, 0)
        self._columns = ChildColumns()

    def add(
        self,
        texture: T,
        rect: Iterable[float],
        *,
        depth: float = 0,
        opaque: bool = False,
        state: Hashable = 0,
        data: Any = None,
    ) -> Item[T]:
        """Adds an item on top of the existing children, and returns it.

        Args:
            texture: The texture or surface to draw. It must be hashable.
            rect: x, y, width and height, which are copied. It must cover all that the item draws.
            depth: The sort key for depth sorting. A larger depth is further away.
            opaque: Whether the item completely hides what is below each pixel that it draws.
            state: Hashable render state. `DrawList.draw` passes it as pygame's `special_flags`.
            data: Any value, for the caller's use.
        """
        x, y, width, height = rect
        # Adding a float rejects non-numeric values before any column is modified.
        edges = (x + 0.0, y + 0.0, x + width, y + height)
        item: Item[T] = Item()
        item._x, item._y, item._width, item._height = x, y, width, height
        item._texture, item._depth, item._opaque, item._state = texture, depth, opaque, state
        item._dirty, item._parent_columns, item._visible = self._dirty, self._columns, True
        item._slot = self._columns.add_node(item, edges, texture, state, depth)
        item._data = data
        self._dirty.is_set = True
        return item

    def group(
        self, *, clip: Iterable[float] | None = None, offset: Iterable[float] = (0, 0)
    ) -> Group[T]:
        """Adds a group on top of the existing children, and returns it.

        Args:
            clip: The clip rectangle (x, y, width and height) in this group's coordinates, or None.
            offset: The x and y translation of the new group's children. It does not move `clip`.
        """
        group: Group[T] = Group(self._dirty)
        group.clip, group.offset = clip, offset
        group._parent_columns = self._columns
        group._slot = self._columns.add_node(group, group._clip or _UNBOUNDED_EDGES, None, None, 0)
        self._columns.group_slots.add(group._slot)
        return group

    def clear(self) -> None:
        """Removes all children permanently."""
        for node in self._columns.nodes:
            if node is not None:
                node._parent_columns = None
        self._columns = ChildColumns()
        self._dirty.is_set = True

    @property
    def clip(self) -> Rect | None:
        if self._clip is None:
            return None
        left, top, right, bottom = self._clip
        return left, top, right - left, bottom - top

    @clip.setter
    def clip(self, rect: Iterable[float] | None) -> None:
        if rect is None:
            self._clip = None
        else:
            x, y, width, height = map(float, rect)
            self._clip = (x, y, x + width, y + height)
        if self._parent_columns is not None:
            self._parent_columns.set_edges(self._slot, self._clip or _UNBOUNDED_EDGES)
        self._dirty.is_set = True

    @property
    def offset(self) -> tuple[float, float]:
        return self._offset

    @offset.setter
    def offset(self, offset: Iterable[float]) -> None:
        x, y = offset
        self._offset = (x, y)
        self._dirty.is_set = True
