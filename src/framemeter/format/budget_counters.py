"""The names of the counters that `framemeter.budget` records."""

from dataclasses import dataclass, fields


@dataclass(frozen=True, slots=True)
class SimFigures:
    """The metrics of a `SimStats`. Each is None until it has been measured."""

    sim_fps: float | None
    physics_fps: float | None
    total_frame_ms: float | None
    physics_ms: float | None
    simulation_ms: float | None
    time_dilation: float | None


SIM_GAUGES = {field.name: f"simulation.{field.name}" for field in fields(SimFigures)}
SIM_OVERRUNS = "simulation.overruns"
SIM_DROPPED_MS = "simulation.dropped_ms"
IDLE_GC_MS = "idle_gc.spare_ms"
FORCED_GC_MS = "idle_gc.forced_ms"
BUDGET_COUNTERS = frozenset(
    (*SIM_GAUGES.values(), SIM_OVERRUNS, SIM_DROPPED_MS, IDLE_GC_MS, FORCED_GC_MS)
)
