import pytest
from findings.graphics_records import MS, build_graphics_game, create_line_sample

from framemeter.format.schema.findings import FindingId
from framemeter.format.schema.graphics import GraphicsCallKind


def build_calls(kind, callee, is_software=False, **fields):
    sample = create_line_sample(call_count=1, size=0, **fields)
    return build_graphics_game(kind, sample, callee, is_software=is_software)


@pytest.mark.parametrize(
    ("callee", "is_software", "work_ms", "expected_ms"),
    [
        pytest.param("moderngl:Framebuffer.read", False, 10, 3, id="copy and wait"),
        pytest.param("moderngl:Framebuffer.read", False, 2.5, 1.5, id="little work to overlap"),
        pytest.param("moderngl:Framebuffer.read", True, 10, 1, id="software: copy only"),
        pytest.param("engine:save_screenshot", True, 10, 0.5, id="unknown callee: driver only"),
    ],
)
def test_readback_cost(get_findings, callee, is_software, work_ms, expected_ms):
    times = {"finish_ns": 2 * MS, "driver_ns": MS // 2, "work_ns": int(work_ms * MS)}
    [finding] = get_findings(
        build_calls(GraphicsCallKind.READ_PIXELS, callee, is_software, **times)
    )
    assert (finding.id, finding.ms_per_frame) == (FindingId.GPU_READBACK, expected_ms)
    assert "waits 2.00 ms" in finding.evidence


@pytest.mark.parametrize(
    ("kind", "callee", "expected_fix"),
    [
        (GraphicsCallKind.READ_BUFFER, "moderngl:Buffer.read", "two buffers in turn"),
        (GraphicsCallKind.READ_WEBGPU, "", "MAP_READ"),
        (GraphicsCallKind.WRITE_BUFFER, "moderngl:Buffer.write", "orphan()"),
        (GraphicsCallKind.WRITE_BUFFER, "", "glBufferData"),
    ],
)
def test_only_transfers_that_user_code_controls_are_reported(
    get_findings, kind, callee, expected_fix
):
    [finding] = get_findings(build_calls(kind, callee))
    assert expected_fix in finding.fix
    assert get_findings(build_calls(kind, "engine:render_scene")) == []


@pytest.mark.parametrize(("is_software", "expected_ms"), [(False, 1), (True, None)])
def test_stall_cost_is_unknown_on_a_software_renderer(get_findings, is_software, expected_ms):
    [finding] = get_findings(build_calls(GraphicsCallKind.WRITE_BUFFER, "", is_software))
    assert finding.id == FindingId.BUFFER_STALL
    assert finding.ms_per_frame == pytest.approx(expected_ms, abs=0.05)


def test_time_spent_copying_a_large_buffer_is_no_stall(get_findings):
    sample = create_line_sample(call_count=1, size=10_000_000)
    assert get_findings(build_graphics_game(GraphicsCallKind.WRITE_BUFFER, sample)) == []
