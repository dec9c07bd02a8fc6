"""Frame boundaries, and each series' history of recent and slowest frames."""

import sys
from array import array
from collections import deque

from framemeter.format import constants, frame_rules
from framemeter.format.schema.kinds import CounterKind
from framemeter.instrumentation import errors, native
from framemeter.instrumentation.unpatched import time
from framemeter.recorder.tracing import (
    counters,
    deferred_imports,
    event_buffer,
    frame_hooks,
    sites,
    threads,
)
from framemeter.recorder.tracing.event_buffer import Segment, ThreadEventBuffer
from framemeter.recorder.tracing.state import reset_hooks, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

RECENT_FRAMES = 4096
SLOWEST_FRAMES = 10
HISTORY_BYTES = 4 << 20

# Windows counts a thread's CPU time in steps of 15.6 ms, which is too coarse for one frame.
_HAS_CPU_TIME = sys.platform != "win32"
_thread_time_ns = time.thread_time_ns
_HITCH_FACTOR = frame_rules.HITCH_FACTOR
_SKIP = constants.SKIP
_ITEM_BYTES = event_buffer.ITEM_OVERHEAD_BYTES
_MAX_FRAME_BYTES = event_buffer.MAX_FRAME_BYTES
_counters = counters.table
_before_boundary_hooks = frame_hooks.before_boundary.hooks
_after_frame_hooks = frame_hooks.after_frame.hooks
_PER_FRAME = CounterKind.COUNT


class FinishedFrame:
    """A finished frame. Times are in ticks, and `cpu_ns` is -1 where it is unknown."""

    def __init__(
        self,
        series: int,
        index: int,
        thread: int,
        start: int,
        end: int,
        wait: int,
        present: int,
        overhead: int,
        cpu_ns: int,
        budget_ns: int,
        counters: tuple[float, ...],
    ) -> None:
        self.series = series
        self.index = index
        self.thread = thread
        self.start = start
        self.end = end
        self.wait = wait
        self.present = present
        self.overhead = overhead
        self.cpu_ns = cpu_ns
        self.budget_ns = budget_ns
        self.counters = counters
        self.size = _ITEM_BYTES + 32 * len(counters)
        self.segments: list[Segment] | None = None  # its zones, until the history evicts them


class LiveSeries:
    def __init__(self, id: int, name: str) -> None:
        self.id = id
        self.name = name
        self.reset()

    def reset(self) -> None:
        self.count = 0
        self.start = 0  # of the open frame, or 0 if there is none
        self.buffer: ThreadEventBuffer | None = None
        self.has_explicit_boundaries = (
            False  # the program calls fm.frame(), so presents are not boundaries
        )
        self.requested_budget_ns = 0
        # The thread's running totals at the start of the open frame.
        self.initial_wait_ticks = self.initial_present_ticks = self.initial_overhead_ticks = 0
        self.initial_cpu_ns = 0
        self.typical_frame_ticks = self.typical_work_ticks = 0.0
        self.last_late_end_tick = 0  # of the last frame that was long enough to be a hitch
        self._counter_sums_storage = array("d", bytes(8 * constants.MAX_COUNTERS))
        self.counter_sums = native.view_as_double(self._counter_sums_storage)
        self.recent: deque[FinishedFrame] = deque(maxlen=RECENT_FRAMES)
        self.slowest: list[tuple[int, int, FinishedFrame, list[Segment] | None]] = []
        self.slowest_threshold_ticks = 0
        self.frames_with_zones: deque[tuple[FinishedFrame, int]] = deque()
        self.history_bytes = 0

    def abandon_frame(self) -> None:
        """Discards the open frame, so that the next boundary only starts a frame."""
        self.start = 0

    def mark_boundary(self, buffer: ThreadEventBuffer) -> None:
        """Ends the open frame, if any, and starts the next one."""
        if not state.is_counting:
            return
        is_main = self.id == 0
        if is_main:
            _run_boundary_hooks()
        cpu_ns = _thread_time_ns() if state.is_tracing and _HAS_CPU_TIME else -1
        if is_main and state.is_tracing:
            # An empty event makes the frame's last segment end exactly with the frame.
            now_tick = buffer.write_event(_SKIP)
            buffer.flush_segment()
        else:
            now_tick = native.read_ticks()
        has_ended = self.start != 0
        if has_ended:
            self._end_frame(buffer, now_tick, cpu_ns)
        else:
            self._take_counters()
        self.start = now_tick
        self.buffer = buffer
        self.initial_wait_ticks = buffer.wait_ticks
        self.initial_present_ticks = buffer.present_ticks
        self.initial_overhead_ticks = buffer.overhead_ticks
        self.initial_cpu_ns = cpu_ns
        self.requested_budget_ns = 0
        state.boundary_count += 1
        buffer.import_depth = 0  # a main loop that runs inside an import must be recorded
        if is_main:
            buffer.frame_segments = [] if state.is_tracing else None
            buffer.frame_bytes = 0
            if has_ended and _after_frame_hooks:
                frame_hooks.after_frame.call()

    def _end_frame(self, buffer: ThreadEventBuffer, now_tick: int, cpu_ns: int) -> None:
        duration = now_tick - self.start
        wait = present = overhead = 0
        elapsed_cpu_ns = -1
        if buffer is self.buffer:
            wait = min(buffer.wait_ticks - self.initial_wait_ticks, duration)
            present = min(buffer.present_ticks - self.initial_present_ticks, duration - wait)
            overhead = buffer.overhead_ticks - self.initial_overhead_ticks
            if cpu_ns >= 0 and self.initial_cpu_ns >= 0:
                elapsed_cpu_ns = cpu_ns - self.initial_cpu_ns
        frame = FinishedFrame(
            self.id,
            self.count,
            buffer.id,
            self.start,
            now_tick,
            wait,
            present,
            overhead,
            elapsed_cpu_ns,
            self.requested_budget_ns,
            self._take_counters(),
        )
        if not state.try_enqueue(frame, frame.size):
            state.dropped_frames += 1
        self.count += 1
        # Capping each step keeps one long frame from shifting the moving averages.
        max_step = self.typical_frame_ticks + state.convert_to_ticks(1e6)
        self.typical_frame_ticks += min(duration - self.typical_frame_ticks, max_step) / 16
        work = max(duration - wait - overhead, 0)  # frame_rules.compute_work, inlined
        self.typical_work_ticks += min(work - self.typical_work_ticks, max_step) / 16
        if duration > state.convert_to_ticks(_HITCH_FACTOR * state.budget_ns):
            self.last_late_end_tick = now_tick
        self._add_to_history(frame)

    def _take_counters(self) -> tuple[float, ...]:
        if not _counters:
            return ()
        values = []
        for index, counter in enumerate(_counters):
            if counter.kind is not _PER_FRAME:
                values.append(counter.value)
                continue
            amount = counter.take_value()
            for other in _table:
                other.counter_sums[index] += amount
            values.append(self.counter_sums[index])
            self.counter_sums[index] = 0.0
        return tuple(values)

    def _add_to_history(self, frame: FinishedFrame) -> None:
        self.recent.append(frame)
        buffer = self.buffer
        if self.id == 0 and buffer is not None and 0 < buffer.frame_bytes <= _MAX_FRAME_BYTES:
            frame.segments = buffer.frame_segments
            self.frames_with_zones.append((frame, buffer.frame_bytes))
            self.history_bytes += buffer.frame_bytes
            while self.history_bytes > HISTORY_BYTES or len(self.frames_with_zones) > RECENT_FRAMES:
                oldest, size = self.frames_with_zones.popleft()
                oldest.segments = None
                self.history_bytes -= size
        duration = frame.end - frame.start
        if duration > self.slowest_threshold_ticks:
            entry = (duration, frame.index, frame, frame.segments)
            self.slowest = sorted([*self.slowest, entry], reverse=True)[:SLOWEST_FRAMES]
            if len(self.slowest) == SLOWEST_FRAMES:
                self.slowest_threshold_ticks = self.slowest[SLOWEST_FRAMES - 1][0]


main_series = LiveSeries(0, constants.MAIN_SERIES)
table = _table = [main_series]  # in compiled code, the second name is a typed C variable
_periodic_hooks: list[_PeriodicHook] = []
_series_by_name = {main_series.name: main_series}


class _PeriodicHook:
    def __init__(self, period: int, hook: Callable[[], int | None]) -> None:
        self.period = period
        self.hook = hook
        self.remaining_frames = 1


def add_periodic_hook(period: int, hook: Callable[[], int | None]) -> None:
    """Runs `hook` before the next boundary of the main series, and then every `period` frames.

    Even an empty Python hook costs a game several microseconds per call. `hook` may return the
    number of frames until its next call, which overrides `period` once.
    """
    _periodic_hooks.append(_PeriodicHook(period, hook))


def _run_boundary_hooks() -> None:
    for periodic_hook in _periodic_hooks:
        periodic_hook.remaining_frames -= 1
        if periodic_hook.remaining_frames <= 0:
            periodic_hook.remaining_frames = periodic_hook.period
            try:
                periodic_hook.remaining_frames = periodic_hook.hook() or periodic_hook.period
            except Exception as error:
                errors.handle_error(error)
    if _before_boundary_hooks:
        frame_hooks.before_boundary.call()


def frame(series: str | None = None, /) -> None:
    """Ends a frame and starts the next. `series` names a separate series, such as fixed updates."""
    if not state.is_counting:
        return
    target_series = main_series if series is None else get_or_create_series(series)
    if target_series is None:
        return
    if not target_series.has_explicit_boundaries:
        target_series.has_explicit_boundaries = True
        if not target_series.count:
            target_series.abandon_frame()  # a present before the first `fm.frame` call opened it
    target_series.mark_boundary(threads.get_current_buffer())


def get_or_create_series(name: object) -> LiveSeries | None:
    """Returns the series `name`, which it creates if necessary, or None after a usage error."""
    if not isinstance(name, str):
        state.count_usage_error("fm.frame was given a name that is not a str")
        return None
    name = sites.truncate_text(name)
    if name not in _series_by_name:
        with sites.lock:
            if name not in _series_by_name and len(table) < constants.MAX_SERIES:
                table.append(LiveSeries(len(table), name))
                _series_by_name[name] = table[len(table) - 1]
                state.write_metadata(deferred_imports.schema.SeriesRecord(name))
    series = _series_by_name.get(name)
    if series is None:
        state.count_usage_error(
            f"series past the limit of {constants.MAX_SERIES} were not recorded"
        )
    return series


def pack_rows(frames: list[FinishedFrame]) -> bytes:
    """Encodes `frames` as rows of `constants.FRAME_COLUMNS`."""
    previous_by_series: dict[int, FinishedFrame] = {}
    rows = array("q")
    for frame in frames:
        previous = previous_by_series.get(frame.series)
        previous_by_series[frame.series] = frame
        rows.fromlist(
            [
                frame.series,
                frame.thread,
                ~frame.index if previous is None else frame.index - previous.index - 1,
                frame.start if previous is None else frame.start - previous.end,
                frame.end - frame.start,
                frame.wait,
                frame.present,
                frame.overhead,
                frame.cpu_ns // 1000 if frame.cpu_ns >= 0 else -1,
                frame.budget_ns,
            ]
        )
    return rows.tobytes()


def reset_series() -> None:
    main_series.reset()
    _periodic_hooks.clear()
    del table[1:]
    _series_by_name.clear()
    _series_by_name[main_series.name] = main_series


reset_hooks.add(reset_series)
