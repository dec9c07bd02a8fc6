"""The definitions of work, of a hitch and of the 1% low, shared by the recorder and the reader.

All arguments of a call must be in the same unit of time. `compute_work` and `is_hitch` accept
numbers or NumPy arrays, although this module imports only the standard library.
"""

from collections.abc import Iterable, Sequence

TYPE_CHECKING = False  # importing typing would slow the start of the profiled process
if TYPE_CHECKING:
    from typing import Any

# A hitch is longer than this many times both the budget and the median of its window.
HITCH_FACTOR = 1.5
# The number of frames in the window on each side of the frame being tested.
HITCH_WINDOW_FRAMES = 30


def compute_work[Time](duration: Time, wait: Time, overhead: Time) -> Time:
    """Return a frame's duration less its pacing wait and framemeter's overhead, at least 0."""
    work: Any = duration - wait - overhead  # type: ignore[operator]
    # Unlike max(), this expression also applies to each element of an array.
    return work - work * (work < 0)  # type: ignore[no-any-return]


def is_hitch(duration: Any, budget: Any, typical_duration: Any) -> Any:
    """Test a frame against its budget and the typical duration of the frames around it."""
    return (duration > HITCH_FACTOR * budget) & (duration > HITCH_FACTOR * typical_duration)


def is_hitch_in_window(duration: float, budget: float, window: Iterable[float]) -> bool:
    """Test a frame against the median of `window`, the durations of the frames around it.

    `window` excludes the frame itself, and is read only if `duration` is far over `budget`.
    An empty `window` leaves only the test against `budget`.
    """
    if not is_hitch(duration, budget, budget):
        return False
    durations = sorted(window) or [budget]
    median = (durations[(len(durations) - 1) // 2] + durations[len(durations) // 2]) / 2
    return bool(is_hitch(duration, budget, median))


def compute_one_percent_low_fps(sorted_durations: Sequence[int], units_per_second: float) -> float:
    """Return the frame rate of the slowest 1% of frames, rounding their count up.

    `sorted_durations` is in ascending order and is not empty.
    """
    slowest = sorted_durations[-len(sorted_durations) // 100 :]
    return float(units_per_second / max(sum(slowest) / len(slowest), 1))
