"""Tools for staying within a frame budget. They need no recording, and appear in one if it runs.

`idle_gc` and `metrics` are modules of this package.
"""

from framemeter.budget.fixed_step import AsyncFixedStep, FixedStep, StepTime
from framemeter.budget.sim_stats import SimStats

__all__ = ["AsyncFixedStep", "FixedStep", "Scheduler", "SimStats", "StepTime", "Task"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from framemeter.budget.scheduler import Scheduler
    from framemeter.budget.tasks import Task
else:
    # Imported lazily: they load `logging` and other modules, which would shadow a game's own
    # modules of those names under `run --idle-gc`.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from framemeter.budget import scheduler

        return getattr(scheduler, name)
