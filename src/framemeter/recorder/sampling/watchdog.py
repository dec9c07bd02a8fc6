"""Samples the stack while a frame runs late, and notes who held the GIL meanwhile."""

import sys
from types import CodeType

from framemeter.format import constants, frame_rules
from framemeter.format.schema.core import SampleRecord, StallRecord, TimedRecord
from framemeter.format.schema.kinds import SiteKind
from framemeter.instrumentation import source_location, unpatched
from framemeter.instrumentation.cpython_compat import bytecode
from framemeter.instrumentation.cpython_compat.stacks import read_stack
from framemeter.recorder.sampling.lookout import (
    LATE_FACTOR,
    LATE_INTERVAL_NS,
    LONG_STALL_NS,
    lookout,
)
from framemeter.recorder.tracing import call_site_cache, frames, sites, threads
from framemeter.recorder.tracing.state import read_ticks, state
from framemeter.recorder.tracing.threads import TracedThread

STARTING_SECONDS = 0.02
IDLE_SECONDS = 60  # a change of level wakes it
# Waking this much after it was due means that something kept the watchdog from running.
STALL_NS = 2e6
MAX_SAMPLE_DEPTH = 48
KEEP_EVERY = 16

type _Position = tuple[CodeType, int, int]


class Watchdog:
    def __init__(self) -> None:
        lookout.due = lookout.woke = read_ticks()
        self._pending: list[TimedRecord] = []
        self._normal_frames = self._threads_made = 0
        self._is_on_time = False
        self._doze = lookout.doze  # binding it in `wait` would allocate
        self._cpu_ns: dict[TracedThread, int | None] = {}
        self._stack_hashes: dict[int, int] = {}
        self._looking = unpatched.thread.allocate_lock()

    def step(self) -> float:
        self._threads_made = state.created_thread_count
        with self._looking:
            seconds, self._is_on_time = self._look()
        return seconds

    def wait(self, seconds: float) -> bool:
        """Waits without the GIL while frames are on time, and returns whether it did."""
        return self._is_on_time and not self._doze(seconds, self._threads_made)

    def stand_in(self) -> None:
        """For the writer. After a stall only one waiting thread gets the GIL while it matters."""
        if 0 < lookout.due < read_ticks() - state.convert_to_ticks(
            STALL_NS
        ) and self._looking.acquire(False):
            try:
                self._look()
            finally:
                self._looking.release()

    def _look(self) -> tuple[float, bool]:
        """The seconds until the next look, and whether that can be done without the GIL."""
        series = next((series for series in frames.table if series.start), frames.main_series)
        start, buffer, woke = series.start, series.buffer, read_ticks()
        if not (state.is_tracing and start and buffer):
            lookout.due = lookout.woke = 0
            return STARTING_SECONDS if state.is_tracing else IDLE_SECONDS, False
        lookout.series = series
        stride, elapsed = lookout.stride(), woke - start
        working = buffer.get_site(buffer.depth).kind is not SiteKind.WAIT
        sample = working and elapsed >= stride
        # The game waits while this runs, so a look at a normal frame must find nothing to do.
        alone = not (self._cpu_ns or _others(buffer.ident))
        stalled = woke - lookout.due > state.convert_to_ticks(LONG_STALL_NS)
        if lookout.due and (sample or not alone or stalled):
            self._observe(woke, buffer.ident, buffer.id, sample)
        if self._pending:
            late = elapsed > frame_rules.HITCH_FACTOR * state.convert_to_ticks(state.budget_ns)
            self._publish(series, start, late)

        if elapsed < stride:
            delay = stride - elapsed
        elif working and elapsed > LATE_FACTOR * series.typical_work_ticks:
            delay = max(state.convert_to_ticks(LATE_INTERVAL_NS), elapsed / 50)
        elif working or elapsed > lookout.hitch():
            delay = max(stride, elapsed / 50)
        else:
            delay = max(series.typical_frame_ticks - elapsed, 0) + stride
        return lookout.plan(woke, delay), elapsed < stride and alone and not self._pending

    def _observe(self, woke: int, ident: int, thread_id: int, sample: bool) -> None:
        late_ns = (woke - lookout.due) / state.ticks_per_ns
        stalled = late_ns > STALL_NS
        # After one switch interval the GIL changes hands anywhere, often just after a tiny call.
        in_call = not 0.5 < late_ns / (sys.getswitchinterval() * 1e9) < 2
        others = _others(ident)
        # Without the GIL, another thread's frames are not safe to read.
        stacks = _read_stacks() if (sample or stalled) and sys._is_gil_enabled() else {}
        if sample and ident in stacks:
            site_ids = tuple(_sites(stacks[ident], in_call))
            self._pending.append(SampleRecord(thread_id, woke, woke - lookout.woke, site_ids))
        busiest, ran_ns = (
            self._busiest(others, stacks, woke) if others or self._cpu_ns else (None, 0)
        )
        if stalled:
            holder = busiest.buffer.id if busiest else 0
            stack = _sites(stacks.get(busiest.ident, []), in_call) if busiest else []
            self._pending.append(
                StallRecord(lookout.woke, lookout.due, woke, holder, ran_ns, tuple(stack))
            )

    def _busiest(
        self, others: list[TracedThread], stacks: dict[int, list[_Position]], woke: int
    ) -> tuple[TracedThread | None, int]:
        """The other thread that ran the most since the last look, and for how long."""
        before, self._cpu_ns = self._cpu_ns, {thread: thread.read_cpu_ns() for thread in others}
        ran: dict[TracedThread, int] = {}
        hashes = {ident: _hash_stack(stack) for ident, stack in stacks.items()}
        for thread in (*before, *others):
            cpu_ns = self._cpu_ns[thread] if thread in self._cpu_ns else thread.read_cpu_ns()
            if cpu_ns is not None and before.get(thread, 0) is not None:
                ran[thread] = cpu_ns - (before.get(thread) or 0)
            elif stacks and hashes.get(thread.ident) != self._stack_hashes.get(thread.ident):
                # With no CPU clock to read, a thread that has moved is taken to have run.
                ran[thread] = int((woke - lookout.woke) / state.ticks_per_ns)
        self._stack_hashes = hashes or self._stack_hashes
        busiest = max(ran, key=ran.__getitem__, default=None)
        if busiest is None or ran[busiest] < STALL_NS:
            return None, 0
        return busiest, ran[busiest]

    def _publish(self, series: frames.LiveSeries, start: int, late: bool) -> None:
        """Keeps what was seen in frames that may be hitches, and in a few of the others."""
        first = self._pending[0]
        if not (late or series.last_late_end_tick >= first.start_tick):
            if first.end_tick >= start:
                return
            self._normal_frames += 1
            if self._normal_frames % KEEP_EVERY:
                self._pending = [seen for seen in self._pending if seen.end_tick >= start]
                return
        for observation in self._pending:
            state.try_enqueue(observation, constants.TIMED_RECORD_BYTES)
        self._pending = []


def _others(ident: int) -> list[TracedThread]:
    """The program's other threads. The writer has a track too, once it has stalled a frame."""
    return [
        t
        for t in list(threads.running_threads.values())
        if t.ident != ident and not t.buffer.is_internal
    ]


def _read_stacks() -> dict[int, list[_Position]]:
    found = {t.ident: _read_positions(t) for t in _others(0)}
    return {ident: positions for ident, positions in found.items() if positions}


def _read_positions(thread: TracedThread) -> list[_Position]:
    """Innermost first. In a deep recursion, each line is listed once."""
    positions: dict[tuple[int, int], _Position] = {}
    for code, offset, line in read_stack(thread.state_address):
        if len(positions) == MAX_SAMPLE_DEPTH:
            break
        positions.setdefault((id(code), offset), (code, offset, line or code.co_firstlineno))
    return list(positions.values())


def _hash_stack(positions: list[_Position]) -> int:
    """Keeping the positions themselves would keep the program's code objects alive."""
    return hash(tuple([id(code) + offset for code, offset, _ in positions]))


def _sites(positions: list[_Position], in_call: bool) -> list[int]:
    """The program's own lines, outermost first, and then what the last of them is calling."""
    positions = [
        position
        for position in positions
        if not source_location.is_profiler_code(position[0].co_filename)
    ]
    # The GIL changes hands as a function starts, so the time before that was its caller's.
    if len(positions) > 1 and bytecode.is_resume(positions[0][0], positions[0][1]):
        positions, in_call = positions[1:], False
    own = [
        index
        for index, position in enumerate(positions)
        if source_location.is_user_code(position[0].co_filename)
    ]
    ids = [_line(positions[index]) for index in reversed(own)]
    if not own:
        return [_line(position) for position in positions[:1]]
    code, offset, _ = positions[own[0]]
    call = call_site_cache.get_code_state(code).call_sites.get(offset)
    if call and call.site and (own[0] or (in_call and not call.callee_code_address)):
        ids.append(call.site.id)
    elif own[0]:
        ids.append(_line(positions[own[0] - 1]))
    return ids


def _line(position: _Position) -> int:
    code, _, line = position
    return sites.intern_site(
        SiteKind.LINE, code.co_qualname, code.co_filename, line, code.co_qualname
    ).id
