"""The graphics counters, which hooks increment directly and each frame boundary collects."""

from framemeter.format.graphics_counters import DETAIL_COUNTERS, DRAW_COUNTERS
from framemeter.instrumentation import trampolines
from framemeter.instrumentation.trampolines import NativeCounter
from framemeter.recorder.tracing import counters, frame_hooks, frames


def get_open_frame_number() -> int | None:
    """Return the number of the running frame, or None during start-up."""
    return frames.main_series.count if frames.main_series.start else None


class GraphicsCounters:
    """Records nothing until the first counter is requested."""

    def __init__(self) -> None:
        self._counters: dict[str, NativeCounter] = {}

    def get_counter(self, name: str) -> NativeCounter:
        """Return the integer that is added to the frame counter `name` at each frame's end."""
        if not self._counters:
            frame_hooks.before_boundary.add(self._flush_counts)
            frame_hooks.after_frame.add(trampolines.raise_pending_interrupt)
            self._counters = {draw_name: NativeCounter() for draw_name in DRAW_COUNTERS}
        return self._counters.setdefault(name, NativeCounter())

    def start_detail_counters(self) -> None:
        for name in DETAIL_COUNTERS:
            self.get_counter(name)

    def _flush_counts(self) -> None:
        counters.count("draw_calls", sum([self._counters[name].value for name in DRAW_COUNTERS]))
        for name, counter in self._counters.items():
            counters.count(name, counter.value)
            counter.value = 0
