"""Keeps a separate state model, timer, debug output and viewport for each OpenGL context."""

from framemeter.format.schema.graphics import SKIPPING_MODES, ExperimentMode, RendererInfo
from framemeter.graphics.counters import get_open_frame_number
from framemeter.graphics.opengl import gl_driver
from framemeter.graphics.opengl.call_observers import ContextTracker, WorkTracker
from framemeter.graphics.opengl.gl_driver import GLDriver
from framemeter.graphics.opengl.state_tracker import ContextState
from framemeter.recorder.tracing.state import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from framemeter.graphics.bottleneck_experiments import BottleneckExperiments
    from framemeter.graphics.gpu_timeline import GpuTimeline
    from framemeter.graphics.opengl.debug_output import DebugOutput
    from framemeter.graphics.opengl.timer_queries import SpanTimer
    from framemeter.graphics.validation import ValidationLog

_MAX_CONTEXTS = 256
# In a program that has used only one context, a switch leaves at least this gap between two calls.
_FIRST_SWITCH_NS = 10_000
_VIEWPORT = 0x0BA2
_NO_SPAN = (0, 0, 0)


class _GLContext:
    """The data of one context, which is used only while that context is current."""

    def __init__(
        self, driver: GLDriver, timeline: GpuTimeline | None, validation: ValidationLog | None
    ) -> None:
        self.state = ContextState()
        self.driver = driver
        self.saved_span = _NO_SPAN  # the work tracker's fields, while another context is current
        self.timer: SpanTimer | None = None
        self.debug_output: DebugOutput | None = None
        self.requested_viewport: tuple[int, ...] = ()
        self.applied_viewport: tuple[int, ...] = ()
        self.finish_work = driver.load_function("glFinish", "v")
        state.write_metadata(RendererInfo("OpenGL", driver.renderer, driver.is_software))
        if timeline:
            from framemeter.graphics.opengl.timer_queries import create_span_timer

            self.timer = create_span_timer(driver, timeline)
        if validation:
            from framemeter.graphics.opengl.debug_output import create_debug_output

            self.debug_output = create_debug_output(driver, validation)


class GLContexts:
    def __init__(
        self,
        timeline: GpuTimeline | None,
        validation: ValidationLog | None,
        experiments: BottleneckExperiments | None,
    ) -> None:
        self._timeline, self._validation, self._experiments = timeline, validation, experiments
        self._context_tracker = ContextTracker(self._update_current_context)
        self.model = self._context_tracker.model
        self.tracker = WorkTracker(self._context_tracker, self._begin_span, self._end_span)
        self._contexts: dict[int, _GLContext] = {}  # by handle, least recently used first
        self._current: _GLContext | None = None
        self._has_switched = False  # inside a frame

    def scale_viewport(self, requested: tuple[int, ...]) -> tuple[int, ...]:
        """Return the viewport that the running experiment substitutes for `requested`."""
        context = self._current
        if context is None or self._experiments is None:
            return requested
        # The program may have read the substitute, and now be restoring it.
        if requested != context.applied_viewport:
            context.requested_viewport = requested
        x, y, width, height = context.requested_viewport
        context.applied_viewport = (x, y, *self._experiments.scale_viewport(width, height))
        return context.applied_viewport

    def end_work(self) -> None:
        """Call this once all of a frame's work has been submitted to the current context."""
        self._update_current_context()
        context, had_open_span = self._current, self.tracker.zone_hash
        self._end_span()
        if context and context.timer:
            context.timer.collect_results(self.model)
        if context and context.debug_output:
            context.debug_output.install_callback()
        if context and had_open_span and self._experiments:
            self._experiments.wait_for_gpu(context.finish_work)

    def end_frame(self) -> None:
        self.end_work()
        if not self._has_switched and get_open_frame_number():
            self._context_tracker.min_switch_ticks = state.convert_to_ticks(_FIRST_SWITCH_NS)
        self.tracker.times_zones = self._timeline is not None
        for context in self._contexts.values():
            context.state.has_drawn = False
            if context.timer:
                context.timer.end_frame(0 if context is self._current else context.saved_span[1])
            context.saved_span = _NO_SPAN

    def _update_current_context(self) -> None:
        system, handle = gl_driver.get_current_context() or (None, 0)
        tracker, work = self._context_tracker, self.tracker
        if handle == tracker.handle:
            return
        if get_open_frame_number() is not None:
            self._has_switched, tracker.min_switch_ticks = True, 0
        if previous := self._current:
            previous.saved_span = (work.zone_hash, work.span_call_count, work.expected_call_count)
        # With no context, the next one may belong to any window system.
        tracker.context_getter = system.context_getter if system else None
        tracker.handle = handle
        self._current = None
        self.model.context = ContextState()
        if system:
            context = self._contexts.pop(handle, None)
            context = context or _GLContext(GLDriver(system), self._timeline, self._validation)
            self._current = self._contexts[handle] = context
            self.model.context = context.state
            if len(self._contexts) > _MAX_CONTEXTS:
                del self._contexts[next(iter(self._contexts))]
        work.zone_hash, work.span_call_count, work.expected_call_count = (
            self._current.saved_span if self._current else _NO_SPAN
        )

    def _begin_span(self, zone_hash: int) -> None:
        context, work = self._current, self.tracker
        if context is None or context.state.is_compiling_list:
            return
        self._end_span()
        work.zone_hash = zone_hash
        if context.timer:
            work.expected_call_count = context.timer.begin_span(zone_hash, self.model)
            work.times_zones = context.timer.can_time_zones
        if experiments := self._experiments:
            experiments.begin_work()
            work.skips_draws = experiments.mode in SKIPPING_MODES
            work.shortens_draws = experiments.mode is ExperimentMode.TINY
            viewport = self.scale_viewport(tuple(context.driver.get_integers(_VIEWPORT, 4)))
            context.driver.load_function("glViewport", "viiii")(*viewport)

    def _end_span(self) -> None:
        context, work = self._current, self.tracker
        if work.zone_hash and context and context.timer and not context.state.is_compiling_list:
            context.timer.end_span(work.span_call_count)
        work.zone_hash = work.span_call_count = work.expected_call_count = 0
