import pytest
from capture_builder import CaptureBuilder, SiteSpec, make_zone

from framemeter.findings.gc_pauses.rules import MIN_PAUSES, MIN_SPAN_FRAMES
from framemeter.format.schema.findings import FindingId
from framemeter.format.schema.kinds import GC_SITE_NAMES

FRAME_COUNT = 100
COLLECTION = GC_SITE_NAMES[2]
SITES = {
    COLLECTION: SiteSpec("gc", "", 0, is_user_code=False),
    "gc.collect": SiteSpec("native", line=12, function="update"),
    "Clock.tick": SiteSpec("wait"),
    "spawn": SiteSpec("function", line=30, function="spawn"),
}


def build_pauses(frames=range(5, FRAME_COUNT, 20), parent="spawn", pause_ms=8, other_ms=0):
    """Each frame has 2 ms of work. Each of `frames` also has a collection inside `parent`."""
    events, boundaries = [], [1000]
    for frame in range(FRAME_COUNT):
        start_ns = boundaries[-1]
        end_ns = start_ns + (2 + other_ms * (frame in frames)) * 1_000_000
        events += make_zone("draw", start_ns + 1, end_ns)
        if frame in frames:
            start_ns, end_ns = end_ns, end_ns + pause_ms * 1_000_000
            events += make_zone(parent, start_ns, end_ns, make_zone(COLLECTION, start_ns, end_ns))
        boundaries.append(end_ns)
    return CaptureBuilder(
        {"main": events},
        boundaries={"frames": boundaries},
        get_site=lambda site_id, name: SITES.get(name, SiteSpec()),
    )


@pytest.mark.parametrize(
    ("parent", "line", "fix", "callee_name"),
    [("spawn", 30, "--idle-gc", None), ("gc.collect", 12, "Remove the call", "gc.collect")],
)
def test_repeated_pauses_are_reported_where_they_start(
    get_findings, parent, line, fix, callee_name
):
    [finding] = get_findings(build_pauses(parent=parent))
    assert (finding.id, finding.line) == (FindingId.GC_PAUSES, line)
    assert (finding.pause_ms, finding.ms_per_frame) == pytest.approx((8, 5 * 8 / FRAME_COUNT))
    assert finding.callee_name == callee_name and fix in finding.fix
    assert finding.evidence == "Seen 5 times in 100 frames, for up to 8.0 ms."


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"pause_ms": 2}, id="short"),
        pytest.param({"frames": range(0, 30 * (MIN_PAUSES - 1), 30)}, id="few"),
        pytest.param({"frames": range(0, MIN_SPAN_FRAMES, 4)}, id="during one event"),
        pytest.param({"other_ms": 50}, id="in frames that are slow anyway"),
        pytest.param({"parent": "Clock.tick"}, id="during a wait"),
    ],
)
def test_harmless_pauses_are_not_reported(get_findings, options):
    assert get_findings(build_pauses(**options)) == []
