import pytest
from findings.graphics_records import MS, build_graphics_game

from framemeter.format.schema import graphics as schema
from framemeter.format.schema.findings import FindingId
from framemeter.format.schema.graphics import GraphicsCallKind


@pytest.mark.parametrize(
    ("module", "libraries", "expected_line", "expected_fix"),
    [
        ("pyglet.gl.lib_glx", (), 2, "debug_gl = False` before anything else of pyglet's"),
        ("pyglet.gl.lib_glx", ("arcade",), 2, "before `import arcade`"),
        ("OpenGL.platform.baseplatform", ("arcade",), None, "before anything else of PyOpenGL's"),
    ],
)
def test_error_checks_are_reported_at_the_import(
    get_findings, module, libraries, expected_line, expected_fix
):
    builder = build_graphics_game(
        GraphicsCallKind.ERROR_CHECK,
        schema.ErrorCheckSample(1500, 2 * MS, 10 * MS),
        function=module,
        libraries=libraries,
        records=[schema.GLImport("pyglet", "made.py", 2, "<module>")],
    )
    [finding] = get_findings(builder)
    assert (finding.id, finding.line) == (FindingId.GL_ERROR_CHECKS, expected_line)
    assert finding.ms_per_frame == 2 and expected_fix in finding.fix


def build_redundant_calls(cost_ns, location=None):
    sample = schema.RedundantStateSample(2000, 1500, cost_ns, location, 10 * MS)
    return build_graphics_game(GraphicsCallKind.REDUNDANT_STATE, sample)


@pytest.mark.parametrize(("location", "line"), [(("made.py", 9, "draw"), 9), (None, None)])
def test_redundant_state_is_reported_at_the_most_frequent_caller(get_findings, location, line):
    [finding] = get_findings(build_redundant_calls(MS, location))
    assert (finding.id, finding.line, finding.ms_per_frame) == (FindingId.REDUNDANT_STATE, line, 1)
    assert "Of 2,000 state calls a frame, 1,500 change nothing" in finding.evidence


def test_redundant_state_is_not_reported_if_the_filter_would_cost_more(get_findings):
    assert get_findings(build_redundant_calls(-MS)) == []


def test_samples_of_the_wrong_kind_count_as_damage(tmp_path):
    row = ["draw", "made.py", 7, "draw", [], 5, [{"calls": 1, "cost_ns": 1, "work_ns": 1}]]
    builder = build_redundant_calls(MS)
    builder.raw_entries["graphics"] = [{"survey": [row]}]
    capture = builder.save(tmp_path / "damaged.fmeter")
    [record] = capture.get_merged_record(schema.GraphicsCallSummary).records
    assert record.kind is GraphicsCallKind.REDUNDANT_STATE and capture.damage
