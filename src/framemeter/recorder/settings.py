"""The options of a recording."""

import math
import os
import sys
from dataclasses import dataclass, fields
from typing import Any

from framemeter.format.constants import MAX_BUDGET_MS, MIN_BUDGET_MS
from framemeter.format.labels import check_labels
from framemeter.format.schema.kinds import Level
from framemeter.instrumentation import errors

LEVEL_VARIABLE = "FRAMEMETER_LEVEL"
MIN_FLIGHT_MB = 0.25
DEFAULT_FLIGHT_MB = 25


@dataclass(frozen=True, eq=False, repr=False)
class Settings:
    """A field that `RunDescription` also declares is stored in the capture."""

    program: str
    root: str  # the program's directory
    level: Level = Level.FULL
    auto: bool = False
    all_calls: bool = False
    budget_ms: float | None = None
    flight_mb: float | None = None  # the flight recorder's size cap; None records everything
    children: bool = False
    frame_function: str | None = None
    overlay: bool = False
    # Hotkeys by action, which override the defaults. None disables all hotkeys.
    keys: dict[str, str] | None = None
    gpu: bool = False
    renderdoc: bool = False
    validate: bool = False
    experiments: bool = False
    idle_gc: bool = False
    filter_gl: bool = False
    labels: dict[str, str] | None = None

    def __post_init__(self) -> None:
        if self.budget_ms is not None and not MIN_BUDGET_MS <= self.budget_ms <= MAX_BUDGET_MS:
            raise ValueError(
                f"budget_ms must be from {MIN_BUDGET_MS} to {MAX_BUDGET_MS}, not {self.budget_ms}"
            )
        if self.flight_mb is not None and not MIN_FLIGHT_MB <= self.flight_mb < math.inf:
            raise ValueError(
                f"the size cap max_mb must be {MIN_FLIGHT_MB} or more, not {self.flight_mb}"
            )
        for field in fields(self):
            # A caller may pass any truthy value, but a capture must store a bool.
            if field.type is bool:
                object.__setattr__(self, field.name, bool(getattr(self, field.name)))
        object.__setattr__(self, "level", parse_level(self.level))
        if self.labels is not None:
            object.__setattr__(self, "labels", check_labels(self.labels))


def create_settings(
    program: str,
    root: str,
    *,
    level: str | None = None,
    flight: bool = False,
    max_mb: float | None = None,
    **options: Any,
) -> Settings:
    """Convert the options of `fm.start` or of a command. `options` are passed to `Settings`."""
    if options.get("all_calls"):
        options["auto"] = True
    return Settings(
        program,
        root,
        level=_get_default_level() if level is None else parse_level(level),
        # Only the flight recorder can enforce a size cap, so `max_mb` implies `flight`.
        flight_mb=DEFAULT_FLIGHT_MB if flight and max_mb is None else max_mb,
        **options,
    )


def get_main_program() -> tuple[str, str]:
    """Return the `program` and `root` settings of the running process."""
    file = getattr(sys.modules.get("__main__"), "__file__", None)
    if not file:
        return "python", os.getcwd()
    return os.path.basename(file), os.path.dirname(os.path.abspath(file))


def parse_level(level: str) -> Level:
    if level not in Level:
        raise ValueError(f"level must be 'off', 'stats' or 'full', not {level!r}")
    return Level(level)


def _get_default_level() -> Level:
    name = os.environ.get(LEVEL_VARIABLE, "").strip().lower() or Level.FULL
    if name not in Level:
        # A player's typing error must not stop a shipped game.
        errors.warn_once(f"{LEVEL_VARIABLE} is {name!r}, not off, stats or full; using full")
        return Level.FULL
    return Level(name)
