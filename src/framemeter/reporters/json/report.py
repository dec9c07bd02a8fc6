"""The JSON output of `framemeter report`."""

from dataclasses import asdict

from framemeter.analysis.graphics import GraphicsSummary
from framemeter.analysis.statistics import compute_frame_statistics
from framemeter.analysis.zone_totals import ZoneTotal
from framemeter.format.schema.kinds import SiteKind
from framemeter.reader.capture import Capture
from framemeter.reporters.json.records import (
    SCHEMA_VERSION,
    DistributionJson,
    JsonObject,
    serialize_cause,
    serialize_cost,
    serialize_finding,
    serialize_frame_statistics,
    serialize_tree_row,
)
from framemeter.reporters.simulation import get_simulation_metrics
from framemeter.summary import Summary

_NO_DISTRIBUTION = dict.fromkeys(DistributionJson.__annotations__)
_NO_FRAMES: JsonObject = {
    "count": 0,
    **dict.fromkeys(("fps", "low_1pct_fps", "budget_ms")),
    **dict.fromkeys(("frame_ms", "work_ms", "present_ms", "wait_ms"), _NO_DISTRIBUTION),
}


def serialize_report(summary: Summary, row: int | None = None) -> JsonObject:
    """Serialize the whole report. With `row`, add that frame under the key "frame"."""
    capture, statistics, sustained = summary.capture, summary.statistics, summary.sustained
    info = capture.info
    # Read first, since the hitch analysis fills caches that would add to this step's peak memory.
    zones = summary.zones
    body: JsonObject = {
        "program": info.program,
        "labels": info.labels,
        "engine": info.engine,
        "budget_ms": round(statistics.budget_ms, 2) if statistics else info.budget_ms,
        "startup_ms": summary.startup_ms,
        "dropped_events": info.dropped_events,
        "dropped_frames": info.dropped_frames,
        "frames": serialize_frame_statistics(statistics) if statistics else _NO_FRAMES,
        "series": {
            name: serialize_frame_statistics(series_statistics)
            for name, frames in capture.series.items()
            if (series_statistics := compute_frame_statistics(frames))
        },
        "hitches": [
            {**vars(hitch), "causes": [serialize_cause(cause) for cause in hitch.causes]}
            for hitch in summary.hitches
        ],
        "sustained": sustained
        and {
            "frames": sustained.frames,
            "share": sustained.share,
            "work_ms": sustained.work_ms,
            "costs": [serialize_cost(cost) for cost in sustained.costs],
        },
        "typical": [serialize_cost(cost) for cost in summary.typical_costs],
        "zones": [
            _serialize_zone(capture, zone) for zone in zones if zone.site.kind != SiteKind.GC
        ],
        "gc": [
            {"name": zone.site.name, "pauses": zone.calls, "total_ms": zone.total_ms}
            for zone in zones
            if zone.site.kind == SiteKind.GC
        ],
        "counters": {name: asdict(counter) for name, counter in summary.counters.items()},
        "gaps": [
            {"thread": name, "start_ms": gap.start_ns / 1e6, "end_ms": gap.end_ns / 1e6}
            for thread, name in capture.threads.items()
            for gap in ([] if info.flight else capture.list_gaps(thread))
        ],
        "problems": info.usage_error_counts,
        "graphics": summary.graphics and _serialize_graphics(summary.graphics),
        "simulation": get_simulation_metrics(summary),
        "findings": [serialize_finding(finding) for finding in summary.findings],
    }
    if row is not None:
        body["frame"] = _serialize_frame(summary, row)
    # These come after `body` is built, because reading zones finds damage.
    status = {"complete": capture.complete, "warnings": summary.get_warnings()}
    return {"schema": SCHEMA_VERSION, **status, **body}


def _serialize_frame(summary: Summary, row: int) -> JsonObject:
    frames, analyzer = summary.frames, summary.analyzer
    return {
        "frame": int(frames.number[row]),
        "frame_ms": int(frames.frame_ns[row]) / 1e6,
        "work_ms": int(frames.work_ns[row]) / 1e6,
        "present_ms": int(frames.present_ns[row]) / 1e6,
        "budget_ms": int(frames.budget_ns[row]) / 1e6,
        "hitch": bool(row in analyzer.hitch_rows),
        "unrecorded_ms": analyzer.get_profile(row).unrecorded_ns / 1e6,
        "causes": [serialize_cause(cause) for cause in analyzer.find_causes(row)],
        "tree": [serialize_tree_row(tree_row) for tree_row in analyzer.build_call_tree(row)[1:]],
    }


def _serialize_zone(capture: Capture, zone: ZoneTotal) -> JsonObject:
    return {
        "name": zone.site.name,
        "kind": zone.site.kind,
        "category": zone.site.category or None,
        "file": capture.get_relative_path(zone.site) or None,
        "line": zone.site.line or None,
        "calls": zone.calls,
        "total_ms": zone.total_ms,
        "self_ms": zone.self_ms,
        "startup_ms": zone.startup_ms,
        "muted": zone.muted,
    }


def _serialize_graphics(graphics: GraphicsSummary) -> JsonObject:
    """A part that was not recorded has no key."""
    result: JsonObject = {
        "api": graphics.api,
        "renderer": graphics.renderer,
        "software": graphics.is_software,
    }
    if gpu_time := graphics.gpu_time:
        result["gpu_time"] = {
            "frames": gpu_time.timed_frame_count,
            "p50_ms": gpu_time.p50_ms,
            "max_ms": gpu_time.max_ms,
            "why_unknown": gpu_time.unknown_reason,
            "doubted_timings": gpu_time.invalid_timing_count,
            "zones": [asdict(zone) for zone in gpu_time.zones],
        }
    if redundancy := graphics.redundancy:
        result["redundant"] = {
            "by_function": redundancy.by_function,
            "by_line": [asdict(call) for call in redundancy.by_line],
        }
    if validation := graphics.validation:
        reasons = validation.inactive_reasons
        result["validation"] = {
            "active": bool(reasons) and not any(reasons.values()),
            "why_inactive": reasons,
            "messages": [
                {**asdict(message), "frames": list(message.frames)}
                for message in validation.messages
            ],
            "unlisted_messages": validation.unlisted_count,
        }
    if graphics.renderdoc:
        result["renderdoc"] = {
            "why_not_loaded": graphics.renderdoc.failure_reason,
            "captures": [asdict(capture) for capture in graphics.frame_captures],
        }
    return result
