import pytest
from capture_builder import SiteSpec
from findings.fakes import add_call_record, build_idle_game
from findings.graphics_records import build_graphics_game, create_line_sample

from framemeter.format.schema.findings import FindingId
from framemeter.format.schema.graphics import GraphicsCallKind

RAW, SPRITE = "moderngl:VertexArray.render", "pyglet.sprite:Sprite.draw"
BATCH = "pyglet.graphics:Batch.draw"
SAME_STATE, NEW_TEXTURE = {"state": 20}, {"texture": 20}


def build_draws(callee, batch_ends, size=200, **options):
    sample = create_line_sample(batch_ends, size=size)
    return build_graphics_game(GraphicsCallKind.DRAW, sample, callee, **options)


@pytest.mark.parametrize(
    ("callee", "batch_ends", "expected_id", "expected_ms", "expected_fix"),
    [
        (RAW, SAME_STATE, FindingId.UNBATCHED_DRAWS, 4, "vertex buffer"),
        (RAW, NEW_TEXTURE, FindingId.TEXTURE_SWITCHES, 4, "framemeter atlas"),
        (SPRITE, SAME_STATE, FindingId.UNBATCHED_DRAWS, 3, "batch=batch"),
        (SPRITE, NEW_TEXTURE, FindingId.UNBATCHED_DRAWS, 3, "They change texture too"),
        (BATCH, {"texture": 16, "state": 4}, FindingId.TEXTURE_SWITCHES, 2.4, "TextureBin"),
        ("arcade.draw.rect:draw_sprite", SAME_STATE, FindingId.UNBATCHED_DRAWS, 3, "as sprites"),
        ("arcade.draw.line:draw_line", SAME_STATE, FindingId.UNBATCHED_DRAWS, 3, "ShapeElement"),
    ],
)
def test_callee_and_batch_ends_select_the_finding(
    get_findings, callee, batch_ends, expected_id, expected_ms, expected_fix
):
    [finding] = get_findings(build_draws(callee, batch_ends))
    assert (finding.id, finding.file, finding.line) == (expected_id, "made.py", 7)
    assert finding.ms_per_frame == pytest.approx(expected_ms)
    assert expected_fix in finding.fix and "100 draw calls" in finding.evidence


@pytest.mark.parametrize(
    ("callee", "batch_ends", "options"),
    [
        pytest.param(RAW, SAME_STATE, {"size": 100_000}, id="large meshes"),
        pytest.param(RAW, SAME_STATE, {"size": -1}, id="unknown size"),
        pytest.param(RAW, SAME_STATE, {"streak": 2}, id="brief"),
        pytest.param(RAW, {"program": 20}, {}, id="different programs"),
        pytest.param(SPRITE, {"target": 20}, {}, id="different targets"),
        pytest.param(RAW, {"state": 1}, {}, id="too few sampled draws"),
        pytest.param("engine:render_scene", SAME_STATE, {}, id="unknown library"),
        pytest.param("", SAME_STATE, {"libraries": ("raylib",)}, id="deferred drawing"),
    ],
)
def test_draws_that_batching_would_not_help_are_not_reported(
    get_findings, callee, batch_ends, options
):
    assert get_findings(build_draws(callee, batch_ends, **options)) == []


def test_deferred_texture_switches_are_reported_at_the_only_draw_call(get_findings):
    builder = build_draws("", NEW_TEXTURE, libraries=("raylib",))
    builder.get_site_id("draw_texture", SiteSpec("native", line=3, function="draw"))
    [finding] = get_findings(builder)
    assert (finding.id, finding.line, finding.ms_per_frame) == (FindingId.TEXTURE_SWITCHES, 3, 1)


@pytest.mark.parametrize(("callee", "fix"), [("Entity", "combine()"), ("copyTo", "flatten_strong")])
def test_scene_graph_fix_depends_on_the_engine(get_findings, callee, fix):
    [finding] = get_findings(add_call_record(build_idle_game(), FindingId.UNBATCHED_DRAWS, callee))
    assert fix in finding.fix and finding.ms_per_frame == 1
