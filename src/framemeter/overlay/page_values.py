"""The counters and simulation figures that the overlay lists, formatted as text."""

import math
from typing import NamedTuple

from framemeter.format import graphics_counters
from framemeter.format.budget_counters import BUDGET_COUNTERS
from framemeter.overlay.graph import GPU_COUNTER
from framemeter.overlay.timeline import get_counter_value
from framemeter.recorder.history import get_simulation_metrics
from framemeter.recorder.tracing import counters, frames

DRAW_COUNTER = "draw_calls"
UNKNOWN_VALUE = "—"
# The header, the legend and the simulation rows show these.
_UNLISTED_COUNTERS = {DRAW_COUNTER, GPU_COUNTER, "gpu_ms_frame", *BUDGET_COUNTERS}


class LabeledValue(NamedTuple):
    label: str
    value: str


def get_latest_counter(name: str) -> float | None:
    return (
        get_counter_value(frames.main_series.recent[-1], name)
        if frames.main_series.recent
        else None
    )


def list_counter_cells(include_graphics: bool) -> list[LabeledValue]:
    """Return the program's counters, followed by the graphics counters that are not zero."""
    values = frames.main_series.recent[-1].counters if frames.main_series.recent else ()
    user_cells, graphics_cells = [], []
    for counter, value in zip(counters.table, values, strict=False):
        if counter.name in _UNLISTED_COUNTERS:
            continue
        if counter.name not in graphics_counters.GRAPHICS_COUNTERS:
            user_cells.append(LabeledValue(counter.name, format_number(value)))
        elif include_graphics and value:
            graphics_cells.append(LabeledValue(counter.name, format_number(value)))
    return user_cells + graphics_cells


def list_simulation_cells() -> list[LabeledValue]:
    figures = get_simulation_metrics()
    if figures is None:
        return []
    dilation = figures.time_dilation
    cells = [
        LabeledValue("sim FPS", _format_rate(figures.sim_fps)),
        LabeledValue("dilation", UNKNOWN_VALUE if dilation is None else f"{dilation:.2f}"),
        LabeledValue("simulation", format_duration(figures.simulation_ms)),
        LabeledValue("total frame", format_duration(figures.total_frame_ms)),
    ]
    if figures.physics_ms is not None:
        cells.append(LabeledValue("physics", format_duration(figures.physics_ms)))
        cells.append(LabeledValue("physics FPS", _format_rate(figures.physics_fps)))
    return cells


def format_ms(time_ms: float) -> str:
    return f"{time_ms:,.{2 if time_ms < 0.995 else 1 if time_ms < 99.95 else 0}f}"


def format_duration(time_ms: float | None) -> str:
    return UNKNOWN_VALUE if time_ms is None else f"{format_ms(time_ms)} ms"


def format_number(value: float | None) -> str:
    if value is None or math.isnan(value):
        return UNKNOWN_VALUE
    has_no_decimals = value.is_integer() or abs(value) >= 1000
    return f"{value:,.0f}" if has_no_decimals and abs(value) < 1e10 else f"{value:.4g}"


def _format_rate(rate: float | None) -> str:
    return UNKNOWN_VALUE if rate is None else f"{rate:,.1f}"
