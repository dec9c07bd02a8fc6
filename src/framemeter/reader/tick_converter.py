"""Converts ticks of the recorder's clock to nanoseconds since the recording began."""

import numpy as np
from numpy.typing import ArrayLike

from framemeter.reader.model import MAX_TIME_NS, FloatArray, IntArray

# Times after the last anchor, as in a truncated file, are extrapolated this far.
_EXTRAPOLATION_NS = 1e12


class TickConverter:
    """Interpolates linearly between anchors, which are ticks with a known time."""

    def __init__(self, first_tick: int) -> None:
        self._first_tick = first_tick
        self._anchor_ticks = [0]  # relative to `first_tick`
        self._anchor_ns = [0]
        self._table: tuple[FloatArray, FloatArray] | None = None

    @property
    def last_anchor_ns(self) -> int:
        return self._anchor_ns[-1]

    def add_anchor(self, tick: int, time_ns: int) -> None:
        """Ignore an anchor that is not later than the last one."""
        tick -= self._first_tick
        if tick > self._anchor_ticks[-1] and MAX_TIME_NS > time_ns > self.last_anchor_ns:
            self._anchor_ticks.append(tick)
            self._anchor_ns.append(time_ns)
            self._table = None

    def convert_ticks(self, ticks: ArrayLike) -> IntArray:
        if self._table is None:
            scale = 1 + _EXTRAPOLATION_NS / self.last_anchor_ns
            self._table = (
                np.array([*self._anchor_ticks, self._anchor_ticks[-1] * scale]),
                np.array([*self._anchor_ns, self.last_anchor_ns * scale]),
            )
        relative_ticks = np.asarray(ticks, np.int64) - self._first_tick
        return np.asarray(np.interp(relative_ticks, *self._table)).astype(np.int64)
