"""Writes measured GPU work to the capture, as a track of zones and as gauges for each frame."""

from framemeter.format import constants
from framemeter.format.display_text import format_qualified_name
from framemeter.format.schema import graphics as schema
from framemeter.format.schema.core import ThreadRecord
from framemeter.format.schema.kinds import GPU_SITE_SUFFIX, SiteKind
from framemeter.graphics.counters import get_open_frame_number
from framemeter.graphics.gpu_work import list_open_user_zones
from framemeter.instrumentation import errors
from framemeter.recorder.tracing import counters, event_buffer, frame_hooks, frames, sites
from framemeter.recorder.tracing.sites import TracedSite
from framemeter.recorder.tracing.state import read_ticks, state

_GPU_THREAD_ID = 0x7FFF_FFFF  # real threads count up from 1
# A frame whose query results take longer than this is discarded.
_MAX_PENDING_FRAMES = 30
_MAX_LISTED_ZONES = 50
# The GPU's clock is assumed to run slightly slow, so that observations keep correcting it.
_CLOCK_DRIFT = 1e-4


class GpuClock:
    """Converts GPU timestamps to CPU ticks, using the fact that work follows its submission."""

    def __init__(self) -> None:
        self._anchor: tuple[int, int] | None = None
        self.busy_until_ns = 0

    def add_observation(self, tick: int, later_gpu_ns: int) -> None:
        if self._anchor is None or tick > self.convert_to_tick(later_gpu_ns):
            self._anchor = (tick, later_gpu_ns)

    def convert_to_tick(self, gpu_ns: int) -> int:
        anchor_tick, anchor_ns = self._anchor or (0, 0)
        return anchor_tick + state.convert_to_ticks((gpu_ns - anchor_ns) * (1 - _CLOCK_DRIFT))


class _PendingFrame:
    def __init__(self, number: int) -> None:
        self.number = number
        self.pending_count = 0
        self.has_discarded_span = False
        self.spans: list[GpuSpan] = []


class GpuSpan:
    """Timed GPU work, and the zones that were open at its submission, outermost first."""

    def __init__(self, frame: _PendingFrame, zones: list[TracedSite]) -> None:
        self.frame = frame
        self.zones = zones
        self.submit_tick = read_ticks()
        self.start_tick = self.duration_ns = 0


class GpuTimeline:
    def __init__(self) -> None:
        self._frames: dict[int, _PendingFrame] = {}
        self._gpu_sites: dict[TracedSite, TracedSite] = {}  # by CPU site
        self._root_site = sites.intern_site(SiteKind.GPU, "GPU work")
        self._totals_ns: dict[TracedSite, int] = {}
        self._measured_frame_count = self._invalid_timing_count = 0
        self._end_tick = 0  # of the last written event
        state.write_metadata(schema.GpuTimingRequested(True))
        frame_hooks.before_boundary.add(self._publish_frames)

    def report_unavailable(self, reason: str) -> None:
        state.write_metadata(schema.GpuTimingUnavailable(reason))
        errors.warn_once(f"no GPU time: {reason}.")

    def begin_span(self, has_zones: bool = True) -> GpuSpan | None:
        """Return a span that the caller must finish or discard, or None during start-up."""
        number = get_open_frame_number()
        if number is None:
            return None
        frame = self._frames.get(number) or self._frames.setdefault(number, _PendingFrame(number))
        frame.pending_count += 1
        return GpuSpan(frame, list_open_user_zones() if has_zones else [])

    def discard_span(self, span: GpuSpan) -> None:
        span.frame.pending_count -= 1
        span.frame.has_discarded_span = True

    def finish_span(self, span: GpuSpan, clock: GpuClock, start_ns: int, end_ns: int) -> None:
        # Some drivers offer timer queries, and then return zeros or impossible values.
        max_ticks = 1.05 * (read_ticks() - span.submit_tick) + state.convert_to_ticks(1e5)
        if not 0 < start_ns <= end_ns or state.convert_to_ticks(end_ns - start_ns) > max_ticks:
            self._invalid_timing_count += 1
            self.discard_span(span)
            return
        clock.add_observation(span.submit_tick, start_ns)
        # Where spans overlap, the time counts once.
        start_ns = min(max(start_ns, clock.busy_until_ns), end_ns)
        clock.busy_until_ns = max(end_ns, clock.busy_until_ns)
        span.start_tick, span.duration_ns = clock.convert_to_tick(start_ns), end_ns - start_ns
        span.frame.pending_count -= 1
        span.frame.spans.append(span)

    def write_summary(self) -> None:
        longest = sorted(self._totals_ns.items(), key=lambda item: -item[1])[:_MAX_LISTED_ZONES]
        zones = tuple([schema.GpuZoneTotal(site.id, total_ns) for site, total_ns in longest])
        totals = schema.GpuZoneTotals(self._measured_frame_count, zones)
        state.write_metadata(schema.GpuTimingSummary(self._invalid_timing_count, totals))

    def _publish_frames(self) -> None:
        """Publish one frame, since a gauge holds one value per frame, or more if far behind."""
        while self._frames:
            frame = next(iter(self._frames.values()))
            is_overdue = frames.main_series.count - frame.number > _MAX_PENDING_FRAMES
            if frame.pending_count and not is_overdue:
                return
            del self._frames[frame.number]
            if not (frame.has_discarded_span or frame.pending_count):
                self._record_frame(frame)
                if len(self._frames) < _MAX_PENDING_FRAMES // 2:
                    return

    def _record_frame(self, frame: _PendingFrame) -> None:
        counters.gauge("gpu_ms", sum([span.duration_ns for span in frame.spans]) / 1e6)
        counters.gauge("gpu_ms_frame", frame.number)
        self._measured_frame_count += 1
        for span in frame.spans:
            if span.zones:
                site = self._get_gpu_site(span.zones[-1])
                self._totals_ns[site] = self._totals_ns.get(site, 0) + span.duration_ns
        if state.is_tracing:
            self._write_zones(frame)

    def _get_gpu_site(self, site: TracedSite) -> TracedSite:
        if site not in self._gpu_sites:
            name = "top-level code" if site.name == "<module>" else format_qualified_name(site.name)
            self._gpu_sites[site] = sites.intern_site(
                SiteKind.GPU,
                name + GPU_SITE_SUFFIX,
                site.file,
                site.line,
                site.function,
                site.category,
            )
        return self._gpu_sites[site]

    def _write_zones(self, frame: _PendingFrame) -> None:
        spans = sorted(frame.spans, key=lambda span: span.start_tick)
        if not self._end_tick:
            state.write_metadata(ThreadRecord(_GPU_THREAD_ID, "GPU"))
            self._end_tick = spans[0].start_tick
        ticks, codes, end_tick = [], [], self._end_tick
        for span in spans:
            start_tick = max(span.start_tick, end_tick)
            end_tick = start_tick + max(state.convert_to_ticks(span.duration_ns), 1)
            depth = len(span.zones) + 1
            codes += [constants.ENTER | self._root_site.id, constants.DETAIL]
            codes += [constants.ENTER | self._get_gpu_site(zone).id for zone in span.zones]
            codes += [constants.EXIT] * depth
            ticks += [start_tick] * (depth + 1) + [end_tick] * depth
        texts = [f"frame {frame.number}"] * len(spans)
        self._end_tick = event_buffer.write_segment(
            _GPU_THREAD_ID, self._end_tick, ticks, codes, texts
        )
