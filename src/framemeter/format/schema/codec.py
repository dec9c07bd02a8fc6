"""Converts metadata records to and from JSON values, driven by their dataclass annotations.

A record class has the decorator `define_record`, and a base class that selects its JSON layout.
A field may be an int, a finite float, a bool, a str, an enum, another record, or a union, tuple,
list or dict of these.
"""

import dataclasses
import functools
from collections.abc import Callable
from contextlib import suppress
from dataclasses import MISSING, Field, dataclass, fields
from enum import Enum
from types import NoneType
from typing import (
    Annotated,
    Any,
    ClassVar,
    TypeAliasType,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
)

# Sums and differences of stored numbers must fit in NumPy's int64.
_NUMBER_LIMIT = 1 << 62

type SiteId = int  # must be the id of one of the capture's sites
type Flag = bool  # an option as the program passed it, so any value is read by its truth
type UnboundedInt = int  # exempt from the limit on stored numbers


class MetadataRecord:
    # The key of the list that stores records of this class. A nested record needs none.
    KEY: ClassVar[str]
    # The fields whose strings may be paths, which must not name the user's account. The default,
    # None, selects every field, so that a new record is private unless it opts out.
    PATH_FIELDS: ClassVar[tuple[str, ...] | None] = None

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        values = ", ".join([f"{name}={value!r}" for name, value in vars(self).items()])
        return f"{type(self).__name__}({values})"


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def define_record[R: MetadataRecord](record_class: type[R]) -> type[R]:
    """Make `record_class` a dataclass that is frozen only for type checkers.

    `fm.start` defines dozens of record classes and a capture holds thousands of records. A
    frozen dataclass with generated methods is several times slower to define and to construct.
    """
    # Without a docstring, `dataclass` spends time on formatting a signature.
    record_class.__doc__ = record_class.__doc__ or record_class.__name__
    return dataclass(record_class, eq=False, repr=False, match_args=False)


class ArrayRecord(MetadataRecord):
    """Stored as an array of its fields. Reading ignores extra items."""


class ScalarRecord(MetadataRecord):
    """Stored as the value of its only field."""


class ObjectRecord(MetadataRecord):
    """Stored as an object. Reading ignores unknown keys."""


class MergedRecord(ObjectRecord):
    """A part of the one object that results from merging all entries under `KEY`, in order.

    Several classes may share a key. Each writes and reads only its own fields.
    """


class Stored:
    """`Annotated` metadata for a field of an `ObjectRecord`. `key` replaces the field's name."""

    def __init__(self, key: str | None = None, *, omit_default: bool = False) -> None:
        self.key, self.omit_default = key, omit_default


class DecodeContext:
    """`migrate_path` is applied to the strings of path fields."""

    def __init__(
        self, site_count: int = 0, migrate_path: Callable[[str], str] | None = None
    ) -> None:
        self.site_count, self.migrate_path = site_count, migrate_path


class MalformedRecordError(ValueError):
    """A stored value does not match its annotation. A record's `__post_init__` may raise it too."""


type _Decoder = Callable[[Any, DecodeContext], Any]


def _cache_by_class[T](function: Callable[[Any], T]) -> Callable[[Any], T]:
    """`functools.cache`, whose own signature mypy rejects for an argument that is a class."""
    return functools.cache(function)


class _Field:
    def __init__(self, field: Field[Any], path_fields: tuple[str, ...] | None) -> None:
        self.annotation: Any = field.type
        stored = Stored()
        if get_origin(self.annotation) is Annotated:
            self.annotation, stored = get_args(self.annotation)
        self.name = field.name
        self.key = stored.key or field.name
        self.is_required = field.default is MISSING and field.default_factory is MISSING
        self.omitted_value = field.default if stored.omit_default else MISSING
        self.may_hold_path = path_fields is None or field.name in path_fields


@_cache_by_class
def _list_fields(record_class: Any) -> list[_Field]:
    return [_Field(field, record_class.PATH_FIELDS) for field in fields(record_class)]


def encode_record(record: MetadataRecord, filter_path: Callable[[str], str] = str) -> object:
    """Return the JSON value of `record`, with `filter_path` applied to its path fields."""
    values = {}
    for field in _list_fields(record.__class__):
        if (value := getattr(record, field.name)) != field.omitted_value:
            values[field.key] = _encode_value(value, filter_path if field.may_hold_path else str)
    if isinstance(record, ObjectRecord):
        return values
    items = list(values.values())
    return items if isinstance(record, ArrayRecord) else items[0]


def _encode_value(value: object, filter_path: Callable[[str], str]) -> object:
    if value is None or type(value) is int:
        return value
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str):
        return filter_path(value)
    if isinstance(value, (list, tuple)):
        return [_encode_value(item, filter_path) for item in value]
    if isinstance(value, dict):
        return {key: _encode_value(item, filter_path) for key, item in value.items()}
    return encode_record(value, filter_path) if isinstance(value, MetadataRecord) else value


@_cache_by_class
def get_decoder(record_class: Any) -> _Decoder:
    """Return a function that converts a JSON value to a record, or raises MalformedRecordError.

    For a `MergedRecord` it returns None as long as a required field is missing.
    """
    record_fields = _list_fields(record_class)
    required = {field.name for field in record_fields if field.is_required}
    decoders = [_build_decoder(field.annotation, field.may_hold_path) for field in record_fields]

    def decode_object(value: Any, context: DecodeContext) -> Any:
        _check_type(value, dict)
        values = {
            field.name: decode(value[field.key], context)
            for field, decode in zip(record_fields, decoders, strict=True)
            if field.key in value
        }
        if (missing := required - values.keys()) and not issubclass(record_class, MergedRecord):
            raise _make_error(value, f"an object with {sorted(missing)}")
        return None if missing else record_class(**values)

    def decode_array(value: Any, context: DecodeContext) -> Any:
        if type(value) is not list or len(value) < len(required):
            raise _make_error(value, f"an array of {len(required)} items")
        return record_class(*[decode(item, context) for decode, item in zip(decoders, value)])  # noqa: B905

    if issubclass(record_class, ScalarRecord):
        return lambda value, context: record_class(decoders[0](value, context))
    return decode_object if issubclass(record_class, ObjectRecord) else decode_array


def _build_decoder(annotation: Any, may_hold_path: bool) -> _Decoder:
    if annotation is str and may_hold_path:
        return _decode_path
    if annotation in _DECODERS:
        return _DECODERS[annotation]
    if isinstance(annotation, TypeAliasType):
        return _build_decoder(annotation.__value__, may_hold_path)
    if isinstance(annotation, type) and issubclass(annotation, MetadataRecord):
        return get_decoder(annotation)
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return _build_enum_decoder(annotation)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is dict:
        decode_key = _build_decoder(arguments[0], False)
        decode_item = _build_decoder(arguments[1], may_hold_path)
        return lambda value, context: {
            decode_key(key, context): decode_item(item, context)
            for key, item in _check_type(value, dict).items()
        }
    decoders = [_build_decoder(each, may_hold_path) for each in arguments if each is not ...]
    if origin is Union:
        return functools.partial(_decode_union, decoders)
    if origin is list or (origin is tuple and ... in arguments):
        [decode] = decoders
        return lambda value, context: origin(
            [decode(item, context) for item in _check_type(value, list)]
        )
    if origin is tuple:
        return functools.partial(_decode_fixed_tuple, decoders)
    raise TypeError(f"a record's field cannot have the type {annotation!r}")


def _build_enum_decoder(enum_class: type[Enum]) -> _Decoder:
    members = {member.value: member for member in enum_class}
    value_type = type(next(iter(members)))

    def decode_enum(value: Any, context: DecodeContext) -> Enum:
        if type(value) is value_type and value in members:
            return members[value]
        try:
            return enum_class(_check_type(value, value_type))
        except ValueError:
            raise _make_error(value, f"a {enum_class.__name__}") from None

    return decode_enum


def _decode_union(decoders: list[_Decoder], value: Any, context: DecodeContext) -> Any:
    for decode in decoders[:-1]:
        with suppress(MalformedRecordError):
            return decode(value, context)
    return decoders[-1](value, context)


def _decode_fixed_tuple(decoders: list[_Decoder], value: Any, context: DecodeContext) -> Any:
    if type(value) is not list or len(value) != len(decoders):
        raise _make_error(value, f"an array of {len(decoders)} items")
    return tuple([decode(item, context) for decode, item in zip(decoders, value, strict=True)])


def _decode_int(value: Any, context: DecodeContext) -> int:
    if type(value) is int and abs(value) < _NUMBER_LIMIT:
        return value
    raise _make_error(value, "a finite number within 62 bits")


def _decode_float(value: Any, context: DecodeContext) -> float:
    is_valid = type(value) is float and abs(value) < _NUMBER_LIMIT
    return value if is_valid else _decode_int(value, context)


def _decode_stack(value: Any, context: DecodeContext) -> tuple[int, ...]:
    """Decode site ids without a call for each, since stacks are most of a long capture's items."""
    site_count = context.site_count
    for item in value if type(value) is list else [None]:
        if type(item) is not int or not 0 <= item < site_count:
            raise _make_error(value, "site ids")
    return tuple(value)


def _decode_path(value: Any, context: DecodeContext) -> str:
    if type(value) is not str:
        raise _make_error(value, "a str")
    return context.migrate_path(value) if context.migrate_path else value


def _build_type_checker(expected: type) -> _Decoder:
    return lambda value, context: value if type(value) is expected else _check_type(value, expected)


def _check_type(value: Any, expected: type) -> Any:
    if type(value) is not expected:
        raise _make_error(value, f"a {expected.__name__}")
    return value


def _make_error(value: object, expected: str) -> MalformedRecordError:
    return MalformedRecordError(f"expected {expected}, not {value!r:.60}")


_DECODERS: dict[object, _Decoder] = {
    int: _decode_int,
    float: _decode_float,
    SiteId: lambda value, context: _decode_stack([value], context)[0],
    tuple[SiteId, ...]: _decode_stack,
    Flag: lambda value, context: None if value is None else bool(value),
    UnboundedInt: _build_type_checker(int),
    **{each: _build_type_checker(each) for each in (str, bool, NoneType)},
}
