"""The overlay backend for glfw. It uses the C API, so it also serves engines that embed GLFW."""

import ctypes
import sys
from collections.abc import Callable
from ctypes import c_double, c_int, c_uint, c_void_p
from typing import Any, NamedTuple

from framemeter.adapter import OverlayBackend
from framemeter.instrumentation import hook_list
from framemeter.overlay import keys
from framemeter.overlay.controller import Controller
from framemeter.recorder.tracing import frame_hooks

_RELEASE, _LEFT_BUTTON = 0, 0
_MOD_SHIFT, _MOD_CONTROL, _MOD_ALT = 1, 2, 4
_KEY_NAMES = {
    **{ord(character.upper()): character for character in keys.CHARACTER_KEYS},
    **dict(enumerate(keys.FUNCTION_KEYS, 290)),
    **dict(enumerate("insert delete right left down up pageup pagedown home end".split(), 260)),
    258: "tab",
    284: "pause",
}
_MAX_CHAINED_CALLBACKS = 4
# A window may call these for as long as it exists, so they are never freed.
_live_callbacks: list[object] = []


class _CallbackFilter:
    """Replaces one callback of a window, and forwards the events that it does not consume."""

    def __init__(
        self, set_callback: Any, window: int, consume_event: Callable[..., bool], *types: Any
    ) -> None:
        self._set_callback, self._window, self._consume_event = set_callback, window, consume_event
        self._callback_type = ctypes.CFUNCTYPE(None, c_void_p, *types)
        _live_callbacks.append(callback := self._callback_type(self._dispatch_event))
        self._address = ctypes.cast(callback, c_void_p).value
        # The addresses of the callbacks that this one has replaced, latest first.
        self._chained_addresses: list[int | None] = []
        self._depth = 0

    def reinstall(self) -> None:
        """The program may set its own callback at any time, which replaces this one."""
        replaced = self._set_callback(self._window, self._address)
        if replaced != self._address:
            earlier = self._chained_addresses[: _MAX_CHAINED_CALLBACKS - 1]
            self._chained_addresses = [replaced, *[other for other in earlier if other != replaced]]

    def uninstall(self) -> None:
        if self._chained_addresses:
            self.reinstall()
            self._set_callback(self._window, self._chained_addresses[0])

    def _dispatch_event(self, window: int, *arguments: float) -> None:
        # A library that chained onto this callback, as ImGui does, calls it again for the next.
        if not self._depth and self._consume_event(window, *arguments):
            return
        chain = self._chained_addresses
        if self._depth < len(chain) and (address := chain[self._depth]):
            self._depth += 1
            try:
                self._callback_type(address)(window, *arguments)
            finally:
                self._depth -= 1


class _WindowFilters(NamedTuple):
    key: _CallbackFilter
    text: _CallbackFilter
    button: _CallbackFilter
    scroll: _CallbackFilter


class GlfwBackend(OverlayBackend):
    def __init__(self, overlay: Controller) -> None:
        super().__init__(overlay)
        self._present = self.get_present_function()
        self._get_current_window = self._bind_function("GetCurrentContext", c_void_p, 0)
        self._get_error = self._bind_function("GetError", c_int, 1)
        self._set_error_callback = self._bind_function("SetErrorCallback", c_void_p, 1)
        self._get_cursor_position = self._bind_function("GetCursorPos", None, 3)
        self._get_window_size = self._bind_function("GetWindowSize", None, 3)
        self._get_framebuffer_size = self._bind_function("GetFramebufferSize", None, 3)
        self._callback_setters = [
            self._bind_function(f"Set{name}Callback", c_void_p, 2)
            for name in ("Key", "Char", "MouseButton", "Scroll")
        ]
        self._filters_by_window: dict[int, _WindowFilters] = {}
        # Before the overlay's own hook, so that flushing the program's draws is not overhead.
        frame_hooks.before_present.add(self._prepare_window, hook_list.FIRST)

    def get_present_function(self) -> object:
        return self.find_function("glfwSwapBuffers")

    def find_function(self, name: str) -> Any:
        """Return the C function `name` of the GLFW library, or its address."""
        return getattr(sys.modules["glfw"]._glfw, name)

    def flush_draws(self) -> None:
        """Submit any batched draws, which would otherwise cover the overlay."""

    def _bind_function(self, name: str, result_type: Any, pointer_count: int) -> Any:
        prototype = ctypes.PYFUNCTYPE(result_type, *[c_void_p] * pointer_count)
        return ctypes.cast(self.find_function(f"glfw{name}"), prototype)

    def _prepare_window(self, callee: object, first_argument: object) -> None:
        if callee is not self._present or not (window := self._get_current_window()):
            return
        filters = self._filters_by_window.get(window) or self._create_filters(window)
        filters.key.reinstall()
        if self.overlay.is_visible:
            filters.button.reinstall()
            filters.scroll.reinstall()
            self.flush_draws()

    def _create_filters(self, window: int) -> _WindowFilters:
        set_key, set_text, set_button, set_scroll = self._callback_setters
        filters = self._filters_by_window[window] = _WindowFilters(
            _CallbackFilter(set_key, window, self._consume_key, c_int, c_int, c_int, c_int),
            _CallbackFilter(set_text, window, lambda *_: self.overlay.is_text_consumed, c_uint),
            _CallbackFilter(set_button, window, self._consume_button, c_int, c_int, c_int),
            _CallbackFilter(set_scroll, window, self._consume_scroll, c_double, c_double),
        )
        return filters

    def close(self) -> None:
        """Only the current window is known to exist. Other windows' filters forward all events."""
        # GLFW may have been terminated, and the program must not see the error from this query.
        error_callback = self._set_error_callback(None)
        window = self._get_current_window()
        self._get_error(None)
        self._set_error_callback(error_callback)
        for callback_filter in self._filters_by_window.get(window, ()):
            callback_filter.uninstall()

    def draw(self, window: Any) -> None:
        window = self._get_current_window()
        if window and self.overlay.primary_window.record_present(window):
            width, height = _query_pair(self._get_framebuffer_size, window, c_int)
            if width and height:
                self.overlay.draw_with_opengl(width, height)

    def _get_cursor_pixels(self, window: int) -> tuple[float, float]:
        x, y = _query_pair(self._get_cursor_position, window, c_double)
        window_width = max(_query_pair(self._get_window_size, window, c_int)[0], 1)
        pixel_ratio = _query_pair(self._get_framebuffer_size, window, c_int)[0] / window_width
        return x * pixel_ratio, y * pixel_ratio

    def _consume_key(self, window: int, key: int, scancode: int, action: int, mask: int) -> bool:
        is_consumed = self.overlay.handle_key(
            _KEY_NAMES.get(key),
            action != _RELEASE,
            ctrl=mask & _MOD_CONTROL,
            alt=mask & _MOD_ALT,
            shift=mask & _MOD_SHIFT,
        )
        if is_consumed:
            self._filters_by_window[window].text.reinstall()
        return is_consumed

    def _consume_button(self, window: int, button: int, action: int, mask: int) -> bool:
        if button != _LEFT_BUTTON or window != self.overlay.primary_window.window_id:
            return False
        return self.overlay.handle_click(*self._get_cursor_pixels(window), action != _RELEASE)

    def _consume_scroll(self, window: int, steps_right: float, steps_up: float) -> bool:
        if window != self.overlay.primary_window.window_id:
            return False
        return self.overlay.handle_scroll(*self._get_cursor_pixels(window), steps_up)


def _query_pair(getter: Any, window: int, value_type: Any) -> tuple[Any, Any]:
    """Call a GLFW function that returns two values through pointers."""
    x, y = value_type(), value_type()
    getter(window, ctypes.byref(x), ctypes.byref(y))
    return x.value, y.value
