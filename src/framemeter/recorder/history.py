"""The recent and the slowest frames, as `fm.snapshot` and the overlay read them."""

from dataclasses import dataclass, field

from framemeter.format import constants
from framemeter.format.budget_counters import SIM_GAUGES, SimFigures
from framemeter.format.frame_rules import compute_work
from framemeter.format.schema.kinds import CounterKind
from framemeter.recorder.sinks import replay
from framemeter.recorder.tracing import counters, frames, sites
from framemeter.recorder.tracing.event_buffer import Segment
from framemeter.recorder.tracing.frames import FinishedFrame
from framemeter.recorder.tracing.state import state


@dataclass(frozen=True, slots=True)
class ZoneSummary:
    name: str
    depth: int
    start_ms: float
    duration_ms: float
    site: sites.TracedSite = field(repr=False, compare=False)
    detail: str | None = None


@dataclass(frozen=True, slots=True)
class FrameSummary:
    frame: int
    frame_ms: float
    work_ms: float
    wait_ms: float
    present_ms: float
    counters: dict[str, float]
    _frame: FinishedFrame = field(repr=False, compare=False)
    _segments: list[Segment] | None = field(repr=False, compare=False)

    def zones(self) -> list[ZoneSummary] | None:
        """Return the frame's zones in order of entry, or None if they are no longer held."""
        if not self._segments:
            return None
        start, end = self._frame.start, self._frame.end
        entries: list[
            tuple[sites.TracedSite, int, int]
        ] = []  # each zone's site, depth and start tick
        end_ticks: dict[int, int] = {}
        details: dict[int, str] = {}
        open_indexes: list[int] = []
        open_sites = replay.list_open_sites(self._segments[0])
        events = [(start, constants.ENTER, site_id, "") for site_id in open_sites]
        events += replay.iterate_events(self._segments)
        for tick, operation, site_id, text in events:
            if operation in (constants.ENTER, constants.RESUME):
                entries.append((sites.table[site_id], len(open_indexes), tick))
                open_indexes.append(len(entries) - 1)
            elif operation == constants.EXIT:
                end_ticks[open_indexes.pop()] = tick
            elif operation == constants.DETAIL and open_indexes:
                details[open_indexes[-1]] = text
        return [
            ZoneSummary(
                site.name,
                depth,
                convert_ticks_to_ms(tick - start),
                convert_ticks_to_ms(end_ticks.get(index, end) - tick),
                site,
                details.get(index),
            )
            for index, (site, depth, tick) in enumerate(entries)
        ]


@dataclass(frozen=True, slots=True)
class Snapshot:
    frames: list[FrameSummary]
    slowest: list[FrameSummary]
    counters: dict[str, float]
    frame_count: int
    dropped_events: int
    dropped_frames: int
    problems: dict[str, int]
    simulation: SimFigures | None


def take_snapshot(series_name: str, frame_count: int) -> Snapshot:
    series = next((each for each in frames.table if each.name == series_name), None)
    recent = list(series.recent)[-frame_count:] if series and frame_count > 0 else []
    slowest = series.slowest if series else ()
    latest = summarize_frame(series.recent[-1]).counters if series and series.recent else {}
    return Snapshot(
        frames=[summarize_frame(frame) for frame in recent],
        slowest=[summarize_frame(frame, segments) for *_, frame, segments in slowest],
        counters={
            counter.name: latest.get(counter.name, counter.value)
            if counter.kind == CounterKind.COUNT
            else counter.value
            for counter in counters.table
        },
        frame_count=series.count if series else 0,
        dropped_events=state.dropped_events,
        dropped_frames=state.dropped_frames,
        problems=state.usage_error_counts.copy(),
        simulation=get_simulation_metrics(),
    )


def get_simulation_metrics() -> SimFigures | None:
    values = {counter.name: counter.value for counter in counters.table}
    figures = [values.get(name) for name in SIM_GAUGES.values()]
    return None if figures.count(None) == len(figures) else SimFigures(*figures)


def summarize_frame(frame: FinishedFrame, segments: list[Segment] | None = None) -> FrameSummary:
    duration = frame.end - frame.start
    return FrameSummary(
        frame.index,
        convert_ticks_to_ms(duration),
        convert_ticks_to_ms(compute_work(duration, frame.wait, frame.overhead)),
        convert_ticks_to_ms(frame.wait),
        convert_ticks_to_ms(frame.present),
        {each.name: value for each, value in zip(counters.table, frame.counters, strict=False)},
        frame,
        segments or frame.segments,
    )


def convert_ticks_to_ms(ticks: int) -> float:
    return ticks / state.ticks_per_ns / 1e6
