"""Everything that a report shows about a capture."""

import functools
from dataclasses import dataclass

import numpy as np

from framemeter.analysis.cause_groups import CauseGroup, group_hitches
from framemeter.analysis.causes import Cause
from framemeter.analysis.frame_analyzer import FrameAnalyzer, Hitch
from framemeter.analysis.graphics import GraphicsSummary, summarize_graphics
from framemeter.analysis.statistics import compute_counter_statistics, compute_frame_statistics
from framemeter.analysis.zone_totals import ZoneTotal, compute_zone_totals
from framemeter.engines.advice import load_advice
from framemeter.findings.finding import Finding
from framemeter.findings.registry import collect_findings
from framemeter.format.schema.kinds import Level
from framemeter.reader.capture import Capture
from framemeter.reader.warnings import list_warnings

# Work counts as over budget above this factor: limiters and vsync are only roughly on time.
OVER_BUDGET_FACTOR = 1.05
SUSTAINED_FRAMES = 30


@dataclass(frozen=True)
class SustainedCost:
    """The frames that are over budget without being hitches. Times are their medians."""

    frames: int
    share: float
    work_ms: float
    budget_ms: float
    costs: list[Cause]


class Summary:
    """The analysis of one series. The costly parts are computed on first use."""

    def __init__(self, capture: Capture, series: str | None = None) -> None:
        self.capture = capture
        self.frames = frames = capture.get_series(series)
        self.analyzer = FrameAnalyzer(capture, frames)
        self.statistics = compute_frame_statistics(frames)
        self.counters = {
            counter.name: compute_counter_statistics(counter.kind, frames.counters[counter.name])
            for counter in capture.counter_records
        }
        has_startup = len(frames) and frames.number[0] == 0 and capture.get_level_at(0) != Level.OFF
        self.startup_ms = float(frames.start_ns[0]) / 1e6 if has_startup else None

    @functools.cached_property
    def hitches(self) -> list[Hitch]:
        """All hitches, longest first."""
        hitches = map(self.analyzer.analyze_hitch, self.analyzer.hitch_rows.tolist())
        return sorted(hitches, key=lambda hitch: hitch.frame_ms, reverse=True)

    @functools.cached_property
    def hitch_groups(self) -> list[CauseGroup]:
        return group_hitches(self.hitches)

    @functools.cached_property
    def typical_costs(self) -> list[Cause]:
        return self.analyzer.compute_costs(self.analyzer.normal_rows)

    @functools.cached_property
    def sustained(self) -> SustainedCost | None:
        """None unless half of the frames, or a dense run of `SUSTAINED_FRAMES`, are over budget."""
        frames, rows = self.frames, self.analyzer.normal_rows
        rows = rows[frames.work_ns[rows] > OVER_BUDGET_FACTOR * frames.budget_ns[rows]]
        share = len(rows) / max(len(frames), 1)
        # Frames that exceed the budget only occasionally, as under vsync, do not form a run.
        run_spans = rows[SUSTAINED_FRAMES - 1 :] - rows[: max(len(rows) - SUSTAINED_FRAMES + 1, 0)]
        if share < 0.5 and not np.any(run_spans < 1.5 * SUSTAINED_FRAMES):
            return None
        work_ms = float(np.median(frames.work_ns[rows])) / 1e6
        budget_ms = float(np.median(frames.budget_ns[rows])) / 1e6
        return SustainedCost(
            len(rows), share, work_ms, budget_ms, self.analyzer.compute_costs(rows)
        )

    @functools.cached_property
    def zones(self) -> list[ZoneTotal]:
        return compute_zone_totals(self.capture)

    @functools.cached_property
    def graphics(self) -> GraphicsSummary | None:
        return summarize_graphics(self.capture)

    @functools.cached_property
    def findings(self) -> list[Finding]:
        return collect_findings(self.analyzer, load_advice())

    def get_warnings(self) -> list[str]:
        """Return why the results may be partial. Call this last: reading zones finds damage."""
        return [warning.message for warning in list_warnings(self.capture, self.frames)]
