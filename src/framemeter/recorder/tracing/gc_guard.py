"""Keeps automatic garbage collections, and so the program's finalizers, off the recorder's threads.

CPython collects on the thread whose allocation takes the young generation's count past its
threshold. While a recorder thread runs, that count is held far below zero. `gc.disable` and
`gc.set_threshold` would do the same, but the program could read them or race with them.

Free-threaded Python instead tests the count after every 512 net allocations of one thread, and
`gc.get_count` resets that thread's count. Loops that accumulate objects call `reset_local_count`.
"""

import gc

from framemeter.instrumentation import errors
from framemeter.instrumentation.cpython_compat import FREE_THREADED, gc_state

# Finite, so that the program still collects while a recorder thread is blocked in a write.
HELD_COUNT = -4_000_000
# A negative count ignores deallocations. Fewer allocations than this are taken to be temporary.
MAX_UNCOUNTED_ALLOCATIONS = 100_000


class CollectionGuard:
    """Holds the young generation's count below zero while any thread has acquired the guard.

    No method allocates a container or makes a call between reading and setting the count. So every
    method is atomic under the GIL, and cannot itself start a collection.
    """

    def __init__(self, young: gc_state.Generation) -> None:
        self._young_generation = young
        self._holders: set[object] = set()
        self._saved_count = 0

    def acquire(self, holder: object) -> None:
        self._holders.add(holder)
        self.reapply_hold()

    def reapply_hold(self) -> None:
        """Holds the count if the guard is acquired. Every collection resets it, and calls this."""
        if self._holders and self._young_generation.count >= 0:
            self._saved_count = self._young_generation.count
            self._young_generation.count = HELD_COUNT

    def release(self, holder: object) -> None:
        self._holders.discard(holder)
        if not self._holders and self._young_generation.count < 0:
            allocation_count = self._young_generation.count - HELD_COUNT
            is_temporary = allocation_count <= MAX_UNCOUNTED_ALLOCATIONS
            self._young_generation.count = self._saved_count + (
                0 if is_temporary else allocation_count
            )


def reset_local_count() -> None:
    if FREE_THREADED:
        gc.get_count()


if not gc_state.IS_SUPPORTED:
    errors.warn_once(
        "this Python's garbage collector is not recognized, so a collection may run on the "
        "recorder's threads"
    )
_guard = CollectionGuard(gc_state.young_generation or gc_state.Generation())
# Bound once: calling a method of an imported object allocates a bound method each time.
acquire, reapply_hold, release = _guard.acquire, _guard.reapply_hold, _guard.release
