"""The sampling windows of the graphics detectors.

Each step of a window has a frame of its own, so that no frame pays for two. The first step counts
the calls of each line of user code. The second times the lines that a detector selects.
"""

import linecache
import re
from collections.abc import Callable, Generator, Iterable
from types import CodeType
from typing import NamedTuple

from framemeter.findings.evidence_store import EvidenceStore
from framemeter.findings.graphics_sampling.line_calls import LineCallStats, LineCallTable
from framemeter.findings.line_timer import LineTimer
from framemeter.findings.sampling_scheduler import FrameClock
from framemeter.format.schema import graphics as schema
from framemeter.format.schema.graphics import GraphicsCallKind, GraphicsSample
from framemeter.instrumentation.hook_list import HookList
from framemeter.instrumentation.source_location import SourceLocation
from framemeter.recorder.tracing import threads
from framemeter.recorder.tracing.state import state

_FIRST_WINDOW_FRAME = 9
# The frames between windows. They vary, so that a periodic event is not sampled every time.
_SHORT_GAPS = (6, 7, 12, 9)
_LONG_GAP = 600
# The gaps stay short until any new evidence has been seen in this many consecutive windows.
_TARGET_STREAK = 5
_MAX_SHORT_GAPS = 15  # in a row, since generated code is always new
_MAX_SAMPLES = 9
_MAX_LINES = 200
_MIN_SAMPLED_DRAWS = 9
_GL_CALL = re.compile(r"\bgl[A-Z]\w*\s*\(")
_SETUP_KINDS = (GraphicsCallKind.SET_STATE, GraphicsCallKind.WRITE_BUFFER)
_FINISHING_KINDS = (GraphicsCallKind.READ_PIXELS, GraphicsCallKind.READ_WEBGPU)

type _Line = tuple[CodeType, int]


class _StoredSample(NamedTuple):
    sample: GraphicsSample
    callee_names: frozenset[str]


class GraphicsSampler:
    """The graphics detectors register their hooks here, and the scheduler runs it as one."""

    def __init__(self, clock: FrameClock, line_timer: LineTimer) -> None:
        # Called with True at the start, and False at the end: of the counting step, of the timing
        # step, and of each part of the counting step in which state calls are observed.
        self.counting_hooks: HookList[bool] = HookList()
        self.timing_hooks: HookList[bool] = HookList()
        self.state_hooks: HookList[bool] = HookList()
        # By kind of call, the test of whether a line's counts are worth timing.
        self.timing_predicates: dict[GraphicsCallKind, Callable[[LineCallStats], bool]] = {}
        # Further steps of each window, which yield once for each frame that they observe.
        self.extra_steps: list[Callable[[], Generator[None]]] = []
        self.table = LineCallTable(self.state_hooks.call)
        self.clock = clock
        self._line_timer = line_timer
        self._store = EvidenceStore[tuple[GraphicsCallKind, SourceLocation], _StoredSample](
            clock, max_keys=_MAX_LINES, max_samples=_MAX_SAMPLES
        )
        self._due_frame = clock.get_frame_number() + _FIRST_WINDOW_FRAME
        self._window_number = self._short_gap_count = 0
        self._last_short_gap_window = _TARGET_STREAK - 1
        self._gl_lines_by_code: dict[CodeType, list[int]] = {}
        self._setup_lines: set[_Line] = set()

    def get_due_frame(self) -> int:
        return self._due_frame

    def sample_window(self) -> Generator[None]:
        delay_frames = self.clock.get_frame_number() - self._due_frame
        self._window_number += 1
        for run_step in (self._sample_lines, *self.extra_steps):
            yield from run_step()
        gap = _SHORT_GAPS[(self._window_number - 1) % len(_SHORT_GAPS)]
        needs_evidence = self._window_number <= self._last_short_gap_window
        self._short_gap_count = self._short_gap_count + 1 if needs_evidence else 0
        if not 0 < self._short_gap_count <= _MAX_SHORT_GAPS:
            gap += _LONG_GAP
        # Recover the frames for which other detectors delayed this window.
        gap -= min(delay_frames, min(_SHORT_GAPS) - 1)
        self._due_frame = self.clock.get_frame_number() + gap

    def add_sample(
        self,
        kind: GraphicsCallKind,
        location: SourceLocation,
        sample: GraphicsSample,
        callee_names: Iterable[str] = (),
    ) -> None:
        stored = _StoredSample(sample, frozenset(callee_names))
        evidence = self._store.add_sample((kind, location), stored, self._window_number)
        if evidence and evidence.longest_streak == evidence.streak < _TARGET_STREAK:
            self._last_short_gap_window = max(self._last_short_gap_window, self._window_number)

    def get_work_ns(self) -> int:
        return round(self.clock.get_typical_work_ns())

    def write_summary(self) -> None:
        records = [
            schema.GraphicsCallRecord(
                kind,
                location.file,
                location.line,
                location.function,
                tuple(sorted({name for each in evidence.samples for name in each.callee_names})),
                evidence.longest_streak,
                tuple([each.sample for each in evidence.samples]),
            )
            for (kind, location), evidence in self._store.items()
            if evidence.longest_streak > 1
        ]
        state.write_metadata(schema.GraphicsCallSummary(tuple(records)))

    def _sample_lines(self) -> Generator[None]:
        table = self.table
        table.begin_frame()
        try:
            self.counting_hooks.call(True)
            yield
        finally:
            table.set_state_observed(False)
            self.counting_hooks.call(False)
        add_frame_overhead(table.overhead_ticks)
        table.overhead_ticks = 0
        counted, predicates = list(table.stats_by_line.values()), self.timing_predicates
        candidates = [
            stats for stats in counted if stats.kind in predicates and predicates[stats.kind](stats)
        ]
        draws = [stats for stats in candidates if stats.kind is GraphicsCallKind.DRAW]
        self._defer_sampled_lines(draws)
        if not candidates:
            return
        table.begin_frame()
        target_lines = [(stats.code, stats.line) for stats in candidates]
        self._line_timer.start(target_lines, self._find_setup_lines(counted, draws))
        try:
            self.timing_hooks.call(True)
            yield
        finally:
            self.timing_hooks.call(False)
            self._line_timer.stop()
        for stats in candidates:
            self._add_line_sample(stats)

    def _defer_sampled_lines(self, draws: list[LineCallStats]) -> None:
        """If the limits of a frame left some lines unsampled, give those the next window."""
        sampled = {
            (id(stats.code), stats.line)
            for stats in draws
            if sum(stats.batch_end_counts) >= _MIN_SAMPLED_DRAWS
        }
        deferred = self.table.deferred_lines | sampled
        unsampled = {(id(stats.code), stats.line) for stats in draws} - deferred
        self.table.deferred_lines = deferred if unsampled and sampled else set()

    def _find_setup_lines(
        self, counted: list[LineCallStats], draws: list[LineCallStats]
    ) -> set[_Line]:
        """Return the lines that set state for draws: those seen to, and those with a GL call."""
        if len(self._setup_lines) > _MAX_LINES:
            self._setup_lines.clear()
        self._setup_lines |= {
            (each.code, each.line) for each in counted if each.kind in _SETUP_KINDS
        }
        lines = set(self._setup_lines)
        for code in {stats.code for stats in draws}:
            if code not in self._gl_lines_by_code and len(self._gl_lines_by_code) < _MAX_LINES:
                self._gl_lines_by_code[code] = [
                    line
                    for line in {line for *_, line in code.co_lines() if line}
                    if _GL_CALL.search(linecache.getline(code.co_filename, line))
                ]
            lines.update((code, line) for line in self._gl_lines_by_code.get(code, ()))
        return lines - {
            (each.code, each.line) for each in counted if each.kind is GraphicsCallKind.DRAW
        }

    def _add_line_sample(self, stats: LineCallStats) -> None:
        timing = self._line_timer.get_timing(stats.code, stats.line)
        timed_stats = self.table.stats_by_line.get((stats.kind, id(stats.code), stats.line))
        if stats.kind in _FINISHING_KINDS and timed_stats is None:
            return  # the line did not read again in the timing step
        sample = schema.LineSample(
            stats.call_count,
            stats.size,
            tuple(stats.batch_end_counts),
            driver_ns=convert_to_ns(stats.driver_ticks),
            finish_ns=convert_to_ns(timed_stats.finish_ticks if timed_stats else 0),
            line_ns=convert_to_ns(timing.ticks),
            loop_ns=convert_to_ns(timing.ticks_with_setup),
            work_ns=self.get_work_ns(),
        )
        self.add_sample(stats.kind, get_stats_location(stats), sample, stats.callee_names.values())


def get_stats_location(stats: LineCallStats) -> SourceLocation:
    return SourceLocation(stats.code.co_filename, stats.line, stats.code.co_qualname)


def convert_to_ns(ticks: float) -> int:
    return round(ticks / state.ticks_per_ns)


def add_frame_overhead(ticks: int) -> None:
    """Charge the time that observers took during the running frame to the profiler."""
    threads.get_current_buffer().overhead_ticks += ticks
