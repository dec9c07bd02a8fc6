"""Reports a loop's frames, target rate and waits to the active recording, if there is one."""

from framemeter.format.schema.kinds import SiteKind
from framemeter.recorder.tracing import pacing, sites, threads
from framemeter.recorder.tracing.frames import main_series
from framemeter.recorder.tracing.state import state

_wait_hook = pacing.WaitHook()


class WaitZone:
    """A `with` block whose time, up to `max_seconds`, is recorded as pacing wait and not work."""

    def __init__(self, name: str) -> None:
        self.max_seconds = 1e6
        self._site = sites.intern_site(SiteKind.WAIT, name)
        self._wait_ticks_at_entry = 0

    def __enter__(self) -> None:
        if state.is_counting:
            buffer = threads.get_current_buffer()
            self._wait_ticks_at_entry = buffer.wait_ticks
            _wait_hook.on_enter(buffer, self._site, self._site.id, None, None)

    def __exit__(self, error_type: object, error: object, traceback: object) -> None:
        if not state.boundary_count and not state.is_counting:
            return
        buffer = threads.get_current_buffer()
        if depth := buffer.find_zone(self._site.id):
            inner_zones = buffer.suspend_zones(depth)
            wait_ticks = min(buffer.finish_zone(), state.convert_to_ticks(self.max_seconds * 1e9))
            # A sleep inside the block may already have been recorded as a wait.
            nested_wait_ticks = buffer.wait_ticks - self._wait_ticks_at_entry
            pacing.record_wait(buffer, wait_ticks - nested_wait_ticks)
            buffer.resume_zones(inner_zones)


class LoopRecorder:
    """Records the ticks of one loop. Only the primary loop, which is the fastest, is recorded."""

    _primary_id: object = None
    _primary_tick_count = 0
    _last_boundary_ticks = 0  # the timestamp of the last frame boundary that any loop recorded

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._id = object()
        self._last_primary_tick_count = -1
        self._last_frame_start = -1

    @property
    def is_primary(self) -> bool:
        return LoopRecorder._primary_id is self._id

    def record_tick(self, is_paced: bool) -> None:
        """Ends a frame, unless the engine or the program has ended one since the last tick.

        `is_paced` is whether the loop waits for its rate, which then sets the frame budget.
        """
        # If the primary loop has not ticked since this loop's last tick, it is slower or has ended.
        is_faster = self._last_primary_tick_count == LoopRecorder._primary_tick_count
        if LoopRecorder._primary_id is None or is_faster:
            LoopRecorder._primary_id = self._id
        LoopRecorder._primary_tick_count += self.is_primary
        self._last_primary_tick_count = LoopRecorder._primary_tick_count
        if not (state.is_counting and self.is_primary):
            return
        buffer = threads.get_current_buffer()
        loop_began_frame = main_series.start in (0, LoopRecorder._last_boundary_ticks)
        if not loop_began_frame and main_series.buffer is not buffer:
            return  # a simulation thread that runs beside the rendering thread
        # With an engine, wait for one tick to see whether its present call ends the frame.
        is_frame_open = is_paced and main_series.start == self._last_frame_start
        is_boundary = is_frame_open or (loop_began_frame and not _has_engine())
        if is_boundary and pacing.end_frame(buffer):
            LoopRecorder._last_boundary_ticks = main_series.start
        self._last_frame_start = main_series.start
        if is_paced:
            pacing.set_target_rate(self._rate)
            pacing.record_loop_tick()
            pacing.record_rate_limit()

    def end_series_frame(self, series_name: str) -> None:
        """Ends a frame of a named series, unless the program marks that series itself."""
        if state.is_counting and self.is_primary:
            pacing.end_series_frame(series_name, self._rate)


def _has_engine() -> bool:
    # These imports are slow, unless a recording has already loaded the modules.
    from framemeter import components
    from framemeter.session import session

    return bool(session.active and components.get_engine_name(session.active))
