"""The callables that replace a ctypes OpenGL function's `__call__` while the filter runs.

They work above ctypes, since converting the arguments and checking for an error cost far more than
the driver does. A trampoline would run too late to save either.
"""

import ctypes
import sys

from framemeter.graphics.opengl import object_functions, state_tracker
from framemeter.graphics.opengl.state_tracker import StateModel
from framemeter.instrumentation import native
from framemeter.instrumentation.trampolines import NativeFunction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from framemeter.graphics.opengl.function_table import StateFunction

_SIMPLE_TYPE: Any = ctypes._SimpleCData
_POINTER_TYPE: Any = ctypes._Pointer
_VOID_POINTER_TYPE: Any = ctypes.c_void_p
_REFERENCE_TYPE: Any = object_functions.REFERENCE_TYPE
_MODULES = sys.modules
_ALL_STATE = state_tracker.ALL_STATE
# The length of a measurement window, over which the filter compares its cost with its saving.
_WINDOW_CALLS = 2000


class FilterState:
    """The state that all filtered functions share.

    `revalidate` is called with the thread's token if the thread, the context or the number of
    loaded modules has changed. `end_window` is called when a measurement window is full.
    """

    def __init__(self, revalidate: Callable[[int], None], end_window: Callable[[], None]) -> None:
        self.model = StateModel()
        self.revalidate = revalidate
        self.end_window = end_window
        self.context_getter: NativeFunction | None = None
        self.context_handle = self.thread_token = self.module_count = self.last_call_tick = 0
        self.max_gap_ticks = 0  # if nonzero, a gap this long between calls invalidates the model
        self.is_trusted = False
        self.is_in_primitive = False  # between glBegin and glEnd, where state calls fail
        self.call_count = self.skipped_count = 0
        self.begin_window()

    def begin_window(self) -> None:
        self.window_call_count = self.window_skipped_count = 0
        self.filter_ticks = self.passed_ticks = 0

    def invalidate_model(self) -> None:
        self.model.invalidate_state(_ALL_STATE, ())

    def can_filter(self, tick: int) -> bool:
        # The context is queried each time, since a switch can be as quick as the gap between calls.
        if (
            native.get_thread_token() != self.thread_token
            or self.context_getter is None
            or self.context_getter.read_pointer() != self.context_handle
            or len(_MODULES) != self.module_count
        ):
            self.revalidate(native.get_thread_token())
        elif 0 < self.max_gap_ticks <= tick - self.last_call_tick:
            self.invalidate_model()
        return self.is_trusted and not (
            self.is_in_primitive or self.model.context.is_compiling_list
        )


class PostCallHook:
    """Passes every call on, and then calls `callback` with its arguments."""

    def __init__(
        self,
        state: FilterState,
        original_call: Callable[..., Any],
        callback: Callable[[tuple[Any, ...]], object],
    ) -> None:
        self.state = state
        self.original_call = original_call
        self.callback = callback

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        self.state.can_filter(native.read_ticks())
        try:
            return self.original_call(*arguments)
        finally:
            start_tick = native.read_ticks()
            self.callback(arguments)
            self.state.filter_ticks += native.read_ticks() - start_tick


class NameInvalidator:
    """A callback that removes from the model the object names that a call creates or deletes."""

    def __init__(self, state: FilterState, object_kind: str, confirmed_values: set[int]) -> None:
        self.state = state
        self.object_kind = object_kind
        self.confirmed_values = confirmed_values

    def __call__(self, arguments: tuple[Any, ...]) -> None:
        count = len(arguments)
        try:
            names: Any = arguments[count - 1] if count >= 2 else None
            if type(names) is _REFERENCE_TYPE:
                referent = names._obj
                names = referent if _is_instance(referent, _SIMPLE_TYPE) else names
            if _is_instance(names, _SIMPLE_TYPE) and not _is_pointer(names):
                self.invalidate_name(names.value)
            else:
                for name in object_functions.read_object_names(*arguments[max(count - 2, 0) :]):
                    self.invalidate_name(name)
        except Exception:
            self.state.invalidate_model()
            self.confirmed_values.clear()

    def invalidate_name(self, name: int) -> None:
        if name:
            self.state.model.delete_object(self.object_kind, name)
            self.confirmed_values.discard(name)


class RedundantCallFilter:
    """Passes a state call on only if it changes the model.

    `confirm_value` checks with the driver that a call took effect. It is called for a first
    argument that is not in `confirmed_values`.
    """

    def __init__(
        self,
        state: FilterState,
        original_call: Callable[..., Any],
        function: StateFunction,
        confirm_value: Callable[[int], None] | None,
        confirmed_values: set[int],
    ) -> None:
        self.state = state
        self.original_call = original_call
        self.update_model = getattr(state.model, function.method_name)
        self.key = function.key
        self.argument_count = len(function.signature) - 1
        has_data = function.method_name == "set_uniform" and function.signature.endswith("p")
        self.data_index = self.argument_count - 1 if has_data else -1
        self.confirm_value = confirm_value
        self.confirmed_values = confirmed_values

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        state = self.state
        start_tick = native.read_ticks()
        state.call_count += 1
        values = None
        is_change = True
        try:
            if state.can_filter(start_tick):
                values = self.normalize_arguments(arguments)
                if values is None:
                    state.invalidate_model()
                else:
                    is_change = self.update_model(self.key, values)
            decision_tick = end_tick = native.read_ticks()
            if is_change:
                self.original_call(*arguments)
                end_tick = native.read_ticks()
            if is_change and self.confirm_value is not None and values is not None:
                if values[0] not in self.confirmed_values:
                    self.confirm_value(values[0])
        except BaseException:
            state.invalidate_model()  # the call failed or was interrupted
            raise
        state.last_call_tick = end_tick
        state.filter_ticks += decision_tick - start_tick
        state.window_call_count += 1
        if is_change:
            state.passed_ticks += end_tick - decision_tick
        else:
            state.window_skipped_count += 1
            state.skipped_count += 1
        if state.window_call_count >= _WINDOW_CALLS:
            state.end_window()
        return None

    def normalize_arguments(self, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        """Return values that compare as the driver's arguments would, or None if there are none."""
        if len(arguments) != self.argument_count:
            return None
        values = None
        for index in range(self.argument_count):
            value = arguments[index]
            if index == self.data_index:
                value = _get_comparable_data(value)
            elif isinstance(value, (int, float)):
                continue
            else:
                value = _convert_to_number(value)
                if value is None:
                    return None
            if values is None:
                values = list(arguments)
            values[index] = value
        return arguments if values is None else tuple(values)


def _is_instance(value: object, expected_type: type) -> bool:
    """`isinstance` would consult ctypes' metaclass, which is slow."""
    if native.COMPILED:
        return has_type(value, expected_type)  # type: ignore[name-defined, no-any-return]  # noqa: F821
    return isinstance(value, expected_type)


def _is_pointer(value: object) -> bool:
    return _is_instance(value, _POINTER_TYPE) or _is_instance(value, _VOID_POINTER_TYPE)


def _convert_to_number(value: Any) -> Any:
    if value is None:
        return 0
    if _is_instance(value, _SIMPLE_TYPE):
        value = value.value or 0
    elif getattr(value, "shape", None) == ():  # a NumPy scalar
        value = value.item()
    return value if isinstance(value, (int, float)) else None


def _get_comparable_data(data: Any) -> Any:
    """Return the address of `data`, or its bytes, or else an object that equals no other."""
    if _is_pointer(data):
        if native.COMPILED:
            return read_first_word(data)  # type: ignore[name-defined]  # noqa: F821 (in the .pxd)
        return int.from_bytes(bytes(data), sys.byteorder)
    if type(data) is _REFERENCE_TYPE:
        return ctypes.cast(data, ctypes.c_void_p).value or 0
    try:
        return memoryview(data).tobytes()
    except TypeError:
        return object()
