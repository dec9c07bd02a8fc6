"""Summarizes a capture's graphics records: GPU time, redundant calls, validation and RenderDoc.

The fields of `GpuZone`, `RedundantCall`, `MessageSummary` and `FrameCapture` are JSON keys.
"""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from framemeter.format.anonymizer import Anonymizer
from framemeter.format.schema import graphics as schema
from framemeter.format.schema.kinds import GPU_SITE_SUFFIX, SiteKind
from framemeter.reader.capture import Capture
from framemeter.reader.model import FloatArray, Frames, Site


@dataclass(frozen=True)
class GpuZone:
    """`ms_per_frame` is self time."""

    name: str
    file: str
    line: int
    ms_per_frame: float


@dataclass(frozen=True)
class GpuTime:
    # For each frame of the main series, its GPU time or NaN.
    frame_ms: FloatArray
    timed_frame_count: int
    p50_ms: float | None
    max_ms: float | None
    # Why no frame was timed, or None if some were.
    unknown_reason: str | None
    invalid_timing_count: int | None
    zones: list[GpuZone]


@dataclass(frozen=True)
class RedundantCall:
    """`made_at` is the line that made the call. `file` and `line` are the innermost user code."""

    function: str
    calls_per_frame: float
    made_at: str
    file: str | None
    line: int | None


@dataclass(frozen=True)
class Redundancy:
    """Redundant GL calls per frame, most frequent first."""

    by_function: dict[str, float]
    by_line: list[RedundantCall]


@dataclass(frozen=True)
class MessageSummary:
    source: str
    severity: str
    text: str
    file: str | None
    line: int | None
    count: int
    # The count by frame number, which is None for start-up.
    frames: dict[int | None, int]


@dataclass(frozen=True)
class Validation:
    # For each source of messages, why it was inactive, or None if it was active.
    inactive_reasons: dict[str, str | None]
    # In order of first occurrence.
    messages: list[MessageSummary]
    # The occurrences of messages beyond the limit on distinct messages.
    unlisted_count: int


@dataclass(frozen=True)
class FrameCapture:
    """`path` is None if RenderDoc saved nothing."""

    frame: int
    after_hitch: bool
    path: str | None


@dataclass(frozen=True)
class GraphicsSummary:
    """A part is None if it was not recorded."""

    api: str | None
    renderer: str | None
    is_software: bool | None
    gpu_time: GpuTime | None
    redundancy: Redundancy | None
    validation: Validation | None
    renderdoc: schema.RenderDocStatus | None
    frame_captures: list[FrameCapture]


@dataclass(frozen=True)
class _AnyGraphicsRecord(schema.GraphicsRecord):
    """Has no fields, so it matches any entry under the graphics key."""


def summarize_graphics(capture: Capture) -> GraphicsSummary | None:
    """Return None if `capture` has no graphics records."""
    if not capture.get_merged_record(_AnyGraphicsRecord):
        return None
    info = capture.get_merged_record(schema.RendererInfo)
    return GraphicsSummary(
        info.api if info else None,
        info.renderer if info else None,
        info.is_software if info else None,
        _summarize_gpu_time(capture),
        _summarize_redundancy(capture),
        _summarize_validation(capture),
        capture.get_merged_record(schema.RenderDocStatus),
        [
            FrameCapture(
                record.frame_number,
                record.trigger == schema.RenderDocTrigger.HITCH,
                _resolve_path(capture, record.path) if record.path else None,
            )
            for record in capture.get_records(schema.RenderDocCapture)
        ],
    )


def compute_gpu_ms(frames: Frames) -> FloatArray:
    """Return each frame's GPU time, or NaN. The gauge reports it some frames later."""
    gpu_ms = np.full(len(frames), np.nan)
    if {"gpu_ms", "gpu_ms_frame"} <= frames.counters.keys() and len(frames):
        numbers = frames.counters["gpu_ms_frame"]
        rows = np.minimum(np.searchsorted(frames.number, numbers), len(frames) - 1)
        is_match = frames.number[rows] == numbers
        gpu_ms[rows[is_match]] = frames.counters["gpu_ms"][is_match]
    return gpu_ms


def _summarize_gpu_time(capture: Capture) -> GpuTime | None:
    if not capture.get_merged_record(schema.GpuTimingRequested):
        return None
    timing = capture.get_merged_record(schema.GpuTimingSummary)
    invalid_count = timing.invalid_timing_count if timing else None
    zones = []
    if timing and timing.totals.frame_count > 0:
        for total in timing.totals.zones:
            site = capture.sites[total.site_id]
            name, mean_ms = site.name.removesuffix(GPU_SITE_SUFFIX), total.self_time_ns / 1e6
            mean_ms /= timing.totals.frame_count
            zones.append(GpuZone(name, capture.get_relative_path(site), site.line, mean_ms))
    frame_ms = compute_gpu_ms(capture.main_series)
    if len(timed_ms := frame_ms[~np.isnan(frame_ms)]):
        p50_ms, max_ms = float(np.median(timed_ms)), float(timed_ms.max())
        return GpuTime(frame_ms, len(timed_ms), p50_ms, max_ms, None, invalid_count, zones)
    unavailable = capture.get_merged_record(schema.GpuTimingUnavailable)
    if unavailable and unavailable.reason:
        reason = unavailable.reason
    elif invalid_count:
        reason = "the driver's timers gave impossible times, and cannot be trusted"
    elif not capture.get_merged_record(schema.RendererInfo):
        reason = "no OpenGL or wgpu calls were seen"
    else:
        reason = "no frame's work was timed"
    return GpuTime(frame_ms, 0, None, None, reason, invalid_count, zones)


def _summarize_redundancy(capture: Capture) -> Redundancy | None:
    if not (summary := capture.get_merged_record(schema.RedundantCallSummary)):
        return None
    totals = summary.totals
    if totals.frame_count <= 0:
        return Redundancy({}, [])
    line_counts: Counter[tuple[str, str, str | None, int | None]] = Counter()
    for call in totals.locations:
        made_at = f"{_shorten_path(capture, call.file, call.file == call.user_file)}:{call.line}"
        user_file = _shorten_path(capture, call.user_file)
        line_counts[call.gl_function, made_at, user_file, call.user_line or None] += call.call_count
    function_counts = Counter(totals.counts_by_function).most_common()
    return Redundancy(
        {function: count / totals.frame_count for function, count in function_counts},
        [
            RedundantCall(function, count / totals.frame_count, made_at, file, line)
            for (function, made_at, file, line), count in line_counts.most_common()
        ],
    )


def _summarize_validation(capture: Capture) -> Validation | None:
    if not (status := capture.get_merged_record(schema.ValidationStatus)):
        return None
    frame_counts = defaultdict[int, Counter[int | None]](Counter)
    for occurrence in capture.get_records(schema.ValidationMessageFrame):
        frame_counts[occurrence.message_index][occurrence.frame_number] += occurrence.count
    stored = capture.get_merged_record(schema.ValidationMessageCounts)
    *totals, unlisted_count = stored.counts if stored and stored.counts else (0,)
    messages = [
        MessageSummary(
            message.source,
            message.severity,
            message.text,
            _shorten_path(capture, message.file),
            message.line or None,
            max(frame_counts[index].total(), 1, *totals[index : index + 1]),
            dict(frame_counts[index]),
        )
        for index, message in enumerate(capture.get_records(schema.ValidationMessage))
    ]
    return Validation(status.inactive_reasons, messages, unlisted_count)


def _resolve_path(capture: Capture, stored_path: str) -> str:
    """A bare file name refers to a file in the capture's directory."""
    if os.path.dirname(stored_path):
        return stored_path
    return Anonymizer().abbreviate_home(os.path.join(os.path.dirname(capture.path), stored_path))


def _shorten_path(capture: Capture, file: str, is_user_code: bool = True) -> str | None:
    return (
        capture.get_relative_path(Site(0, SiteKind.LINE, "", file, 0, "", "", is_user_code, 0))
        or None
    )
