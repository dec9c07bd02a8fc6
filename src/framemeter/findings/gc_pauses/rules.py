"""Reports garbage collections that repeatedly pause the program for long."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from framemeter.analysis import interference
from framemeter.analysis.causes import Cause, build_cause
from framemeter.analysis.frame_analyzer import FrameAnalyzer
from framemeter.findings.finding import Finding, Rule, RuleContext
from framemeter.format.schema.findings import FindingId
from framemeter.format.schema.kinds import SiteKind

# A pause counts if it takes this fraction of the budget.
MIN_BUDGET_FRACTION = 0.2
MIN_PAUSES = 3
# Pauses that all fall within fewer frames belong to one event, such as the loading of a level.
MIN_SPAN_FRAMES = 20
SAMPLED_SLOW_FRAMES = 96
SAMPLED_OTHER_FRAMES = 12
# The stack samples of this many pauses are read to find the exact line.
MAX_LOCATED_PAUSES = 6
_EXPLICIT_CALLEE = "gc.collect"


@dataclass(frozen=True)
class _Pause:
    row: int
    duration_ms: float
    other_work_ns: int  # the rest of the frame's work
    cause: Cause
    is_explicit: bool  # the program called `gc.collect`
    weight: float = 1  # the number of frames that this sampled frame represents


def find_gc_pauses(context: RuleContext) -> Iterator[Finding]:
    analyzer, frames = context.analyzer, context.analyzer.frames
    min_pause_ns = MIN_BUDGET_FRACTION * float(np.median(frames.budget_ns))
    median_work_ns = float(np.median(frames.work_ns))
    # Explicit collections are grouped by their line, and automatic ones under None.
    groups: dict[object, list[_Pause]] = defaultdict(list)
    # Frames that are slower than usual by about a pause, and others that are long enough for one.
    is_slow = frames.work_ns >= median_work_ns + 0.7 * min_pause_ns
    is_long_enough = ~is_slow & (frames.work_ns >= min_pause_ns)
    for mask, limit in ((is_slow, SAMPLED_SLOW_FRAMES), (is_long_enough, SAMPLED_OTHER_FRAMES)):
        rows = np.flatnonzero(mask)
        # Evenly spaced samples could share the period of the pauses.
        sampled_rows = np.sort(np.random.default_rng(0).permutation(rows)[:limit])
        for row in sampled_rows.tolist():
            if (pause := _measure_pause(analyzer, row)) is None:
                continue
            # A pause is harmless in a frame that was slow anyway, such as at a change of level.
            if pause.duration_ms * 1e6 >= max(min_pause_ns, pause.other_work_ns - median_work_ns):
                key = (pause.cause.file, pause.cause.line) if pause.is_explicit else None
                groups[key].append(replace(pause, weight=len(rows) / len(sampled_rows)))
    for pauses in groups.values():
        pause_rows = [pause.row for pause in pauses]
        if len(pauses) >= MIN_PAUSES and max(pause_rows) - min(pause_rows) >= MIN_SPAN_FRAMES:
            yield _create_finding(analyzer, pauses)


def _measure_pause(analyzer: FrameAnalyzer, row: int) -> _Pause | None:
    tree, profile = analyzer.tree, analyzer.get_profile(row)
    excluded_kinds = SiteKind.WAIT, SiteKind.OVERHEAD
    pauses_ns = {
        path: self_ns
        for path, self_ns in profile.self_ns.items()
        if tree.sites[path].kind == SiteKind.GC
        and not any(
            tree.sites[ancestor].kind in excluded_kinds for ancestor in tree.get_lineage(path)
        )
    }
    if not pauses_ns:
        return None
    path = max(pauses_ns, key=pauses_ns.__getitem__)
    cause = build_cause(analyzer.capture, tree, profile, path, pauses_ns[path])
    is_explicit = tree.sites[tree.parents[path]].name == _EXPLICIT_CALLEE
    # A short collection seems long if the thread was preempted during it.
    idle_ns = (
        interference.compute_idle_ns(analyzer.frames, row, analyzer.find_baseline_rows(row)) or 0
    )
    total_ns = sum(pauses_ns.values())
    other_work_ns = int(analyzer.frames.work_ns[row]) - total_ns
    return _Pause(row, max(total_ns - idle_ns, 0) / 1e6, other_work_ns, cause, is_explicit)


def _find_most_common_cause(analyzer: FrameAnalyzer, pauses: list[_Pause]) -> Cause | None:
    """A line from a stack sample is preferred to a function's first line."""
    causes = [pause.cause for pause in pauses if pause.cause.file]
    if not all(cause.exact for cause in causes):
        rows = [pause.row for pause in pauses[:MAX_LOCATED_PAUSES]]
        sampled = (cause for row in rows for cause in analyzer.find_causes(row))
        causes = [cause for cause in sampled if cause.kind == SiteKind.GC and cause.exact] or causes
    counts = Counter((cause.file, cause.line) for cause in causes)
    return max(causes, key=lambda cause: counts[cause.file, cause.line], default=None)


def _create_finding(analyzer: FrameAnalyzer, pauses: list[_Pause]) -> Finding:
    frame_count = len(analyzer.frames)
    count = round(sum(pause.weight for pause in pauses))
    median_ms = statistics.median(pause.duration_ms for pause in pauses)
    max_ms = max(pause.duration_ms for pause in pauses)
    cause = _find_most_common_cause(analyzer, pauses)
    freeze = "gc.freeze() once loading is done, so that collections skip what was loaded"
    if pauses[0].is_explicit:
        message = f"gc.collect() goes through the whole heap, for {median_ms:,.1f} ms each time."
        fix = f"Remove the call, or keep it for loading screens. Or call {freeze}."
    else:
        message = (
            f"Garbage collections stop the game for {median_ms:,.1f} ms. This is where they were "
            "most often set off."
        )
        fix = f"Call {freeze}. Or try `framemeter run --idle-gc`, which collects in idle time."
    qualifier = "" if count == len(pauses) else "about "
    return Finding(
        FindingId.GC_PAUSES,
        *((cause.file, cause.line, cause.function) if cause else (None, None, None)),
        sum(pause.duration_ms * pause.weight for pause in pauses) / frame_count,
        message,
        f"Seen {qualifier}{count:,} times in {frame_count:,} frames, for up to {max_ms:,.1f} ms.",
        fix,
        pause_ms=median_ms,
        callee_name=_EXPLICIT_CALLEE if pauses[0].is_explicit else None,
    )


RULES: dict[FindingId, Rule] = {FindingId.GC_PAUSES: find_gc_pauses}
