"""Writes the viewer's page as one HTML file, with the responses that it needs embedded."""

import base64
import hashlib
import json
import math
import re
import zlib
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from framemeter.comparison.evaluation import Comparison
from framemeter.reader.timeline import Timeline
from framemeter.reporters.formatting import format_count
from framemeter.summary import Summary
from framemeter.viewer import STATIC_DIRECTORY
from framemeter.viewer.capture_view import CaptureView
from framemeter.viewer.encoding import EXPORT_COMPRESSION_LEVEL, deflate_to_base64, encode_json
from framemeter.viewer.responses import EmbeddedData, EmbeddedZones
from framemeter.viewer.routes.comparison import describe_comparison
from framemeter.viewer.routes.context import RequestContext
from framemeter.viewer.routes.endpoints import HANDLERS
from framemeter.viewer.routes.frames import pack_counters, pack_frames
from framemeter.viewer.routes.state import describe_capture
from framemeter.viewer.routes.zones import pack_track
from framemeter.viewer.source import SnippetLoader
from framemeter.viewer.zone_index.index import TimeBudget, ZoneIndex

# Compressed sizes before base64, which adds a third. With the page's code, the total is under 5 MB.
MAX_DATA_BYTES = 3_500_000
MAX_FRAME_BYTES = 2_200_000
MAX_COUNTER_BYTES = 400_000
# Frame times are rounded to the first of these units at which they fit in MAX_FRAME_BYTES.
UNITS_NS = (1_000, 10_000, 100_000, 1_000_000)
MAX_EMBEDDED_FRAMES = 100
MAX_ZONES_PER_FRAME = 60_000
MAX_THREADS = 4
HITCH_ANALYSIS_SECONDS = 20


def write_capture(timeline: Timeline, file: BinaryIO, snippets: SnippetLoader) -> None:
    """Embed every frame's times, and the details of `timeline.rows` or else of the worst frames."""
    capture = timeline.capture
    view, series = CaptureView(capture), list(capture.series).index(timeline.frames.name)
    context = RequestContext(view, series, snippets, TimeBudget(math.inf))
    data = EmbeddedData(responses={}, zones=[])
    size_warnings = _embed_frame_times(context, data)
    _embed_summary(context, data)
    state = data["responses"]["state"] = describe_capture(view, epoch=0, first_site=0)
    state["main_series"] = series
    state["warnings"] += size_warnings
    embedded_rows = state["embedded_rows"] = []
    remaining_bytes = MAX_DATA_BYTES - _estimate_size(data)
    rows = _rank_rows(context.summary) if timeline.rows is None else timeline.rows
    for row in rows[:MAX_EMBEDDED_FRAMES]:
        frame_data = _build_frame_data(context, row)
        remaining_bytes -= _estimate_size(frame_data)
        if remaining_bytes < 0 and embedded_rows:
            break
        data["responses"] |= frame_data["responses"]
        data["zones"] += frame_data["zones"]
        embedded_rows.append(row)
    file.write(_build_page("index.html", "main.js", data))


def write_comparison(comparison: Comparison, file: BinaryIO) -> None:
    data = EmbeddedData(responses={"comparison": describe_comparison(comparison)}, zones=[])
    file.write(_build_page("compare.html", "compare.js", data))


def _estimate_size(data: object) -> int:
    return len(zlib.compress(encode_json(data), 1))


def _embed_response(
    context: RequestContext, data: EmbeddedData, endpoint: str, *arguments: int | str
) -> Any:
    """Store the handler's response under the key that `fetchResponse` in api.js looks up."""
    key = " ".join(map(str, (endpoint, context.series, *arguments)))
    response = data["responses"][key] = HANDLERS[endpoint](context, *arguments)
    return response


def _embed_frame_times(context: RequestContext, data: EmbeddedData) -> list[str]:
    """Return a warning for each kind of data that is reduced to fit the size limits."""
    view, warnings = context.view, []
    summaries = [view.get_summary(series) for series in range(len(view.capture.series))]
    for unit_ns in UNITS_NS:
        responses = [
            pack_frames(summary, range(len(summary.frames)), unit_ns, EXPORT_COMPRESSION_LEVEL)
            for summary in summaries
        ]
        if _estimate_size(responses) <= MAX_FRAME_BYTES:
            break
    data["responses"] |= {f"frames {series}": frames for series, frames in enumerate(responses)}
    if unit_ns > UNITS_NS[0]:
        warnings.append(f"To keep this page small, its chart rounds times to {unit_ns / 1e6:g} ms.")
    summary, counters = context.summary, responses[context.series]["counters"]
    remaining_bytes = MAX_COUNTER_BYTES
    for counter in pack_counters(summary, range(len(summary.frames)), EXPORT_COMPRESSION_LEVEL):
        if (size := _estimate_size(counter)) <= remaining_bytes:
            counters.append(counter)
            remaining_bytes -= size
    if omitted_count := len(summary.counters) - len(counters):
        omitted = format_count(omitted_count, "counter")
        warnings.append(f"To keep this page small, its timeline leaves out {omitted}.")
    return warnings


def _embed_summary(context: RequestContext, data: EmbeddedData) -> None:
    capture, frames = context.view.capture, context.summary.frames
    limited_context = replace(context, time_budget=TimeBudget(HITCH_ANALYSIS_SECONDS))
    # Repeating the request would not analyze more hitches.
    _embed_response(limited_context, data, "overview")["pending"] = False
    _embed_response(context, data, "findings")
    threads = dict.fromkeys([*frames.thread[-1:].tolist(), *sorted(capture.chunks)])
    for thread in list(threads)[:MAX_THREADS]:
        for span in ("all", "startup"):
            _embed_response(context, data, "statistics", thread, span)
    if not len(frames):
        data["zones"].append(_pack_zones(context.view.index, 0, capture.duration_ns))


def _rank_rows(summary: Summary) -> list[int]:
    """Return the rows of the hitches and then of the normal frames, each longest first."""
    frame_ns = summary.frames.frame_ns
    groups = (summary.analyzer.hitch_rows, summary.analyzer.normal_rows)
    ranked = np.concatenate([rows[np.argsort(-frame_ns[rows], kind="stable")] for rows in groups])
    return list(ranked.tolist())


def _build_frame_data(context: RequestContext, row: int) -> EmbeddedData:
    span = f"{row}-{row}"
    zones = _pack_zones(context.view.index, *context.parse_time_span(span))
    data = EmbeddedData(responses={}, zones=[zones])
    _embed_response(context, data, "frame", row)
    _embed_response(context, data, "statistics", int(context.summary.frames.thread[row]), span)
    return data


def _pack_zones(index: ZoneIndex, from_ns: int, to_ns: int) -> EmbeddedZones:
    """Pack all zones in a time range, downsampled only if they exceed `MAX_ZONES_PER_FRAME`."""
    shift, span_ns = 0, to_ns - from_ns
    if span_ns > 1 << 32:  # too long to load at full resolution
        shift = (span_ns // MAX_ZONES_PER_FRAME).bit_length()
    lanes_by_thread = {
        thread: index.query_lanes(thread, from_ns, to_ns, shift, TimeBudget(math.inf)).lanes
        for thread in index.roots
    }
    while sum(map(len, lanes_by_thread.values())) > MAX_ZONES_PER_FRAME and 1 << shift < span_ns:
        shift += 1
        lanes_by_thread = {
            thread: lanes.downsample(shift) for thread, lanes in lanes_by_thread.items()
        }
    tracks = []
    for thread, lanes in lanes_by_thread.items():
        gaps = index.find_gaps(thread, from_ns, to_ns)
        if len(lanes) or gaps:
            tracks.append(pack_track(thread, lanes, gaps, 1 << shift, EXPORT_COMPRESSION_LEVEL))
    return {"from_ns": from_ns, "to_ns": to_ns, "tracks": tracks}


def _build_page(html_name: str, entry_module: str, data: EmbeddedData) -> bytes:
    """Inline modules and styles as data URLs, and `data` as base64, which cannot contain markup."""
    module_urls = {}
    for path in sorted(STATIC_DIRECTORY.glob("*.js")):
        source = re.sub(r'(from|import) "\./', r'\1 "', path.read_text("utf-8"))
        module_urls[path.name] = _to_data_url("text/javascript", source)
    import_map = json.dumps({"imports": module_urls})
    import_map_hash = base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode()
    policy = f"default-src data:; script-src data: 'sha256-{import_map_hash}'; base-uri 'none'"
    page = re.sub(
        r'(?<=href=")\w+\.css',
        lambda match: _to_data_url("text/css", (STATIC_DIRECTORY / match[0]).read_text("utf-8")),
        (STATIC_DIRECTORY / html_name).read_text("utf-8"),
    )
    policy_tag = f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
    encoded_data = deflate_to_base64(encode_json(data), EXPORT_COMPRESSION_LEVEL)
    scripts = (
        f'<script type="importmap">{import_map}</script>'
        f'<script type="text/plain" id="responses">{encoded_data}</script>'
        f'<script type="module" src="{module_urls[entry_module]}">'
    )
    page = page.replace("<title>", policy_tag + "<title>")
    return page.replace(f'<script type="module" src="{entry_module}">', scripts).encode()


def _to_data_url(media_type: str, text: str) -> str:
    return f"data:{media_type};charset=utf-8;base64,{base64.b64encode(text.encode()).decode()}"
