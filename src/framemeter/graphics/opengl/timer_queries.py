"""Times spans of OpenGL work with timestamp queries, which are read only once they are ready."""

import ctypes
from collections import deque
from collections.abc import Callable

from framemeter.graphics.gpu_timeline import GpuClock, GpuSpan, GpuTimeline
from framemeter.graphics.opengl.gl_driver import GLDriver
from framemeter.graphics.opengl.state_tracker import StateModel
from framemeter.recorder.tracing.state import read_ticks, state

_TIMESTAMP = 0x8E28
_QUERY_COUNTER_BITS = 0x8864
_QUERY_RESULT = 0x8866
_QUERY_RESULT_AVAILABLE = 0x8867
_QUERY_BUFFER = 0x9192

_MAX_SPANS_PER_FRAME = 32
_MAX_PENDING_SPANS = 16 * _MAX_SPANS_PER_FRAME
_CALIBRATION_INTERVAL_NS = 1e9


def create_span_timer(driver: GLDriver, timeline: GpuTimeline) -> SpanTimer | None:
    bit_count = ctypes.c_int()
    if driver.has_feature("3.3", "GL_ARB_timer_query"):
        get_query = driver.load_function("glGetQueryiv", "vuup")
        get_query(_TIMESTAMP, _QUERY_COUNTER_BITS, ctypes.addressof(bit_count))
    if not bit_count.value:
        timeline.report_unavailable(
            f"{driver.renderer} has no timestamp queries. Install a graphics driver with desktop "
            "OpenGL 3.3 or GL_ARB_timer_query"
        )
        return None
    return SpanTimer(driver, timeline)


class SpanTimer:
    """Times one context's spans. A span is one zone's consecutive calls that submit GPU work.

    A span's last call is known only when the next span begins, and a timestamp taken then would
    include the GPU's idle time. So a span ends after as many calls as it had in the previous frame.
    """

    def __init__(self, driver: GLDriver, timeline: GpuTimeline) -> None:
        self._timeline = timeline
        self._clock = GpuClock()
        self._next_calibration_tick = 0
        self._generate_queries = driver.load_function("glGenQueries", "vip")
        self._query_counter = driver.load_function("glQueryCounter", "vuu")
        self._get_query_object = driver.load_function("glGetQueryObjectui64v", "vuup")
        self._get_integer = driver.load_function("glGetInteger64v", "vup")
        # A software renderer defers its drawing until a flush, but takes timestamps at once.
        flush = driver.load_function("glFlush", "v")
        self._flush: Callable[[], int] = flush if driver.is_software else lambda: 0
        self._result = ctypes.c_uint64()
        self._free_queries: list[int] = []
        self._open_span: tuple[GpuSpan, int] | None = None  # with its start query
        self._pending_spans: deque[tuple[GpuSpan, int, int]] = deque()  # with both queries
        self._span_count = 0
        # The zone hash and the call count of each span, in this frame and in the previous one.
        self._call_counts: list[list[int]] = []
        self._previous_call_counts: list[list[int]] = []

    @property
    def can_time_zones(self) -> bool:
        return self._span_count <= _MAX_SPANS_PER_FRAME

    def begin_span(self, zone_hash: int, model: StateModel) -> int:
        """Return the span's expected call count, or 0 if it is unknown."""
        self._span_count += 1
        if self._span_count == 1:
            self.collect_results(model)
        span = self._timeline.begin_span(has_zones=self.can_time_zones)
        if span and len(self._pending_spans) >= _MAX_PENDING_SPANS:
            self._timeline.discard_span(span)
        elif span:
            self._open_span = (span, self._query_timestamp())
            self._flush()
        if self._call_counts and self._call_counts[-1][0] == zone_hash:
            return 0  # the zone makes more calls than in the previous frame
        if len(self._call_counts) <= _MAX_SPANS_PER_FRAME:
            self._call_counts.append([zone_hash, 0])
        previous = self._previous_call_counts[len(self._call_counts) - 1 :]
        return previous[0][1] if previous and previous[0][0] == zone_hash else 0

    def end_span(self, call_count: int) -> None:
        if self._call_counts:
            self._call_counts[-1][1] += call_count
        if self._open_span:
            self._flush()
            self._pending_spans.append((*self._open_span, self._query_timestamp()))
            self._open_span = None
            self._flush()

    def end_frame(self, open_call_count: int) -> None:
        """Discard a span that a context switch left open. The next frame ends it in time."""
        if self._open_span:
            span, query = self._open_span
            self._timeline.discard_span(span)
            self._free_queries.append(query)
            self._open_span = None
        if self._call_counts:
            self._call_counts[-1][1] += open_call_count
            self._previous_call_counts, self._call_counts = self._call_counts, []
        self._span_count = 0

    def collect_results(self, model: StateModel) -> None:
        if model.is_bound(_QUERY_BUFFER):
            return  # the results would be written into the program's buffer
        pending = self._pending_spans
        if pending and (tick := read_ticks()) > self._next_calibration_tick:
            self._next_calibration_tick = tick + state.convert_to_ticks(_CALIBRATION_INTERVAL_NS)
            self._get_integer(_TIMESTAMP, ctypes.addressof(self._result))
            self._clock.add_observation(tick, self._result.value)
        while pending and self._read_query(pending[0][2], _QUERY_RESULT_AVAILABLE):
            span, *queries = pending.popleft()
            start_ns, end_ns = [self._read_query(query, _QUERY_RESULT) for query in queries]
            self._timeline.finish_span(span, self._clock, start_ns, end_ns)
            self._free_queries += queries

    def _query_timestamp(self) -> int:
        if not self._free_queries:
            names = (ctypes.c_uint * 16)()
            self._generate_queries(len(names), ctypes.addressof(names))
            self._free_queries += names
        query = self._free_queries.pop()
        self._query_counter(query, _TIMESTAMP)
        return query

    def _read_query(self, query: int, parameter: int) -> int:
        self._result.value = 0
        self._get_query_object(query, parameter, ctypes.addressof(self._result))
        return self._result.value
