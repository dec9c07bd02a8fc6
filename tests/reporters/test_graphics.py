"""The graphics section of the text and JSON reports, on built captures."""

import json
import math

from capture_builder import build_game_with_hitches
from hypothesis import given, settings
from hypothesis import strategies as st

from framemeter.format.schema import graphics as schema
from framemeter.reporters import graphics
from framemeter.reporters.json.report import serialize_report
from framemeter.summary import Summary

RENDERER = schema.RendererInfo("OpenGL", "llvmpipe", True)
stored_keys = st.sampled_from(
    """api renderer software gpu no_timers doubted_timings gpu_zones redundant validation renderdoc
    message_counts frames zones functions places""".split()
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 5) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(stored_keys, inner, max_size=5),
)
record_keys = st.sampled_from(
    ["graphics", "graphics_messages", "graphics_message_frames", "renderdoc"]
)


def summarize_game(directory, *records, **options) -> Summary:
    builder = build_game_with_hitches(4, records=list(records), **options)
    return Summary(builder.save(directory / "game.fmeter"))


def test_a_capture_without_graphics_has_no_section(tmp_path):
    summary = summarize_game(tmp_path)
    assert (graphics.describe_graphics(summary), serialize_report(summary)["graphics"]) == (
        [],
        None,
    )


def test_gpu_time_belongs_to_the_frame_that_was_timed(tmp_path):
    counters = {"gpu_ms": [math.nan, math.nan, 2, 6], "gpu_ms_frame": [math.nan, math.nan, 0, 1]}
    summary = summarize_game(tmp_path, RENDERER, schema.GpuTimingRequested(True), counters=counters)
    assert graphics.describe_graphics(summary) == [
        "GPU time: typically 4.0 ms a frame, at most 6.0 ms (2 frames timed), "
        "on llvmpipe, which draws on the CPU."
    ]
    assert graphics.describe_graphics(summary, 1) == ["GPU time: 6.0 ms (typical 4.0 ms)."]
    assert graphics.describe_graphics(summary, 3) == ["GPU time: unknown (typical 4.0 ms)."]


def test_unknown_gpu_time_has_a_reason(tmp_path):
    summary = summarize_game(tmp_path, schema.GpuTimingRequested(True))
    assert graphics.describe_graphics(summary) == [
        "GPU time: unknown, since no OpenGL or wgpu calls were seen."
    ]


def test_validation_messages_and_frame_captures_are_listed_by_frame(tmp_path):
    summary = summarize_game(
        tmp_path,
        schema.ValidationStatus({"OpenGL": None}),
        schema.ValidationMessage("OpenGL", "error", "bad enum", "game.py", 9),
        schema.ValidationMessageFrame(0, 2, 3),
        schema.RenderDocStatus(None),
        schema.RenderDocCapture(3, schema.RenderDocTrigger.HITCH, "out/a.rdc"),
    )
    frame_capture = "RenderDoc capture of frame 3, after the hitch in frame 2: out/a.rdc"
    assert graphics.describe_graphics(summary) == [
        "Validation: OpenGL was active, and gave 3 messages.",
        "  3 × from frame 2: OpenGL error at game.py:9: bad enum",
        frame_capture,
    ]
    assert graphics.describe_graphics(summary, 2) == [
        "3 × OpenGL error at game.py:9: bad enum",
        frame_capture,
    ]
    assert graphics.describe_graphics(summary, 1) == []


@settings(max_examples=100)
@given(
    st.dictionaries(stored_keys, json_values),
    st.dictionaries(record_keys, st.lists(json_values, max_size=3)),
)
def test_records_of_any_shape_give_a_report(tmp_path_factory, first_entry, entries):
    entries = entries | {"graphics": [first_entry, *entries.get("graphics", ())]}
    summary = summarize_game(tmp_path_factory.getbasetemp(), raw_entries=entries)
    for row in (None, 0):
        assert all(isinstance(line, str) for line in graphics.describe_graphics(summary, row))
    assert "api" in json.loads(json.dumps(serialize_report(summary), allow_nan=False))["graphics"]
