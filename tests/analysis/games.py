"""Builds a game's capture from nested calls."""

from dataclasses import dataclass

from capture_builder import CaptureBuilder, SiteSpec

from framemeter.format.constants import DETAIL, ENTER, EXIT
from framemeter.format.schema.kinds import GC_SITE_NAMES

START_NS = 1_000_000
FULL_COLLECTION = GC_SITE_NAMES[2]
# The sites other than user functions. Calls from user code are on lines of `update`.
_SITES = {
    "": SiteSpec("root", "", 0, "", False),
    "image.load": SiteSpec("load", "game.py", 21, "update"),
    "json.dumps": SiteSpec("library", "game.py", 22, "update"),
    "time.sleep": SiteSpec("blocking", "game.py", 23, "update"),
    "import": SiteSpec("import", "game.py", 24, "update"),
    "Clock.tick": SiteSpec("wait", "game.py", 30, "main"),
    "encode": SiteSpec("function", "json/encoder.py", 5, "encode", False),
    FULL_COLLECTION: SiteSpec("gc", "", 0, "", False),
}


@dataclass
class Call:
    """A call that runs for `self_ms`, and then makes the calls in `callees`."""

    name: str
    self_ms: float
    callees: tuple = ()
    detail: str | None = None


def build_calls(calls_by_frame, **options) -> CaptureBuilder:
    """A name that is not in `_SITES` is a user function defined at game.py:10."""
    events, boundaries = [], [START_NS]

    def add_calls(calls, time_ns):
        for call in calls:
            events.append((time_ns, ENTER, call.name))
            if call.detail:
                events.append((time_ns, DETAIL, call.detail))
            time_ns = add_calls(call.callees, time_ns + round(call.self_ms * 1e6))
            events.append((time_ns, EXIT, ""))
        return time_ns

    for calls in calls_by_frame:
        # The padding keeps every zone strictly inside its frame.
        boundaries.append(add_calls(calls, boundaries[-1] + 1) + 1)
    return CaptureBuilder(
        {"main": events},
        boundaries={"frames": boundaries},
        get_site=lambda _, name: _SITES.get(name, SiteSpec("function", "game.py", 10, name)),
        **options,
    )


def build_spike(*callees, **options) -> CaptureBuilder:
    """Build 21 frames of a 10 ms `update`, which also makes the calls `callees` in frame 10."""
    frames = [[Call("update", 10, callees if number == 10 else ())] for number in range(21)]
    return build_calls(frames, **options)
