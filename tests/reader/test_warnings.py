import pytest
from capture_builder import CaptureBuilder

from framemeter.reader.warnings import WarningKind, list_warnings


def build_warnings(project, **options):
    capture = CaptureBuilder(**options).save(project.capture)
    return list_warnings(capture, capture.main_series)


@pytest.mark.parametrize(
    ("info", "kind", "text"),
    [
        ({"end": None}, WarningKind.NO_END_MARK, "no end mark"),
        ({"end": "os._exit"}, WarningKind.OS_EXIT, "os._exit"),
        ({"end": "exec"}, WarningKind.EXEC, "--children"),
        ({"dropped_events": 1200}, WarningKind.DROPPED_EVENTS, "1,200 events"),
        ({"dropped_frames": 3}, WarningKind.DROPPED_FRAMES, "3 frames"),
        ({"flight": True}, WarningKind.FLIGHT_RECORDING, "flight recording"),
        ({"disabled_features": ["a", "b"]}, WarningKind.DISABLED_FEATURES, "off: a; b."),
        ({"problems": {"a misuse": 2}}, WarningKind.USAGE_ERROR, "2 × a misuse."),
    ],
)
def test_each_condition_gives_one_warning_of_its_kind(project, info, kind, text):
    [warning] = build_warnings(project, info=info)
    assert warning.kind is kind and text in warning.message


@pytest.mark.parametrize("reason", ["stopped", "exit", "frames", "detached", "a later reason"])
def test_a_clean_end_gives_no_warning(project, reason):
    assert build_warnings(project, info={"end": reason}) == []


def test_all_damage_is_summarized_in_one_warning(project):
    [warning] = build_warnings(project, raw_entries={"threads": [1], "levels": [1]})
    assert warning.kind is WarningKind.DAMAGE
    assert warning.message == "Damaged capture: a 'levels' entry cannot be read, and 1 more."
