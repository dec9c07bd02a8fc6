"""Converts a capture to the Arrow tables runs, frames, hitches and zones. Times are in ms."""

import datetime
import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa  # type: ignore[import-untyped]

from framemeter.analysis.causes import Cause, CauseKind
from framemeter.format.display_text import escape_surrogates
from framemeter.format.records import CaptureError
from framemeter.format.schema.kinds import Level, SiteKind
from framemeter.reader import columns
from framemeter.reader.capture import Capture
from framemeter.summary import Summary

_STRING, _INTEGER, _FLOAT, _BOOLEAN = pa.string(), pa.int64(), pa.float64(), pa.bool_()
_FRAME_TIMES = "start_ms frame_ms work_ms wait_ms present_ms overhead_ms cpu_ms budget_ms".split()
SCHEMAS = {
    "runs": pa.schema(
        {
            "run": _STRING,
            "capture": _STRING,
            "program": _STRING,
            "labels": pa.map_(_STRING, _STRING),
            "started": pa.timestamp("us", "UTC"),
            "duration_ms": _FLOAT,
            "complete": _BOOLEAN,
            "series": _STRING,
            "frames": _INTEGER,
            "hitches": _INTEGER,
            "startup_ms": _FLOAT,
            "dropped_events": _INTEGER,
            "missing_frames": _INTEGER,
            "flight": _BOOLEAN,
            "zones_partial": _BOOLEAN,
            "engine": _STRING,
            "python": _STRING,
            "platform": _STRING,
        }
    ),
    "frames": pa.schema(
        {
            "run": _STRING,
            "frame": _INTEGER,
            **dict.fromkeys(_FRAME_TIMES, _FLOAT),
            "hitch": _BOOLEAN,
        }
    ),
    "hitches": pa.schema(
        {
            "run": _STRING,
            "frame": _INTEGER,
            **dict.fromkeys(("frame_ms", "typical_ms", "extra_ms"), _FLOAT),
            **dict.fromkeys(("cause", "kind", "name", "detail", "file", "function"), _STRING),
            "line": _INTEGER,
            "exact": _BOOLEAN,
            "path": pa.list_(_STRING),
        }
    ),
    "zones": pa.schema(
        {
            **dict.fromkeys(("run", "name", "kind", "category", "file"), _STRING),
            **dict.fromkeys(("line", "calls"), _INTEGER),
            **dict.fromkeys(("total_ms", "self_ms", "startup_ms"), _FLOAT),
            "muted": _BOOLEAN,
        }
    ),
}


class RunExtent(NamedTuple):
    """How much of a run a capture holds. Of two copies of a run, the greater extent is kept."""

    duration_us: int
    is_complete: bool


@dataclass(frozen=True)
class RunRow:
    """A row of the `runs` table. The fields are named as its columns."""

    run: str
    capture: str
    program: str | None
    labels: dict[str, str]
    started: datetime.datetime | None
    duration_ms: float
    complete: bool
    series: str
    frames: int
    hitches: int
    startup_ms: float | None
    dropped_events: int
    missing_frames: int
    flight: bool
    zones_partial: bool
    engine: str | None
    python: str | None
    platform: str | None

    @property
    def extent(self) -> RunExtent:
        return RunExtent(round(self.duration_ms * 1000), self.complete)


def build_run_row(summary: Summary) -> RunRow:
    capture, info, frames = summary.capture, summary.capture.info, summary.frames
    expected_frame_count = int(frames.number.max(initial=-1)) + 1
    return RunRow(
        # These fields are in the first record, so every truncated copy of a capture has one id.
        run=_compute_id([info.started, info.pid, info.first_tick, info.program]),
        capture=escape_surrogates(capture.path),
        program=_encode_optional(info.program),
        labels={
            escape_surrogates(name): escape_surrogates(value) for name, value in info.labels.items()
        },
        started=_to_datetime(info.started),
        duration_ms=capture.duration_ns / 1e6,
        complete=capture.complete,
        series=escape_surrogates(frames.name),
        frames=len(frames),
        hitches=len(summary.analyzer.hitch_rows),
        startup_ms=summary.startup_ms,
        dropped_events=info.dropped_events,
        missing_frames=max(expected_frame_count - len(frames), info.dropped_frames),
        flight=bool(info.flight),
        zones_partial=bool(info.flight or info.dropped_events)
        or any(change.level != Level.FULL for change in capture.levels),
        engine=_encode_optional(info.engine),
        python=_encode_optional(info.python),
        platform=_encode_optional(info.platform),
    )


def build_frames_table(summary: Summary, run_id: str) -> pa.Table:
    frame_columns = columns.build_frame_columns(summary.capture, None)
    is_hitch = frame_columns["frame"] < 0
    is_hitch[summary.analyzer.hitch_rows] = True
    # from_pandas converts NaN to null.
    arrays = {name: pa.array(values, from_pandas=True) for name, values in frame_columns.items()}
    arrays |= {"run": pa.repeat(run_id, len(is_hitch)), "hitch": is_hitch}
    return pa.table(arrays, SCHEMAS["frames"])


def build_hitches_table(summary: Summary, run_id: str) -> pa.Table:
    """List each hitch with its first cause. This reads only the zones in and around hitches."""
    rows = []
    for hitch in sorted(summary.hitches, key=lambda hitch: hitch.frame):
        cause = hitch.causes[0] if hitch.causes else Cause(CauseKind.UNRECORDED, "unknown", 0)
        rows.append(
            {
                "frame": hitch.frame,
                "frame_ms": hitch.frame_ms,
                "typical_ms": hitch.typical_ms,
                "extra_ms": cause.extra_ms if hitch.causes else None,
                "cause": _compute_cause_id(cause),
                "kind": escape_surrogates(cause.kind),
                "name": escape_surrogates(cause.name),
                "detail": _encode_optional(cause.detail),
                "file": _encode_optional(cause.file),
                "function": _encode_optional(cause.function),
                "line": cause.line,
                "exact": cause.exact,
                "path": [escape_surrogates(name) for name in cause.path],
            }
        )
    return _build_table("hitches", run_id, rows)


def build_zones_table(summary: Summary, run_id: str) -> pa.Table:
    rows = (
        {
            "name": escape_surrogates(zone.site.name),
            "kind": escape_surrogates(zone.site.kind) or None,
            "category": escape_surrogates(zone.site.category) or None,
            "file": escape_surrogates(summary.capture.get_relative_path(zone.site)) or None,
            "line": zone.site.line or None,
            "calls": zone.calls,
            "total_ms": zone.total_ms,
            "self_ms": zone.self_ms,
            "startup_ms": zone.startup_ms,
            "muted": zone.muted,
        }
        for zone in summary.zones
    )
    return _build_table("zones", run_id, rows)


def require_undamaged(capture: Capture) -> None:
    """Call this after building the tables: damage to zones is detected only when they are read."""
    if capture.damage:
        raise CaptureError(f"{capture.path} is damaged: {min(capture.damage)}")


def _compute_cause_id(cause: Cause) -> str:
    """Identify a cause across builds, and so without its line number, which edits change."""
    if cause.kind in (SiteKind.GC, *CauseKind):
        return _compute_id([cause.kind, cause.detail])
    function = None if cause.kind == SiteKind.ZONE else cause.function
    return _compute_id([cause.name, cause.file, function])


def _build_table(name: str, run_id: str, rows: Iterable[Mapping[str, object]]) -> pa.Table:
    return pa.Table.from_pylist([{"run": run_id, **row} for row in rows], SCHEMAS[name])


def _compute_id(values: list[object]) -> str:
    return hashlib.blake2b(json.dumps(values).encode(), digest_size=8).hexdigest()


def _encode_optional(text: str | None) -> str | None:
    return None if text is None else escape_surrogates(text)


def _to_datetime(unix_time: float | None) -> datetime.datetime | None:
    if unix_time is None or not 0 <= unix_time < 1e10:
        return None
    return datetime.datetime.fromtimestamp(unix_time, datetime.UTC)
