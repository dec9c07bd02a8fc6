import os

import pytest

import framemeter as fm
from framemeter.files import locking
from framemeter.format.schema.kinds import EndReason, Level
from framemeter.recorder.settings import Settings
from framemeter.session import RecordingOwner, session

GAME = """
import gc, sys, time, pygame
import framemeter as fm
pygame.display.set_mode((400, 300))
def is_recording(): return any(map(sys.monitoring.get_tool, range(6))) or bool(gc.callbacks)
def run_frames():
    for _ in range(5): time.sleep(0.005); pygame.display.flip()
"""
SEQUENCES = {
    "fm.show_overlay(False)": [False],
    "fm.meter('off')": [False],
    "fm.show_overlay(); fm.show_overlay(False); fm.show_overlay()": [True, False, True],
    "fm.meter('on'); fm.meter('longest'); fm.meter('off')": [True, True, False],
    "fm.meter('on'); fm.show_overlay(); fm.meter('off'); fm.show_overlay(False)": [1, 1, 1, 0],
    "fm.meter('on'); fm.show_overlay(); fm.show_overlay(False); fm.meter('off')": [1, 1, 1, 0],
    "fm.start(save=False); fm.show_overlay(); fm.show_overlay(False); fm.meter('off')": [1] * 4,
}


@pytest.mark.parametrize("calls", SEQUENCES)
def test_an_implicit_recording_lasts_only_while_the_overlay_or_a_meter_is_on(project, calls):
    steps = [f"{call}; print(is_recording()); run_frames()" for call in calls.split("; ")]
    project.write(GAME + "\n".join(steps))
    done = project.python("game.py")
    assert [word == "True" for word in done.stdout.split()] == SEQUENCES[calls]
    assert done.stderr == ""


def test_metering_one_frame_stops_its_recording_once_the_logs_are_written(project):
    project.write(
        GAME + "fm.meter('frame')\nwhile is_recording(): run_frames()\n"
        "print(open('MeterLog.txt').read())"
    )
    assert "time.sleep" in project.python("game.py").stdout


@pytest.fixture
def stop_recording():
    yield
    session.stop_recording(EndReason.STOPPED)


@pytest.fixture
def command_recording(project, stop_recording):
    file = locking.open_unused(str(project.capture))
    settings = Settings("game.py", str(project.directory))
    return session.start_recording(file, settings, RecordingOwner.COMMAND)


def test_a_subscriber_has_a_recording_before_during_and_after_the_programs(stop_recording):
    recordings = []
    try:
        for _ in range(2):
            session.add_subscriber(recordings.append)
        assert (session.owner, session.active.level) == (RecordingOwner.SUBSCRIBERS, Level.STATS)
        with fm.record(save=False, level="full"):
            assert session.owner is RecordingOwner.PROGRAM
        assert session.owner is RecordingOwner.SUBSCRIBERS
    finally:
        session.remove_subscriber(recordings.append)
    assert [each.settings.level for each in recordings] == ["stats", "full", "stats"]
    assert (session.active, session.owner) == (None, None)


def test_a_subscriber_need_not_start_a_recording_and_never_stops_the_programs(stop_recording):
    recordings = []
    session.add_subscriber(recordings.append, start=False)
    try:
        assert session.active is None
        fm.start(save=False)
    finally:
        session.remove_subscriber(recordings.append)
    assert recordings == [session.active]


def test_the_program_cannot_start_twice(stop_recording):
    fm.start(save=False)
    with pytest.raises(RuntimeError, match="already running"):
        fm.start(save=False)


def test_the_program_does_not_stop_a_commands_recording(project, command_recording):
    with fm.record(project.directory / "program.fmeter") as block:
        assert session.owner is RecordingOwner.COMMAND
        with pytest.raises(RuntimeError, match="already running"):
            fm.start(save=False)
    assert session.active is command_recording
    assert (fm.load(block.path).complete, project.load().complete) == (True, False)


def test_a_commands_recording_is_transferred_only_to_a_program_that_started_a_capture(
    project, command_recording
):
    assert not session.transfer_to_program(EndReason.DETACHED)
    path = fm.start(project.directory / "program.fmeter")
    command_recording.pause_and_flush()
    assert session.transfer_to_program(EndReason.DETACHED)
    fm.stop()
    assert session.active is None
    assert project.load().info.end_reason is EndReason.DETACHED
    assert fm.load(path).info.end_reason is EndReason.STOPPED


def test_the_environment_for_children_is_restored(project):
    original = os.environ.copy()
    with fm.record(project.capture, children=True):
        assert os.environ != original
    assert os.environ == original


def test_options_are_normalized_and_stored(project):
    with fm.record(project.capture, all_calls=1, max_mb=1, budget_ms=20, labels={"build": 7}):
        pass
    capture = project.load()
    info = capture.info
    assert capture.complete and (info.all_calls, info.auto, info.flight) == (True, True, True)
    assert (info.gpu, info.budget_ms, info.labels) == (False, 20, {"build": "7"})


@pytest.mark.parametrize(("name", "value"), [("level", "all"), ("budget_ms", -1), ("max_mb", 0.1)])
def test_an_invalid_option_is_named_with_its_value(name, value):
    with pytest.raises(ValueError, match=f"{name} must be .*, not {value!r}"):
        fm.start(save=False, **{name: value})
    assert session.active is None


def test_stop_removes_the_startup_directory_from_a_changed_pythonpath(project):
    project.write("""
        import os
        import framemeter as fm

        os.environ["PYTHONPATH"] = "first"
        with fm.record("out.fmeter", children=True):
            os.environ["PYTHONPATH"] += os.pathsep + "second"
        assert os.environ["PYTHONPATH"].split(os.pathsep) == ["first", "second"]
    """)
    project.python("game.py")


def test_option_that_is_not_a_bool_is_read_by_its_truth(project):
    project.write("import framemeter as fm; fm.start('out.fmeter', auto=1, gpu=0, budget_ms=5)")
    project.python("game.py")
    capture = project.load()
    assert not capture.damage
    assert (capture.info.auto, capture.info.gpu, capture.info.budget_ms) == (True, False, 5)
