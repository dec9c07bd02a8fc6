"""Reports a `SimStats`' metrics at the end of a capture, and the time of idle-time GC."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from framemeter.format import budget_counters
from framemeter.reporters.formatting import format_count, format_duration
from framemeter.summary import Summary


class MetricLabel(NamedTuple):
    text: str
    unit: str = ""


# The keys are those of the JSON report.
SIMULATION_LABELS = {
    "sim_fps": MetricLabel("Sim FPS"),
    "physics_fps": MetricLabel("Physics FPS"),
    "total_frame_ms": MetricLabel("Total frame time", "ms"),
    "physics_ms": MetricLabel("Physics time", "ms"),
    "simulation_ms": MetricLabel("Simulation time", "ms"),
    "time_dilation": MetricLabel("Time dilation"),
    "max_time_dilation": MetricLabel("Worst time dilation"),
    "overruns": MetricLabel("Overruns"),
    "dropped_ms": MetricLabel("Time dropped", "ms"),
}
_SHORT_LABELS = {"total_frame_ms": "frame", "physics_ms": "physics", "simulation_ms": "simulation"}


def get_simulation_metrics(summary: Summary) -> dict[str, float | None] | None:
    """Return a value for each key of `SIMULATION_LABELS`, or None without a `SimStats`."""
    counters = summary.counters
    dilation = counters.get(budget_counters.SIM_GAUGES["time_dilation"])
    if dilation is None or dilation.last is None:
        return None

    def sum_counter(name: str) -> float:
        return float(np.nansum(summary.frames.counters.get(name, 0.0)))

    return {
        **{
            key: counters[name].last if name in counters else None
            for key, name in budget_counters.SIM_GAUGES.items()
        },
        "max_time_dilation": dilation.max,
        "overruns": int(sum_counter(budget_counters.SIM_OVERRUNS)),
        "dropped_ms": sum_counter(budget_counters.SIM_DROPPED_MS),
    }


def describe_simulation(summary: Summary) -> Iterator[str]:
    if metrics := get_simulation_metrics(summary):
        rates = [
            f"{metrics[key]:,.1f} {SIMULATION_LABELS[key].text}"
            for key in ("sim_fps", "physics_fps")
            if metrics[key] is not None
        ]
        times = [
            f"{label} {format_duration(metrics[key])}"
            for key, label in _SHORT_LABELS.items()
            if metrics[key] is not None
        ]
        yield f"Simulation, at the end: {', '.join(rates + times)}."
        dropped_ms = metrics["dropped_ms"]
        dropped = f", and {format_duration(dropped_ms)} dropped" if dropped_ms else ""
        yield (
            f"Time dilation: {metrics['time_dilation']:.2f} at the end and "
            f"{metrics['max_time_dilation']:.2f} at worst, with "
            f"{format_count(int(metrics['overruns'] or 0), 'overrun')}{dropped}."
        )
    idle = summary.counters.get(budget_counters.IDLE_GC_MS)
    forced = summary.counters.get(budget_counters.FORCED_GC_MS)
    if idle and forced and idle.total is not None:
        idle_time, forced_time = format_duration(idle.total), "none"
        if forced.total and forced.max:
            longest = format_duration(forced.max)
            forced_time = f"{format_duration(forced.total)} (at most {longest} in a frame)"
        yield f"Idle-time GC: {idle_time} in spare time, and {forced_time} outside it."
