"""Decides which garbage collection, if any, to run in a frame's idle time.

It uses only operations that CPython's incremental and generational collectors share: a young
collection, a full collection, and freezing, which excludes objects from both. An "old" collection
here is a full collection of the objects that are not frozen. All thresholds are object counts.
"""

import gc
import sys
import time
from collections.abc import Callable

YOUNG_THRESHOLD = 1000
YOUNG_FORCED_THRESHOLD = 4000
# The interpreter's own trigger stays active for periods with no frames, such as loading.
INTERPRETER_THRESHOLD = 50_000
OLD_THRESHOLD = 2000
OLD_OVERDUE_THRESHOLD = 10_000
OLD_FORCED_THRESHOLD = 20_000
# The heap growth at which frozen objects are collected too. CPython uses the same ratio for its
# oldest generation.
GROWTH_RATIO = 0.25
# A few objects may hold much memory, so a collection that fits runs this often at any count.
MAX_INTERVAL_SECONDS = 10.0
# A collection fits if the idle time is at least this multiple of its estimated duration.
SAFETY_FACTOR = 1.5


def _get_young_count() -> int:
    # The recorder keeps the count negative while one of its threads runs.
    return max(gc.get_count()[0], 0)


class CollectionPlan:
    """A collection to run now, and whether it is expected to fit in the idle time."""

    # Not a dataclass, whose generated constructor would appear in a capture as a zone.
    def __init__(self, collect: Callable[[], None], fits: bool) -> None:
        self.collect = collect
        self.fits = fits


class CollectionPolicy:
    """Raises the interpreter's threshold and plans collections instead, until `close`."""

    def __init__(self, clock: Callable[[], float] = time.perf_counter) -> None:
        self._clock = clock
        self._thresholds = gc.get_threshold()
        self._frozen_count = 0
        self._old_count = 0  # objects that survived the last old collection, and are not frozen
        self._promoted_count = 0  # objects that survived a young collection since then
        self._seconds_per_object = self._full_seconds = 0.0
        self._last_old_time = self._last_full_time = 0.0
        self._blocks_after_old = self._blocks_after_full = 0
        # Any collection adds a key. A Python callback would swallow a Ctrl+C during a collection.
        self._collection_events: dict[str, object] = {}
        gc.callbacks.append(self._collection_events.__setitem__)
        gc.set_threshold(max(INTERPRETER_THRESHOLD, self._thresholds[0]), *self._thresholds[1:])

    def close(self) -> None:
        if self._collection_events.__setitem__ in gc.callbacks:
            gc.callbacks.remove(self._collection_events.__setitem__)
        gc.set_threshold(*self._thresholds)
        gc.unfreeze()

    def plan_collection(self, idle_seconds: float) -> CollectionPlan | None:
        """Returns the collection that is due now, or None."""
        if self._collection_events:
            # A collection started elsewhere has reset the young count, as happens during loading.
            self._collection_events.clear()
            block_count = sys.getallocatedblocks()
            self._promoted_count = max(self._promoted_count, block_count - self._blocks_after_old)
            has_grown = block_count > (1 + GROWTH_RATIO) * self._blocks_after_full
            if has_grown and self._promoted_count > INTERPRETER_THRESHOLD:
                return CollectionPlan(self.collect_and_freeze, fits=False)
        young_count = _get_young_count()
        old_count, promoted_count = self._old_count, self._promoted_count
        now, safe_seconds = self._clock(), idle_seconds / SAFETY_FACTOR
        unfrozen_count = young_count + promoted_count + old_count
        old_seconds = unfrozen_count * self._seconds_per_object

        has_grown = old_count > GROWTH_RATIO * self._frozen_count
        fits = self._full_seconds + old_seconds < safe_seconds
        if fits and (has_grown or now - self._last_full_time > MAX_INTERVAL_SECONDS):
            return CollectionPlan(self.collect_and_freeze, fits=True)
        if has_grown and old_count > OLD_FORCED_THRESHOLD:
            return CollectionPlan(self.collect_and_freeze, fits=False)

        # An overdue collection needs no safety margin: a further delay would only lengthen it.
        is_overdue = promoted_count > OLD_OVERDUE_THRESHOLD
        fits = old_seconds < (idle_seconds if is_overdue else safe_seconds)
        is_due = promoted_count > max(OLD_THRESHOLD, GROWTH_RATIO * old_count)
        if fits and (is_due or now - self._last_old_time > MAX_INTERVAL_SECONDS):
            return CollectionPlan(self._collect_old, fits=True)
        # One that does not fit is deferred until its size has doubled, or the whole heap has grown.
        is_urgent = promoted_count > old_count or unfrozen_count > GROWTH_RATIO * self._frozen_count
        if is_due and is_urgent and promoted_count > OLD_FORCED_THRESHOLD:
            return CollectionPlan(self._collect_old, fits=False)

        fits = young_count * self._seconds_per_object < safe_seconds
        if young_count >= (YOUNG_THRESHOLD if fits else YOUNG_FORCED_THRESHOLD):
            return CollectionPlan(self._collect_young, fits)
        return None

    def _collect_young(self) -> None:
        young_count = _get_young_count()
        self._promoted_count += max(young_count - gc.collect(0), 0)
        self._collection_events.clear()

    def _collect_old(self) -> None:
        start = self._clock()
        freed_count = gc.collect()
        self._old_count, self._promoted_count = len(gc.get_objects()), 0
        self._blocks_after_old = sys.getallocatedblocks()
        self._collection_events.clear()
        self._last_old_time = self._clock()
        if self._old_count + freed_count >= OLD_THRESHOLD:
            seconds = (self._last_old_time - start) / (self._old_count + freed_count)
            # The estimate can at most double, so one preempted collection cannot block later ones.
            self._seconds_per_object = min(seconds, 2 * self._seconds_per_object or seconds)

    def collect_and_freeze(self) -> None:
        """Collects all objects, including frozen ones, and freezes the survivors."""
        start = self._clock()
        gc.unfreeze()
        freed_count = gc.collect()
        gc.freeze()
        self._frozen_count, self._old_count, self._promoted_count = gc.get_freeze_count(), 0, 0
        self._blocks_after_old = self._blocks_after_full = sys.getallocatedblocks()
        self._collection_events.clear()
        self._last_old_time = self._last_full_time = self._clock()
        self._full_seconds = self._last_full_time - start
        self._seconds_per_object = self._full_seconds / max(self._frozen_count + freed_count, 1)
