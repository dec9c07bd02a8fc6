"""The terminal report. It starts with the result, and fits one screen."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from framemeter.analysis.cause_groups import CauseGroup
from framemeter.analysis.causes import Cause
from framemeter.analysis.statistics import FrameStatistics, compute_frame_statistics
from framemeter.format import budget_counters, graphics_counters
from framemeter.format.schema.kinds import CounterKind, Level
from framemeter.reporters import graphics, simulation
from framemeter.reporters.formatting import (
    format_count,
    format_duration,
    format_function_name,
    format_location,
    format_ms,
    format_number,
    format_series_suffix,
)
from framemeter.reporters.text.chart import format_chart
from framemeter.reporters.text.findings import format_findings
from framemeter.reporters.text.layout import format_table, make_cause_cells, make_line, print_lines
from framemeter.summary import OVER_BUDGET_FACTOR, Summary, SustainedCost

MAX_GROUPS = 5
MAX_COSTS = 5
MAX_LIST_ITEMS = 4
# From this many draw calls per frame, a slow game's report suggests culling.
MIN_DRAWS_FOR_CULLING = 2000

_NO_FRAMES_HELP = """\
A frame ends at the engine's present call, such as pygame.display.flip(), and it takes two.
For any other loop, name the function that runs once a frame with --frame-function NAME,
or call framemeter.frame() each time round. For a loop in a child process, use run --children."""


def print_report(summary: Summary, console: Console) -> None:
    if summary.statistics is None:
        lines = list(_format_no_frames(summary, console.width))
    else:
        lines = list(_format_report(summary, summary.statistics, console))
    print_lines(console, lines, summary.get_warnings())


def _format_report(
    summary: Summary, statistics: FrameStatistics, console: Console
) -> Iterator[Text]:
    sustained, width = summary.sustained, console.width
    is_mostly_slow = sustained is not None and sustained.share >= 0.5
    if sustained and is_mostly_slow:
        yield from _format_sustained(sustained, width, MAX_COSTS)
    yield _format_headline(summary, statistics)
    yield from _format_hitch_groups(summary.hitch_groups, width)
    if sustained and not is_mostly_slow:
        yield from _format_sustained(sustained, width, 2)
    yield from format_findings(summary.findings, width)
    yield Text()
    yield from format_chart(summary, min(width, 120), console.options.ascii_only)
    yield Text()
    yield from _format_typical_frame(
        statistics, [] if is_mostly_slow else summary.typical_costs, width
    )
    yield from _format_next_step(summary, statistics)
    yield from _format_series_and_counters(summary)
    yield from map(make_line, simulation.describe_simulation(summary))
    yield from map(make_line, graphics.describe_graphics(summary))
    startup = format_duration(summary.startup_ms)
    yield make_line(f"Start-up: {startup}, before the first frame and in none of these figures.")


def _format_headline(summary: Summary, statistics: FrameStatistics) -> Text:
    result = "No hitches."
    if hitch_count := len(summary.analyzer.hitch_rows):
        causes = format_count(len(summary.hitch_groups), "cause")
        result = f"{format_count(hitch_count, 'hitch', 'hitches')}, from {causes}:"
    frames = format_count(statistics.count, "frame") + format_series_suffix(summary.frames.name)
    low_fps, work = statistics.low_1pct_fps, format_duration(statistics.work_ms.p50)
    return make_line(
        f"{frames} at {statistics.fps:,.1f} FPS, 1% low {low_fps:,.{0 if low_fps >= 10 else 1}f}. "
        f"Budget {format_duration(statistics.budget_ms)}, typical work {work}. ",
        "bold",
    ).append(result, "red" if hitch_count else "green")


def _format_hitch_groups(groups: list[CauseGroup], width: int) -> Iterator[Text]:
    rows = []
    for group in groups[:MAX_GROUPS]:
        other_count, extra_ms = group.other_detail_count, group.cause.extra_ms
        suffix = f" and {format_count(other_count, 'other')}" if other_count else ""
        rows.append(
            [
                (format_count(len(group.frames), "time"), ""),
                (f"+{extra_ms:,.0f} ms" if extra_ms >= 10 else f"+{format_ms(extra_ms)} ms", "red"),
                *make_cause_cells(group.cause, suffix),
                (f"worst: frame {group.worst.frame}, {group.worst.duration_ms:,.0f} ms", "dim"),
            ]
        )
    yield from format_table(rows, width, numeric_columns=2)
    if omitted := groups[MAX_GROUPS:]:
        hitches = format_count(sum(len(group.frames) for group in omitted), "hitch", "hitches")
        causes = format_count(len(omitted), "other cause")
        yield make_line(f"  and {hitches} from {causes}: see --json", "dim")


def _format_sustained(sustained: SustainedCost, width: int, max_costs: int) -> Iterator[Text]:
    yield make_line(
        f"Sustained cost: {format_count(sustained.frames, 'frame')} ({sustained.share:.0%}) over "
        f"the {format_duration(sustained.budget_ms)} budget, with "
        f"{format_duration(sustained.work_ms)} of work{':' if sustained.costs else '.'}",
        "bold red",
    )
    yield from _format_costs(sustained.costs, width, max_costs)


def _format_typical_frame(
    statistics: FrameStatistics, costs: list[Cause], width: int
) -> Iterator[Text]:
    present_ms, wait_ms = statistics.present_ms.p50, statistics.wait_ms.p50
    work = f"{format_duration(statistics.work_ms.p50)} of work"
    present = f" ({format_duration(present_ms)} presenting)" if present_ms else ""
    wait = f"{format_duration(wait_ms)} of waiting" if wait_ms else "no waiting"
    yield make_line(f"A typical frame: {work}{present} and {wait}{':' if costs else '.'}")
    yield from _format_costs(costs, width, MAX_COSTS)


def _format_costs(costs: list[Cause], width: int, max_costs: int) -> list[Text]:
    total_ms = sum(cost.extra_ms for cost in costs)
    rows = [
        [
            (format_duration(cost.extra_ms), ""),
            (f"{cost.extra_ms / total_ms:.0%}", "dim"),
            *make_cause_cells(cost, " and its tiny calls" if cost.holds_muted else ""),
        ]
        for cost in costs[:max_costs]
        if cost.extra_ms >= total_ms / 100
    ]
    return format_table(rows, width, numeric_columns=2)


def _format_next_step(summary: Summary, statistics: FrameStatistics) -> Iterator[Text]:
    """Suggest a next step for a slow game whose zones do not show the reason."""
    if statistics.work_ms.p50 <= OVER_BUDGET_FACTOR * statistics.budget_ms:
        return
    draws = summary.counters.get("draw_calls")
    if statistics.present_ms.p50 > statistics.work_ms.p50 / 2:
        is_software = summary.graphics and summary.graphics.is_software
        software = " OpenGL is drawn on the CPU here." if is_software else ""
        yield make_line(
            f"Presenting waits for vsync, the driver or the GPU.{software} "
            "`framemeter bottleneck` finds which."
        )
    elif draws and (draws.mean or 0) >= MIN_DRAWS_FOR_CULLING:
        yield make_line(
            f"{format_number(draws.mean)} things are drawn a frame. If many are off screen, "
            "skip those: `framemeter.render.DrawList` does."
        )


def _format_series_and_counters(summary: Summary) -> Iterator[Text]:
    series = [
        f"{name} {format_count(statistics.count, 'frame')} at {statistics.fps:,.1f}/s, "
        f"p99 {format_duration(statistics.frame_ms.p99)}"
        for name, frames in summary.capture.series.items()
        if frames is not summary.frames and (statistics := compute_frame_statistics(frames))
    ]
    # The graphics and simulation sections show framemeter's own counters.
    counters = [
        f"{name} {format_number(counter.mean)} a frame (max {format_number(counter.max)})"
        if counter.kind == CounterKind.COUNT
        else f"{name} {format_number(counter.last)}"
        for name, counter in summary.counters.items()
        if name not in graphics_counters.GRAPHICS_COUNTERS
        and name not in budget_counters.BUDGET_COUNTERS
    ]
    for title, items in (("Other series", series), ("Counters", counters)):
        if len(items) > MAX_LIST_ITEMS:
            items[MAX_LIST_ITEMS:] = [f"and {len(items) - MAX_LIST_ITEMS} more"]
        if items:
            yield make_line(f"{title}: {'; '.join(items)}.")


def _format_no_frames(summary: Summary, width: int) -> Iterator[Text]:
    capture = summary.capture
    if all(change.level == Level.OFF for change in capture.levels):
        yield make_line("Nothing was recorded: the level was off.", "bold")
        return
    yield make_line(f"No frames were seen in {capture.duration_ns / 1e9:.1f} s.", "bold")
    yield from map(make_line, _NO_FRAMES_HELP.splitlines())
    user_zones = [zone for zone in summary.zones if zone.site.is_user_code]
    if longest := sorted(user_zones, key=lambda zone: zone.self_ms, reverse=True)[:MAX_COSTS]:
        yield make_line("The most time in the program's own code:")
        rows = [
            [
                (format_duration(zone.self_ms), ""),
                (format_function_name(zone.site.name) + " (until muted)" * zone.muted, "bold"),
                (format_location(capture.get_relative_path(zone.site), zone.site.line), "cyan"),
            ]
            for zone in longest
        ]
        yield from format_table(rows, width, numeric_columns=1)
