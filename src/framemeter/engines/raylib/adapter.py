"""The adapter for raylib and pyray. `EndDrawing` flushes, swaps, waits and polls in one call."""

import ctypes
import functools
import sys
from types import FunctionType
from typing import Any

from framemeter.adapter import EngineAdapter, EngineCall, Loader, Sleep
from framemeter.engines.hooks import ArgumentHook, CustomEngineCall, HookBatch, WindowPresentHook
from framemeter.format.schema.kinds import SiteKind
from framemeter.instrumentation import callees, memory
from framemeter.recorder.tracing import pacing
from framemeter.recorder.tracing.event_buffer import ThreadEventBuffer
from framemeter.recorder.tracing.frames import main_series
from framemeter.recorder.tracing.sites import TracedSite
from framemeter.recorder.tracing.state import read_ticks, state

# pyray's names. raylib has the same functions in CamelCase.
_LOADERS = """load_image load_image_raw load_image_anim load_texture load_font load_font_ex
    load_model load_model_animations load_materials load_shader load_sound load_wave
    load_music_stream load_file_data load_file_text""".split()
# The size of raylib's CORE in version 6, for systems that do not report a symbol's size.
_CORE_BYTES = 3112
_MAX_TIMING_SEARCHES = 3


class _FrameTimings(ctypes.Structure):
    """raylib's `CORE.Time`, in seconds. `frame` is the sum of `update`, `draw` and the wait."""

    _fields_ = tuple(
        (name, ctypes.c_double)
        for name in ("current", "previous", "update", "draw", "frame", "target")
    )


def find_frame_timings(raylib: Any) -> _FrameTimings | None:
    """Find `CORE.Time` by its contents, since its offset depends on the version and the build.

    The contents are recognizable only just after a frame. On Windows, CORE is not exported.
    """
    library = ctypes.CDLL(sys.modules["raylib._raylib_cffi"].__file__)
    if not hasattr(library, "CORE") or not (frame_seconds := raylib.GetFrameTime()):
        return None
    address = ctypes.addressof(ctypes.c_char.in_dll(library, "CORE"))
    data = memory.read_memory(address, memory.get_symbol_size(address) or _CORE_BYTES) or b""
    max_offset = len(data) - ctypes.sizeof(_FrameTimings)
    for offset in range(0, max_offset + 1, ctypes.alignment(_FrameTimings)):
        timings = _FrameTimings.from_buffer_copy(data, offset)
        has_frame_time = ctypes.c_float(timings.frame).value == frame_seconds
        if has_frame_time and timings.current == timings.previous > 0:
            return _FrameTimings.from_address(address + offset)
    return None


class _EndDrawingHook(WindowPresentHook):
    """Splits the time of `EndDrawing` into a present and a wait, by raylib's own timings."""

    def __init__(self, raylib: Any) -> None:
        super().__init__("raylib", lambda _: self._target_rate, get_window_id=lambda _: None)
        self._raylib = raylib
        self._target_rate = 0.0
        self._timings: _FrameTimings | None = None
        self._search_count = 0
        self._last_present_ticks = 0
        self._get_site_as_kind = functools.cache(TracedSite.get_alternate_site)

    def set_target_rate(self, frames_per_second: object) -> None:
        self._target_rate = max(callees.get_number(frames_per_second) or 0, 0)

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        if self._target_rate:
            pacing.record_rate_limit()
            # The call is a single zone, whose kind is `wait` if most of its time will be.
            remaining_ticks = (
                main_series.start + state.convert_to_ticks(1e9 / self._target_rate) - read_ticks()
            )
            if remaining_ticks > 2 * self._last_present_ticks:
                site = self._get_site_as_kind(site, SiteKind.WAIT)
        super().on_enter(buffer, site, key, callee, first_argument)

    def on_exit(
        self, buffer: ThreadEventBuffer, site: TracedSite, elapsed_ticks: int, failed: bool
    ) -> None:
        if self._timings is None and self._search_count < _MAX_TIMING_SEARCHES:
            self._search_count += 1
            self._timings = find_frame_timings(self._raylib)
        if timings := self._timings:
            self._target_rate = 1 / timings.target if timings.target else 0
            wait_seconds = timings.frame - timings.update - timings.draw
            wait_ticks = min(state.convert_to_ticks(1e9 * wait_seconds), elapsed_ticks)
        else:
            wait_ticks = elapsed_ticks if site.kind == SiteKind.WAIT else 0
        pacing.record_wait(buffer, wait_ticks)
        self._last_present_ticks = elapsed_ticks - wait_ticks if timings else 0
        super().on_exit(buffer, site, elapsed_ticks - wait_ticks, failed)


def _add_present_hooks(end_drawing: object, batch: HookBatch) -> None:
    raylib = sys.modules["raylib"]
    hook = _EndDrawingHook(raylib)
    batch.add_hook(end_drawing, hook)
    batch.add_hook(raylib.SetTargetFPS, ArgumentHook("raylib", hook.set_target_rate))


def _rename_wrappers(namespace: dict[str, object], batch: HookBatch) -> None:
    """pyray's functions share one code object, so they would share one name and one site."""
    for name, function in list(namespace.items()):
        if type(function) is FunctionType and function.__closure__:
            renamed_code = function.__code__.replace(co_qualname=name)
            batch.patcher.patch_attribute(function, "__code__", renamed_code)


def _declare_loaders(name: str) -> list[EngineCall]:
    finding = "font-in-loop" if name.startswith("load_font") else "load-in-loop"
    return [
        Loader(f"raylib:{name.title().replace('_', '')}", finding=finding, optional=True),
        Loader(f"pyray:{name}", finding=finding, is_wrapper=True, optional=True),
    ]


adapter = EngineAdapter(
    "raylib",
    [
        CustomEngineCall("raylib:EndDrawing", _add_present_hooks),
        Sleep("raylib:WaitTime", optional=True),
        # This precedes pyray's loaders, which are identified by their code objects.
        CustomEngineCall("pyray:__dict__", _rename_wrappers),
        *(call for name in _LOADERS for call in _declare_loaders(name)),
    ],
    version="raylib:__version__",
    overlay=f"{__package__}.overlay:RaylibBackend",
)
