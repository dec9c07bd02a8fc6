"""Parses budgets from `check`'s options, `[tool.framemeter]` and the pytest fixture."""

import difflib
import numbers
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class Metric(StrEnum):
    FRAME_TIME = "frame"
    WORK = "work"
    HITCH_COUNT = "hitches"
    FPS = "fps"
    FRAME_COUNT = "frames"
    ZONE = "zone"
    COUNTER = "counter"


class Statistic(StrEnum):
    MEAN = "mean"
    P50 = "p50"
    P95 = "p95"
    P99 = "p99"
    MAX = "max"


STATISTICS = tuple(Statistic)
# The keys whose value is one limit.
_SCALAR_KEYS = {
    "max-p50": (Metric.FRAME_TIME, Statistic.P50),
    "max-p95": (Metric.FRAME_TIME, Statistic.P95),
    "max-p99": (Metric.FRAME_TIME, Statistic.P99),
    "max-frame": (Metric.FRAME_TIME, Statistic.MAX),
    "max-work-p50": (Metric.WORK, Statistic.P50),
    "max-work-p95": (Metric.WORK, Statistic.P95),
    "max-work-p99": (Metric.WORK, Statistic.P99),
    "max-work": (Metric.WORK, Statistic.MAX),
    "max-hitches": (Metric.HITCH_COUNT, None),
    "min-fps": (Metric.FPS, None),
    "min-frames": (Metric.FRAME_COUNT, None),
}
# The keys whose value maps names to limits.
_TABLE_KEYS = {"max-zone": Metric.ZONE, "max-counter": Metric.COUNTER}
_KEYS = (*_SCALAR_KEYS, *_TABLE_KEYS, "series")
_MAX_LIMIT = 1e300


class BudgetError(ValueError):
    """A budget is invalid, or a capture cannot show whether it was met."""


@dataclass(frozen=True)
class Budget:
    """A limit on one metric. `name` is that of a zone or a counter."""

    key: str
    metric: Metric
    statistic: Statistic | None
    name: str | None
    limit: float

    @property
    def is_minimum(self) -> bool:
        return self.metric in (Metric.FPS, Metric.FRAME_COUNT)


@dataclass(frozen=True)
class BudgetConfig:
    budgets: tuple[Budget, ...] = ()
    series: str | None = None

    def with_defaults(self, defaults: BudgetConfig) -> BudgetConfig:
        """Return these budgets, and those of `defaults` that these do not override."""
        merged = {(b.key, b.name, b.statistic): b for b in (*defaults.budgets, *self.budgets)}
        series = defaults.series if self.series is None else self.series
        return BudgetConfig(tuple(merged.values()), series)


def parse_config(table: Mapping[str, object]) -> BudgetConfig:
    """Return the budgets in `table`, whose keys may use hyphens or underscores."""
    budgets: list[Budget] = []
    series, seen_keys = None, set()
    for raw_key, value in table.items():
        key = raw_key.replace("_", "-")
        if key not in _KEYS:
            keys = [each.replace("-", "_") for each in _KEYS] if "_" in raw_key else _KEYS
            raise BudgetError(f"there is no budget {raw_key!r}. {suggest_names(raw_key, keys)}")
        if key in seen_keys:
            raise BudgetError(f"{key} is given twice")
        seen_keys.add(key)
        if key == "series":
            if not isinstance(value, str):
                raise BudgetError(f"series must be a name, not {value!r}")
            series = value
        elif key in _SCALAR_KEYS:
            metric, statistic = _SCALAR_KEYS[key]
            budgets.append(
                Budget(key, metric, statistic, None, _parse_limit(raw_key, metric, value))
            )
        elif isinstance(value, Mapping) and value:
            budgets += _parse_named_limits(key, value, "")
        else:
            raise BudgetError(
                f"{raw_key} must map {_TABLE_KEYS[key]} names to limits, not {value!r}"
            )
    return BudgetConfig(tuple(budgets), series)


def _parse_named_limits(key: str, table: Mapping[object, object], prefix: str) -> Iterator[Budget]:
    """TOML turns an unquoted `Physics.Step` into nested tables, so their keys are joined again."""
    metric = _TABLE_KEYS[key]
    for part, value in table.items():
        name = f"{prefix}.{part}" if prefix else str(part)
        if isinstance(value, Mapping) and value:
            yield from _parse_named_limits(key, value, name)
            continue
        limit = _parse_limit(f"{key} {name!r}", metric, value)
        if prefix and part in STATISTICS:
            yield Budget(key, metric, Statistic(str(part)), prefix, limit)
        else:
            yield Budget(key, metric, Statistic.MAX, name, limit)


def _parse_limit(label: str, metric: Metric, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise BudgetError(f"{label} must be a number, with no unit or quotes, not {value!r}")
    if not abs(value) < _MAX_LIMIT:  # type: ignore[operator]
        raise BudgetError(f"{label} must be a finite number, not {value!r:.40}")
    limit = float(value)
    if limit < 0 and metric != Metric.COUNTER:
        raise BudgetError(f"{label} must be 0 or more, not {limit:g}")
    if metric in (Metric.HITCH_COUNT, Metric.FRAME_COUNT) and not limit.is_integer():
        raise BudgetError(f"{label} must be an integer, not {limit:g}")
    return limit


def suggest_names(unknown_name: str, known_names: Iterable[str], max_listed: int = 14) -> str:
    """Return a sentence with the names closest to `unknown_name`, or else the first few names."""
    names = list(dict.fromkeys(known_names))
    matches = [name for name in names if name.lower().endswith(f".{unknown_name.lower()}")][:3]
    matches = matches or difflib.get_close_matches(unknown_name, names, cutoff=0.7)
    if matches:
        return f"Did you mean {' or '.join(map(repr, matches))}?"
    suffix = ", and more" if len(names) > max_listed else ""
    return f"Known: {', '.join(map(repr, names[:max_listed])) or 'none'}{suffix}."


def read_config(path: Path) -> BudgetConfig | None:
    """Return the budgets in the TOML file at `path`, or None if it has no `[tool.framemeter]`."""
    try:
        tools = tomllib.loads(path.read_text("utf-8-sig")).get("tool")
        if not isinstance(tools, dict) or "framemeter" not in tools:
            return None
        if not isinstance(tools["framemeter"], dict):
            raise BudgetError(
                "tool.framemeter must be one table, with the header [tool.framemeter]"
            )
        return parse_config(tools["framemeter"])
    except UnicodeDecodeError:
        raise BudgetError(f"{path} must be encoded as UTF-8, as TOML requires") from None
    except ValueError as error:
        raise BudgetError(f"{path}: {error}") from None


def find_nearest_config(directory: Path) -> BudgetConfig:
    """Return the budgets of the nearest pyproject.toml that has any, at or above `directory`."""
    for ancestor in (directory, *directory.parents):
        path = ancestor / "pyproject.toml"
        if path.is_file() and (budgets := read_config(path)):
            return budgets
    return BudgetConfig()
