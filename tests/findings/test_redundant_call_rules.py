"""The rules that are table rows, with the engines' advice."""

import pytest
from findings.fakes import add_call_record, build_idle_game

from framemeter.findings.redundant_call_rules import MIN_LONGEST_STREAK
from framemeter.format.schema.codec import encode_record
from framemeter.format.schema.findings import FindingId

# The id, the callee, the detail, and a part of the expected message and of the expected fix.
CASES = [
    ("load-in-loop", "pygame.image.load", "art\\a.png", 'loads "a.png" again', "the surface."),
    ("load-in-loop", "pygame.mixer.Sound", "", "loads the same data", "and share it."),
    ("load-in-loop", "pygame.mixer_music.load", "a/{b}.ogg", '"{b}.ogg"', "track changes"),
    ("load-in-loop", "Loader.loadModel", "box", '"box"', "copyTo(parent)"),
    ("font-in-loop", "pygame.font.Font", "", "same font again", "functools.cache"),
    ("font-in-loop", "pyray.load_font", "a/b.ttf", 'font, "b.ttf", again', "functools.cache"),
    ("mask-rebuilt", "collide_mask", "8×8", "have no mask", "sprite.mask ="),
    ("mask-rebuilt", "pygame.mask.from_surface", "8×8", "unchanged 8×8", "Build the mask once"),
    ("per-pixel-loop", "Surface.set_at", "", "calls Surface.set_at", "surfarray"),
    ("per-pixel-loop", "pygame.gfxdraw.pixel", "", "one pixel", "surfarray"),
    ("per-pixel-loop", "PNMImage.setXel", "", "one pixel", "set_ram_image"),
    ("per-pixel-loop", "raylib.DrawPixel", "", "one pixel", "update_texture"),
    ("per-pixel-loop", "pyray.draw_pixel", "", "one pixel", "update_texture"),
    ("per-pixel-loop", "pyxel.pset", "", "one pixel", "data_ptr()"),
    ("per-pixel-loop", "Image.pget", "", "one pixel", "data_ptr()"),
    ("print-in-loop", "print", "", "Text is printed", "gauge()"),
    ("print-in-loop", "logging", "", "is logged", "logger's level"),
    ("repeated-text", "pygame.font.Font.render", "", "renders the same", "lru_cache"),
    ("repeated-text", "pyglet.text.Label", "", "lays out", "Make the label once"),
    ("repeated-text", "arcade.Text", "", "lays out", "Make the label once"),
    ("repeated-text", "arcade.draw_text", "", "lays out", "Make an arcade.Text"),
    ("repeated-text", "Text.text", "", "lays out", "assign .text only"),
    ("repeated-transform", "pygame.transform.scale", "8×8", "unchanged 8×8", "keep the result"),
    ("surface-per-frame", "Surface", "300×300", "A new 300×300", "outside the loop"),
    ("surface-per-frame", "Surface.copy", "300×300", "300×300 is copied", "Blit the original"),
    ("unconverted-surface", "Surface.blit", "8×8, 24-bit", "(8×8, 24-bit)", "call .convert()."),
]


@pytest.mark.parametrize(("finding_id", "callee_name", "detail", "message", "fix"), CASES)
def test_message_and_fix(get_findings, finding_id, callee_name, detail, message, fix):
    builder = add_call_record(build_idle_game(), FindingId(finding_id), callee_name, detail=detail)
    [finding] = get_findings(builder)
    assert (finding.id, finding.callee_name, finding.ms_per_frame) == (finding_id, callee_name, 1)
    assert (finding.file, finding.line, finding.function) == ("made.py", 7, "draw")
    assert message in finding.message and fix in finding.fix


@pytest.mark.parametrize("finding_id", sorted({case[0] for case in CASES}))
def test_each_rule_covers_an_unknown_engine_and_ignores_an_ended_streak(get_findings, finding_id):
    builder = add_call_record(build_idle_game(), finding_id, "toy.call", line=1)
    add_call_record(builder, finding_id, "toy.call", line=2, streak=0)
    [finding] = get_findings(builder)
    assert finding.line == 1 and finding.message and finding.fix


@pytest.mark.parametrize(
    "stored", [{"detail": "8×8, 32-bit alpha", "has_alpha": True}, {"detail": "8×8, 32-bit alpha"}]
)
def test_a_surface_with_alpha_in_the_current_and_the_released_form(get_findings, stored):
    builder = add_call_record(build_idle_game(), FindingId.UNCONVERTED_SURFACE)
    entry = encode_record(builder.records.pop())
    del entry["has_alpha"]
    builder.raw_entries = {"waste": [entry | stored]}
    [finding] = get_findings(builder)
    assert "(8×8, 32-bit)" in finding.message and ".convert_alpha()" in finding.fix


@pytest.mark.parametrize(
    ("finding_id", "streak", "longest_streak", "is_reported"),
    [
        (FindingId.REPEATED_TEXT, 1, 0, False),
        (FindingId.LOAD_IN_LOOP, 1, 0, True),
        (FindingId.REPEATED_TEXT, 0, MIN_LONGEST_STREAK - 1, False),
        (FindingId.REPEATED_TEXT, 0, MIN_LONGEST_STREAK, True),
    ],
)
def test_the_last_record_decides(get_findings, finding_id, streak, longest_streak, is_reported):
    builder = add_call_record(build_idle_game(), finding_id, streak=9)
    add_call_record(builder, finding_id, streak=streak, longest_streak=longest_streak)
    assert len(get_findings(builder)) == is_reported


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "Seen 3 times a frame, in 4 of 5 checks from frame 22."),
        ({"sample_count": 1}, "Seen 3 times a frame, in a check at frame 22."),
        ({"is_partial": True}, "Seen at least 3 times a frame,"),
        ({"redundant_count": 2}, "Seen twice a frame (of 3 calls),"),
        ({"call_count": 1, "redundant_count": 0.95}, "Seen once a frame,"),
        ({"call_count": 0.8, "redundant_count": 0.8}, "Seen in most frames,"),
        ({"call_count": 0.2, "redundant_count": 0.2}, "Seen once in 5 frames,"),
    ],
)
def test_evidence_text(get_findings, fields, expected):
    [finding] = get_findings(add_call_record(build_idle_game(), FindingId.LOAD_IN_LOOP, **fields))
    assert finding.evidence.startswith(expected)
