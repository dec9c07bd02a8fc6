"""The context that every request handler takes as its first argument."""

from dataclasses import dataclass, field

from framemeter.summary import Summary
from framemeter.viewer.capture_view import CaptureView
from framemeter.viewer.source import SnippetLoader
from framemeter.viewer.zone_index.index import TimeBudget


@dataclass(frozen=True)
class RequestContext:
    view: CaptureView
    series: int
    snippets: SnippetLoader
    time_budget: TimeBudget = field(default_factory=TimeBudget)

    @property
    def summary(self) -> Summary:
        return self.view.get_summary(self.series)

    def get_ready_rows(self, first_row: int = 0) -> range:
        return range(max(first_row, 0), self.view.count_ready_frames(self.series))

    def parse_rows(self, span: str) -> range:
        """`span` is "FIRST-LAST", an inclusive range of rows."""
        first, last = map(int, span.split("-"))
        row_count = len(self.summary.frames)
        if not 0 <= first <= last < row_count:
            raise LookupError(f"span {span!r} is not a range of the {row_count:,} rows")
        return range(first, last + 1)

    def parse_time_span(self, span: str) -> tuple[int, int]:
        """Return the start and end, in nanoseconds, of "all", "startup" or "FIRST-LAST"."""
        frames = self.summary.frames
        if not len(frames):
            return 0, self.view.capture.duration_ns
        if span == "startup":
            return 0, int(frames.start_ns[0])
        rows = range(len(frames)) if span == "all" else self.parse_rows(span)
        return int(frames.start_ns[rows[0]]), int(frames.end_ns[rows[-1]])
