"""Manual zones and info events."""

from operator import methodcaller
from types import CodeType, FunctionType

from framemeter.format import constants
from framemeter.format.schema.kinds import SiteKind
from framemeter.instrumentation import native, source_location
from framemeter.instrumentation.cpython_compat import create_weak_reference
from framemeter.recorder.tracing import event_buffer, sites, threads
from framemeter.recorder.tracing.sites import TracedSite
from framemeter.recorder.tracing.state import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Only zones that are never exited nest this deep. Doubling the stack reaches exactly this size.
MAX_DEPTH = (event_buffer.INITIAL_STACK_CAPACITY - event_buffer.EXTRA_STACK_CAPACITY) * 1024

_zones: dict[object, Zone] = {}
_labels: dict[int, tuple[str, str, object]] = {}


class Zone:
    """A named span of work: a `with` block or a decorator. Threads and tasks can share a zone."""

    def __init__(self, site: TracedSite) -> None:
        self.site = site
        self.given_name: object = site.name
        self.key = site.id
        self.stack_entry = (
            constants.ENTER | sites.FAST_PATH_FLAG | sites.NO_STATISTICS_FLAG | site.id
        )
        self.unrecorded_count = (
            0  # The exit of an entry that was not recorded is not a usage error.
        )

    def __enter__(self) -> Zone:
        if not state.is_tracing:
            self.unrecorded_count += 1
        elif not event_buffer.try_open_zone(self.key, self.stack_entry):
            self._enter_slow_path()
        return self

    def __exit__(self, error_type: object, error: object, traceback: object, /) -> None:
        if self.unrecorded_count and not state.is_tracing:
            self.unrecorded_count -= 1
        elif self.unrecorded_count or not event_buffer.try_close_zone(self.key):
            self._exit_slow_path()

    def _enter_slow_path(self) -> None:
        buffer = threads.get_current_buffer()
        if buffer.depth < MAX_DEPTH:
            buffer.push_zone(self.key, self.stack_entry)
        else:
            state.count_usage_error(f"zones nested over {MAX_DEPTH:,} deep were not recorded")
            self.unrecorded_count += 1

    def _exit_slow_path(self) -> None:
        buffer = threads.get_current_buffer()
        index = (
            0 if self.unrecorded_count and buffer.depth >= MAX_DEPTH else buffer.find_zone(self.key)
        )
        if index == buffer.depth > 0:
            buffer.pop_zone()
        elif index:
            if any(
                [
                    buffer.get_site(inner_index).is_manual
                    for inner_index in range(index + 1, buffer.depth + 1)
                ]
            ):
                state.count_usage_error("a zone ended before one that was opened inside it")
            buffer.close_zone(index)
        elif self.unrecorded_count:
            self.unrecorded_count -= 1
        elif state.is_tracing:
            state.count_usage_error("a zone was exited without being entered")

    def __call__(self, function: Any) -> Any:
        return _decorate_function(function, self.site.name, self.site.category)

    def accumulate(self) -> Accumulation:
        """Returns a context manager inside which the meter log sums this zone's uses in one row."""
        return Accumulation(self)

    def __reduce__(self) -> tuple[object, tuple[str, str | None]]:
        return zone, (self.site.name, self.site.category or None)

    def __repr__(self) -> str:
        return f"framemeter.zone({self.site.name!r})"


class Accumulation:
    def __init__(self, zone: Zone) -> None:
        self._zone, self._site = zone, zone.site

    def __reduce__(self) -> tuple[object, tuple[Zone]]:
        return methodcaller("accumulate"), (self._zone,)

    def __enter__(self) -> None:
        if state.is_tracing:
            threads.get_current_buffer().write_event(constants.ACCUMULATE | self._site.id)

    def __exit__(self, error_type: object, error: object, traceback: object, /) -> None:
        if state.is_tracing:
            threads.get_current_buffer().write_event(constants.ACCUMULATED | self._site.id)


def zone(name: Any, /, category: str | None = None) -> Any:
    """Returns the zone with this `name` and `category`, or decorates a function as a zone."""
    if category is None:
        # A line passes the same string object each time, so its address saves a dict lookup.
        cached_zone = _get_cached_zone(native.get_address(name))
        if cached_zone.given_name is name:
            return cached_zone
    if type(name) is str:
        existing_zone = _zones.get(name if category is None else (name, category))
        if existing_zone is not None:
            if category is None:
                existing_zone.given_name = name
                _zone_cache[(native.get_address(name) >> 4) & 255] = existing_zone
            return existing_zone
    return _create_zone(name, category)


# A pickled zone refers to this function, and the public name stays valid if this module moves.
zone.__module__ = "framemeter"


def _get_cached_zone(address: int) -> Zone:
    return _zone_cache[(address >> 4) & 255]


def _create_zone(name: Any, category: str | None) -> Any:
    if category is not None and not isinstance(category, str):
        raise TypeError(f"a zone's category must be a str, not {type(category).__name__}")
    if not isinstance(name, str):
        return _decorate_function(name, None, category or "")
    name = sites.truncate_text(name)
    key = (name, category) if category else name
    if key in _zones:
        return _zones[key]
    site = sites.intern_site_at_frame(
        SiteKind.ZONE, name, source_location.get_program_frame(), category or ""
    )
    if site is sites.OVERFLOW:
        return _OVERFLOW
    return _zones.setdefault(key, Zone(site))


_OVERFLOW = Zone(sites.intern_site(SiteKind.ZONE, sites.OVERFLOW.name))
_zone_cache = [_OVERFLOW] * 256


def _decorate_function(function: Any, name: str | None, category: str) -> Any:
    """Returns a copy of `function` whose code object is labelled, for `sys.monitoring` to time.

    Without a wrapper, it costs nothing while nothing records, and a generator stays a generator.
    """
    if isinstance(function, (classmethod, staticmethod)):
        return type(function)(_decorate_function(function.__func__, name, category))
    if isinstance(function, type) or not callable(function):
        raise TypeError(f"fm.zone takes a name or a function, not {function!r}")
    # Nuitka's functions subclass FunctionType, but have no bytecode.
    if type(function) is not FunctionType:
        from framemeter.recorder.tracing.wrapping import wrap_in_function

        function = wrap_in_function(function)
    code = function.__code__.replace()
    copy = FunctionType(
        code,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
        function.__kwdefaults__,
    )
    for attribute in ("__module__", "__qualname__", "__doc__", "__type_params__"):
        setattr(copy, attribute, getattr(function, attribute))
    if function.__annotate__ is None:
        copy.__annotations__ = function.__annotations__
    else:
        copy.__annotate__ = function.__annotate__
    copy.__dict__.update(function.__dict__)
    _set_label(code, name or function.__qualname__, category)
    return copy


def _set_label(code: CodeType, name: str, category: str) -> None:
    address, labels = id(code), _labels
    labels[address] = (
        name,
        category,
        create_weak_reference(code, lambda _: labels.pop(address, None)),
    )


def get_label(code: CodeType) -> tuple[str, str] | None:
    """Returns the zone name and category of a decorated function's code, or None."""
    label = _labels.get(id(code))
    return None if label is None else label[:2]


def is_profiler_callable(target: object) -> bool:
    """Whether a resolved callee is part of framemeter."""
    if type(target) is FunctionType:
        return source_location.is_profiler_code(target.__code__.co_filename)
    if type(target) is type(dict.get):
        target = target.__objclass__  # type: ignore[attr-defined]
    elif type(target) is not type(len):
        return False
    return source_location.is_profiler_module(str(target.__module__))


def info(text: object, /) -> None:
    """Adds a line of text to the timeline."""
    if state.is_tracing:
        threads.get_current_buffer().write_text(
            constants.INFO, text if type(text) is str else str(text)
        )
