"""Finds the collections that the main loop's variables can reach, without running user code."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from types import FrameType, ModuleType
from typing import Any, NamedTuple

from framemeter.instrumentation import source_location
from framemeter.instrumentation.callees import get_attributes, get_type_module
from framemeter.recorder.tracing.state import read_ticks, state

SEARCH_TIMEOUT_NS = 1e6
MAX_PATH_LENGTH = 6
MIN_LENGTH = 16

_COLLECTION_TYPES = (list, dict, set, deque)
_HAVE_GC_FLAG = 1 << 14  # Py_TPFLAGS_HAVE_GC
_get_type_flags = type.__dict__["__flags__"].__get__  # bypasses the program's metaclass

# As in `CollectionGrowthRecord.path`.
type VariablePath = tuple[str, ...]


class CollectionState(NamedTuple):
    length: int
    oldest_item_id: int


class CollectionSearch:
    def __init__(self, read_clock_ticks: Callable[[], int] = read_ticks) -> None:
        self._read_clock_ticks = read_clock_ticks
        # The attributes in which an engine's container classes keep their members.
        self.member_attributes: list[str] = []
        self._is_user_type_by_id: dict[int, bool] = {}

    def find_collections(
        self, paths: Iterable[VariablePath] = ()
    ) -> dict[VariablePath, CollectionState]:
        """Visit `paths`, or else search breadth first from the stack for SEARCH_TIMEOUT_NS."""
        prefixes = {path[:end] for path in paths for end in range(1, len(path) + 1)}
        collections = {}
        pending = deque(self._list_roots())
        visited_ids: set[int] = set()
        deadline_tick = self._read_clock_ticks() + state.convert_to_ticks(SEARCH_TIMEOUT_NS)
        while pending and (prefixes or self._read_clock_ticks() < deadline_tick):
            path, value = pending.popleft()
            if path not in prefixes if prefixes else id(value) in visited_ids:
                continue
            visited_ids.add(id(value))
            attributes = get_attributes(value)
            members = next(
                (attributes[name] for name in self.member_attributes if name in attributes), value
            )
            if collection := _measure_collection(members):
                collections[path] = collection
            elif len(path) < MAX_PATH_LENGTH and members is value:
                pending += [
                    ((*path, name), child)
                    for name, child in self._list_children(value, attributes)
                    if not prefixes or (*path, name) in prefixes
                ]
        return collections

    def _list_roots(self) -> Iterator[tuple[VariablePath, object]]:
        frame: FrameType | None = source_location.get_program_frame()
        while frame:
            scope = frame.f_code.co_qualname
            if source_location.is_user_code(frame.f_code.co_filename):
                variables = _list_containers(frame.f_locals)
                if frame.f_locals is not frame.f_globals:
                    variables += _list_containers(frame.f_globals)
                yield from (((scope, name), value) for name, value in variables)
            elif frame.f_code.co_varnames[:1] == ("self",):
                # The program's window object, which only the engine may reference.
                if self._is_user_type(type(instance := frame.f_locals.get("self"))):
                    yield (scope, "self"), instance
            frame = frame.f_back

    def _list_children(self, value: Any, attributes: dict[str, Any]) -> list[tuple[str, object]]:
        value_type = type(value)
        if value_type is list or value_type is dict:
            items = list(value.values() if value_type is dict else value)
            return [(f"[{index}]", item) for index, item in enumerate(items)]
        if value_type is type:
            return _list_containers(vars(value)) if self._is_user_type(value) else []
        if value_type is ModuleType:
            return _list_containers(attributes) if _is_user_module(attributes) else []
        return _list_containers(attributes) if attributes and self._is_user_type(value_type) else []

    def _is_user_type(self, value_type: type) -> bool:
        if (result := self._is_user_type_by_id.get(id(value_type))) is None:
            namespace = get_attributes(sys.modules.get(get_type_module(value_type)))
            result = self._is_user_type_by_id[id(value_type)] = _is_user_module(namespace)
        return result


def _is_user_module(namespace: dict[str, Any]) -> bool:
    file = namespace.get("__file__")
    return type(file) is str and source_location.is_user_code(file)


def _list_containers(namespace: Any) -> list[tuple[str, object]]:
    """Return the entries of `namespace` that could be, or contain, a collection."""
    if get_type_module(type(namespace)) != "builtins":
        return []  # a mapping that the program passed to `exec`
    return [
        (name, value)
        for name, value in list(namespace.items())
        if _get_type_flags(type(value)) & _HAVE_GC_FLAG
        and type(name) is str
        and not name.startswith("__")
    ]


def _measure_collection(value: Any) -> CollectionState | None:
    """Return None unless `value` is an unbounded collection of at least MIN_LENGTH items."""
    for base in _COLLECTION_TYPES:
        if issubclass(type(value), base):
            is_bounded = base is deque and deque.maxlen.__get__(value) is not None
            if is_bounded or base.__len__(value) < MIN_LENGTH:
                return None
            oldest_item = None if base is set else next(base.__iter__(value), None)
            return CollectionState(base.__len__(value), id(oldest_item))
    return None
