"""Applies every rule to a capture, and filters and ranks the findings."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from framemeter.analysis.frame_analyzer import FrameAnalyzer
from framemeter.findings.collection_growth import rules as collection_growth
from framemeter.findings.draw_batching import rules as draw_batching
from framemeter.findings.extra_presents import rules as extra_presents
from framemeter.findings.finding import Advice, Finding, Rule, RuleContext
from framemeter.findings.gc_pauses import rules as gc_pauses
from framemeter.findings.gl_call_overhead import rules as gl_call_overhead
from framemeter.findings.gl_leaks import rules as gl_leaks
from framemeter.findings.gpu_sync import rules as gpu_sync
from framemeter.findings.pixel_loops import rules as pixel_loops
from framemeter.findings.printing import rules as printing
from framemeter.findings.repeated_calls import rules as repeated_calls
from framemeter.findings.repeated_loads import rules as repeated_loads
from framemeter.findings.suppression import remove_suppressed
from framemeter.format.schema.findings import EngineAdvice, FindingId

# A finding is reported if it costs this much, and this fraction of the median frame's work.
MIN_COST_MS = 0.05
MIN_WORK_FRACTION = 0.01

RULES: dict[FindingId, Rule] = {
    **collection_growth.RULES,
    **draw_batching.RULES,
    **extra_presents.RULES,
    **gc_pauses.RULES,
    **gl_call_overhead.RULES,
    **gl_leaks.RULES,
    **gpu_sync.RULES,
    **pixel_loops.RULES,
    **printing.RULES,
    **repeated_calls.RULES,
    **repeated_loads.RULES,
}


def collect_findings(analyzer: FrameAnalyzer, advice: Sequence[Advice]) -> list[Finding]:
    """Return the significant findings that no comment suppresses, by descending cost.

    `advice` holds the built-in engines' rows. A fix that a plug-in stored in the capture wins.
    """
    if not len(analyzer.frames):
        return []
    context = RuleContext(analyzer, advice)
    median_work_ms = float(np.median(analyzer.frames.work_ns)) / 1e6
    min_cost_ms = max(MIN_COST_MS, MIN_WORK_FRACTION * median_work_ms)
    stored_fixes = {row.finding_id: row.fix for row in analyzer.capture.get_records(EngineAdvice)}
    findings = [
        replace(finding, fix=stored_fixes.get(finding_id, finding.fix))
        for finding_id in FindingId
        for finding in RULES[finding_id](context)
        if _is_significant(finding, min_cost_ms)
    ]
    findings = remove_suppressed(analyzer.capture, findings)
    return sorted(findings, key=lambda finding: finding.ms_per_frame or 0, reverse=True)


def _is_significant(finding: Finding, min_cost_ms: float) -> bool:
    if finding.ms_per_frame is None:
        return True
    return math.isfinite(finding.ms_per_frame) and (
        finding.grows or finding.pause_ms is not None or finding.ms_per_frame >= min_cost_ms
    )
