"""Converts argument values to comparable keys, without running user code or keeping objects."""

import enum
import sys
from collections.abc import Callable, Hashable, Iterable
from pathlib import PosixPath, WindowsPath
from types import BuiltinFunctionType, ModuleType
from typing import Any

MAX_ITEMS = 32
MAX_DEPTH = 3
# Ids, because hashing a class would call its metaclass.
_IMMUTABLE_TYPE_IDS = frozenset(
    map(id, (int, float, str, bytes, bool, type(None), PosixPath, WindowsPath))
)


class UnknownValueError(Exception):
    """The value cannot be compared with earlier values."""


def compute_value_key(
    value: Any, fallback: Callable[[Any], Hashable] | None = None, depth: int = 0
) -> Hashable:
    """Return a key that is equal for equal values. `fallback` handles an engine's types."""
    value_type = type(value)
    if id(value_type) in _IMMUTABLE_TYPE_IDS:
        return value  # type: ignore[no-any-return]
    for base in (tuple, list):
        if issubclass(value_type, base) and base.__len__(value) <= MAX_ITEMS and depth < MAX_DEPTH:
            items: Iterable[object] = base.__iter__(value)
            return tuple([compute_value_key(item, fallback, depth + 1) for item in items])
    if issubclass(value_type, enum.Enum):
        return id(value)
    if issubclass(value_type, getattr(sys.modules.get("numpy"), "number", ())):
        return sys.modules["numpy"].generic.item(value)  # type: ignore[no-any-return]
    if fallback is None:
        raise UnknownValueError
    return fallback(value)


def get_receiver(callee: Any, first_argument: object) -> object:
    """Return a call's `self`, or else `first_argument`. A CALL event omits a bound method's."""
    if type(callee) is BuiltinFunctionType:
        owner = callee.__self__
        if owner is not None and not issubclass(type(owner), ModuleType):
            return owner
    return first_argument
