"""Detects collections that only grow. It searches for them only after the work has risen."""

from collections.abc import Callable

from framemeter.findings.collection_growth.search import CollectionSearch, VariablePath
from framemeter.findings.quantiles import select_quantile
from framemeter.findings.sampling_scheduler import FrameClock
from framemeter.format.schema.findings import CollectionGrowthRecord, CollectionSize

FIRST_WINDOW_FRAME = 16
MAX_INTERVAL_FRAMES = 600
# A search follows each rise of this much in the lower quartile of the recent frames' work.
MIN_RISE_FRACTION = 0.15
MIN_RISE_NS = 30_000
RECENT_FRAMES = 9
MAX_TRACKED_COLLECTIONS = 48
MIN_INCREASES = 3
MAX_UNCHANGED_WINDOWS = 2
# After this many records, no further collection is reported.
MAX_RECORDS = 300


class _GrowthTrend:
    def __init__(self, size: CollectionSize, oldest_item_id: int) -> None:
        self.oldest_item_id = oldest_item_id
        self.first = self.previous = self.last = size
        self.increase_count = self.unchanged_count = 0
        self.written_count = 0  # `increase_count` at the last write


class CollectionGrowthDetector:
    def __init__(
        self,
        clock: FrameClock,
        search: CollectionSearch,
        write_record: Callable[[CollectionGrowthRecord], None],
    ) -> None:
        self._clock, self._search, self._write_record = clock, search, write_record
        self._due_frame = FIRST_WINDOW_FRAME
        self._baseline_work_ns = float("inf")  # the minimum since the last search
        self._trends: dict[VariablePath, _GrowthTrend] = {}
        self._record_count = 0

    def get_due_frame(self) -> int:
        return self._due_frame

    def sample_window(self) -> None:
        frame_number = self._clock.get_frame_number()
        work_ns = select_quantile(self._clock.get_recent_work_ns(RECENT_FRAMES), 0.25)
        has_risen = work_ns > self._baseline_work_ns * (1 + MIN_RISE_FRACTION) + MIN_RISE_NS
        self._baseline_work_ns = work_ns if has_risen else min(work_ns, self._baseline_work_ns)
        if self._trends:
            self._update_trends(frame_number)
        if has_risen:
            for path, collection in self._search.find_collections().items():
                if path not in self._trends and len(self._trends) < MAX_TRACKED_COLLECTIONS:
                    size = CollectionSize(frame_number, collection.length)
                    self._trends[path] = _GrowthTrend(size, collection.oldest_item_id)
        interval_frames = 8 + frame_number // (10 if self._trends else 3)
        self._due_frame = frame_number + min(interval_frames, MAX_INTERVAL_FRAMES)

    def flush(self) -> None:
        for path, trend in list(self._trends.items()):
            if trend.written_count:
                self._write_trend(path, trend)

    def _update_trends(self, frame_number: int) -> None:
        collections = self._search.find_collections(self._trends)
        for path, trend in list(self._trends.items()):
            collection = collections.get(path)
            length = collection.length if collection else 0
            has_grown = length > trend.last.length
            trend.unchanged_count = 0 if has_grown else trend.unchanged_count + 1
            if (
                collection is None
                or length < trend.last.length
                or collection.oldest_item_id != trend.oldest_item_id
                or trend.unchanged_count > MAX_UNCHANGED_WINDOWS
            ):
                del self._trends[path]
                if trend.written_count:
                    self._write_record(CollectionGrowthRecord(path, has_ended=True))
                continue
            trend.previous, trend.last = trend.last, CollectionSize(frame_number, length)
            trend.increase_count += has_grown
            if trend.increase_count >= max(MIN_INCREASES, trend.written_count * 5 // 4 + 1):
                self._write_trend(path, trend)

    def _write_trend(self, path: VariablePath, trend: _GrowthTrend) -> None:
        if self._record_count < MAX_RECORDS or trend.written_count:
            self._record_count += 1
            trend.written_count = trend.increase_count
            sizes = trend.first, trend.previous, trend.last
            self._write_record(CollectionGrowthRecord(path, sizes))
