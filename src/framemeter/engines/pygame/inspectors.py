"""The call site inspectors for pygame's surfaces and fonts."""

import sys
import weakref
from collections.abc import Hashable
from functools import partial
from types import FrameType
from typing import Any

from framemeter.engines.pygame.inspected_surfaces import SurfaceTracker
from framemeter.findings.pixel_loops.detector import PixelCallInspector
from framemeter.findings.repeated_calls.detector import (
    MAX_INSPECTED_CALLS,
    CallSample,
    RepeatedCallInspector,
)
from framemeter.findings.repeated_calls.values import (
    UnknownValueError,
    compute_value_key,
    get_receiver,
)
from framemeter.findings.repeated_loads.detector import LoadHistory, RecentLoads
from framemeter.findings.site_inspector import (
    CallAction,
    CallSiteInspector,
    InspectionContext,
    WindowPhase,
)
from framemeter.format.schema.findings import ALPHA_SUFFIX, FindingId
from framemeter.instrumentation.callees import get_attributes
from framemeter.instrumentation.cpython_compat import value_stack
from framemeter.recorder.tracing.frames import main_series
from framemeter.recorder.tracing.state import read_ticks

MIN_LARGE_SURFACE_PIXELS = 200 * 200
MAX_SAMPLED_SPRITES = 12
MAX_STRIP_PIXELS = 4  # the width of a raycaster's texture column


class PygameState:
    """The state that all of pygame's inspectors share."""

    def __init__(self, recent_loads: RecentLoads) -> None:
        self.surfaces = SurfaceTracker(sys.modules["pygame"])
        self.recent_loads = recent_loads
        self.last_creation: CallSample | None = None  # the last call that created a large surface
        # The time that rebuilt fonts spent in this window on glyphs that old fonts had cached.
        self.glyph_ticks: dict[LoadHistory, float] = {}

    def compute_key(self, value: object) -> Hashable:
        return compute_value_key(value, self.surfaces.compute_key)

    def record_write(self, surface: object) -> CallSample | None:
        """If this is the first write to the last created surface, return the creating call."""
        is_first_write = self.surfaces.record_write(surface)
        creation = self.last_creation
        if creation is None or creation.result is None or creation.result() is not surface:
            return None
        creation.follow_up_call = None
        return creation if is_first_write else None

    def on_phase(self, phase: WindowPhase) -> None:
        if phase is WindowPhase.IDLE:
            self.surfaces.remove_dead_objects()
            for history, ticks in self.glyph_ticks.items():
                history.deferred_ticks.append(ticks / max(history.last_frame_count, 1))
            self.glyph_ticks.clear()


class _SurfaceCallInspector(RepeatedCallInspector):
    def __init__(self, shared: PygameState, callee_name: str, context: InspectionContext) -> None:
        super().__init__(callee_name, context)
        self.shared, self.surfaces = shared, shared.surfaces


class TransformInspector(_SurfaceCallInspector):
    finding_id = FindingId.REPEATED_TRANSFORM

    def sample_call(self, frame: FrameType, receiver: Any, values: list[Any]) -> CallSample | None:
        surfaces = self.surfaces
        operands = [value for value in values if surfaces.is_surface(value)]
        for destination in operands[1:]:
            surfaces.record_write(destination)
        if len(operands) != 1:
            return None
        # Such calls follow the camera or the physics, and repeat only while the player is idle.
        is_strip = min(surfaces.Surface.get_size(operands[0])) <= MAX_STRIP_PIXELS
        if _has_computed_float(values) or (is_strip and surfaces.Surface.get_parent(operands[0])):
            return None
        return CallSample(self.shared.compute_key(values), surfaces.format_size(operands[0]))


def _has_computed_float(value: object, depth: int = 2) -> bool:
    """Return whether `value` contains a float with more digits than a constant would have."""
    if depth and (type(value) is tuple or type(value) is list):
        return any([_has_computed_float(item, depth - 1) for item in value])
    return type(value) is float and not abs(round(value * 3, 3) - value * 3) < 1e-6


class MaskInspector(TransformInspector):
    finding_id = FindingId.MASK_REBUILT
    library_prefixes = ("pygame.sprite",)

    def sample_call(self, frame: FrameType, receiver: Any, values: list[Any]) -> CallSample | None:
        if frame.f_code.co_name == "collide_mask":
            self.callee_name = "collide_mask"
        return super().sample_call(frame, receiver, values)


class FontRenderInspector(_SurfaceCallInspector):
    finding_id = FindingId.REPEATED_TEXT
    # Set while a font that was rebuilt in this frame renders: its history, the font and the text.
    _rebuilt_font: tuple[LoadHistory, weakref.ref[Any], str] | None = None

    def sample_call(self, frame: FrameType, receiver: Any, values: list[Any]) -> CallSample | None:
        font_type = self.surfaces.pygame.font.Font
        self._rebuilt_font = None
        if not issubclass(type(receiver), font_type) or not values:
            return None
        font = self.surfaces.track_object(receiver)
        key = self.shared.compute_key([value for value in values if value is not receiver])
        history = self.shared.recent_loads.font_history
        is_new = (
            self.context.phase is WindowPhase.SECOND_FRAME and font.first_frame == main_series.count
        )
        if (
            is_new
            and history
            and history.last_frame == main_series.count
            and type(values[0]) is str
        ):
            self._rebuilt_font = history, font.reference, values[0]
        getters = font_type.get_bold, font_type.get_italic, font_type.get_height
        return CallSample((font.serial_number, *[getter(receiver) for getter in getters], key))

    def on_return(self, frame: FrameType, elapsed_ticks: int) -> None:
        super().on_return(frame, elapsed_ticks)
        rebuilt_font, self._rebuilt_font = self._rebuilt_font, None
        if rebuilt_font and self.current_call:
            history, reference, text = rebuilt_font
            # A second render takes as long as the call would have taken with a cached font.
            start_tick = read_ticks()
            if (font := reference()) is not None:
                self.surfaces.pygame.font.Font.render(font, text, True, (255, 255, 255))
            extra_ticks = (
                max(elapsed_ticks - (read_ticks() - start_tick), 0) * self.current_call.weight
            )
            self.shared.glyph_ticks[history] = self.shared.glyph_ticks.get(history, 0) + extra_ticks


class FreetypeRenderInspector(_SurfaceCallInspector):
    finding_id = FindingId.REPEATED_TEXT

    def sample_call(self, frame: FrameType, receiver: Any, values: list[Any]) -> CallSample | None:
        font = receiver
        if type(font) is not sys.modules["pygame.freetype"].Font:
            return None
        style = [font.size, font.style, font.rotation, font.fgcolor, font.bgcolor]
        return CallSample((id(font), self.shared.compute_key([*style, *values])))


class SurfaceCreationInspector(_SurfaceCallInspector):
    finding_id = FindingId.SURFACE_PER_FRAME

    def sample_call(self, frame: FrameType, receiver: Any, values: list[Any]) -> CallSample | None:
        size: Any
        if self.surfaces.is_surface(receiver):
            size = self.surfaces.Surface.get_size(receiver)
        else:
            size = self.shared.compute_key(receiver)
        if type(size) is not tuple or [type(side) in (int, float) for side in size] != [True] * 2:
            return None
        if size[0] * size[1] < MIN_LARGE_SURFACE_PIXELS:
            return None
        return CallSample(size, f"{size[0]:.0f}×{size[1]:.0f}")

    def on_return(self, frame: FrameType, elapsed_ticks: int) -> None:
        if call := self.current_call:
            self.context.request_result(frame, partial(self._on_result, call, elapsed_ticks))

    def _on_result(self, call: CallSample, elapsed_ticks: int, result: object) -> None:
        if self.surfaces.is_surface(result):
            call.result, call.elapsed_ticks = weakref.ref(result), elapsed_ticks
            self.shared.last_creation = call


class BlitInspector(_SurfaceCallInspector):
    finding_id = FindingId.UNCONVERTED_SURFACE
    library_prefixes = ("pygame.sprite",)

    def sample_call(self, frame: FrameType, receiver: Any, values: list[Any]) -> CallSample | None:
        self.shared.record_write(receiver)
        return None if _has_blend_flags(values[2:]) else self.sample_blits(receiver, values[:1])

    def sample_blits(self, target: Any, sources: list[Any]) -> CallSample | None:
        """Return a sample that describes the source whose conversion would save the most."""
        surfaces = self.surfaces
        if not surfaces.is_surface(target):
            return None
        total_cost = total_saving = max_saving = 0.0
        slowest_source, slowest_key = None, None
        for source in filter(surfaces.is_surface, sources):
            try:
                saved_fraction = surfaces.estimate_saved_fraction(source, target)
                key = surfaces.compute_key(source) if saved_fraction else None
            except UnknownValueError, surfaces.pygame.error:
                saved_fraction = 0
            width, height = surfaces.Surface.get_size(source)
            cost = width * height / (1 - saved_fraction)
            total_cost += cost
            total_saving += cost * saved_fraction
            if cost * saved_fraction > max_saving:
                max_saving, slowest_source, slowest_key = cost * saved_fraction, source, key
        if not total_saving:
            return None
        bit_count = surfaces.Surface.get_bitsize(slowest_source)
        detail = f"{surfaces.format_size(slowest_source)}, {bit_count}-bit"
        has_alpha = bool(surfaces.Surface.get_masks(slowest_source)[3])
        detail += ALPHA_SUFFIX if has_alpha else ""
        return CallSample(slowest_key, detail, total_saving / total_cost, has_alpha)


class BlitSequenceInspector(BlitInspector):
    def sample_call(self, frame: FrameType, receiver: Any, values: list[Any]) -> CallSample | None:
        self.shared.record_write(receiver)
        if not values or not (type(values[0]) is list or type(values[0]) is tuple):
            return None
        if self.callee_name == "Surface.fblits" and _has_blend_flags(values[1:]):
            return None
        blits = _sample_evenly(values[0])
        sources = [blit[0] for blit in blits if type(blit) is tuple and 0 < len(blit) < 4]
        return self.sample_blits(receiver, sources)


class GroupDrawInspector(BlitInspector):
    """`Group.draw` passes `blits` a generator, which cannot be read without consuming it."""

    def sample_call(self, frame: FrameType, receiver: Any, values: list[Any]) -> CallSample | None:
        parameters = frame.f_locals
        flags = parameters.get("special_flags", 0)
        sprites = get_attributes(parameters["self"]).get("spritedict")
        if type(sprites) is not dict or type(flags) is not int or flags:
            return None
        sprite_attributes = map(get_attributes, _sample_evenly(list(sprites)))
        images = [each.get("image", each.get("_Sprite__image")) for each in sprite_attributes]
        return self.sample_blits(parameters["surface"], images)


def _has_blend_flags(values: list[Any]) -> bool:
    """A blended blit is slow in any pixel format."""
    return any([type(value) is int and value for value in values])


def _sample_evenly(items: Any) -> Any:
    return items[:: len(items) // MAX_SAMPLED_SPRITES + 1]


class WriteInspector(CallSiteInspector):
    """Records that a call modifies the surface that is its receiver."""

    def __init__(self, shared: PygameState, context: InspectionContext) -> None:
        super().__init__(context)
        self.shared = shared

    def inspect_call(self, frame: FrameType, callee: object, first_argument: object) -> CallAction:
        self.shared.record_write(get_receiver(callee, first_argument))
        self.skip_until_count = self.call_count + self.call_count // 2
        if self.call_count > MAX_INSPECTED_CALLS // 4:
            return CallAction.DISABLE
        return CallAction.CONTINUE


class FillInspector(WriteInspector):
    """A new surface that is only ever filled with one color could also be filled once."""

    _timed_fill: tuple[CallSample, CallSample] | None = None  # the creating call, and the fill

    def inspect_call(self, frame: FrameType, callee: object, first_argument: object) -> CallAction:
        creation = self.shared.record_write(get_receiver(callee, first_argument))
        if creation is None:
            return super().inspect_call(frame, callee, first_argument)
        try:
            key = self.shared.compute_key(value_stack.read_call_arguments(frame, callee))
        except UnknownValueError:
            return CallAction.CONTINUE
        self.needs_second_frame, self._timed_fill = True, (creation, CallSample(key))
        return CallAction.TIME

    def on_return(self, frame: FrameType, elapsed_ticks: int) -> None:
        if self._timed_fill:
            creation, fill = self._timed_fill
            creation.follow_up_call, fill.elapsed_ticks = fill, elapsed_ticks


class SetPixelInspector(PixelCallInspector):
    def __init__(self, shared: PygameState, callee_name: str, context: InspectionContext) -> None:
        super().__init__(callee_name, context)
        self._shared = shared

    def inspect_call(self, frame: FrameType, callee: object, first_argument: object) -> CallAction:
        self._shared.record_write(get_receiver(callee, first_argument))
        return super().inspect_call(frame, callee, first_argument)
