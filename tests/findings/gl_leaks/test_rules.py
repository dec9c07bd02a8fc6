import pytest
from findings.graphics_records import build_graphics_game, create_line_sample

from framemeter.format.schema.findings import FindingId
from framemeter.format.schema.graphics import GLLeak, GLLeakSummary, GraphicsCallKind


def build_leak(callee="", frame_count=500, line=7, line_ns=1000, libraries=()):
    leaks = GLLeakSummary((GLLeak("made.py", line, "draw", "texture", 1000, frame_count),))
    sample = create_line_sample(line_ns=line_ns)
    return build_graphics_game(
        GraphicsCallKind.CREATE_OBJECT, sample, callee, libraries=libraries, records=[leaks]
    )


@pytest.mark.parametrize(
    ("options", "expected_fix"),
    [
        ({}, "glDelete"),
        ({"callee": "moderngl:Context.texture"}, "release()"),
        ({"callee": "pyglet.image:Texture.create"}, "delete()"),
        ({"callee": "arcade.gl.context:Context.buffer"}, "ctx.gc()"),
        ({"libraries": ("raylib",)}, "unload_"),
    ],
)
def test_leak_is_reported_however_cheap(get_findings, options, expected_fix):
    [finding] = get_findings(build_leak(**options))
    assert (finding.id, finding.line, finding.grows) == (FindingId.GL_LEAK, 7, True)
    assert "1,000 texture objects in 500 frames" in finding.evidence
    assert expected_fix in finding.fix


@pytest.mark.parametrize("options", [{"frame_count": 60}, {"line": 8}, {"line_ns": 0}])
def test_brief_unsampled_or_untimed_line_is_not_reported(get_findings, options):
    assert get_findings(build_leak(**options)) == []
