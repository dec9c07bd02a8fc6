"""`framemeter attach`, on programs that the tests start."""

import contextlib
import json
import os
import signal
import sys

import pytest
from support import posix, wait_until

import framemeter
from framemeter.launcher import attach_client

# Evaluates each line of standard input between two frames, and prints the result.
GAME = """
    import gc, json, os, queue, sys, threading, time
    {imports}
    expressions = queue.SimpleQueue()
    threading.Thread(target=lambda: list(map(expressions.put, sys.stdin)), daemon=True).start()

    def load_level():
        time.sleep(0.3)  # the hitch

    def get_hook_state():
        tools = [sys.monitoring.get_tool(id) for id in range(6)]
        return [tools, len(gc.callbacks), len(sys._current_frames()), sys.path, dict(os.environ),
                len(os.listdir("/dev/fd")) if os.name == "posix" else 0, {engine_state}]

    def tick():
        {frame}

    while True:
        tick()
        if not expressions.empty():
            print(json.dumps(eval(expressions.get())), flush=True)
"""
PYGAME = {
    "imports": "import pygame; pygame.display.set_mode((400, 300)); clock = pygame.Clock()",
    "frame": "pygame.event.get(); pygame.display.flip(); clock.tick(50)",
    "engine_state": "repr(pygame.event.get)",
}
PLAIN = {"imports": "", "frame": "time.sleep(0.01)", "engine_state": "None"}


class GameProcess:
    def __init__(self, project, process, processes):
        self.project, self.process, self._processes = project, process, processes

    def evaluate(self, expression):
        self.send_expression(expression)
        return json.loads(self.process.stdout.readline())

    def send_expression(self, expression):
        print(expression, file=self.process.stdin, flush=True)

    def get_attach_arguments(self, *options):
        return ("attach", self.process.pid, "-o", self.project.capture, *options)

    def attach(self, *options):
        """Starts `framemeter attach`, and returns its process once it is recording."""
        command = self.project.spawn("-m", "framemeter", *self.get_attach_arguments(*options))
        self._processes.enter_context(command)
        self._processes.callback(command.kill)
        assert command.stderr.readline().startswith("Recording process")
        return command

    def wait_for_value(self, expression, expected):
        wait_until(lambda: self.evaluate(expression) == expected)

    def exit_cleanly(self):
        self.send_expression("sys.exit(7)")
        assert self.process.wait(30) == 7
        assert self.process.stderr.read() == ""


@pytest.fixture
def start_game(project):
    with contextlib.ExitStack() as processes:

        def spawn_game(*flags, kind=PYGAME, env=None):
            project.write(GAME.format(**kind))
            process = processes.enter_context(project.spawn(*flags, "game.py", env=env))
            processes.callback(process.kill)
            game = GameProcess(project, process, processes)
            if sys.platform == "linux":
                # With Yama enabled, a process must allow other processes to trace it.
                game.evaluate(
                    "(c := __import__('ctypes')).CDLL(None).prctl(0x59616D61, c.c_long(-1))"
                )
            return game

        yield spawn_game


def wait_for_report(command):
    report = command.communicate(timeout=60)[1]
    assert command.returncode == 0, report
    return report


@posix
def test_attach_finds_a_hitch_restores_state_on_ctrl_c_and_is_repeatable(start_game, project):
    game = start_game("-X", "dev")
    initial_state = game.evaluate("get_hook_state()")
    for _ in range(2):
        command = game.attach("--overlay")
        assert game.evaluate("get_hook_state()") != initial_state
        for expression in [*["0"] * 10, "load_level()", "0", "0"]:
            game.evaluate(expression)
        command.send_signal(signal.SIGINT)
        assert "Saved" in wait_for_report(command)
        assert game.evaluate("get_hook_state()") == initial_state
        report = project.report()
        assert (report["complete"], report["engine"], report["budget_ms"]) == (True, "pygame", 20)
        locations = [
            (cause["file"], cause["line"])
            for hitch in report["hitches"]
            for cause in hitch["causes"]
        ]
        assert ("game.py", project.find_line("the hitch")) in locations
    game.exit_cleanly()


def test_timed_attach_without_framemeter_installed_and_with_shadowing_modules(start_game, project):
    project.write("KIND = 'moving'", "game/platform.py")
    project.write("KIND = 'unused so far'", "game/dataclasses.py")
    kind = PLAIN | {"imports": "sys.path[0] += '/game'; import platform"}
    game = start_game("-S", "-E", kind=kind)
    assert not game.evaluate("bool(__import__('importlib.util').util.find_spec('framemeter'))")
    project.framemeter(*game.get_attach_arguments("--seconds", 1, "--frame-function", "tick"))
    report = project.report()
    assert report["complete"] and 2 <= report["frames"]["count"] <= 101
    assert game.evaluate("__import__('platform').KIND") == "moving"
    assert game.evaluate("__import__('dataclasses').KIND") == "unused so far"
    game.exit_cleanly()


def test_recording_ends_when_the_game_exits(start_game, project):
    game = start_game()
    command = game.attach()
    for _ in range(5):
        game.evaluate("0")
    game.exit_cleanly()
    wait_for_report(command)
    assert project.report()["complete"]


@posix
def test_reports_on_a_killed_game_with_a_surviving_forked_child(start_game, project):
    game = start_game("-W", "ignore", kind=PLAIN)
    command = game.attach()
    child = game.evaluate("os.fork() or time.sleep(100) or os._exit(0)")
    try:
        game.process.kill()
        wait_for_report(command)
    finally:
        os.kill(child, signal.SIGKILL)
    assert not project.report()["complete"]


@pytest.mark.parametrize("kind", [PYGAME, PLAIN], ids=["frames", "no frames"])
def test_game_detaches_when_the_command_is_killed(start_game, project, kind):
    game = start_game(kind=kind)
    initial_state = game.evaluate("get_hook_state()")
    game.attach().kill()
    game.wait_for_value("get_hook_state()", initial_state)
    assert project.report()["complete"]
    game.exit_cleanly()


@pytest.mark.parametrize("is_blocked", [False, True], ids=["running", "blocked"])
def test_cleanup_runs_on_the_main_thread_without_frames(start_game, project, is_blocked):
    game = start_game(kind=PLAIN)
    initial_state = game.evaluate("get_hook_state()")
    command = game.attach("--seconds", 2)
    cleanup = "lambda: globals().update(cleaned_on=threading.current_thread().name)"
    game.evaluate(
        f"sys.modules['framemeter.session'].session.active.patcher.add_cleanup({cleanup}) and 0"
    )
    if is_blocked:
        game.send_expression("time.sleep(5)")
    assert "not responding" not in wait_for_report(command)
    assert project.report()["complete"]
    if is_blocked:
        game.process.stdout.readline()
    game.wait_for_value("get_hook_state()", initial_state)
    assert game.evaluate("cleaned_on") == "MainThread"
    game.exit_cleanly()


@pytest.mark.parametrize("kind", [PYGAME, PLAIN], ids=["frames", "no frames"])
def test_recording_started_by_the_program_outlives_the_command(start_game, project, kind):
    game = start_game(kind=kind)
    command = game.attach("--seconds", 2)
    game.evaluate("__import__('framemeter').start('program.fmeter')")
    wait_for_report(command)
    game.evaluate("(fm := __import__('framemeter')).count('later') or fm.frame() or fm.frame()")
    game.evaluate("__import__('framemeter').stop()")
    program_capture = framemeter.load(project.directory / "program.fmeter")
    assert program_capture.complete and "later" in program_capture.counters()
    assert project.report()["complete"] and "later" not in project.load().counters()
    game.exit_cleanly()


@posix
def test_under_gevent_no_signal_stays_blocked(start_game, project):
    # The input thread starts before gevent patches threading, so it is a native thread.
    game = start_game(kind=PLAIN)
    game.evaluate("__import__('gevent.monkey').monkey.patch_all(queue=False, Event=False) and 0")
    project.framemeter(*game.get_attach_arguments("--seconds", 1, "--frame-function", "tick"))
    assert project.report()["complete"] and project.report()["frames"]["count"] > 1
    assert game.evaluate("list(__import__('signal').pthread_sigmask(0, []))") == []


def test_second_attach_is_refused_and_overwrites_nothing(start_game, project):
    game = start_game(kind=PLAIN)
    command = game.attach()
    assert (
        "already being recorded"
        in project.framemeter(*game.get_attach_arguments(), status=2).stderr
    )
    game.exit_cleanly()
    wait_for_report(command)
    assert project.report()["complete"]


def test_invalid_output_path_leaves_the_game_unchanged(start_game, project):
    game = start_game(kind=PLAIN)
    initial_state = game.evaluate("get_hook_state()")
    result = project.framemeter("attach", game.process.pid, "-o", "game.py", status=2)
    assert "is not a capture" in result.stderr
    assert game.evaluate("get_hook_state()") == initial_state
    game.exit_cleanly()


def test_errors_for_disabled_remote_debugging_and_exited_process(start_game, project):
    game = start_game("-X", "disable-remote-debug", kind=PLAIN)
    assert "use framemeter run" in project.framemeter(*game.get_attach_arguments(), status=2).stderr
    game.exit_cleanly()
    if sys.platform != "win32":
        assert (
            "no such process" in project.framemeter(*game.get_attach_arguments(), status=2).stderr
        )
    assert not project.capture.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="prctl")
def test_errors_for_missing_permission_and_non_python_process(start_game, project):
    game = start_game(kind=PLAIN)
    game.evaluate("__import__('ctypes').CDLL(None).prctl(4, 0)")  # not dumpable, so not traceable
    script = f"""
        import os, sys
        from framemeter.launcher import attach_client
        if os.geteuid() == 0:
            os.setuid(65534)
        try:
            attach_client.attach_to_process({game.process.pid}).__enter__()
        except attach_client.AttachError as error:
            print(error)
    """
    assert "with sudo" in project.python(project.write(script, "unprivileged.py")).stdout
    game.send_expression("os.execv('/bin/sh', ['sh', '-c', 'echo; read line'])")
    game.process.stdout.readline()
    stderr = project.framemeter(*game.get_attach_arguments(), status=2).stderr
    assert "does not seem to run Python 3." in stderr and stderr.count("\n") == 1


@posix
def test_response_timeout_causes_no_error_in_the_game(start_game, project, monkeypatch):
    monkeypatch.setattr(attach_client, "RESPONSE_TIMEOUT_SECONDS", 0.3)
    monkeypatch.setattr("tempfile.tempdir", str(project.directory))
    game = start_game(kind=PLAIN)
    initial_state = game.evaluate("get_hook_state()")
    game.process.send_signal(signal.SIGSTOP)
    os.waitpid(game.process.pid, os.WUNTRACED)
    with pytest.raises(attach_client.AttachError, match="did not answer"):
        attach_client.attach_to_process(game.process.pid).__enter__()
    game.process.send_signal(signal.SIGCONT)
    assert game.evaluate("get_hook_state()") == initial_state
    game.exit_cleanly()


@pytest.mark.parametrize("option", ["--seconds=0", "--seconds=nan", "--budget=-1"])
def test_invalid_options_are_rejected_before_attaching(start_game, project, option):
    game = start_game(kind=PLAIN)
    assert "must be" in project.framemeter(*game.get_attach_arguments(option), status=2).stderr
    assert not game.evaluate("'framemeter' in sys.modules")
