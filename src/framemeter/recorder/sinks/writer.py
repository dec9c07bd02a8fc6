"""Drains the recorder's queues a few times a second, and passes each batch to the sinks."""

import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

from framemeter.format.constants import TIMED_RECORD_BYTES
from framemeter.format.schema import core
from framemeter.format.schema.codec import MetadataRecord
from framemeter.instrumentation.unpatched import time
from framemeter.recorder.tracing import gc_guard, sites, threads
from framemeter.recorder.tracing.clock import TickClock
from framemeter.recorder.tracing.event_buffer import Segment
from framemeter.recorder.tracing.frames import FinishedFrame
from framemeter.recorder.tracing.state import read_ticks, state

# An idle thread's events wait for two periods, which must total less than a second.
PERIOD_SECONDS = 0.4
# This long after a flush, the program's next idle wait triggers the following flush early.
EARLY_FLUSH_NS = 0.33e9
# A flush that uses more CPU time is recorded as a stall. Windows counts CPU time in steps of
# 15.6 ms, so a short flush may show one whole step.
MIN_STALL_CPU_NS = 20e6 if sys.platform == "win32" else 5e6


@dataclass(eq=False, repr=False)
class WriteBatch:
    """Everything recorded up to `tick`, which is `elapsed_ns` after the recording started."""

    tick: int = 0
    elapsed_ns: int = 0
    is_final: bool = False
    segments: list[Segment] = field(default_factory=list)
    # Copies of events that are still in a thread's buffer. A later segment repeats them.
    partial_segments: list[Segment] = field(default_factory=list)
    frames: list[FinishedFrame] = field(default_factory=list)
    timed_records: list[core.TimedRecord] = field(default_factory=list)
    metadata: list[MetadataRecord] = field(default_factory=list)


class Sink(Protocol):
    def consume_batch(self, batch: WriteBatch) -> None:
        """Called on the writer's thread or, while that is stopped, on the thread that flushes."""


class Writer:
    def __init__(self, clock: TickClock) -> None:
        self.sinks: list[Sink] = []
        self._clock = clock
        self._written_site_count = 0
        self._error_counts: core.ErrorCounts | None = None
        # By thread id: its buffer's generation at the last flush, and how many events were copied.
        self._buffer_states: dict[int, tuple[int, int]] = {}

    def run_step(self) -> float:
        """Flush, and return the number of seconds until the next step."""
        start_tick, start_cpu_ns = read_ticks(), time.thread_time_ns()
        self.flush()
        if (cpu_ns := time.thread_time_ns() - start_cpu_ns) > MIN_STALL_CPU_NS:
            # At a high event rate the writer itself can delay a frame, which the report must show.
            thread_id = threads.get_current_buffer().id
            stall = core.StallRecord(start_tick, start_tick, read_ticks(), thread_id, cpu_ns, ())
            state.try_enqueue(stall, TIMED_RECORD_BYTES)
        return PERIOD_SECONDS

    def flush(self, *, is_final: bool = False, all_threads: bool = False) -> None:
        """With `all_threads`, also copy the buffered events of threads that are running."""
        batch = WriteBatch(is_final=is_final)
        size_bytes = self._drain_queue(batch)
        self._poll_threads(batch, is_final or all_threads)
        batch.metadata += _drain_deque(state.metadata)
        self._add_new_sites(batch)
        error_counts = core.ErrorCounts(
            dropped_events=state.dropped_events,
            dropped_frames=state.dropped_frames,
            usage_error_counts=state.usage_error_counts.copy(),
        )
        if error_counts != self._error_counts:
            self._error_counts = error_counts
            batch.metadata.append(error_counts)
        batch.tick, batch.elapsed_ns = self._clock.read_anchor()
        state.flush_due_tick = batch.tick + state.convert_to_ticks(EARLY_FLUSH_NS)
        for sink in list(self.sinks):
            sink.consume_batch(batch)
        state.dequeued_bytes += size_bytes
        if not state.queue:
            state.dequeued_bytes = state.queued_bytes  # corrects updates that were lost to a race

    def _drain_queue(self, batch: WriteBatch) -> int:
        """Move the queued items to `batch`, and return their size in bytes."""
        size_bytes = 0
        for item in _drain_deque(state.queue):
            if isinstance(item, Segment):
                batch.segments.append(item)
                size_bytes += item.size
            elif isinstance(item, FinishedFrame):
                batch.frames.append(item)
                size_bytes += item.size
            elif isinstance(item, (core.SampleRecord, core.StallRecord)):
                batch.timed_records.append(item)
                size_bytes += TIMED_RECORD_BYTES
            else:
                raise TypeError(f"the writer cannot store {item!r}")
        return size_bytes

    def _poll_threads(self, batch: WriteBatch, copy_all: bool) -> None:
        """Ask each thread to flush its buffer, and copy the events of threads that are idle."""
        previous_states, self._buffer_states = self._buffer_states, {}
        for thread in list(threads.running_threads.values()):
            gc_guard.reset_local_count()
            thread.update_name()
            buffer = thread.buffer
            generation, copied_count = previous_states.get(buffer.id, (-1, 0))
            if generation != buffer.generation:
                copied_count = 0
            if (copy_all or generation == buffer.generation) and buffer.event_count != copied_count:
                if segment := buffer.peek_segment():
                    batch.partial_segments.append(segment)
                    copied_count = segment.count
            self._buffer_states[buffer.id] = (buffer.generation, copied_count)
            buffer.flush_threshold = 0

    def _add_new_sites(self, batch: WriteBatch) -> None:
        new_sites = sites.table[self._written_site_count :]
        self._written_site_count += len(new_sites)
        for site in new_sites:
            gc_guard.reset_local_count()
            location = site.file, site.line, site.function
            callee_id = site.callee.id if site.callee else 0
            batch.metadata.append(
                core.SiteRecord(
                    site.kind, site.name, *location, site.category, site.is_user_code, callee_id
                )
            )


def _drain_deque[T](queue: deque[T]) -> Iterator[T]:
    for _ in range(len(queue)):
        yield queue.popleft()
