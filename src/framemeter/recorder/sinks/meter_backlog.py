"""A bounded queue of the events that wait to be written to a meter log."""

import copy
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from framemeter.format.gaps import LevelChange
from framemeter.format.meter_log import PROFILER_THREAD_NAME
from framemeter.format.schema.core import DroppedEventsRecord, LevelRecord, ThreadRecord
from framemeter.recorder.sinks.writer import WriteBatch
from framemeter.recorder.tracing import gc_guard, threads
from framemeter.recorder.tracing.event_buffer import Segment

MAX_BYTES = 16 << 20
MAX_LEVEL_CHANGES = 4096
# Real threads count up from 1. The GPU's zones arrive several frames late, too late for a log.
FIRST_PSEUDO_THREAD = 1 << 30


class QueuedSegment(NamedTuple):
    segment: Segment
    thread_name: str


class MeterBacklog:
    """Drops the oldest events when it is full."""

    def __init__(self) -> None:
        self._queue: deque[QueuedSegment] = deque()
        self._size_bytes = 0
        # Names last for two batches, since a thread's last events arrive after it has ended.
        self._previous_thread_names: dict[int, str] = {}
        self._thread_names = _get_thread_names()
        self.last_dropped_ticks: dict[int, int] = {}  # by thread id
        self.levels: deque[LevelChange] = deque(maxlen=MAX_LEVEL_CHANGES)

    def __bool__(self) -> bool:
        return bool(self._queue)

    def add_batch(self, batch: WriteBatch) -> None:
        self._previous_thread_names, self._thread_names = self._thread_names, _get_thread_names()
        for record in batch.metadata:
            if isinstance(record, ThreadRecord):
                self._thread_names[record.thread_id] = record.name
            elif isinstance(record, LevelRecord):
                self.levels.append(LevelChange(record.tick, record.level))
            elif isinstance(record, DroppedEventsRecord):
                self._record_drop(record.thread_id, record.end_tick)
        self.add_segments(batch.segments)

    def add_segments(self, segments: Iterable[Segment]) -> None:
        for segment in segments:
            gc_guard.reset_local_count()
            thread_id = segment.thread
            name = self._thread_names.get(thread_id) or self._previous_thread_names.get(thread_id)
            if name != PROFILER_THREAD_NAME and thread_id < FIRST_PSEUDO_THREAD:
                self._queue.append(QueuedSegment(segment, name or str(thread_id)))
                self._size_bytes += segment.size
        while self._size_bytes > MAX_BYTES:
            oldest = self.pop_oldest().segment
            self._record_drop(oldest.thread, oldest.end)

    def _record_drop(self, thread_id: int, tick: int) -> None:
        self.last_dropped_ticks[thread_id] = max(tick, self.last_dropped_ticks.get(thread_id, 0))

    def pop_oldest(self) -> QueuedSegment:
        oldest = self._queue.popleft()
        self._size_bytes -= oldest.segment.size
        return oldest

    def discard_before(self, tick: int) -> None:
        self._queue = deque([entry for entry in self._queue if entry.segment.end > tick])
        self._size_bytes = sum([entry.segment.size for entry in self._queue])
        self.last_dropped_ticks = {
            thread_id: last for thread_id, last in self.last_dropped_ticks.items() if last > tick
        }

    def copy(self) -> MeterBacklog:
        other = copy.copy(self)
        other._queue, other.levels = self._queue.copy(), self.levels.copy()
        other.last_dropped_ticks = self.last_dropped_ticks.copy()
        return other


def _get_thread_names() -> dict[int, str]:
    return {thread.buffer.id: thread.name for thread in list(threads.running_threads.values())}
