"""The graphics section of the report, as plain lines for the terminal and the viewer."""

import textwrap
from collections.abc import Iterator

import numpy as np

from framemeter.analysis.graphics import (
    FrameCapture,
    GpuTime,
    GraphicsSummary,
    MessageSummary,
    Redundancy,
    Validation,
)
from framemeter.format.graphics_counters import BATCH_END_COUNTERS, DRAW_COUNTERS
from framemeter.reporters.formatting import (
    format_count,
    format_duration,
    format_location,
    format_number,
)
from framemeter.summary import Summary

MAX_LIST_ITEMS = 3
MESSAGE_WIDTH = 200


def describe_graphics(summary: Summary, row: int | None = None) -> list[str]:
    """Describe the frame at `row`, or the whole capture if `row` is None."""
    graphics, is_main_series = summary.graphics, summary.frames is summary.capture.main_series
    result = list(_describe_counters(summary, row))
    if graphics and row is None:
        if graphics.redundancy:
            result += _describe_redundancy(graphics.redundancy)
        if graphics.gpu_time and is_main_series:
            result += _describe_gpu_time(graphics, graphics.gpu_time)
        if graphics.validation:
            result += _describe_validation(graphics.validation)
        result += _describe_renderdoc(graphics)
    elif graphics and row is not None and is_main_series:
        result += _describe_frame(graphics, row, int(summary.frames.number[row]))
    return result


def _describe_counters(summary: Summary, row: int | None) -> Iterator[str]:
    def get_value(counter: str) -> float:
        values = summary.frames.counters.get(counter)
        if values is None or not len(values):
            return 0.0
        return float(np.nan_to_num(values).mean() if row is None else np.nan_to_num(values[row]))

    def format_value(counter: str) -> str:
        return format_number(get_value(counter))

    def format_nonzero(counters_by_label: dict[str, str]) -> str:
        items = counters_by_label.items()
        return ", ".join(
            f"{format_value(name)} {label}" for label, name in items if get_value(name)
        )

    scope = " a frame" if row is None else ""
    if draws := format_nonzero({name.removeprefix("draws_"): name for name in DRAW_COUNTERS}):
        if "primitives" in summary.frames.counters:
            qualifier = " in direct draws" if get_value("draws_indirect") else ""
            changes = {kind: f"{kind}_changes" for kind in ("texture", "program", "target")}
            draws += (
                f"; {format_value('primitives')} primitives{qualifier}"
                f"; changes: {format_nonzero(changes) or 'none'}"
                f"; {format_value('bytes_uploaded')} bytes uploaded"
                f"; objects: {format_value('objects_made')} made, "
                f"{format_value('objects_released')} released"
            )
        yield f"Draw calls{scope}: {draws}."
    batch_ends = {f"by {reason}": name for reason, name in reversed(BATCH_END_COUNTERS.items())}
    if reasons := format_nonzero(batch_ends):
        yield f"Batches ended{scope}: {reasons}."
    if row is not None and get_value("redundant_calls"):
        yield f"Redundant GL calls: {format_value('redundant_calls')}."
    channels = summary.counters.get("audio_channels")
    if channels and channels.max:
        peak = f"at most {format_number(channels.max)}"
        yield f"Audio channels in use: {peak if row is None else format_value('audio_channels')}."


def _describe_frame(graphics: GraphicsSummary, row: int, frame: int) -> Iterator[str]:
    if (gpu_time := graphics.gpu_time) and gpu_time.unknown_reason:
        yield from _describe_gpu_time(graphics, gpu_time)
    elif gpu_time:
        frame_ms = None if np.isnan(gpu_time.frame_ms[row]) else gpu_time.frame_ms[row]
        yield f"GPU time: {format_duration(frame_ms)} (typical {format_duration(gpu_time.p50_ms)})."
    messages = graphics.validation.messages if graphics.validation else []
    for message in [each for each in messages if frame in each.frames][:MAX_LIST_ITEMS]:
        yield f"{message.frames[frame]:,} × {_format_message(message)}"
    for capture in graphics.frame_captures:
        if frame in (capture.frame, capture.frame - capture.after_hitch):
            yield _describe_frame_capture(capture)


def _describe_redundancy(redundancy: Redundancy) -> Iterator[str]:
    if calls_by_function := redundancy.by_function:
        items = [f"{name} {format_number(calls)}" for name, calls in calls_by_function.items()]
        if len(items) > MAX_LIST_ITEMS:
            items[MAX_LIST_ITEMS:] = ["and others"]
        total = format_number(sum(calls_by_function.values()))
        yield f"Redundant GL calls a frame: {total} ({', '.join(items)})."
        for call in redundancy.by_line[:MAX_LIST_ITEMS]:
            user_location = format_location(call.file, call.line)
            origin = f", from {user_location}" if user_location not in ("", call.made_at) else ""
            count = format_number(call.calls_per_frame)
            yield f"  {count} × {call.function} at {call.made_at}{origin}"


def _describe_gpu_time(graphics: GraphicsSummary, gpu_time: GpuTime) -> Iterator[str]:
    if gpu_time.unknown_reason:
        yield f"GPU time: unknown, since {gpu_time.unknown_reason}."
        return
    software = ", which draws on the CPU" if graphics.is_software else ""
    is_partial = gpu_time.timed_frame_count < 0.9 * len(gpu_time.frame_ms)
    coverage = f" ({gpu_time.timed_frame_count:,} frames timed)" if is_partial else ""
    yield (
        f"GPU time: typically {format_duration(gpu_time.p50_ms)} a frame, at most "
        f"{format_duration(gpu_time.max_ms)}{coverage}, on {graphics.renderer}{software}."
    )
    for zone in gpu_time.zones[:MAX_LIST_ITEMS]:
        location = format_location(zone.file, zone.line)
        yield f"  {format_duration(zone.ms_per_frame)}  {zone.name}  {location}"
    if gpu_time.invalid_timing_count:
        timings = format_count(gpu_time.invalid_timing_count, "impossible time")
        yield f"  The driver gave {timings}, which are left out."


def _describe_validation(validation: Validation) -> Iterator[str]:
    messages, reasons = validation.messages, validation.inactive_reasons
    if not reasons:
        yield "Validation was not active: no OpenGL or Vulkan calls were seen."
    for source, reason in reasons.items():
        if reason:
            yield f"Validation: {source} was not active: {reason}."
    if active := [source for source, reason in reasons.items() if not reason]:
        total = sum(message.count for message in messages) + validation.unlisted_count
        result = format_count(total, "message") if total else "no messages"
        verb = "were" if len(active) > 1 else "was"
        yield f"Validation: {' and '.join(active)} {verb} active, and gave {result}."
    for message in sorted(messages, key=lambda each: each.severity != "error")[:MAX_LIST_ITEMS]:
        first_frame = next(iter(message.frames), None)
        start = "start-up" if first_frame is None else f"frame {first_frame}"
        yield f"  {message.count:,} × from {start}: {_format_message(message)}"
    if len(messages) > MAX_LIST_ITEMS:
        yield f"  and {format_count(len(messages) - MAX_LIST_ITEMS, 'other')}: see --json"


def _format_message(message: MessageSummary) -> str:
    location = f" at {format_location(message.file, message.line)}" if message.file else ""
    text = textwrap.shorten(message.text, MESSAGE_WIDTH, placeholder="…")
    return f"{message.source} {message.severity}{location}: {text}"


def _describe_renderdoc(graphics: GraphicsSummary) -> Iterator[str]:
    if (status := graphics.renderdoc) and status.failure_reason:
        yield f"RenderDoc was not loaded: {status.failure_reason}."
    elif status and not graphics.frame_captures:
        yield "RenderDoc was loaded, and no frame was captured."
    yield from map(_describe_frame_capture, graphics.frame_captures)


def _describe_frame_capture(capture: FrameCapture) -> str:
    trigger = f", after the hitch in frame {capture.frame - 1}" if capture.after_hitch else ""
    result = capture.path or "not saved. It needs OpenGL 3.2 or later, or Vulkan"
    return f"RenderDoc capture of frame {capture.frame}{trigger}: {result}"
