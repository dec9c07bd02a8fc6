"""Estimates the duration of a task's next step from earlier steps of the same kind."""

from collections import OrderedDict, deque
from collections.abc import Hashable

MAX_SAMPLE_COUNT = 32
MAX_MODEL_COUNT = 4096
# With at least this many samples, the slowest is ignored as an outlier, such as a first call or a
# preemption.
MIN_SAMPLES_FOR_OUTLIER = 5


class _LinearModel:
    """A linear fit of duration to size, shifted up to cover nearly all recent samples."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, float]] = deque(maxlen=MAX_SAMPLE_COUNT)
        self._line: tuple[float, float] | None = None

    def add_sample(self, size: float, seconds: float) -> None:
        self._samples.append((size, seconds))
        self._line = None

    def estimate_seconds(self, size: float) -> float:
        if self._line is None:
            self._line = self._fit_line()
        intercept, slope = self._line
        return max(intercept + slope * size, 0.0)

    def _fit_line(self) -> tuple[float, float]:
        samples = sorted(self._samples)
        half = len(samples) // 2
        # The median slope between the smaller and the larger half, which is robust to outliers.
        # It is taken by index, because importing `statistics` would slow the game's startup.
        slopes = sorted(
            [
                (large_seconds - small_seconds) / (large_size - small_size)
                for (small_size, small_seconds), (large_size, large_seconds) in zip(
                    samples, samples[half:], strict=False
                )
                if large_size > small_size
            ]
        )
        if slopes:
            slope = max(slopes[len(slopes) // 2], 0.0)
        else:
            size, seconds = samples[half]
            slope = seconds / size if size else 0.0
        intercepts = sorted([seconds - slope * size for size, seconds in samples])
        return intercepts[-2 if len(intercepts) >= MIN_SAMPLES_FOR_OUTLIER else -1], slope


class CostModel:
    """Models by task name and step kind. A new name uses the model for all steps of its kind."""

    def __init__(self) -> None:
        self._models: OrderedDict[Hashable, _LinearModel] = OrderedDict()

    def estimate_seconds(self, name: str, kind: Hashable, size: float | None) -> float | None:
        """Returns None if no step of this kind has run."""
        model = self._models.get((name, kind)) or self._models.get((None, kind))
        return model.estimate_seconds(size or 0.0) if model else None

    def add_sample(self, name: str, kind: Hashable, size: float | None, seconds: float) -> None:
        for key in ((name, kind), (None, kind)):
            if key not in self._models:
                self._models[key] = _LinearModel()
            self._models[key].add_sample(size or 0.0, seconds)
            self._models.move_to_end(key)
        while len(self._models) > MAX_MODEL_COUNT:
            self._models.popitem(last=False)
