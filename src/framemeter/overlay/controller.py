"""Decides which keys and clicks the overlay consumes, and draws it before each present."""

from collections.abc import Callable, Container
from functools import partial
from typing import Any

from framemeter.instrumentation import callees, errors, hook_list
from framemeter.instrumentation.hook_list import HookList
from framemeter.overlay import keys
from framemeter.overlay.errors import CannotDrawError
from framemeter.overlay.keys import Action
from framemeter.overlay.primary_window import PrimaryWindow
from framemeter.recorder.recording import Recording
from framemeter.recorder.tracing import frame_hooks, pacing

TYPE_CHECKING = False  # the modules that draw are imported when the overlay is first shown
if TYPE_CHECKING:
    from framemeter.overlay.canvas import Canvas
    from framemeter.overlay.panel import Panel

# The values of `metering.MeterMode`, whose module is imported only when one is used.
_METER_MODES = {
    Action.TOGGLE_METERING: "on",
    Action.METER_FRAME: "frame",
    Action.METER_LONGEST: "longest",
}
_REPEATING_ACTIONS = (Action.SELECT_PREVIOUS, Action.SELECT_NEXT)


class Controller:
    """The overlay of one recording, as a backend sees it.

    Backends pass input as it arrives, in framebuffer pixels from the top left. Its actions run at
    the next present, where their time is overhead and their calls are not recorded.
    """

    def __init__(self, recording: Recording) -> None:
        self.patcher = recording.patcher
        self.overhead_zone = pacing.OverheadZone("framemeter overlay")
        self.primary_window = PrimaryWindow()
        self.is_visible = False
        # The press of the left button was consumed, so its drags and its release are too.
        self.is_button_consumed = False
        # The latest key event was a hotkey's press, so the text events that follow are consumed.
        self.is_text_consumed = False
        self._recording = recording
        self._is_running = True
        self._draw_functions: list[tuple[Container[int], Callable[[Any], None]]] = []
        self._erase_hooks: HookList[[]] = HookList()
        self._has_present_hook = False
        # The keys whose press was consumed, so that their repeats and release are too.
        self._consumed_keys: set[str] = set()
        self._actions_by_chord = keys.parse_bindings(recording.settings.keys or {})
        self._pending_actions: list[Callable[[], None]] = []
        self._panel: Panel | None = None
        self.patcher.add_cleanup(self._stop)

    def add_backend(
        self, present_ids: Container[int], draw: Callable[[Any], None], erase: Callable[[], None]
    ) -> None:
        """Call `draw` before each present whose `callees.identity` has an id in `present_ids`."""
        self._draw_functions.append((present_ids, draw))
        self._erase_hooks.add(erase)

    def set_visible(self, is_visible: bool) -> None:
        if self.is_visible and not is_visible:
            self._defer_to_present(self.erase)
        self.is_visible = is_visible
        if is_visible:
            self._add_present_hook()

    def erase(self) -> None:
        """Remove the overlay from the screen now."""
        self._panel = None
        self._erase_hooks.call()

    def render(self, width: int, height: int) -> Canvas:
        """Return the image for a framebuffer of this size: the same object until it is resized."""
        return self._get_panel().render(width, height)

    def draw_with_opengl(self, width: int, height: int) -> None:
        """Draw the overlay in the current OpenGL context, whose framebuffer has this size."""
        from framemeter.overlay import gl

        gl.draw_canvas(self.render(width, height), height)

    def handle_key(
        self,
        name: str | None,
        is_down: bool,
        *,
        ctrl: object = False,
        alt: object = False,
        shift: object = False,
    ) -> bool:
        """Return whether a press, repeat or release is consumed, and must not reach the program.

        `name` is as in a binding, or None for any other key. The modifiers are tested for truth.
        """
        self.is_text_consumed = False
        if name is None or not self._is_running:
            return False
        was_consumed = name in self._consumed_keys
        modifiers = keys.CTRL * bool(ctrl) + keys.ALT * bool(alt) + keys.SHIFT * bool(shift)
        action = self._actions_by_chord.get((modifiers, name)) if is_down else None
        if action is None or (action in keys.EXPANDED_ONLY_KEYS and not self._is_expanded()):
            # An ordinary press also clears a key whose release was lost with the focus.
            self._consumed_keys.discard(name)
            return was_consumed and not is_down
        if not was_consumed or action in _REPEATING_ACTIONS:
            self._defer_to_present(partial(self._perform_action, action))
        self._consumed_keys.add(name)
        self.is_text_consumed = True
        return True

    def handle_click(self, x: float, y: float, is_down: bool) -> bool:
        """Return whether a press or release of the left mouse button is consumed."""
        if not is_down:
            was_consumed, self.is_button_consumed = self.is_button_consumed, False
            return was_consumed
        handler = self._panel.find_click_handler(x, y) if self._panel and self.is_visible else None
        if handler:
            self._defer_to_present(handler)
        self.is_button_consumed = handler is not None
        return self.is_button_consumed

    def handle_scroll(self, x: float, y: float, steps_up: float) -> bool:
        """Return whether a turn of the mouse wheel is consumed."""
        if not (self._panel and self._is_expanded() and self._panel.find_click_handler(x, y)):
            return False
        self._defer_to_present(partial(self._panel.scroll_rows, steps_up))
        return True

    def _stop(self) -> None:
        self._is_running = self.is_visible = False
        self.is_button_consumed = self.is_text_consumed = False
        self._panel = None

    def _defer_to_present(self, action: Callable[[], None]) -> None:
        self._pending_actions.append(action)
        self._add_present_hook()

    def _add_present_hook(self) -> None:
        """The hook is added on first use, since even an idle hook costs time in each frame."""
        if self._is_running and not self._has_present_hook:
            self._has_present_hook = True
            # Last, so that the GPU timer has stopped.
            frame_hooks.before_present.add(self._on_present, hook_list.LAST)

    def _is_expanded(self) -> bool:
        return self.is_visible and self._panel is not None and self._panel.is_expanded

    def _get_panel(self) -> Panel:
        if self._panel is None:
            from framemeter.overlay.panel import Panel

            self._panel = Panel(self._recording)
        return self._panel

    def _perform_action(self, action: Action) -> None:
        if action is Action.TOGGLE_OVERLAY:
            self.set_visible(not self.is_visible)
        elif mode := _METER_MODES.get(action):
            from framemeter.recorder import metering

            turns_off = (
                action is not Action.METER_FRAME and metering.get_mode(self._recording) == mode
            )
            metering.set_mode(self._recording, "off" if turns_off else mode, wait=False)
        elif action is Action.CAPTURE_RENDERDOC:
            from framemeter.graphics import renderdoc

            renderdoc.capture_next_frame()
        else:
            self.set_visible(True)
            self._get_panel().perform_action(action)

    def _on_present(self, callee: object, window: object) -> None:
        if not (self.is_visible or self._pending_actions):
            return
        with self.overhead_zone:
            while self._pending_actions:
                self._pending_actions.pop(0)()
            if not self.is_visible:
                return
            present_id = id(callees.get_identity(callees.resolve_callee(callee)))
            try:
                for present_ids, draw in self._draw_functions:
                    if present_id in present_ids:
                        draw(window)
            except CannotDrawError as error:
                self.set_visible(False)
                errors.warn_once(f"cannot show the overlay: {error}")
            except Exception:
                self.set_visible(False)
                raise
