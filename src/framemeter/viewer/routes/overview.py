"""The endpoint for the Summary tab, which shows the same results as the terminal report."""

import time

import numpy as np

from framemeter.analysis.cause_groups import group_hitches
from framemeter.analysis.frame_analyzer import Hitch
from framemeter.reader.model import IntArray
from framemeter.reporters import graphics, simulation
from framemeter.reporters.formatting import format_ms, format_number
from framemeter.summary import Summary
from framemeter.viewer.responses import Overview
from framemeter.viewer.routes.causes import describe_cause, describe_costs
from framemeter.viewer.routes.context import RequestContext
from framemeter.viewer.routes.frames import to_finite

MAX_GROUPS = 50
MAX_FRAMES_PER_GROUP = 12


def get_overview(context: RequestContext) -> Overview:
    summary, hitch_rows = context.summary, context.summary.analyzer.hitch_rows
    hitch_rows = hitch_rows[hitch_rows < context.get_ready_rows().stop]
    hitches = _analyze_hitches(context, hitch_rows)
    groups, sustained = group_hitches(hitches), summary.sustained
    return {
        "pending": len(hitches) < len(hitch_rows),
        "analyzed_count": len(hitches),
        "groups": [
            {
                "cause": describe_cause(group.cause),
                "hitch_count": len(group.frames),
                "other_detail_count": group.other_detail_count,
                "worst_frame": group.worst.frame,
                "frame_numbers": sorted(slow.frame for slow in group.frames[:MAX_FRAMES_PER_GROUP]),
            }
            for group in groups[:MAX_GROUPS]
        ],
        "omitted_group_count": len(groups[MAX_GROUPS:]),
        "sustained": None
        if sustained is None
        else {
            "frame_count": sustained.frames,
            "fraction": sustained.share,
            "work_ms": sustained.work_ms,
            "budget_ms": sustained.budget_ms,
            "costs": describe_costs(sustained.costs),
        },
        "typical_costs": describe_costs(summary.typical_costs),
        "counters": [
            {
                "name": name,
                "mean": format_number(to_finite(counter.mean)),
                "min": format_number(to_finite(counter.min)),
                "max": format_number(to_finite(counter.max)),
                "last": format_number(to_finite(counter.last)),
            }
            for name, counter in summary.counters.items()
        ],
        "simulation": _format_simulation_metrics(summary),
        "startup_ms": summary.startup_ms,
        "notes": graphics.describe_graphics(summary),
    }


def _analyze_hitches(context: RequestContext, rows: IntArray) -> list[Hitch]:
    """Return the worst hitches: those that are cached, and more within the time budget."""
    summary = context.summary
    cache = context.view.analyzed_hitches[summary.frames.name]
    deadline = time.perf_counter() + context.time_budget.remaining_seconds
    hitches = []
    for row in rows[np.argsort(-summary.frames.frame_ns[rows], kind="stable")].tolist():
        if row not in cache:
            if time.perf_counter() > deadline:
                break
            cache[row] = summary.analyzer.analyze_hitch(row)
        hitches.append(cache[row])
    return hitches


def _format_simulation_metrics(summary: Summary) -> list[tuple[str, str]]:
    entries = []
    for key, raw_value in (simulation.get_simulation_metrics(summary) or {}).items():
        label, unit = simulation.SIMULATION_LABELS[key]
        value = to_finite(raw_value and round(raw_value, 2))
        text = f"{format_ms(value)} {unit}" if unit and value is not None else format_number(value)
        entries.append((label, text))
    return entries
