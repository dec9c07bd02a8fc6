"""A capture with its cached analyses, and a watcher for a file that may grow or be replaced."""

import os
import time
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from framemeter.analysis.frame_analyzer import Hitch
from framemeter.format.records import PREAMBLE, CaptureError
from framemeter.reader.capture import Capture
from framemeter.summary import Summary
from framemeter.viewer.zone_index.index import ZoneIndex

# The recorder writes at least once a second, so a file that is idle for this long is not live.
IDLE_TIMEOUT_SECONDS = 3
# The recorder writes a frame's zones at most this long after the frame.
MAX_ZONE_LATENCY_NS = 1_000_000_000
_HEADER_BYTES = 4096


class CaptureView:
    """A series is addressed by its index, since its name may not be usable in a URL."""

    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        self.index = ZoneIndex(capture)
        self.is_live = False
        # By series name and row. Unlike a summary, a hitch stays valid when the capture grows.
        self.analyzed_hitches: dict[str, dict[int, Hitch]] = defaultdict(dict)
        self._summaries: dict[str, Summary] = {}

    def read_new_records(self) -> None:
        if self.capture.refresh():
            self.index.rebuild_trees()
            self._summaries.clear()

    def get_summary(self, series: int) -> Summary:
        name = list(self.capture.series)[series]
        if name not in self._summaries:
            self._summaries[name] = Summary(self.capture, name)
        return self._summaries[name]

    def count_ready_frames(self, series: int) -> int:
        """Exclude the latest frames of a live capture, whose zones are not written yet."""
        capture = self.capture
        frames = list(capture.series.values())[series]
        if not self.is_live or not len(frames):
            return len(frames)
        chunks = capture.chunks.get(int(frames.thread[-1]))
        ready_ns = max(
            capture.duration_ns - MAX_ZONE_LATENCY_NS, chunks[-1].end_ns if chunks else 0
        )
        return int(np.searchsorted(frames.end_ns, ready_ns, "right"))


class CaptureFileWatcher:
    """`epoch` counts the captures that have been opened at `path`. Not thread-safe."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.epoch = 0
        self._view: CaptureView | None = None
        self._file_id, self._header, self._size = self._inspect_file()

    def _inspect_file(self) -> tuple[tuple[int, int], bytes, int]:
        with open(self.path, "rb") as file:
            status = os.fstat(file.fileno())
            return (status.st_dev, status.st_ino), file.read(_HEADER_BYTES), status.st_size

    def get_view(self) -> CaptureView:
        """Reopen the file if it was replaced. Raise OSError or CaptureError if it is unreadable."""
        file_id, header, size = self._inspect_file()
        if file_id != self._file_id or size < self._size or not header.startswith(self._header):
            self._view = None
        self._file_id, self._header, self._size = file_id, header, size
        if self._view is None:
            self._view = CaptureView(Capture(self.path))
            self.epoch += 1
        return self._view

    def validate_file(self) -> None:
        """Raise unless the file is a capture, or belongs to a recording that is just starting."""
        try:
            self.get_view()
        except CaptureError:
            # A recorder writes only the preamble until its first flush.
            if self._header != PREAMBLE or not self._is_recently_modified():
                raise

    def refresh_view(self) -> CaptureView | None:
        """Like `get_view`, with new records read. Return None if a recording may be starting."""
        try:
            view = self.get_view()
            view.read_new_records()
        except CaptureError:
            if self._is_recently_modified() or not self._size:
                return None
            raise
        view.is_live = view.capture.info.end_reason is None and self._is_recently_modified()
        return view

    def call_in_epoch[T](self, epoch: int, function: Callable[[CaptureView], T]) -> T | None:
        """Return the result of `function`, or None unless the file is at `epoch` throughout."""
        if (view := self._get_view_in_epoch(epoch)) is None:
            return None
        # Zones are read on demand, so the file can be replaced or removed during the call.
        try:
            result = function(view)
        except Exception:
            if self._get_view_in_epoch(epoch):
                raise
            return None
        return result if self._get_view_in_epoch(epoch) else None

    def _get_view_in_epoch(self, epoch: int) -> CaptureView | None:
        try:
            view = self.get_view()
        except OSError, ValueError:
            return None
        return view if epoch == self.epoch else None

    def _is_recently_modified(self) -> bool:
        return abs(time.time() - os.stat(self.path).st_mtime) < IDLE_TIMEOUT_SECONDS
