"""Time that a frame lost to something else: another thread, or the system."""

import bisect
from collections import Counter
from dataclasses import replace

import numpy as np

from framemeter.analysis.causes import GARBAGE_COLLECTION, Cause, CauseKind, locate_cause
from framemeter.analysis.statistics import compute_off_cpu_ns
from framemeter.format.schema.kinds import SiteKind, get_gc_generation
from framemeter.reader.capture import Capture
from framemeter.reader.model import Frames, Site, Stall, Zones

_SYSTEM_KINDS = (SiteKind.LOAD, SiteKind.IMPORT, SiteKind.PRESENT, SiteKind.BLOCKING)
# The native calls in which the window system runs its own loop while a title bar is held.
_EVENT_PUMPS = (
    "pygame.event.get",
    "pygame.event.pump",
    "pygame.event.poll",
    "pygame.event.peek",
    "pygame.event.clear",
    "glfw.poll_events",
    "glfwPollEvents",
    "DispatchMessageW",
    "DefWindowProcW",
    "PollInputEvents",
)
MIN_DRAG_MS = 50


def compute_idle_ns(frames: Frames, row: int, normal_rows: list[int]) -> float | None:
    """How much longer than usual the frame's thread was off the CPU, beyond its pacing wait."""
    if frames.cpu_ns[row] < 0:
        return None
    idle = compute_off_cpu_ns(frames, [row, *normal_rows])
    if not normal_rows:
        return float(idle[0])
    overslept = max(frames.wait_ns[row] - np.median(frames.wait_ns[normal_rows]), 0)
    return float(max(idle[0] - np.median(idle[1:]), 0) + overslept)


def find_stalls(capture: Capture, start_ns: int, end_ns: int) -> list[Stall]:
    stalls = capture.stalls
    first = bisect.bisect_right(stalls, start_ns, key=lambda stall: stall.end_ns)
    return stalls[first : bisect.bisect_left(stalls, end_ns, key=lambda stall: stall.start_ns)]


def find_gil_cause(capture: Capture, frames: Frames, row: int, limit_ns: float) -> Cause | None:
    """The thread that held the GIL, for at most `limit_ns` of the frame."""
    start_ns, end_ns = int(frames.start_ns[row]), int(frames.end_ns[row])
    held: Counter[int] = Counter()
    site_ns: Counter[tuple[int, int]] = Counter()
    for stall in find_stalls(capture, start_ns, end_ns):
        if stall.thread:
            overlap_ns = min(stall.end_ns, end_ns) - max(stall.start_ns, start_ns)
            held[stall.thread] += min(overlap_ns, stall.cpu_ns)
            own = [site for site in stall.sites if capture.sites[site].is_user_code]
            if own:
                site_ns[stall.thread, own[-1]] += overlap_ns
    total_ns = min(held.total(), limit_ns)
    collection = _find_gc_on_other_thread(capture, int(frames.thread[row]), start_ns, end_ns)
    if collection and collection.extra_ms * 1e6 > total_ns / 2:
        return replace(collection, extra_ms=min(collection.extra_ms, limit_ns / 1e6))
    if not held:
        return None
    thread = held.most_common(1)[0][0]
    cause = Cause(CauseKind.GIL, "waiting for the GIL", total_ns / 1e6, capture.threads.get(thread))
    sampled = [
        capture.sites[site] for holder, site in dict(site_ns.most_common()) if holder == thread
    ]
    # A thread may have ended before its stack could be seen.
    user_site = (
        sampled[0] if sampled else _find_longest_user_site(capture, thread, start_ns, end_ns)
    )
    return (
        replace(locate_cause(capture, cause, user_site), path=(user_site.function,))
        if user_site
        else cause
    )


def _find_longest_user_site(
    capture: Capture, thread: int, start_ns: int, end_ns: int
) -> Site | None:
    for zones in capture.read_zones(thread, start_ns, end_ns):
        if len(zones):
            return _find_user_site(capture, zones, int(zones.self_ns.argmax()))
    return None


def _find_user_site(capture: Capture, zones: Zones, row: int) -> Site | None:
    """The zone's site or that of the nearest around it that is in the program's own code."""
    while row >= 0 and not capture.sites[zones.site[row]].is_user_code:
        row = int(zones.parent[row])
    return capture.sites[zones.site[row]] if row >= 0 else None


def _find_gc_on_other_thread(
    capture: Capture, own: int, start_ns: int, end_ns: int
) -> Cause | None:
    """A collection stops every thread, whichever one set it off."""
    collections = capture.gc_sites
    longest = None
    for thread, chunks in capture.chunks.items():
        if thread == own or chunks[0].start_ns > end_ns or chunks[-1].end_ns < start_ns:
            continue
        for zones in capture.read_zones(thread, start_ns, end_ns):
            pauses_ns = np.where(np.isin(zones.site, collections), zones.self_ns, 0)
            if pauses_ns.sum() / 1e6 > (longest.extra_ms if longest else 0):
                row = int(pauses_ns.argmax())
                site = capture.sites[zones.site[row]]
                generation = get_gc_generation(site.kind, site.name)
                detail = f"generation {generation}, on thread {capture.threads[thread]}"
                longest = Cause(
                    SiteKind.GC, GARBAGE_COLLECTION, float(pauses_ns.sum()) / 1e6, detail
                )
                if user_site := _find_user_site(capture, zones, row):
                    longest = locate_cause(capture, longest, user_site)
    return longest


def could_be_unscheduled(
    capture: Capture, frames: Frames, row: int, cause: Cause, usual: bool
) -> bool:
    """Whether idle time inside this cause can only mean that the process was not running."""
    if cause.kind == SiteKind.WAIT:
        # An event loop may rightly idle for any time, but a limiter never means to oversleep.
        if cause.name.startswith("Clock.tick"):
            return True
    elif cause.kind in (SiteKind.FUNCTION, SiteKind.ZONE, SiteKind.DECORATED, SiteKind.GC):
        # With no zones for native calls, one that blocks looks just the same.
        return bool(capture.info.auto) or cause.kind == SiteKind.GC
    elif cause.kind in _SYSTEM_KINDS or not usual:
        return False
    # A call that is usually quick, during which the watchdog could not run either.
    stalls = find_stalls(capture, int(frames.start_ns[row]), int(frames.end_ns[row]))
    return sum(s.end_ns - s.due_ns for s in stalls if not s.thread) > cause.extra_ms * 1e6 / 3


def classify_window_drag(cause: Cause, idle_ns: float | None) -> Cause:
    """Renames a long stay in the event pump, where a window that is dragged holds its program.

    `idle_ns` is the frame's, and is None where there is no CPU clock to tell it by.
    """
    if not cause.name.endswith(_EVENT_PUMPS) or cause.extra_ms < MIN_DRAG_MS:
        return cause
    if idle_ns is not None and idle_ns < cause.extra_ms * 1e6 / 2:
        return cause  # it was computing, as in a flood of events or a slow callback
    return Cause(
        CauseKind.UNSCHEDULED, "the window was dragged or held", cause.extra_ms, cause.name
    )
