import pytest
from capture_builder import SiteSpec, build_game

from framemeter.format.schema.findings import FindingId

FLIP, UPDATE = "pygame.display.flip", "pygame.display.update"
SITES = {
    FLIP: SiteSpec("present", line=3),
    UPDATE: SiteSpec("present", line=5),
    "Window.flip": SiteSpec("present"),
    "time.sleep": SiteSpec("blocking"),
}


def build_presents(zones_ms, sites=SITES):
    frames = [{"draw": 1} | zones_ms] * 40
    return build_game(frames, get_site=lambda site_id, name: sites.get(name, SiteSpec()))


def test_the_first_present_of_the_tick_is_reported_with_the_cost_of_the_shorter(get_findings):
    [finding] = get_findings(build_presents({UPDATE: 2, FLIP: 0.5}))
    assert (finding.id, finding.line, finding.callee_name) == (FindingId.MANY_PRESENTS, 3, FLIP)
    assert finding.ms_per_frame == pytest.approx(0.5, abs=0.001)
    assert "2 times" in finding.message and "display.flip() once" in finding.fix


@pytest.mark.parametrize(
    "zones_ms",
    [
        pytest.param({FLIP: 2}, id="one present"),
        pytest.param({"Window.flip": 2, FLIP: 2}, id="two windows"),
        pytest.param({UPDATE: 2, "time.sleep": 5, FLIP: 2}, id="animation"),
    ],
)
def test_necessary_presents_are_not_reported(get_findings, zones_ms):
    assert get_findings(build_presents(zones_ms)) == []


def test_presents_in_library_code_are_not_reported(get_findings):
    sites = dict.fromkeys((FLIP, UPDATE), SiteSpec("present", is_user_code=False))
    assert get_findings(build_presents({UPDATE: 2, FLIP: 2}, sites)) == []
