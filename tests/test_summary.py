import pytest
from capture_builder import FrameSpec, build_game, build_game_with_hitches

from framemeter.summary import Summary


@pytest.mark.parametrize(
    ("durations_ms", "expected_frames"),
    [
        ([20] * 20, 20),
        ([10] * 100 + [20] * 30 + [10] * 100, 30),
        ([10] * 100 + [20] * 29 + [10] * 100, None),
        ([10, 10, 20] * 50, None),
        ([17] * 50, None),
    ],
    ids=["all frames", "a run", "a short run", "scattered frames", "within tolerance"],
)
def test_a_sustained_cost_needs_most_frames_or_a_run(tmp_path, durations_ms, expected_frames):
    capture = build_game([{"update": ms} for ms in durations_ms]).save(tmp_path / "game.fmeter")
    sustained = Summary(capture).sustained
    assert (sustained and sustained.frames) == expected_frames
    if sustained:
        assert (sustained.work_ms, sustained.costs[0].name) == (20, "update")


def test_overhead_is_not_a_sustained_cost(tmp_path):
    builder = build_game(
        [{"update": 20}] * 20, get_frame=lambda _: FrameSpec(overhead_ns=5_000_000)
    )
    assert Summary(builder.save(tmp_path / "game.fmeter")).sustained is None


def test_hitches_are_listed_longest_first(tmp_path):
    builder = build_game_with_hitches(40, {5: {"load": 30}, 20: {"save": 50}})
    hitches = Summary(builder.save(tmp_path / "game.fmeter")).hitches
    assert [(hitch.frame, hitch.frame_ms, hitch.typical_ms) for hitch in hitches] == [
        (20, 60, 10),
        (5, 40, 10),
    ]
