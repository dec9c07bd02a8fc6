from dataclasses import replace

from framemeter.analysis.cause_groups import SlowFrame, group_by_cause, group_hitches
from framemeter.analysis.causes import Cause
from framemeter.analysis.frame_analyzer import Hitch
from framemeter.format.schema.kinds import SiteKind

LOAD = Cause(SiteKind.LOAD, "image.load", 0, "a.png", "game.py", 21, "update", exact=True)
LOOP = Cause(
    SiteKind.FUNCTION, "search", 0, None, "game.py", 51, "search", True, ("search",), site=3
)


def make_frame(number, extra_ms, cause, **changes):
    return SlowFrame(number, 10 + extra_ms, replace(cause, extra_ms=extra_ms, **changes))


def get_frame_numbers(groups):
    return [[frame.frame for frame in group.frames] for group in groups]


def test_groups_are_ranked_by_total_time_and_have_the_median_extra_time():
    loads = [
        make_frame(1, 20, LOAD),
        make_frame(2, 45, LOAD, detail="b.png"),
        make_frame(3, 30, LOAD),
    ]
    groups = group_by_cause([make_frame(4, 80, LOOP), *loads])
    assert get_frame_numbers(groups) == [[2, 3, 1], [4]]
    cause = groups[0].cause
    assert (cause.extra_ms, cause.detail, groups[0].other_detail_count) == (30, "b.png", 1)


def test_calls_on_different_lines_are_different_causes():
    groups = group_by_cause([make_frame(1, 30, LOAD), make_frame(2, 20, LOAD, line=22)])
    assert get_frame_numbers(groups) == [[1], [2]]


def test_a_function_is_reported_at_its_most_often_sampled_line():
    frames = [make_frame(1, 90, LOOP, line=52), make_frame(2, 20, LOOP), make_frame(3, 20, LOOP)]
    [group] = group_by_cause(frames)
    assert (group.cause.line, group.worst.frame) == (51, 1)


def test_a_muted_helper_joins_only_the_loop_that_calls_it():
    loop = make_frame(1, 20, LOOP, sampled_lines=frozenset({7}))
    helper = replace(LOOP, name="helper", path=("search", "helper"))
    [group] = group_by_cause([loop, make_frame(2, 30, helper, sampled_lines=frozenset({7}))])
    assert (group.cause.name, get_frame_numbers([group])) == ("search", [[2, 1]])
    assert len(group_by_cause([loop, make_frame(2, 30, helper, sampled_lines=frozenset({8}))])) == 2


def test_hitches_are_grouped_by_their_first_cause():
    hitches = [Hitch(1, 40, 10, (LOAD, LOOP)), Hitch(2, 50, 10, (LOAD,)), Hitch(3, 60, 10, ())]
    assert get_frame_numbers(group_hitches(hitches)) == [[2, 1]]
