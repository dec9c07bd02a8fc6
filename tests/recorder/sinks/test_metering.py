import os
import re

import pytest
from exporters import logs

PRELUDE = """
import os, sys, threading, time
import framemeter as fm
from framemeter.session import session
from framemeter.recorder import metering

def run_frame(number, seconds=0.0):
    with fm.zone("Game.Frame"):
        fm.info(f"frame {number}")
        time.sleep(seconds)
    fm.frame()

def wait_for_file(path):
    while not os.path.exists(path):
        time.sleep(0.005)

def exit_immediately():
    # Nothing that runs at exit can finish the files after this.
    import ctypes
    sys.stdout.flush()
    (ctypes.cdll.msvcrt if os.name == "nt" else ctypes.CDLL(None))._exit(0)
"""


@pytest.fixture
def run_game(project):
    def run_game(source, *launcher):
        project.write(PRELUDE, "prelude.py")
        project.write("from prelude import *\n" + project.write(source).read_text("utf-8"))
        done = project.run() if launcher else project.python("game.py")
        assert not list(project.directory.rglob("*.part"))
        return done

    return run_game


def read_rows(project, directory=".", name="MeterLog.txt"):
    return logs.read_main_rows(project.directory / directory / name)


@pytest.mark.parametrize("start", ["", "fm.start()", "fm.start(flight=True)"])
def test_the_logs_cover_the_frames_between_on_and_off(project, run_game, start):
    run_game(f"""
        {start}
        sprite = fm.zone("Sprite")
        run_frame(0)
        fm.meter("on", "logs/deep")
        with sprite.accumulate():
            for number in (1, 2, 3):
                with sprite:
                    time.sleep(0.01)
                run_frame(number)
        fm.meter("off")
        run_frame(4)
        exit_immediately()
    """)
    log, events = (
        read_rows(project, "logs/deep"),
        read_rows(project, "logs/deep", "MeterEvents.txt"),
    )
    assert (
        logs.get_names(log)[:3] == logs.get_names(events)[:3] == ["frame 1", "frame 2", "frame 3"]
    )
    assert "frame 4" not in logs.get_names(events)
    assert not logs.get_durations(log, "Sprite")
    [total], uses = logs.get_durations(log, "*Sprite"), logs.get_durations(events, "Sprite")
    assert len(uses) == 3 and 30_000 <= sum(uses) <= total <= sum(uses) + 3
    assert len(list(project.directory.glob("*.fmeter"))) == bool(start)


def test_one_frame_is_the_next_whole_one_and_equals_its_export(project, run_game):
    run_game("""
        fm.start("out.fmeter")
        with fm.zone("main"):
            fm.frame()
            run_frame(0)
            fm.meter("frame")
            for number in range(1, 5):
                run_frame(number, 0.002)
                assert metering.get_mode(session.active) == ("frame" if number < 2 else "off")
            wait_for_file("MeterLog.txt")
    """)
    live = read_rows(project, name="MeterEvents.txt")
    assert logs.get_names(live) == ["frame 2"]
    assert live[0] == (0, 0, "Enter", "main")
    project.framemeter("export", "out.fmeter", "--format=meterevents", "--frame=2", "-o", "x.txt")
    exported = read_rows(project, name="x.txt")
    assert [row[1:] for row in exported] == [row[1:] for row in live]
    assert [row[0] for row in exported] == pytest.approx([row[0] for row in live], rel=0.01, abs=2)


@pytest.mark.parametrize(
    "end",
    ["fm.meter('off'); exit_immediately()", "fm.stop(); exit_immediately()", "os._exit(0)", ""],
)
def test_the_longest_frame_is_kept_however_metering_ends(project, run_game, end):
    run_game(f"""
        fm.start(save=False)
        fm.frame()
        fm.meter("longest")
        for number in range(20):
            run_frame(number, {{5: 0.02, 12: 0.6}}.get(number, 0))
        {end}
    """)
    assert logs.get_names(read_rows(project)) == ["frame 12"]
    assert logs.get_durations(read_rows(project), "Game.Frame")[0] >= 590_000


def test_an_engines_frames_are_metered_under_run(project, run_game):
    run_game(
        """
        import pygame
        screen = pygame.display.set_mode((64, 64))
        for number in range(9):
            if number == 3:
                fm.meter("frame")
            fm.info(f"frame {number}")
            pygame.display.flip()
        """,
        "run",
    )
    events = read_rows(project, name="MeterEvents.txt")
    assert logs.get_names(events) == ["frame 4"]
    assert len(logs.get_durations(events, "pygame.display.flip")) == 1


def test_a_named_series_is_metered_and_a_log_without_frames_has_a_message(project, run_game):
    run_game("""
        fm.start(save=False)
        fm.meter("longest", "none")
        fm.info("before")
        fm.meter("frame", "named")
        for number in range(4):
            fm.frame("tick")
            fm.info(f"tick {number}")
        fm.meter("off")
        exit_immediately()
    """)
    assert logs.get_names(read_rows(project, "none")) == [
        "no whole frame ran while the meter was on"
    ]
    assert logs.get_names(read_rows(project, "named")) == ["tick 0"]


def test_metering_raises_the_level_from_stats_but_not_from_off(project, run_game):
    done = run_game("""
        fm.start(save=False, level="stats")
        fm.meter("frame", "raised")
        run_frame(0), run_frame(1)
        assert session.active.level == "stats"
        fm.meter("on", "lowered")
        run_frame(2)
        fm.set_level("off")
        run_frame(3, 0.01)
        fm.meter("off")
        assert session.active.level == "off"
        fm.meter("on", "never")
        run_frame(4)
    """)
    assert logs.get_names(read_rows(project, "raised")) == ["frame 1"]
    lowered = logs.parse_sections((project.directory / "lowered/MeterLog.txt").read_text())
    assert logs.get_names(lowered["Frame Processing"]) == ["frame 2"]
    assert logs.get_durations(lowered["thread Level"], "(gap: level off)")[0] >= 9_900
    assert not (project.directory / "never").exists()
    assert "nothing is metered" in done.stderr


def test_each_thread_has_its_own_rows(project, run_game):
    run_game("""
        def run_jobs(count):
            for _ in range(count):
                with fm.zone("job"):
                    pass

        def block_forever():
            with fm.zone("waiting"):
                started.set()
                threading.Event().wait()

        fm.start(save=False)
        fm.meter("on")
        started = threading.Event()
        threading.Thread(target=block_forever, name="idle\\n", daemon=True).start()
        started.wait()
        workers = [threading.Thread(None, run_jobs, f"w{n}", (40 * n,)) for n in range(1, 50)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        run_frame(0)
        fm.meter("off")
    """)
    sections = logs.parse_sections((project.directory / "MeterEvents.txt").read_text())
    assert next(iter(sections)) == "Frame Processing"
    assert logs.get_names(sections["Frame Processing"]) == ["frame 0"]
    assert logs.get_durations(sections["thread idle\\n"], "waiting")
    for number in range(1, 50):
        assert len(logs.get_durations(sections[f"thread w{number}"], "job")) == 40 * number


def test_a_high_event_rate_gives_all_events_or_a_gap(project, run_game):
    run_game("""
        from framemeter.recorder.sinks import meter_backlog

        def meter_many_zones(directory):
            fm.meter("on", directory)
            with fm.zone("main"):
                for _ in range(100_000):
                    with fm.zone("tiny"):
                        pass
            fm.meter("off")

        fm.start(save=False)
        meter_many_zones("whole")
        meter_backlog.MAX_BYTES = 300_000
        session.active.pause_threads()
        meter_many_zones("cut")
    """)
    complete_rows, truncated_rows = (
        read_rows(project, directory, "MeterEvents.txt") for directory in ("whole", "cut")
    )
    assert len(logs.get_durations(complete_rows, "tiny")) == 100_000
    assert not logs.get_durations(complete_rows, "(gap: dropped)")
    assert 0 < len(logs.get_durations(truncated_rows, "tiny")) < 20_000
    assert logs.get_durations(truncated_rows, "(gap: dropped)")


def test_the_mode_can_change_without_waiting_for_the_files(project, run_game):
    run_game("""
        fm.start(save=False)
        fm.frame()
        for number in range(5):
            metering.set_mode(session.active, "on", str(number), wait=False)
            run_frame(number)
        metering.set_mode(session.active, "off", wait=False)
        assert metering.get_mode(session.active) == "off"
        wait_for_file("4/MeterLog.txt")
    """)
    for number in range(5):
        assert logs.get_names(read_rows(project, str(number))) == [f"frame {number}"]


def test_a_directory_that_cannot_be_written_does_not_stop_the_game(project, run_game):
    done = run_game("""
        fm.start(save=False)
        try:
            fm.meter("of")
        except ValueError as error:
            print(error)
        fm.meter("on", "game.py/logs")
        run_frame(0)
        fm.meter("on", "good")
        run_frame(1)
    """)
    assert "not 'of'" in done.stdout
    assert re.fullmatch(r"framemeter: cannot write meter logs in .*logs: .+\n", done.stderr)
    assert logs.get_names(read_rows(project, "good")) == ["frame 1"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_does_not_write_the_files(project, run_game):
    done = run_game("""
        fm.start(save=False)
        fm.meter("on")
        run_frame(0, 0.5)
        if not (child := os.fork()):
            run_frame(1)
            sys.exit()
        os.waitpid(child, 0)
        run_frame(2)
    """)
    assert logs.get_names(read_rows(project)) == ["frame 0", "frame 2"]
    assert not done.stderr


def test_metering_loads_no_other_library(run_game):
    run_game("""
        before = set(sys.modules)
        fm.meter("on")
        run_frame(0)
        fm.meter("off")
        new = {name.partition(".")[0] for name in set(sys.modules) - before}
        assert new - sys.stdlib_module_names <= {"framemeter"}, new
    """)


def test_stop_finishes_the_files_under_run_too(project, run_game):
    run_game(
        """
        fm.start()
        fm.meter("on")
        run_frame(0)
        fm.stop()
        assert "Info frame 0" in open("MeterLog.txt", encoding="utf-8").read()
        """,
        "run",
    )
    assert "frame 0" in logs.get_names(read_rows(project))
