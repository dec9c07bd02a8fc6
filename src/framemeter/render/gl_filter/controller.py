"""Decides which functions the filter intercepts, and when it backs off or disables itself."""

import ctypes
import re
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from framemeter.engines.pyglet import graphics as pyglet_graphics
from framemeter.engines.pyopengl import graphics as pyopengl_graphics
from framemeter.graphics.opengl import filter_rules, gl_driver, object_functions
from framemeter.graphics.opengl.ctypes_binding import CFunction, CtypesBinding
from framemeter.graphics.opengl.function_table import STATE_FUNCTIONS
from framemeter.graphics.opengl.state_tracker import ContextState
from framemeter.instrumentation import cpython_compat, errors
from framemeter.recorder.tracing.state import read_ticks
from framemeter.render.gl_filter.call_filters import (
    FilterState,
    NameInvalidator,
    PostCallHook,
    RedundantCallFilter,
)

BINDINGS = (*pyglet_graphics.BINDINGS, pyopengl_graphics.BINDING)

_CALIBRATION_NS = 100_000
# Dispatching to the filter, and the cache misses that it causes, add half to its measured time.
_FILTER_COST_FACTOR = 1.5
# If it costs more than it saves, the filter backs off for this many clears, and longer each time.
_MIN_BACKOFF_CLEARS, _MAX_BACKOFF_CLEARS = 30, 4000
_INTERCEPTED_IN_BACKOFF = ("glClear", "glNewList", "glEndList")
# These select the target of later state calls, so the driver is queried to confirm their effect.
_SELECTOR_QUERIES = {"glActiveTexture": 0x84E0, "glUseProgram": 0x8B8D, "glBindVertexArray": 0x85B5}
# Extension functions that may change modelled state in ways that the model does not follow.
_UNMODELLED_FUNCTIONS = re.compile(
    r"gl(ActiveTexture|Bind|Blend|ClearColor|ClientAttribDefault|ColorMask|Delete|Depth(Func|Mask)"
    r"|Disable|Enable|LinkProgram|ProgramBinary|LineWidth|PointSize|Polygon|PushClientAttrib"
    r"|(Program)?Uniform|Scissor|Stencil|Use|VertexArray|VertexAttrib.*(Pointer|Divisor|Format)"
    r"|Viewport)\w*[A-Z]{2}"
    r"|glCallLists?|glUniformSubroutinesuiv|gl(ClearColor|LineWidth|PointSize|PolygonOffset)x"
    r"|glGetString"  # pyglet calls it for each new context, which may reuse an old handle
)


class _Redirection:
    """Replaces a ctypes function's `__call__`, under every name that it has, by a class swap."""

    def __init__(self, name: str, function: Any, replacement: Callable[..., Any]) -> None:
        self.name = name
        self._function = function
        base: Any = type(function)
        self._original_class = base
        # ctypes requires these in each class's own dictionary.
        required = ("_flags_", "_restype_", "_argtypes_")
        namespace = {key: value for key, value in vars(base).items() if key in required}
        namespace |= {"__module__": base.__module__, "__call__": replacement}
        self._subclass = type(base)(base.__name__, (base,), namespace)

    def set_enabled(self, is_enabled: bool) -> None:
        # A backoff switches hundreds of functions within a frame, which is too many for a Patcher.
        self._function.__class__ = self._subclass if is_enabled else self._original_class
        if placeholder_class := vars(self._function).get("_framemeter_placeholder_class"):
            placeholder_class.__call__ = staticmethod(self._function.__call__)


class FilterController:
    """A process has one instance, since a function can have only one redirection."""

    def __init__(self) -> None:
        self.state = FilterState(self._revalidate_state, self._end_window)
        self.disabled_reason: str | None = None
        self._is_running = False
        self._bindings: set[CtypesBinding] = set()
        self._redirections: dict[int, _Redirection] = {}  # by the id of the function
        self._next_backoff_clears, self._remaining_backoff_clears = _MIN_BACKOFF_CLEARS, 0
        self._confirmed_values: dict[str, set[int]] = {name: set() for name in _SELECTOR_QUERIES}
        self._get_integer: Callable[..., int] | None = None

    @property
    def has_binding(self) -> bool:
        return bool(self._bindings)

    def start(self) -> None:
        if not self._is_running:
            self._is_running = filter_rules.is_filter_enabled = True
            self.disabled_reason = None
            state = self.state
            state.thread_token = state.context_handle = state.call_count = state.skipped_count = 0
            state.context_getter, state.is_trusted, state.is_in_primitive = None, False, False
            self._update_redirections()
        self._check_loaded_modules()

    def stop(self) -> None:
        self._is_running = self.state.is_trusted = filter_rules.is_filter_enabled = False
        self._update_redirections()

    def _check_loaded_modules(self) -> None:
        self.state.module_count = len(sys.modules)
        for binding in BINDINGS:
            name = binding.module_name
            is_loaded = sys.modules.get(name) and not cpython_compat.is_module_initializing(name)
            if is_loaded and binding not in self._bindings:
                self._bindings.add(binding)
                binding.add_listener(partial(self._add_function, binding))
                self.state.invalidate_model()
                if binding.is_low_level:
                    # Another library creates the contexts, so only a gap reveals a new one.
                    self.state.max_gap_ticks = _convert_to_ticks(filter_rules.NEW_CONTEXT_NS)
        if reason := filter_rules.find_disabled_reason():
            self._disable_filter(reason)

    def _revalidate_state(self, thread_token: int) -> None:
        state = self.state
        state.is_trusted = False
        if state.thread_token not in (0, thread_token):
            # A change in a shared context takes effect only once the object is bound again.
            self._disable_filter("the program calls OpenGL from a second thread")
        state.thread_token = thread_token
        if self._is_running and len(sys.modules) != state.module_count:
            self._check_loaded_modules()
        if not self._is_running or self.disabled_reason:
            return
        system, handle = gl_driver.get_current_context() or (None, 0)
        if handle != state.context_handle:
            state.model.context = ContextState()
            self._clear_confirmed_values()
            if system:
                self._get_integer = gl_driver.GLDriver(system).load_function("glGetIntegerv", "vup")
        elif state.max_gap_ticks:
            state.invalidate_model()
        state.context_handle = handle
        state.context_getter = system.context_getter if system else None
        state.is_trusted = system is not None

    def _end_window(self) -> None:
        state = self.state
        passed_count = state.window_call_count - state.window_skipped_count
        # Both sides are multiplied by `passed_count`, which may be 0.
        saving = state.window_skipped_count * state.passed_ticks
        if saving >= _FILTER_COST_FACTOR * state.filter_ticks * passed_count:
            self._next_backoff_clears = _MIN_BACKOFF_CLEARS
        else:
            self._remaining_backoff_clears = self._next_backoff_clears
            self._next_backoff_clears = min(4 * self._next_backoff_clears, _MAX_BACKOFF_CLEARS)
            self._update_redirections()
        state.begin_window()

    def _count_clear(self, arguments: tuple[Any, ...]) -> None:
        if self._remaining_backoff_clears:
            self._remaining_backoff_clears -= 1
            if not self._remaining_backoff_clears:
                self.state.is_in_primitive = False
                self._invalidate_all(())
                self.state.begin_window()
                self._update_redirections()

    def _disable_filter(self, reason: str) -> None:
        if self._is_running and not self.disabled_reason:
            self.disabled_reason, self.state.is_trusted = reason, False
            self._update_redirections()
            errors.warn_once(f"the GL filter lets every call through, since {reason}")

    def _update_redirections(self) -> None:
        for redirection in self._redirections.values():
            self._update_redirection(redirection)

    def _update_redirection(self, redirection: _Redirection) -> None:
        is_paused = (
            self._remaining_backoff_clears and redirection.name not in _INTERCEPTED_IN_BACKOFF
        )
        is_enabled = self._is_running and not (self.disabled_reason or is_paused)
        redirection.set_enabled(is_enabled)

    def _add_function(self, binding: CtypesBinding, name: str, function: Any) -> None:
        if id(function) not in self._redirections:
            if replacement := self._create_replacement(binding, name, function):
                self._redirections[id(function)] = _Redirection(name, function, replacement)
                self._update_redirection(self._redirections[id(function)])

    def _create_replacement(
        self, binding: CtypesBinding, name: str, function: Any
    ) -> Callable[..., Any] | None:
        state, original_call = self.state, CFunction.__call__.__get__(function)
        callback: Callable[[tuple[Any, ...]], object]
        # pyglet's error checks always run, so a failed call raises. PyOpenGL's can be paused.
        is_checked = getattr(function.errcheck, "__module__", "").startswith("pyglet")
        if name == "glClear":
            callback = self._count_clear
        elif name in ("glNewList", "glEndList"):
            callback = partial(state.model.compile_list, name == "glNewList")
        elif name in ("glBegin", "glEnd"):
            callback = lambda _: setattr(state, "is_in_primitive", name == "glBegin")  # noqa: E731
        elif name in ("glLinkProgram", "glProgramBinary", "glDeleteProgram"):
            callback = self._invalidate_all
        elif name in STATE_FUNCTIONS:
            if not filter_rules.is_skippable(name, binding.is_low_level):
                return None
            needs_confirmation = name in _SELECTOR_QUERIES and not is_checked
            confirm = partial(self._confirm_selection, name) if needs_confirmation else None
            confirmed = self._confirmed_values.get(name, set())
            return RedundantCallFilter(
                state, original_call, STATE_FUNCTIONS[name], confirm, confirmed
            )
        elif object_kind := object_functions.OBJECT_KINDS.get(name):
            is_array = object_kind == "vertex array"
            # A new name is invalidated too, since an earlier use of it may have failed silently.
            if name not in object_functions.DELETE_FUNCTIONS and (is_checked or is_array):
                return None
            confirmed = self._confirmed_values["glBindVertexArray"] if is_array else set()
            callback = NameInvalidator(state, object_kind, confirmed)
        elif not _UNMODELLED_FUNCTIONS.fullmatch(name):
            return None
        elif name.startswith(("glGet", "glDel")):
            callback = self._invalidate_all
        else:
            callback = lambda _: state.invalidate_model()  # noqa: E731
        return PostCallHook(state, original_call, callback)

    def _confirm_selection(self, name: str, value: int) -> None:
        selected = ctypes.c_int(-1)
        if self._get_integer:
            self._get_integer(_SELECTOR_QUERIES[name], ctypes.addressof(selected))
        if selected.value == value:
            self._confirmed_values[name].add(value)
        else:
            self.state.invalidate_model()

    def _invalidate_all(self, arguments: tuple[Any, ...]) -> None:
        self.state.invalidate_model()
        self._clear_confirmed_values()

    def _clear_confirmed_values(self) -> None:
        for values in self._confirmed_values.values():
            values.clear()


def _convert_to_ticks(duration_ns: int) -> int:
    """Measures the tick rate itself, since the filter may run without a recording's clock."""
    start_tick, start_ns = read_ticks(), time.perf_counter_ns()
    while (elapsed_ns := time.perf_counter_ns() - start_ns) < _CALIBRATION_NS:
        pass
    return duration_ns * (read_ticks() - start_tick) // elapsed_ns


filter_controller = FilterController()
