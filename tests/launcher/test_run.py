import shutil
import signal
import sys

import pytest
from support import posix

import framemeter as fm

PRELUDE = """
    import ctypes, os, signal, sys, threading, time
    import framemeter as fm
    def step(): time.sleep(0.005)
    def run_loop(frame_count):
        for _ in range(frame_count):
            step()
            fm.frame()
"""


@posix
@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("os._exit(4)", 4),
        ("os.kill(os.getpid(), signal.SIGKILL)", -9),
        ("ctypes.string_at(0)", -signal.SIGSEGV),
    ],
)
def test_abrupt_exit_loses_at_most_one_second(project, ending, status):
    project.write(f"""{PRELUDE}
    def idle_worker(): time.sleep(60)
    threading.Thread(target=idle_worker, daemon=True).start()
    run_loop(100)
    start = time.perf_counter()
    while time.perf_counter() < start + 1: run_loop(1)
    {ending}
    """)
    assert "Partial capture" in project.run(status=status).stderr
    project.capture = shutil.copy(project.capture, project.directory / "alone.fmeter")
    report = project.report()
    calls = {zone["name"]: zone["calls"] for zone in report["zones"]}
    assert report["complete"] is False
    assert report["frames"]["count"] >= 99
    assert calls["step"] >= 100
    assert calls["idle_worker"] == 1


@pytest.mark.parametrize(
    "program",
    [
        "try: run_loop(10**9)\n    finally: print('cleaned'); sys.exit(5)",
        "while True:\n        try: run_loop(10**9)\n        except BaseException: print('cleaned')",
        "threading.Thread(target=time.sleep, args=[600]).start()"
        "; print('cleaned'); run_loop(10**9)",
    ],
)
def test_frame_limit_ends_any_program_with_status_0(project, program):
    project.write(f"{PRELUDE}\n    {program}")
    assert project.run("--frames", 7, "game.py").stdout == "cleaned\n"
    report = project.report()
    assert (report["frames"]["count"], report["complete"]) == (7, True)


def test_default_output_never_overwrites_a_capture(project):
    project.write(f"{PRELUDE}\n    run_loop(int(sys.argv[1]))")
    project.framemeter("run", "game.py", 3)
    project.framemeter("run", "game.py", 6)
    names = ("game.fmeter", "game-2.fmeter")
    assert [len(fm.load(project.directory / name).main_series) for name in names] == [2, 5]


def test_output_that_is_not_a_capture_is_not_replaced(project):
    source = project.write("print('ran')")
    result = project.framemeter("run", "-o", "game.py", "game.py", status=2)
    assert (result.stdout, source.read_text()) == ("", "print('ran')")
    assert "not a capture" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        (["missing.py"], "missing.py"),
        (["-o", "no/directory/x.fmeter", "game.py"], "no/directory"),
        (["--budget", "nan", "game.py"], "budget"),
        (["--max-mb", "0", "game.py"], "0.25"),
        (["--frames", "0", "game.py"], "--frames"),
    ],
)
def test_invalid_arguments_are_rejected_before_the_program_runs(project, arguments, expected_text):
    project.write("print('ran')")
    result = project.framemeter("run", *arguments, status=2)
    assert result.stdout == ""
    assert expected_text in result.stderr.splitlines()[-1]


@posix
def test_full_disk_stops_the_recording_but_not_the_game(project):
    project.write(f"""{PRELUDE}
    import resource
    run_loop(150)
    time.sleep(1)
    limit = os.path.getsize("out.fmeter") + 100
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    run_loop(300)
    print("played on")
    """)
    result = project.run()
    assert result.stdout == "played on\n"
    assert result.stderr.count("The recording has stopped") == 1
    report = project.report()
    assert report["complete"] is False
    assert 149 <= report["frames"]["count"] < 400


@posix
def test_reused_file_descriptor_is_not_written_to(project):
    project.write(f"""{PRELUDE}
    os.closerange(3, 100)
    saves = [open(f"save{{n}}.txt", "w") for n in range(10)]
    run_loop(200)
    """)
    assert "the program closed" in project.run().stderr
    assert {path.stat().st_size for path in project.directory.glob("save*.txt")} == {0}


def test_recording_started_by_the_program_is_also_saved(project):
    project.write(f"""{PRELUDE}
    with fm.record("game.fmeter"): run_loop(5)
    print(len(fm.load("game.fmeter").main_series), fm.load("game.fmeter").complete)
    run_loop(5)
    """)
    assert project.run().stdout == "4 True\n"
    assert project.report()["frames"]["count"] == 9


def test_children_are_recorded_only_on_request(project):
    project.write(f"""{PRELUDE}
    import multiprocessing
    if __name__ == "__main__":
        for method in {{"spawn", "fork"}} & set(multiprocessing.get_all_start_methods()):
            child = multiprocessing.get_context(method).Process(target=run_loop, args=[8])
            child.start(); child.join()
        run_loop(3)
    """)
    project.run()
    assert list(project.directory.glob("*.fmeter")) == [project.capture]
    project.run("--children", "game.py")
    children = [fm.load(path) for path in project.directory.glob("out-*.fmeter")]
    summaries = [
        (len(child.main_series), child.complete) for child in children if len(child.main_series)
    ]
    assert summaries == [(7, True)] * (1 if sys.platform == "win32" else 2)
    assert project.report()["frames"]["count"] == 2
