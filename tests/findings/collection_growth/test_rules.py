import pytest
from capture_builder import SiteSpec, build_game

from framemeter.findings.collection_growth.rules import (
    MIN_DURATION_WITH_LIMIT,
    MIN_DURATION_WITH_REMOVAL,
)
from framemeter.format.schema.findings import CollectionGrowthRecord, CollectionSize, FindingId

SOURCE = """\
def update():
    shots.append(1)
    for shot in shots:
        move(shot)
"""
PATH = ("main", "shots", "[0]")


def build_growth(source=SOURCE, frame_count=200, get_ms=None, lengths=(100, 900, 1000)):
    """By default, `update` slows down in proportion to the length of `shots`, to 30 ms."""
    get_ms = get_ms or (lambda frame: 1 + 29 * frame / frame_count)
    frames = 0, frame_count * 9 // 10, frame_count - 1
    return build_game(
        [{"update": get_ms(frame)} for frame in range(frame_count)],
        sources={"made.py": source} if source else {},
        records=[
            CollectionGrowthRecord(PATH, tuple(map(CollectionSize, frames, lengths, strict=True)))
        ],
        get_site=lambda site_id, name: SiteSpec("function", line=1, function=name),
    )


def test_the_iterating_line_is_reported_with_half_of_the_final_cost(get_findings):
    [finding] = get_findings(build_growth())
    assert (finding.id, finding.line, finding.function) == (FindingId.GROWING_COST, 3, "update")
    assert finding.ms_per_frame == pytest.approx(29 / 900 * 1000 / 2, rel=0.05)
    assert "`shots`" in finding.message and "from 100 items in frame 0 to 1,000" in finding.evidence


def test_a_muted_callee_that_iterates_is_reported(get_findings):
    source = "def update():\n    find_hits()\ndef find_hits():\n    return sorted(shots)\n"
    [finding] = get_findings(build_growth(source))
    assert (finding.line, finding.function) == (4, "find_hits")


def test_two_paths_to_one_collection_give_one_finding(get_findings):
    builder = build_growth()
    builder.records.append(CollectionGrowthRecord(("other", "shots"), builder.records[0].sizes))
    assert len(get_findings(builder)) == 1


def test_growth_that_has_ended_is_not_reported(get_findings):
    builder = build_growth()
    builder.records.append(CollectionGrowthRecord(PATH, has_ended=True))
    assert get_findings(builder) == []


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"get_ms": lambda frame: 5}, id="constant work"),
        pytest.param({"get_ms": lambda frame: 1 + min(frame, 60) / 10}, id="work levels off"),
        pytest.param({"lengths": (100, 995, 1000)}, id="length levels off"),
        pytest.param({"source": "def update():\n    shots.append(1)\n"}, id="no iteration"),
        pytest.param({"frame_count": 40}, id="few frames"),
    ],
)
def test_harmless_growth_is_not_reported(get_findings, options):
    assert get_findings(build_growth(**options)) == []


@pytest.mark.parametrize(
    ("source", "min_frames"),
    [
        (f"{SOURCE}        shots.remove(shot)\n", MIN_DURATION_WITH_REMOVAL[0]),
        (f"{SOURCE}    assert len(shots) < 5000\n", MIN_DURATION_WITH_LIMIT[0]),
        (None, MIN_DURATION_WITH_LIMIT[0]),
    ],
    ids=["removal", "limit", "no source"],
)
def test_growth_that_may_be_bounded_must_last_longer(get_findings, source, min_frames):
    def build_slow_game(frame_count):
        return build_growth(source, frame_count, lambda frame: 15 + 8 * frame / frame_count)

    assert get_findings(build_slow_game(min_frames - 10)) == []
    assert len(get_findings(build_slow_game(min_frames + 10))) == 1
