"""The overlay backend for pyglet 2 and 3, and so for arcade."""

import sys
from collections.abc import Callable
from typing import Any

from framemeter.adapter import OverlayBackend
from framemeter.overlay import keys
from framemeter.overlay.controller import Controller

_INPUT_EVENTS = frozenset(
    "on_key_press on_key_release on_text on_text_motion on_text_motion_select on_mouse_press "
    "on_mouse_release on_mouse_drag on_mouse_scroll".split()
)


class PygletBackend(OverlayBackend):
    required_module = "pyglet.window"

    def __init__(self, overlay: Controller) -> None:
        super().__init__(overlay)
        self._module = module = sys.modules["pyglet.window"]
        self._key_names = {
            getattr(module.key, f"_{name}" if name.isdigit() else name.upper()): name
            for name in keys.ALL_KEYS
        }
        # An event handler would not work: the program pushes its own above it, or pops it.
        overlay.patcher.wrap_function(module.BaseWindow, "dispatch_event", self._wrap_dispatch)

    def _wrap_dispatch(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def dispatch_event(window: Any, event_type: str, /, *arguments: Any) -> Any:
            if event_type in _INPUT_EVENTS and self._consume_event(window, event_type, arguments):
                return True
            return original(window, event_type, *arguments)

        return dispatch_event

    def draw(self, window: Any) -> None:
        window = getattr(window, "window", window)  # pyglet 3 presents a context
        if not (isinstance(window, self._module.BaseWindow) and window.context):
            return
        if self.overlay.primary_window.record_present(id(window)):
            self.overlay.draw_with_opengl(*window.get_framebuffer_size())

    def _consume_event(self, window: Any, event_type: str, arguments: tuple[Any, ...]) -> bool:
        overlay, key = self.overlay, self._module.key
        is_primary = overlay.primary_window.window_id == id(window)
        match event_type, arguments:
            case (("on_key_press" | "on_key_release"), (int(symbol), int(mask))):
                return overlay.handle_key(
                    self._key_names.get(symbol),
                    event_type == "on_key_press",
                    ctrl=mask & key.MOD_CTRL,
                    alt=mask & (key.MOD_ALT | key.MOD_OPTION),
                    shift=mask & key.MOD_SHIFT,
                )
            case (("on_text" | "on_text_motion" | "on_text_motion_select"), _):
                return overlay.is_text_consumed
            case "on_mouse_drag", _:
                return overlay.is_button_consumed
            case "on_mouse_scroll", (x, y, _, steps_up) if is_primary:
                return overlay.handle_scroll(*_to_framebuffer_pixels(window, x, y), steps_up)
            case _, (x, y, self._module.mouse.LEFT, _) if is_primary:
                is_down = event_type == "on_mouse_press"
                return overlay.handle_click(*_to_framebuffer_pixels(window, x, y), is_down)
        return False


def _to_framebuffer_pixels(window: Any, x: float, y: float) -> tuple[float, float]:
    pixel_ratio = window.get_framebuffer_size()[1] / max(window.height, 1)
    return x * pixel_ratio, (window.height - 1 - y) * pixel_ratio
