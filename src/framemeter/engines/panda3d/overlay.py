"""The overlay backend for Panda3D, and so for Ursina. It has its own display region and scene."""

import builtins
import re
import sys
from typing import Any

from framemeter.adapter import OverlayBackend
from framemeter.instrumentation import hook_list
from framemeter.overlay.controller import Controller
from framemeter.recorder.tracing import frame_hooks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from framemeter.overlay.canvas import Canvas

_DOWN_EVENT, _UP_EVENT, _REPEAT_EVENT = "framemeter-down", "framemeter-up", "framemeter-repeat"
_SORT_ORDER = 2**30
_MODIFIERS = ("control", "alt", "shift")
_KEY_NAMES = {"page_up": "pageup", "page_down": "pagedown"} | {
    f"arrow_{name}": name for name in ("left", "right", "up", "down")
}
_WHEEL_STEPS = {"wheel_up": 1, "wheel_down": -1}
# Patterns for the names of the events that a button causes, for the program and for DirectGUI.
_PREFIX_PATTERN = "(?:(?:raw|time|shift|control|alt|meta|press|release|click|repeat)-)*"
_SUFFIX_PATTERN = r"(?:-up|-repeat|-pg\d+)?"


class Panda3DBackend(OverlayBackend):
    required_module = "direct.showbase.ShowBase"

    def __init__(self, overlay: Controller) -> None:
        super().__init__(overlay)
        self._core: Any = sys.modules["panda3d.core"]
        self._base: Any = None
        self._window: Any = None
        self._thrower: Any = None
        self._region: Any = None
        self._texture: Any = None
        self._upload_key: tuple[object, ...] = ()
        frame_hooks.before_present.add(self._attach_to_window, hook_list.FIRST)

    def _attach_to_window(self, callee: object, first_argument: object) -> None:
        base = getattr(builtins, "base", None)
        window = getattr(base, "win", None)
        if window is not self._window:
            self.close()
            self._base, self._window = base, window
        if self._thrower is None and getattr(base, "mouseWatcher", None):
            self._add_thrower()

    def _add_thrower(self) -> None:
        """This thrower is sorted first, so its events are handled before the program's."""
        core, thrower = self._core, self._core.ButtonThrower("framemeter")
        modifiers = core.ModifierButtons()
        for name in _MODIFIERS:
            modifiers.add_button(getattr(core.KeyboardButton, name)())
        thrower.set_modifier_buttons(modifiers)
        thrower.set_specific_flag(False)
        thrower.set_button_down_event(_DOWN_EVENT)
        thrower.set_button_up_event(_UP_EVENT)
        thrower.set_button_repeat_event(_REPEAT_EVENT)
        self._thrower = self._base.mouseWatcher.get_parent().attach_new_node(thrower, -1)
        for event in (_DOWN_EVENT, _UP_EVENT, _REPEAT_EVENT):
            self._base.messenger.accept(event, self, self._on_button, [event != _UP_EVENT])

    def _on_button(self, is_down: bool, chord: str) -> None:
        *modifier_names, button = chord.split("-")
        if button == "mouse1" or button in _WHEEL_STEPS:
            pointer = self._window.get_pointer(0)
            if button == "mouse1":
                is_consumed = self.overlay.handle_click(pointer.x, pointer.y, is_down)
            else:
                is_consumed = self.overlay.handle_scroll(
                    pointer.x, pointer.y, _WHEEL_STEPS[button] * is_down
                )
        else:
            ctrl, alt, shift = (name in modifier_names for name in _MODIFIERS)
            key_name = _KEY_NAMES.get(button, button)
            is_consumed = self.overlay.handle_key(
                key_name, is_down, ctrl=ctrl, alt=alt, shift=shift
            )
        if is_consumed:
            self._discard_events(button)

    def _discard_events(self, button: str) -> None:
        """Remove the other events of `button` from this frame's queue."""
        queue = self._base.eventMgr.eventQueue
        pattern = _PREFIX_PATTERN + re.escape(button) + _SUFFIX_PATTERN
        generic_event_names = {
            getattr(thrower.node(), f"get_{kind}_event")()
            for thrower in self._base.buttonThrowers
            for kind in "button_down button_up button_repeat raw_button_down raw_button_up".split()
        }
        events = []
        while not queue.is_queue_empty():
            events.append(queue.dequeue_event())
        for event in events:
            name = event.name
            if name in generic_event_names and event.parameters:
                name = self._base.eventMgr.parseEventParameter(event.parameters[0])
            if not re.fullmatch(pattern, str(name)):
                queue.queue_event(event)

    def draw(self, window: Any) -> None:
        if self._window is None:
            return
        width, height = self._window.size
        if width and height:
            canvas = self.overlay.render(width, height)
            if self._upload_key != (canvas, canvas.version, width, height):
                self._upload_key = (canvas, canvas.version, width, height)
                self._upload_canvas(canvas, width, height)

    def _upload_canvas(self, canvas: Canvas, width: int, height: int) -> None:
        if self._region is None:
            self._add_region()
        texture = self._texture
        if (texture.x_size, texture.y_size) != (canvas.width, canvas.height):
            texture.setup_2d_texture(
                canvas.width, canvas.height, texture.T_unsigned_byte, texture.F_rgb
            )
        texture.set_ram_image(canvas.to_rgb(is_bgr=True))
        right, bottom = canvas.left + canvas.width, canvas.top + canvas.height
        self._region.set_dimensions(
            canvas.left / width, right / width, 1 - bottom / height, 1 - canvas.top / height
        )

    def _add_region(self) -> None:
        core = self._core
        self._texture = texture = core.Texture("framemeter")
        texture.minfilter = texture.magfilter = core.SamplerState.FT_nearest
        texture.auto_texture_scale = core.ATS_none
        texture.compression = texture.CM_off
        card_maker = core.CardMaker("framemeter")
        card_maker.set_frame_fullscreen_quad()
        card_maker.set_uv_range((0, 1), (1, 0))  # a canvas starts with its top row
        scene = core.NodePath("framemeter")
        scene.attach_new_node(card_maker.generate()).set_texture(texture)
        scene.set_depth_test(False)
        scene.set_depth_write(False)
        lens = core.OrthographicLens()
        lens.set_film_size(2, 2)
        lens.set_near_far(-1, 1)
        self._region = self._window.make_mono_display_region()
        self._region.sort = _SORT_ORDER
        self._region.camera = scene.attach_new_node(core.Camera("framemeter", lens))

    def erase(self) -> None:
        region, self._region, self._texture, self._upload_key = self._region, None, None, ()
        if region is not None and region.window is not None:
            region.window.remove_display_region(region)

    def close(self) -> None:
        self.erase()
        if self._thrower is not None:
            self._base.messenger.ignoreAll(self)
            self._thrower.remove_node()
            self._thrower = None
