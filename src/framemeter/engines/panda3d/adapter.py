"""The adapter for Panda3D. `renderFrame` culls, draws, flips, and waits if the clock is limited."""

import functools
import sys
from typing import Any

from framemeter.adapter import DrawPhase, EngineAdapter, Loader, Sleep, UpdatePhase
from framemeter.engines.hooks import ArgumentHook, CustomEngineCall, HookBatch, WindowPresentHook
from framemeter.format.schema.kinds import SiteKind
from framemeter.instrumentation import callees, errors, source_location
from framemeter.instrumentation.cpython_compat import value_stack
from framemeter.instrumentation.unpatched import thread as _thread
from framemeter.recorder.tracing import pacing
from framemeter.recorder.tracing.event_buffer import ThreadEventBuffer
from framemeter.recorder.tracing.sites import TracedSite
from framemeter.recorder.tracing.state import state

_MAX_SORT_ORDER = 2**31 - 1
# A wait of at least this length shows that the frame was on time.
_MIN_ON_TIME_WAIT_NS = 1e6


class _RenderFrameHook(WindowPresentHook):
    """Splits `renderFrame` into a present and a wait.

    The limiter spins, so CPU time cannot distinguish the two. While the clock is limited, an empty
    display region that is drawn last marks the start of the wait.
    """

    def __init__(self, core: Any) -> None:
        super().__init__("panda3d", self._prepare_frame, get_window_id=lambda engine: None)
        self._core = core
        self._clock = core.ClockObject.get_global_clock()
        self._limited_modes = (core.ClockObject.M_limited, core.ClockObject.M_integer_limited)
        self._is_limited = False
        self._requested_rate: float | None = None
        self._max_observed_rate = 0
        self._marker_region: Any = None
        self._open_zone: tuple[ThreadEventBuffer, TracedSite, int] | None = None

    def read_requested_rate(self, set_frame_rate: object, clock: Any) -> None:
        if clock.this == self._clock.this:
            values = value_stack.read_call_arguments(
                source_location.get_program_frame(), set_frame_rate
            )
            self._requested_rate = callees.get_number(values[-1]) if values else None

    def _prepare_frame(self, engine: Any) -> float | None:
        """Keep the marker region in the last window, and return the target rate."""
        self._is_limited = self._clock.mode in self._limited_modes
        if not self._is_limited:
            self.remove_marker_region()
            return None
        pacing.record_rate_limit()
        # The engine lists its windows in drawing order.
        window = next((window for window in reversed(engine.windows) if window.is_active()), None)
        if window is None or self._marker_region is None or self._marker_region.window != window:
            self.remove_marker_region()
            if window is not None:
                region = self._marker_region = window.make_display_region()
                region.sort = _MAX_SORT_ORDER
                region.set_draw_callback(self._core.PythonCallbackObject(self._begin_wait))
        return self._requested_rate or self._max_observed_rate

    def remove_marker_region(self) -> None:
        region, self._marker_region = self._marker_region, None
        if region is not None and region.window is not None:
            region.window.remove_display_region(region)

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        super().on_enter(buffer, site, key, callee, first_argument)
        self._open_zone = (buffer, site, key)
        if self._is_limited and self._marker_region is None:
            self._begin_wait(None)  # with no window, the whole call is the wait

    def _begin_wait(self, callback_data: object) -> None:
        try:
            if self._open_zone:
                buffer, site, key = self._open_zone
                # A threaded pipeline draws on another thread.
                if (
                    buffer.ident == _thread.get_ident()
                    and buffer.find_zone(key) == buffer.depth > 0
                ):
                    pacing.record_present(buffer, buffer.finish_zone())
                    buffer.enter_zone(site.get_alternate_site(SiteKind.WAIT), key)
        except Exception as error:
            errors.handle_error(error)

    def on_exit(
        self, buffer: ThreadEventBuffer, site: TracedSite, elapsed_ticks: int, failed: bool
    ) -> None:
        self._open_zone = None
        if site.kind == SiteKind.WAIT:
            pacing.record_wait(buffer, elapsed_ticks)
            # The clock has no getter for its rate, but a frame that was on time shows the rate.
            was_on_time = elapsed_ticks > state.convert_to_ticks(_MIN_ON_TIME_WAIT_NS)
            if not self._requested_rate and was_on_time and self._clock.dt:
                self._max_observed_rate = max(self._max_observed_rate, round(1 / self._clock.dt))
            elapsed_ticks = 0
        super().on_exit(buffer, site, elapsed_ticks, failed)


def _add_render_hooks(engine_class: Any, batch: HookBatch) -> None:
    core = sys.modules["panda3d.core"]
    hook = _RenderFrameHook(core)
    # The camelCase and snake_case spellings of a method are distinct objects.
    batch.add_hook(engine_class.renderFrame, hook)
    batch.add_hook(engine_class.render_frame, hook)
    for method in (core.ClockObject.setFrameRate, core.ClockObject.set_frame_rate):
        read_rate = functools.partial(hook.read_requested_rate, method)
        batch.add_hook(method, ArgumentHook("panda3d", read_rate))
    batch.patcher.add_cleanup(hook.remove_marker_region)


_LOAD = "direct.showbase.Loader:Loader.load"
_OTHER_RESOURCES = ("3DTexture", "2DTextureArray", "CubeMap", "Font", "Shader")

adapter = EngineAdapter(
    "panda3d",
    [
        CustomEngineCall("panda3d.core:GraphicsEngine", _add_render_hooks),
        Sleep("panda3d.core:Thread.sleep", optional=True),
        UpdatePhase("panda3d.core:AsyncTaskManager.poll", optional=True),
        DrawPhase("direct.showbase.ShowBase:ShowBase._ShowBase__igLoop", optional=True),
        Loader(f"{_LOAD}Model", optional=True),
        Loader(f"{_LOAD}Texture", optional=True),
        Loader(f"{_LOAD}Sound", parameter="soundPath", optional=True),
        *(Loader(_LOAD + resource, finding=None, optional=True) for resource in _OTHER_RESOURCES),
    ],
    version="panda3d.core:PandaSystem.get_version_string",
    overlay=f"{__package__}.overlay:Panda3DBackend",
)
