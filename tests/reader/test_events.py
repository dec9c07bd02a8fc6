import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from framemeter.analysis.zone_times import compute_outermost_ns
from framemeter.format import constants
from framemeter.reader.events import Events, pair_events

STEPS = st.lists(st.sampled_from([0, 0, 0, 1, 2, 3, "detail"]), max_size=60)


def build_events(steps):
    """Return events that are ten nanoseconds apart, and the zones that they describe."""
    codes, texts, zones, stack = [], [], [], []
    end_ns = 10 * len(steps) + 10
    for step in steps:
        time_ns = 10 * len(codes) + 10
        if step == "detail" and stack:
            codes.append(constants.DETAIL)
            texts.append(f"at {time_ns}")
            stack[-1]["details"].append((time_ns, texts[-1]))
        elif step == 0 and stack:
            codes.append(constants.EXIT)
            stack.pop()["end"] = time_ns
        elif step not in (0, "detail"):
            codes.append(constants.ENTER | step)
            zones.append(
                {
                    "site": step,
                    "start": time_ns,
                    "end": end_ns,
                    "ancestors": [*stack],
                    "details": [],
                }
            )
            stack.append(zones[-1])
    empty = np.zeros(0, np.int64)
    times = 10 * np.arange(1, len(codes) + 1)
    return Events(
        0, end_ns, empty.astype(np.uint32), empty, times, np.array(codes, np.uint32), texts
    ), zones


@given(STEPS, st.integers(0, 40), st.integers(1, 60))
def test_any_window_gives_the_zones_that_overlap_it(steps, first, length):
    events, all_zones = build_events(steps)
    from_ns = min(10 * first + 5, events.to_ns - 5)
    to_ns = min(from_ns + 10 * length, events.to_ns - 1)
    expected = [each for each in all_zones if each["start"] < to_ns and each["end"] > from_ns]

    def get_clipped_ns(zone):
        return min(zone["end"], to_ns) - max(zone["start"], from_ns)

    zones = pair_events(1, events.slice_by_time(from_ns, to_ns))
    assert zones.site.tolist() == [each["site"] for each in expected]
    assert zones.depth.tolist() == [len(each["ancestors"]) for each in expected]
    assert (zones.end_ns - zones.start_ns).tolist() == [get_clipped_ns(each) for each in expected]
    assert zones.carried_start_ns.tolist() == [
        each["start"] for each in expected if each["start"] < from_ns
    ]
    assert zones.unfinished.tolist() == [each["end"] > to_ns for each in expected]
    assert zones.self_ns.tolist() == [
        get_clipped_ns(each)
        - sum(
            get_clipped_ns(child)
            for child in expected
            if child["ancestors"] and child["ancestors"][-1] is each
        )
        for each in expected
    ]
    assert compute_outermost_ns(zones).tolist() == [
        0
        if any(ancestor["site"] == each["site"] for ancestor in each["ancestors"])
        else get_clipped_ns(each)
        for each in expected
    ]
    assert zones.details == {
        row: text
        for row, zone in enumerate(expected)
        for time_ns, text in zone["details"]
        if from_ns < time_ns <= to_ns
    }
