"""Tests the request handlers on built captures, without a server or a browser."""

import json

import pytest
from capture_builder import CaptureBuilder, SiteSpec
from viewer.scene import build_context, build_scene

from framemeter.findings.finding import Finding
from framemeter.format.schema.findings import FindingId
from framemeter.viewer.capture_view import CaptureView
from framemeter.viewer.encoding import encode_json
from framemeter.viewer.routes.findings import describe_finding
from framemeter.viewer.routes.overview import get_overview
from framemeter.viewer.routes.state import describe_capture
from framemeter.viewer.source import SnippetLoader


@pytest.mark.parametrize(
    ("callee_name", "expected_name"),
    [("pygame.image.load", "image.load"), ("Surface.blit", "Surface.blit"), (None, "draw")],
)
def test_a_finding_links_to_its_callee_or_else_its_function(project, callee_name, expected_name):
    builder = CaptureBuilder()
    builder.get_site_id("draw", SiteSpec("function", line=3, function="draw"))
    for name in ("image.load", "Surface.blit"):
        builder.get_site_id(name, SiteSpec("native", line=9, function="draw"))
    capture = builder.save(project.capture)
    texts = ("load and blit",) * 3
    finding = Finding(
        FindingId.LOAD_IN_LOOP, "made.py", 9, "draw", 1, *texts, callee_name=callee_name
    )
    site_id = describe_finding(capture, finding, SnippetLoader(capture, enabled=False))["site"]
    assert capture.sites[site_id].name == expected_name


def test_a_live_capture_omits_only_the_warning_about_its_end_mark(project):
    builder = CaptureBuilder(info={"end": None, "dropped_events": 3})
    view = CaptureView(builder.save(project.capture))
    partial_warning, dropped_warning = describe_capture(view, 1, 0)["warnings"]
    assert "no end mark" in partial_warning
    view.is_live = True
    assert describe_capture(view, 1, 0)["warnings"] == [dropped_warning]


def test_an_overview_is_pending_until_every_hitch_is_analyzed(project):
    view = CaptureView(build_scene().save(project.capture))
    pending = get_overview(build_context(view, -1))
    assert (pending["pending"], pending["groups"]) == (True, [])
    complete = get_overview(build_context(view))
    [group] = complete["groups"]
    assert (complete["pending"], group["frame_numbers"]) == (False, [40, 120, 170])
    assert get_overview(build_context(view, -1)) == complete


def test_control_characters_are_escaped_at_any_depth():
    encoded = encode_json({"rows": [("a\nb", 1, None), {"name": "\x1b\ud800"}]})
    assert json.loads(encoded) == {"rows": [["a\\nb", 1, None], {"name": "\\x1b\\ud800"}]}
