"""Per-frame counters, running counters and gauges."""

from framemeter.format.constants import MAX_COUNTERS
from framemeter.format.schema.kinds import CounterKind
from framemeter.instrumentation.cpython_compat import FREE_THREADED
from framemeter.instrumentation.unpatched import thread as _thread
from framemeter.recorder.tracing import deferred_imports, sites
from framemeter.recorder.tracing.state import reset_hooks, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from framemeter.instrumentation.trampolines import NativeCounter

# Compiled, these are C variables, which are quicker to read than members of the enum.
PER_FRAME, RUNNING, GAUGE = CounterKind.COUNT, CounterKind.RUNNING, CounterKind.GAUGE

_lock = _thread.RLock()


class LiveCounter:
    def __init__(self, name: str, kind: CounterKind) -> None:
        self.name = name
        self.kind = kind
        self.value = 0.0
        self.needs_tracing = False  # if so, its value is unknown below level full
        self.native_counter: NativeCounter | None = (
            None  # counts that native code accumulates for it
        )

    def take_value(self) -> float:
        """Returns and resets the amount that a per-frame counter has accumulated."""
        if FREE_THREADED:
            _lock.acquire()
        value = self.value
        self.value = 0.0
        if FREE_THREADED:
            _lock.release()
        if self.native_counter is not None:
            value += self.native_counter.value
            self.native_counter.value = 0
        return float("nan") if self.needs_tracing and not state.is_tracing else value


table: list[LiveCounter] = []
_counters_by_name: dict[object, LiveCounter] = {}


def count(name: str, amount: float = 1, /, *, running: bool = False) -> None:
    """Adds `amount` to a counter that restarts in each frame or, with `running`, never restarts."""
    if state.is_counting:
        _update_counter(name, RUNNING if running else PER_FRAME, amount)


def gauge(name: str, value: float, /) -> None:
    """Sets a value that persists across frames until it is set again."""
    if state.is_counting:
        _update_counter(name, GAUGE, value)


def get_call_counter(name: str) -> LiveCounter | None:
    """Returns the per-frame counter to which hooked calls add, or None past the counter limit."""
    counter = _get_or_create_counter(name, PER_FRAME)
    if counter is not None:
        counter.needs_tracing = True
    return counter


def _update_counter(name: str, kind: CounterKind, value: float) -> None:
    # Invalid values are counted and not raised, so that the program behaves alike at every level.
    try:
        counter = _counters_by_name.get(name)
        amount = float(value)
    except (TypeError, ValueError, OverflowError):  # fmt: skip
        state.count_usage_error("a counter was given a name or a value of the wrong type")
        return
    if amount - amount != 0:
        state.count_usage_error("a counter was given a value that is not finite")
        return
    if counter is None:
        counter = _get_or_create_counter(name, kind)
        if counter is None:
            return
    if counter.kind is not kind:
        state.count_usage_error("one name was used for two kinds of counter")
    elif kind is GAUGE:
        counter.value = amount
    elif FREE_THREADED:
        with _lock:
            counter.value += amount
    else:
        counter.value += amount


def _get_or_create_counter(name: object, kind: CounterKind) -> LiveCounter | None:
    if not isinstance(name, str):
        state.count_usage_error("a counter was given a name or a value of the wrong type")
        return None
    name = sites.truncate_text(name)
    with _lock:
        if name not in _counters_by_name:
            if len(table) >= MAX_COUNTERS:
                state.count_usage_error(
                    f"counters past the limit of {MAX_COUNTERS} were not recorded"
                )
                return None
            table.append(LiveCounter(name, kind))
            _counters_by_name[name] = table[len(table) - 1]
            state.write_metadata(deferred_imports.schema.CounterRecord(name, kind))
        return _counters_by_name[name]


def clear_counters() -> None:
    table.clear()
    _counters_by_name.clear()


reset_hooks.add(clear_counters)
