"""Reports a collection that only grows, if a function that iterates over it keeps slowing down."""

import ast
import functools
from collections.abc import Callable, Iterator

import numpy as np

from framemeter.analysis.causes import Cause
from framemeter.analysis.frame_analyzer import FrameAnalyzer
from framemeter.findings.collection_growth import source_analysis
from framemeter.findings.finding import Finding, Rule, RuleContext
from framemeter.format.schema.findings import CollectionGrowthRecord, FindingId
from framemeter.format.schema.kinds import SiteKind
from framemeter.instrumentation.source_location import SourceLocation
from framemeter.reader.capture import Capture
from framemeter.reader.model import IntArray
from framemeter.reader.source_locator import SourceMatch, find_source

# Costs are compared between the first and the last of this many ranges of frames.
RANGE_COUNT = 5
MIN_FRAMES = 50
MIN_WORK_INCREASE = 0.1
# At the end, the length and the work must still grow at this fraction of their mean rate.
MIN_FINAL_RATE = 0.4
# A cause counts if it accounts for this fraction of the increase in work.
MIN_CAUSE_FRACTION = 0.08
# The collection may have a bound that it has not reached, so the growth must have lasted this
# many frames and seconds. The second pair also applies if the source cannot be read.
MIN_DURATION_WITH_REMOVAL = (300, 4)
MIN_DURATION_WITH_LIMIT = (3600, 60)
MAX_FILES = 300

type _Parser = Callable[[str], ast.Module | None]


def find_growing_costs(context: RuleContext) -> Iterator[Finding]:
    analyzer = context.analyzer
    capture, frames = analyzer.capture, analyzer.frames
    if frames is not capture.main_series:
        return
    parse_file = functools.cache(functools.partial(_parse_file, capture))
    reported_sites: set[int | None] = set()
    for record in _list_growing_collections(capture):
        rows = analyzer.normal_rows
        rows = rows[frames.number[rows] >= record.sizes[0].frame]
        if len(rows) < MIN_FRAMES or not _is_rising(frames.work_ns[rows]):
            continue
        min_frames, min_seconds = _get_min_duration(capture, record, parse_file)
        seconds = (frames.end_ns[rows[-1]] - frames.start_ns[rows[0]]) / 1e9
        early_rows, *_, late_rows = np.array_split(rows, RANGE_COUNT)
        frame_span = np.median(frames.number[late_rows]) - np.median(frames.number[early_rows])
        if len(rows) < min_frames or seconds < min_seconds or frame_span <= 0:
            continue
        related = [
            (location, cause.site, increase_ms)
            for cause, increase_ms in _list_cost_increases(analyzer, early_rows, late_rows)
            if (location := _locate_iteration(capture, record.variable_name, cause, parse_file))
        ]
        if related and related[0][1] not in reported_sites:
            locations, site_ids, increases_ms = zip(*related, strict=True)
            reported_sites.update(site_ids)
            ms_per_item = sum(increases_ms) / float(frame_span) / _compute_growth_rate(record)
            yield _create_finding(record, locations[0], ms_per_item, int(frames.number[-1]))


def _compute_growth_rate(record: CollectionGrowthRecord, start_index: int = 0) -> float:
    """Return the items per frame from the size at `start_index` to the last one."""
    start, last = record.sizes[start_index], record.sizes[-1]
    return (last.length - start.length) / (last.frame - start.frame)


def _list_growing_collections(capture: Capture) -> list[CollectionGrowthRecord]:
    latest = {record.path: record for record in capture.get_records(CollectionGrowthRecord)}
    growing = [
        record
        for record in latest.values()
        if record.sizes
        and _compute_growth_rate(record, -2) >= MIN_FINAL_RATE * _compute_growth_rate(record)
    ]
    return sorted(growing, key=lambda record: record.sizes[0].frame)


def _get_min_duration(
    capture: Capture, record: CollectionGrowthRecord, parse_file: _Parser
) -> tuple[int, int]:
    files = sorted(
        {capture.get_relative_path(site) for site in capture.sites if site.is_user_code}
    )[:MAX_FILES]
    trees = [tree for tree in map(parse_file, files) if tree]
    name, length = record.variable_name, record.sizes[-1].length
    if not trees or any(source_analysis.has_length_limit(tree, name, length) for tree in trees):
        return MIN_DURATION_WITH_LIMIT
    if any(source_analysis.has_removal(tree, name) for tree in trees):
        return MIN_DURATION_WITH_REMOVAL
    return 0, 0


def _is_rising(work_ns: IntArray) -> bool:
    # Compare the fastest frames of only three ranges, since a busy machine can be slow for long.
    levels = [np.percentile(part, 10) for part in np.array_split(work_ns, 3)]
    steps = np.diff(levels)
    has_risen = levels[-1] > (1 + MIN_WORK_INCREASE) * levels[0]
    return bool(has_risen and steps.min() > 0 and steps[-1] >= MIN_FINAL_RATE * steps.mean())


def _list_cost_increases(
    analyzer: FrameAnalyzer, early_rows: IntArray, late_rows: IntArray
) -> list[tuple[Cause, float]]:
    """Return the causes that are slower in `late_rows`, by descending increase in milliseconds."""
    early_ms = {cost.site: cost.extra_ms for cost in analyzer.compute_costs(early_rows)}
    late_costs = analyzer.compute_costs(late_rows)
    total_ms = sum(cost.extra_ms for cost in late_costs) - sum(early_ms.values())
    increases = [(cost, cost.extra_ms - early_ms.get(cost.site, 0)) for cost in late_costs]
    min_ms = MIN_CAUSE_FRACTION * total_ms
    large = [
        (cost, delta_ms) for cost, delta_ms in increases if cost.file and delta_ms > min_ms > 0
    ]
    return sorted(large, key=lambda increase: increase[1], reverse=True)


def _list_scopes(capture: Capture, cause: Cause) -> list[tuple[str, str]]:
    """Return the file and the name of each function on the stack of `cause`, innermost first."""
    files = {
        site.name: capture.get_relative_path(site)
        for site in capture.sites
        if site.is_user_code and site.kind in (SiteKind.FUNCTION, SiteKind.DECORATED)
    }
    callers = [(files[name], name) for name in reversed(cause.path) if name in files]
    main_scope = (capture.info.program or "", "<module>")
    return list(dict.fromkeys([(str(cause.file), str(cause.function)), *callers, main_scope]))


def _parse_file(capture: Capture, file: str) -> ast.Module | None:
    try:
        source = find_source(capture, file)
        return ast.parse(source.text) if source and source.match != SourceMatch.DIFFERENT else None
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return None


def _locate_iteration(
    capture: Capture, name: str, cause: Cause, parse_file: _Parser
) -> SourceLocation | None:
    """Return the line on the stack of `cause` that iterates over the collection `name`, if any."""
    if parse_file(str(cause.file)) is None:
        return SourceLocation(str(cause.file), cause.line or 0, str(cause.function))
    for file, function in _list_scopes(capture, cause):
        if tree := parse_file(file):
            max_line = cause.line if cause.exact and function == cause.function else None
            if location := source_analysis.find_iteration(tree, file, function, name, max_line):
                return location
    return None


def _create_finding(
    record: CollectionGrowthRecord, location: SourceLocation, ms_per_item: float, end_frame: int
) -> Finding:
    first, _, last = record.sizes
    end_ms = ms_per_item * (last.length + _compute_growth_rate(record) * (end_frame - last.frame))
    return Finding(
        FindingId.GROWING_COST,
        *location,
        end_ms / 2,
        f"`{record.variable_name}` only grows, and going through it takes ever longer: "
        f"{end_ms:,.2f} ms a frame by the end.",
        f"It went from {first.length:,} items in frame {first.frame:,} to {last.length:,} in "
        f"frame {last.frame:,}, and its oldest never left.",
        "Remove items when they are done with or off the screen (for a sprite, with kill()), or "
        "give the collection a limit.",
    )


RULES: dict[FindingId, Rule] = {FindingId.GROWING_COST: find_growing_costs}
