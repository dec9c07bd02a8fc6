"""Moves garbage collection into the idle time between frames."""

import gc
import time
import weakref

from framemeter.budget.gc_policy import CollectionPolicy
from framemeter.budget.loop_recorder import WaitZone
from framemeter.format.budget_counters import FORCED_GC_MS, IDLE_GC_MS
from framemeter.instrumentation import errors
from framemeter.instrumentation.cpython_compat import FREE_THREADED
from framemeter.instrumentation.hook_list import FIRST, Hook
from framemeter.recorder.tracing import counters, frame_hooks, frames
from framemeter.recorder.tracing.state import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from framemeter.recorder.recording import Recording

# An engine's frames trigger no collection for this long after a FixedStep has offered idle time.
_LOOP_TIMEOUT_SECONDS = 1.0

# The FixedStep loops with `wait=True`. They know their idle time without a recording.
paced_loops: weakref.WeakSet[object] = weakref.WeakSet()
_is_enabled = False
_policy: CollectionPolicy | None = None
_frame_hook: Hook | None = None
_last_loop_time = -_LOOP_TIMEOUT_SECONDS
_wait_zone = WaitZone("idle-time garbage collection")


def enable() -> None:
    """Collects in idle time from the next frame on. That frame freezes all live objects."""
    from framemeter.session import session

    if _try_enable() and not paced_loops:
        session.add_subscriber(_install_hooks)


def disable() -> None:
    """Restores the interpreter's collection thresholds, and unfreezes all objects."""
    global _is_enabled, _policy
    from framemeter.session import session

    if _policy:
        _policy.close()
    _is_enabled, _policy = False, None
    session.remove_subscriber(_install_hooks)


def is_enabled() -> bool:
    return _is_enabled


def loaded() -> None:
    """Runs a full collection now, and freezes the survivors. Call it when loading has finished."""
    if _policy:
        _policy.collect_and_freeze()
    else:
        start_policy()


def enable_for_recording(recording: Recording) -> None:
    """Implements `framemeter run --idle-gc`."""
    if _try_enable():
        _install_hooks(recording)


def start_policy() -> None:
    """Takes over collection from the interpreter, on the first call after `enable`."""
    global _policy
    if _is_enabled and _policy is None and gc.isenabled():
        _policy = CollectionPolicy()
        _policy.collect_and_freeze()
        _count_collection_time(0.0, 0.0)  # the report shows its line even with no collection


def collect_for_loop(idle_seconds: float) -> None:
    """Runs a collection if one is due, given a FixedStep's time until its next step."""
    global _last_loop_time
    _last_loop_time = time.perf_counter()
    _collect_if_due(idle_seconds)


def _try_enable() -> bool:
    global _is_enabled
    if FREE_THREADED:
        errors.warn_once("idle-time GC is off: free-threaded Python has only full collections")
    _is_enabled = not FREE_THREADED
    return _is_enabled


def _install_hooks(recording: Recording) -> None:
    global _frame_hook

    def start_policy_once() -> None:
        startup_hook.remove()
        start_policy()

    if not (_frame_hook and _frame_hook.is_registered):
        # Before the boundary, so that the first full collection is part of startup.
        startup_hook = frame_hooks.before_boundary.add(start_policy_once, FIRST)
        _frame_hook = frame_hooks.after_frame.add(_collect_after_frame)


def _collect_after_frame() -> None:
    """Uses the engine's idle time: its next limiter or vsync wait is shorter by the same amount."""
    if _is_enabled and time.perf_counter() - _last_loop_time > _LOOP_TIMEOUT_SECONDS:
        frame = frames.main_series.recent[-1]
        budget_ticks = state.convert_to_ticks(state.budget_ns)
        # Unlike work, this includes framemeter's overhead, which is not available for collection.
        busy_ticks = frame.end - frame.start - frame.wait
        if frame.present > frame.wait and busy_ticks < 1.1 * budget_ticks:
            busy_ticks -= frame.present  # the present waited for vsync
        _collect_if_due(max(budget_ticks - busy_ticks, 0) / state.ticks_per_ns / 1e9)


def _collect_if_due(idle_seconds: float) -> None:
    start_policy()
    # Respect a program's call of gc.disable().
    if not (_policy and gc.isenabled() and (plan := _policy.plan_collection(idle_seconds))):
        return
    start = time.perf_counter()
    if plan.fits:
        _wait_zone.max_seconds = idle_seconds
        state.in_idle_collection = True
        try:
            with _wait_zone:
                plan.collect()
        finally:
            state.in_idle_collection = False
    else:
        plan.collect()
    elapsed_seconds = time.perf_counter() - start
    used_idle_seconds = min(elapsed_seconds, idle_seconds) if plan.fits else 0.0
    _count_collection_time(used_idle_seconds, elapsed_seconds - used_idle_seconds)


def _count_collection_time(idle_seconds: float, forced_seconds: float) -> None:
    counters.count(IDLE_GC_MS, 1000 * idle_seconds)
    counters.count(FORCED_GC_MS, 1000 * forced_seconds)
