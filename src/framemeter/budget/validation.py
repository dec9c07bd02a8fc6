"""Argument validation, and the rounding tolerance of clock readings."""

import math
from collections.abc import Callable
from typing import SupportsFloat

type ClockFunction = Callable[[], float]  # returns seconds


def check_number(name: str, value: object, minimum: float, maximum: float = math.inf) -> float:
    """Returns `value` as a finite float within the limits. `name` is the parameter's name."""
    if isinstance(value, bool) or not isinstance(value, SupportsFloat):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if not (minimum <= number <= maximum and math.isfinite(number)):
        if maximum < math.inf:
            expected = f"from {minimum:,g} to {maximum:,.0f}"
        else:
            expected = f"finite and at least {minimum:g}" if minimum > -math.inf else "finite"
        raise ValueError(f"{name} must be {expected}, not {value!r}")
    return number


def check_integer(name: str, value: object, minimum: int, maximum: int) -> int:
    number = check_number(name, value, minimum, maximum)
    if not number.is_integer():
        raise ValueError(f"{name} must be an integer, not {value!r}")
    return int(number)


def check_callable[F](name: str, value: F) -> F:
    if not callable(value):
        raise TypeError(f"{name} must be callable, not {value!r}")
    return value


def get_rounding_tolerance(clock_seconds: float) -> float:
    """Returns the rounding error, in seconds, of a sum of durations near this clock reading."""
    return 1e-9 + 4 * math.ulp(clock_seconds)
