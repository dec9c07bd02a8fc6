"""The endpoints that query the zone index: the timeline, statistics, zone times and search."""

import bisect
import time
from collections.abc import Iterable

import numpy as np

from framemeter.analysis.zone_times import compute_time_in_frames
from framemeter.format.display_text import escape_unprintable, format_qualified_name
from framemeter.reader.model import Columns, Gap
from framemeter.viewer import responses
from framemeter.viewer.encoding import SERVER_COMPRESSION_LEVEL, pack_column
from framemeter.viewer.responses import TimelineGap, ZoneCall
from framemeter.viewer.routes.context import RequestContext
from framemeter.viewer.zone_index.index import TimeBudget
from framemeter.viewer.zone_index.lanes import Lanes
from framemeter.viewer.zone_index.tree import Node

MAX_PIXELS = 8192
MAX_TABLE_ROWS = 2000
MAX_FLAME_NODES = 3000
# The reason of a gap whose zones exist, but were not read within the request's time budget.
UNREAD_REASON = "reading"


def advance_index(context: RequestContext) -> responses.IndexProgress:
    progress = context.view.index.build_summaries(context.time_budget)
    return {"pending": progress < 1, "progress": progress}


def get_timeline(
    context: RequestContext, from_ns: int, to_ns: int, pixels: int
) -> responses.TimelineResponse:
    """Return about one zone per pixel and lane, which bounds the size of the response."""
    index = context.view.index
    pixel_ns = (to_ns - from_ns) / min(max(pixels, 1), MAX_PIXELS)
    shift = max(int(pixel_ns * 1.4).bit_length() - 1, 0)
    tracks, is_pending = [], False
    for thread in index.roots:
        lanes, unread = index.query_lanes(thread, from_ns, to_ns, shift, context.time_budget)
        gaps = index.find_gaps(thread, from_ns, to_ns)
        is_pending |= bool(unread)
        if len(lanes) or gaps or unread:
            tracks.append(
                pack_track(thread, lanes, gaps, 1 << shift, SERVER_COMPRESSION_LEVEL, unread)
            )
    return {"pending": is_pending, "bucket_ns": 1 << shift, "tracks": tracks}


def pack_track(
    thread: int,
    lanes: Lanes,
    gaps: Iterable[Gap],
    bucket_ns: int,
    compression_level: int,
    unread_leaves: Iterable[Node] = (),
) -> responses.PackedTrack:
    """`lanes` must be sorted by lane and time. Gaps less than `bucket_ns` apart are merged."""
    ranges = [(leaf.from_ns, leaf.to_ns, UNREAD_REASON) for leaf in unread_leaves]
    ranges += [(gap.start_ns, gap.end_ns, gap.reason) for gap in gaps]
    merged: list[TimelineGap] = []
    for start_ns, end_ns, reason in sorted(ranges):
        if (
            merged
            and merged[-1]["reason"] == reason
            and start_ns - merged[-1]["end_ns"] < bucket_ns
        ):
            merged[-1]["end_ns"] = max(merged[-1]["end_ns"], end_ns)
        else:
            merged.append({"start_ns": start_ns, "end_ns": end_ns, "reason": reason})
    first_rows = np.unique(lanes.lane, return_index=True)[1].tolist()
    start_deltas_ns = np.diff(lanes.start_ns, prepend=0)
    start_deltas_ns[first_rows] = 0
    columns: Columns = {
        "start_delta": start_deltas_ns,
        "duration": lanes.end_ns - lanes.start_ns,
        "site": lanes.site,
        "count": lanes.count,
        "unfinished": lanes.unfinished.view(np.uint8),
    }
    return {
        "thread": thread,
        "lanes": [
            {"lane": int(lanes.lane[row]), "first_row": row, "start_ns": int(lanes.start_ns[row])}
            for row in first_rows
        ],
        "columns": {
            name: pack_column(values, compression_level) for name, values in columns.items()
        },
        "texts": {row: lanes.text[row] for row in np.flatnonzero(lanes.text.astype(bool)).tolist()},
        "gaps": merged,
    }


def get_zone_statistics(
    context: RequestContext, thread: int, span: str
) -> responses.ZoneStatistics | responses.PendingResponse:
    """Return the zone table and the flame graph of one thread."""
    index, (from_ns, to_ns) = context.view.index, context.parse_time_span(span)
    if (sums := index.query_sums(thread, from_ns, to_ns, context.time_budget)) is None:
        return responses.PendingResponse(pending=True)
    muted_sites = {site for site, time_ns in index.capture.muted_ns.items() if time_ns <= to_ns}
    zones: list[responses.ZoneRow] = []
    for row in np.argsort(-sums.by_site.columns[1], kind="stable")[:MAX_TABLE_ROWS].tolist():
        site = int(sums.by_site.keys[row])
        call_count, total_ns, self_ns = map(int, sums.by_site.columns[:, row])
        quantiles_ns = call_count and sums.compute_quantiles_ns(site, (0.5, 0.99))
        median_ns, p99_ns = quantiles_ns or (None, None)
        zones.append(
            {
                "site": site,
                "calls": call_count,
                "total_ns": total_ns,
                "self_ns": self_ns,
                "median_ns": median_ns,
                "p99_ns": p99_ns,
                "is_muted": site in muted_sites,
            }
        )
    missing_ns, counted_to_ns = 0, from_ns
    for gap in index.find_gaps(thread, from_ns, to_ns):
        missing_ns += max(min(gap.end_ns, to_ns) - max(gap.start_ns, counted_to_ns), 0)
        counted_to_ns = max(counted_to_ns, gap.end_ns)
    self_ns_by_path = dict(
        zip(sums.by_path.keys.tolist(), sums.by_path.columns[0].tolist(), strict=True)
    )
    root = index.call_tree.build_nodes(self_ns_by_path, MAX_FLAME_NODES)
    return responses.ZoneStatistics(
        span_ns=to_ns - from_ns,
        missing_ns=missing_ns,
        muted_count=len(muted_sites),
        zones=zones,
        omitted_count=len(sums.by_site.keys) - len(zones),
        flame_nodes=[
            {
                "depth": depth,
                "site": node.site,
                "total_ns": int(node.total_time),
                "self_ns": int(node.self_time),
            }
            for child in root.children
            for depth, node in child.iterate_depth_first()
        ],
    )


def get_zone_times(
    context: RequestContext, thread: int, site: int, first_row: int
) -> responses.ZoneTimes:
    """Return a site's time in as many frames as the time budget allows, or NaN where unknown."""
    index, frames, rows = (
        context.view.index,
        context.summary.frames,
        context.get_ready_rows(first_row),
    )
    start_ns, end_ns = (
        frames.start_ns[rows.start : rows.stop],
        frames.end_ns[rows.start : rows.stop],
    )
    times_ns, row_count = np.zeros(len(rows)), len(rows)
    deadline = time.perf_counter() + context.time_budget.remaining_seconds
    for leaf in index.leaves.get(thread, []) if rows else []:
        first, stop = np.searchsorted(end_ns, leaf.from_ns), np.searchsorted(start_ns, leaf.to_ns)
        if first >= stop:
            continue
        if first and time.perf_counter() > deadline:
            row_count = int(first)
            break
        if (summary := index.get_summary(leaf, TimeBudget(0))) and site not in summary.sites:
            continue
        lanes = index.get_leaf_lanes(leaf)
        calls = np.flatnonzero((lanes.site == site) & (lanes.lane >= 0))
        calls = calls[np.argsort(lanes.start_ns[calls], kind="stable")]
        # The part of a call before this leaf is counted by the previous leaf.
        call_start_ns = np.maximum(lanes.start_ns[calls], leaf.from_ns)
        times_ns[first:stop] += compute_time_in_frames(
            call_start_ns, lanes.end_ns[calls], start_ns[first:stop], end_ns[first:stop]
        )
    for gap in index.find_gaps(thread, 0, index.capture.duration_ns):
        first = np.searchsorted(end_ns, gap.start_ns, "right")
        times_ns[first : np.searchsorted(start_ns, gap.end_ns)] = np.nan
    if site in index.capture.muted_ns:
        times_ns[end_ns >= index.capture.muted_ns[site]] = np.nan
    column = pack_column(times_ns[:row_count], SERVER_COMPRESSION_LEVEL)
    return {"first_row": rows.start, "times_ns": column}


def find_nearest_call(
    context: RequestContext, text: str, from_ns: int, backward: int
) -> responses.SearchResponse:
    """Find the first call after `from_ns`, or the last one before, whose name contains `text`."""
    index = context.view.index
    sites = [
        site.id
        for site in index.capture.sites
        if text.lower() in escape_unprintable(format_qualified_name(site.name)).lower()
    ]
    calls: list[ZoneCall] = []
    for thread, leaves in index.leaves.items():
        first = max(bisect.bisect_right(leaves, from_ns, key=lambda leaf: leaf.from_ns) - 1, 0)
        for leaf in leaves[first::-1] if backward else leaves[first:]:
            if not (summary := index.get_summary(leaf, context.time_budget)):
                return {"pending": True, "call": None}
            if not np.isin(summary.sites, sites).any():
                continue
            lanes = index.get_leaf_lanes(leaf)
            distance_ns = from_ns - lanes.start_ns if backward else lanes.start_ns - from_ns
            starts_in_leaf = (lanes.lane >= 0) & (lanes.count > 0)
            rows = np.flatnonzero(np.isin(lanes.site, sites) & starts_in_leaf & (distance_ns > 0))
            if len(rows):
                row = rows[distance_ns[rows].argmin()]
                site, start_ns, end_ns = map(
                    int, (lanes.site[row], lanes.start_ns[row], lanes.end_ns[row])
                )
                calls.append(ZoneCall(thread=thread, site=site, start_ns=start_ns, end_ns=end_ns))
                break
    nearest = min(calls, key=lambda call: abs(call["start_ns"] - from_ns), default=None)
    return {"pending": False, "call": nearest}
