"""Reports a display that is updated several times in one tick of the clock."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from framemeter.analysis.frame_analyzer import FrameAnalyzer
from framemeter.findings.finding import Advice, Finding, Rule, RuleContext
from framemeter.format.schema.findings import FindingId
from framemeter.format.schema.kinds import SiteKind
from framemeter.reader.model import Site

# A sample keeps the rule's time independent of the capture's length.
SAMPLED_FRAMES = 32
MIN_FRAMES = 3


@dataclass(frozen=True)
class PresentAdvice(Advice):
    """An engine's presents that update the whole display. Those of single windows do not count,
    since several windows need several presents."""

    callee_names: tuple[str, ...]
    fix: str


def find_extra_presents(context: RuleContext) -> Iterator[Finding]:
    analyzer, capture = context.analyzer, context.analyzer.capture
    fixes = {
        name: row.fix for row in context.get_advice(PresentAdvice) for name in row.callee_names
    }
    present_sites = {
        site.id: site
        for site in capture.sites
        if site.kind == SiteKind.PRESENT and site.name in fixes
    }
    if not present_sites:
        return
    # For each site, the number of presents and their redundant time in each sampled frame.
    samples_by_site: dict[Site, list[tuple[int, int]]] = defaultdict(list)
    rows = _sample_rows(analyzer)
    for row in rows:
        presents = _list_presents(analyzer, row, present_sites)
        # With sleeps in between, the presents are the steps of an animation.
        kinds = {analyzer.tree.sites[path].kind for path in analyzer.get_profile(row).call_counts}
        if len(presents) < 2 or SiteKind.BLOCKING in kinds:
            continue
        # The most frequent site is at fault, or of equals the first in the tick. A tick's first
        # present ends a frame, and so is the last in the list.
        site = statistics.mode(site for site, _ in (presents[-1], *presents[:-1]))
        if site.is_user_code:
            durations_ns = [duration_ns for _, duration_ns in presents]
            # One present is necessary, and is assumed to be the longest.
            samples_by_site[site].append((len(presents), sum(durations_ns) - max(durations_ns)))
    for site, samples in samples_by_site.items():
        if len(samples) >= MIN_FRAMES:
            count = statistics.median_low(count for count, _ in samples)
            yield Finding(
                FindingId.MANY_PRESENTS,
                capture.get_relative_path(site),
                site.line,
                site.function,
                statistics.median(redundant_ns for _, redundant_ns in samples) / 1e6,
                f"The display is updated {count:,} times in one tick of the clock.",
                f"Seen in {len(samples)} of {len(rows)} sampled frames.",
                fixes[site.name],
                callee_name=site.name,
            )


def _sample_rows(analyzer: FrameAnalyzer) -> list[int]:
    """Return the rows of evenly spaced normal frames whose zones are in the capture."""
    targets = np.linspace(0, len(analyzer.frames) - 1, SAMPLED_FRAMES).astype(int).tolist()
    nearby = ((target, analyzer.find_baseline_rows(target)) for target in targets)
    return sorted({min(rows, key=lambda row: abs(row - target)) for target, rows in nearby if rows})


def _list_presents(
    analyzer: FrameAnalyzer, row: int, sites: dict[int, Site]
) -> list[tuple[Site, int]]:
    """Return a frame's presents in order, each with its duration in nanoseconds."""
    return [
        (sites[site_id], end_ns - start_ns)
        for segment in analyzer.get_profile(row).segments
        for site_id, start_ns, end_ns in zip(
            segment.zones.site.tolist(),
            segment.zones.start_ns.tolist(),
            segment.zones.end_ns.tolist(),
            strict=True,
        )
        if site_id in sites and end_ns > start_ns
    ]


RULES: dict[FindingId, Rule] = {FindingId.MANY_PRESENTS: find_extra_presents}
