"""Each path has one writer, and no capture is lost."""

import os
import stat

import pytest
from support import posix

import framemeter as fm

# Usage: game.py ZONE_NAME FRAME_COUNT
LOOP = """
    import os, random, sys, time
    import framemeter as fm
    def run_frames(name, frame_count):
        for _ in range(frame_count):
            with fm.zone(name): time.sleep(0.001)
            fm.frame()
    def record_noise(frame_count):
        for _ in range(frame_count):
            for n in range(50): fm.gauge(str(n), random.random())
            time.sleep(0.0005)
            fm.frame()
"""


def read_captures(directory):
    """Map each file's name to the call counts of its manual zones."""
    counts = {}
    for path in directory.glob("*.fmeter"):
        zones = fm.load(path).zones()
        names = zones["name"][zones["kind"] == "zone"].tolist()
        counts[path.name] = {name: names.count(name) for name in names}
    return counts


@pytest.mark.parametrize("options", [(), ("-o", "./game.fmeter"), ("--flight",)])
def test_run_and_the_program_share_one_capture_when_they_name_one_file(project, options):
    project.write(f"""{LOOP}
    with fm.record("game.fmeter"): run_frames("inside", 20)
    print(fm.load("game.fmeter").complete)
    run_frames("after", 10)
    """)
    assert project.framemeter("run", *options, "game.py").stdout == "True\n"
    [project.capture] = project.directory.glob("*.fmeter")
    report = project.report()
    assert (report["complete"], report["frames"]["count"]) == (True, 29)


def test_a_crash_after_the_programs_own_stop_is_reported_as_partial(project):
    project.write(f"""{LOOP}
    with fm.record("out.fmeter"): run_frames("inside", 5)
    run_frames("after", 5); time.sleep(1.5); os.abort()
    """)
    assert "Partial capture" in project.run(status=None).stderr


def test_the_programs_own_capture_survives_a_crash_under_run_and_stays_under_its_cap(project):
    project.write(f"""{LOOP}
    fm.start("own.fmeter", max_mb=0.25)
    record_noise(1500); time.sleep(1.5); os.abort()
    """)
    project.run(status=None)
    program_capture = project.directory / "own.fmeter"
    assert program_capture.stat().st_size <= 250_000 < project.capture.stat().st_size
    assert (
        fm.load(program_capture).main_series.number[-1] == 1498
        and fm.load(program_capture).info.flight
    )


@pytest.mark.parametrize("first_launch", ["run", "library"])
@pytest.mark.parametrize("second_launch", ["run", "library"])
def test_a_second_writer_uses_another_name_and_warns(project, first_launch, second_launch):
    project.write(f"""{LOOP}
    if sys.argv[2] == "library": fm.start("out.fmeter")
    run_frames(sys.argv[1], 5); print(flush=True); sys.stdin.read(); run_frames(sys.argv[1], 5)
    """)
    prefixes = {"run": ("-m", "framemeter", "run", "-o", "out.fmeter"), "library": ()}
    with project.spawn(*prefixes[first_launch], "game.py", "first", first_launch) as first:
        first.stdout.readline()
        second = project.python(*prefixes[second_launch], "game.py", "second", second_launch)
        assert "another recording" not in first.communicate("")[1]
    assert "another recording is writing out.fmeter, so this one goes to out-2" in second.stderr
    expected = {"out.fmeter": {"first": 10}, "out-2.fmeter": {"second": 10}}
    assert read_captures(project.directory) == expected


def test_simultaneous_starts_lose_no_capture(project):
    project.write(f"""{LOOP}
    import framemeter.session
    print(flush=True); sys.stdin.readline()
    with fm.record("out.fmeter"): run_frames(sys.argv[1], 5); print(flush=True); sys.stdin.read()
    """)
    project.python("game.py", "earlier")
    games = [project.spawn("game.py", name) for name in "abcd"]
    for game in games:
        game.stdout.readline()
    for game in games:
        print(file=game.stdin, flush=True)
    for game in games:
        game.stdout.readline()
    for game in games:
        game.communicate("")
    counts = sorted(read_captures(project.directory).values(), key=str)
    assert counts == [{name: 5} for name in (*"abcd", "earlier")]


def test_a_relaunch_keeps_the_last_three_captures_and_all_other_files(project):
    project.write(f"{LOOP}\n    fm.start('play.fmeter'); run_frames(sys.argv[1], 2)")
    text_file = project.write("not a capture", "play.previous-1.fmeter")
    for name in "abcde":
        project.python("game.py", name)
    assert text_file.read_text() == "not a capture"
    text_file.unlink()
    assert read_captures(project.directory) == {
        "play.previous-3.fmeter": {"b": 2},
        "play.previous-4.fmeter": {"c": 2},
        "play.previous-5.fmeter": {"d": 2},
        "play.fmeter": {"e": 2},
    }


@pytest.mark.parametrize(
    ("program", "new_files"),
    [
        (["missing.py"], []),
        (["-m", "missing"], []),
        (["syntax_error.py"], []),
        (["directory"], []),
        (["import_error.py"], ["out-2.fmeter"]),
    ],
)
def test_a_run_that_fails_before_any_frame_leaves_the_earlier_capture(project, program, new_files):
    project.write(f"{LOOP}\n    run_frames('earlier', 3)")
    project.write("def broken(:", "syntax_error.py")
    project.write("import missing", "import_error.py")
    (project.directory / "directory").mkdir()
    project.run()
    earlier, names = project.capture.read_bytes(), os.listdir(project.directory)
    assert project.run(*program, status=None).returncode in (1, 2)
    assert project.capture.read_bytes() == earlier
    assert sorted(os.listdir(project.directory)) == sorted(names + new_files)


def test_a_run_that_began_replaces_the_earlier_capture(project):
    project.write(f"{LOOP}\n    run_frames(sys.argv[1], 3); sys.exit(3)")
    for name in ("earlier", "later"):
        project.run("game.py", name, status=3)
    assert read_captures(project.directory) == {"out.fmeter": {"later": 3}}


@posix
@pytest.mark.parametrize("launch", ["library", "run"])
def test_replacing_and_shrinking_keep_the_mode_the_link_and_other_files(project, launch):
    project.write(f"""{LOOP}
    if sys.argv[1] == "library": fm.start("out.fmeter", max_mb=0.25)
    os.chdir("/"); record_noise(int(sys.argv[2]))
    """)
    target = project.write("", "store/real.fmeter")
    target.chmod(0o640)
    project.capture.symlink_to(target)
    others = [project.write("mine", name) for name in ("out.fmeter.part", "store/real.fmeter.part")]
    for frame_count in (3, 2000):
        if launch == "run":
            project.run("--max-mb", 0.25, "game.py", launch, frame_count)
        else:
            project.python("game.py", launch, frame_count)
    capture = project.load()
    assert capture.complete and capture.main_series.number[0] > 0
    assert project.capture.is_symlink() and target.stat().st_size <= 250_000
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert [path.read_text() for path in others] == ["mine"] * 2
    assert not list(project.directory.rglob(".*"))


@posix
def test_shrinking_keeps_the_lock_and_never_replaces_another_file(project):
    project.write(f"""{LOOP}
    from framemeter.files import locking
    fm.start("out.fmeter", max_mb=0.25)
    inode = os.stat("out.fmeter").st_ino
    while os.stat("out.fmeter").st_ino == inode: record_noise(10)
    print(locking.open_unused("out.fmeter"))
    time.sleep(1)
    os.rename("out.fmeter", "moved.fmeter"); open("out.fmeter", "w").write("mine")
    record_noise(1500)
    """)
    done = project.python("game.py")
    assert done.stdout == "None\n" and "was moved or replaced" in done.stderr
    assert project.capture.read_text() == "mine"
    assert len(fm.load(project.directory / "moved.fmeter").main_series)


@posix
@pytest.mark.parametrize(
    "call",
    [
        "os.execv(sys.executable, command)",
        "os.execle(sys.executable, *command, os.environ)",
        "os.execvpe(os.path.basename(sys.executable), command, environment)",
    ],
)
def test_exec_ends_the_capture_cleanly(project, call):
    project.write(f"""{LOOP}
    command = [sys.executable, "-c", "print('restarted')"]
    environment = {{"PATH": "/missing:" + os.path.dirname(sys.executable)}}
    fm.start("own.fmeter"); run_frames("step", 12)
    {call}
    """)
    done = project.run()
    assert done.stdout == "restarted\n" and "Partial" not in done.stderr
    assert all(fm.load(path).complete for path in project.directory.glob("*.fmeter"))
    assert read_captures(project.directory) == {
        "out.fmeter": {"step": 12},
        "own.fmeter": {"step": 12},
    }


@posix
def test_the_recording_continues_after_a_failed_exec(project):
    project.write(f"""{LOOP}
    run_frames("step", 5)
    try: os.execv(sys.executable, [])
    except ValueError: print(fm.load("out.fmeter").complete)
    run_frames("step", 5)
    """)
    assert project.run().stdout == "False\n"
    assert project.load().complete and read_captures(project.directory) == {
        "out.fmeter": {"step": 10}
    }
