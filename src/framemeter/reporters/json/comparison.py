"""The JSON output of `framemeter compare`."""

from dataclasses import asdict

from framemeter.comparison.evaluation import Comparison, ComparisonVerdict
from framemeter.comparison.hitches import HitchChange
from framemeter.comparison.metrics import MetricComparison
from framemeter.comparison.zones import ZoneChange
from framemeter.reporters.comparison_tables import describe_changes, format_verdict
from framemeter.reporters.json.records import (
    SCHEMA_VERSION,
    JsonObject,
    serialize_cause,
    serialize_finding,
)


def serialize_comparison(comparison: Comparison) -> JsonObject:
    zones = comparison.zones
    body = {
        "verdict": comparison.verdict,
        "regression": comparison.verdict == ComparisonVerdict.REGRESSION,
        "summary": f"{format_verdict(comparison)} {describe_changes(comparison)}",
        **{
            side: [{"file": run.capture.path, "frames": len(run.frames)} for run in runs]
            for side, runs in (("before", comparison.before), ("after", comparison.after))
        },
        "work_change_ms": comparison.work_change_ms,
        "work_ms": _serialize_metric(comparison.work_ms),
        "frame_ms": {name: _serialize_metric(each) for name, each in comparison.frame_ms.items()},
        "hitch_count": _serialize_metric(comparison.hitch_count),
        "startup_ms": _serialize_metric(comparison.startup_ms),
        "machine": zones and {"speed": zones.time_ratio, "off_cpu_ms": zones.off_cpu_ms},
        "zones": zones and [_serialize_zone(zone) for zone in zones.changes],
        "hitches": [_serialize_hitches(change) for change in comparison.hitches],
        "counters": {name: _serialize_metric(each) for name, each in comparison.counters.items()},
        "findings": [
            {
                "status": change.status,
                "before": change.before and serialize_finding(change.before),
                "after": change.after and serialize_finding(change.after),
            }
            for change in comparison.findings
        ],
    }
    return {"schema": SCHEMA_VERSION, "warnings": comparison.get_warnings(), **body}


def _serialize_metric(metric: MetricComparison) -> JsonObject:
    return {
        "before": metric.before,
        "after": metric.after,
        "margin": metric.margin,
        "clear": metric.is_significant,
    }


def _serialize_zone(zone: ZoneChange) -> JsonObject:
    return {
        **asdict(zone.label),
        "before_ms": zone.before_ms,
        "after_ms": zone.after_ms,
        "change_ms": zone.change_ms,
        "margin_ms": zone.margin_ms,
        "clear": zone.is_significant,
        "in_part": zone.is_partial,
        "calls_before": zone.calls_before,
        "calls_after": zone.calls_after,
        "inside": [
            {
                **asdict(callee.label),
                "status": callee.status,
                "before_ms": callee.before_ms,
                "after_ms": callee.after_ms,
            }
            for callee in zone.callees
        ],
    }


def _serialize_hitches(change: HitchChange) -> JsonObject:
    return {
        **serialize_cause(change.cause),
        "before": change.before_count,
        "after": change.after_count,
        "before_ms": change.before_ms,
        "after_ms": change.after_ms,
        "worse": change.is_worse,
        "clear": change.is_significant,
    }
