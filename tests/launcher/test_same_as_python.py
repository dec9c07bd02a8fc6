"""Each program behaves the same under `framemeter run` as under plain Python."""

import os
import signal

import pytest
from support import posix

from framemeter.recorder.tracing.state import is_compiled

PROGRAMS = {
    "environment": """
        import os, sys, threading, traceback, zlib
        print(sys.argv, sys.orig_argv[1:], sys.path, sys.flags, __name__, __file__)
        print(zlib.crc32(ascii(sorted(os.environ.items())).encode()), sorted(globals()))
        print(len(sys.meta_path), sys.gettrace())
        print(threading.active_count(), len(traceback.extract_stack()), sys.getprofile())
    """,
    "standard input": "import sys; print(input().upper(), sys.stdin.read())",
    "an exit status": "import sys; print('out'); print('err', file=sys.stderr); sys.exit(7)",
    "an exit message": "raise SystemExit('goodbye')",
    "a traceback": """
        def fail(): raise ValueError("inner")
        try: fail()
        except ValueError as error: raise KeyError("outer") from error
    """,
    "a syntax error": "def broken(:",
    "a failed import": "import no_such_module",
    "an interrupt": "raise KeyboardInterrupt",
    "os._exit": "import os; print('flushed', flush=True); print('lost'); os._exit(3)",
    "exit handlers": """
        import atexit
        score = 12
        atexit.register(lambda: print(score))
    """,
    "pickling and pools": """
        import multiprocessing, pickle
        class Ship: pass
        def square(n): return n * n
        if __name__ == "__main__":
            print(type(pickle.loads(pickle.dumps(Ship()))))
            for method in multiprocessing.get_all_start_methods():
                with multiprocessing.get_context(method).Pool(1) as pool:
                    print(pool.map(square, [1, 2]))
    """,
    "object lifetimes": """
        import weakref
        class Ship(list):
            def __del__(self): print("gone")
        def create_ship():
            ship = Ship()
            add = ship.append
            add(1); ship.sort(key=lambda n: len(ship))
        create_ship(); print("after")
        code = compile("print('ran')", "made.py", "exec"); exec(code)
        reference = weakref.ref(code); del code; print(reference())
    """,
    "no user attribute is accessed": """
        class LoggingMeta(type):
            def __getattribute__(cls, name): print(name); return super().__getattribute__(name)
            def __eq__(cls, other): print("eq"); return False
            def __hash__(cls): print("hash"); return 1
            def __len__(cls): print("len"); return 0
        class Proxy(metaclass=LoggingMeta):
            def __getattribute__(self, name): print("instance", name); raise AttributeError(name)
            __call__ = staticmethod(len)
        print(Proxy()("ab"))
        try: open(Proxy())
        except TypeError: print("refused")
    """,
    "cProfile": """
        import cProfile, pstats
        def work(): pass
        with cProfile.Profile() as profile:
            for _ in range(500): work()
        print(pstats.Stats(profile).get_stats_profile().func_profiles["work"].ncalls)
    """,
    "a thread that outlives main": """
        import threading, time
        threading.Thread(target=lambda: (time.sleep(0.2), print("late"))).start()
    """,
    "modules that shadow the standard library": """
        import json, platform
        print(json.USER_VALUE, platform.USER_VALUE)
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_script_behaves_the_same(project, name):
    project.write(PROGRAMS[name], "src/game.py")
    if "shadow" in name:
        project.write("USER_VALUE = 1", "src/json.py")
        project.write("USER_VALUE = 2", "src/platform.py")
    project.assert_same_as_python(
        "src/game.py", "--frames", "-o", "--", "*", input="a line\nthe rest"
    )


def test_module_behaves_the_same(project):
    project.write("", "pack/__init__.py")
    project.write(PROGRAMS["environment"] + "    print(__package__); 1 / 0", "pack/__main__.py")
    assert "ZeroDivisionError" in project.assert_same_as_python("-m", "pack", "--help", "-m").stderr


@pytest.mark.parametrize("flag", ["-I", "-P", "-O", "-uE"])
def test_interpreter_flags_are_forwarded(project, flag):
    project.write(
        "import os, sys, zlib\n"
        "print(sys.path, __debug__, zlib.crc32(ascii(sorted(os.environ.items())).encode()))"
    )
    project.assert_same_as_python("game.py", flags=[flag], env={"PYTHONSTARTUP": "x"})


def test_user_sitecustomize_still_runs(project):
    project.write("import builtins; builtins.CUSTOM = 1", "custom/sitecustomize.py")
    project.write("import sys, sitecustomize; print(CUSTOM, sitecustomize.__file__, sys.path)")
    search_path = filter(None, (str(project.directory / "custom"), os.environ.get("PYTHONPATH")))
    plain = project.assert_same_as_python(
        "game.py", env={"PYTHONPATH": os.pathsep.join(search_path)}
    )
    assert plain.returncode == 0


@pytest.mark.parametrize("core", ["sysmon", "ctrace"])
def test_coverage_sees_the_same_lines(project, core):
    project.write("""
        def short_function(n):
            if n == 900:
                return 1
            return 0
        def never_called():
            return 2
        for n in range(1000): short_function(n)
    """)
    project.run("-m", "coverage", "run", "game.py", env={"COVERAGE_CORE": core})
    assert (
        project.python("-m", "coverage", "report", "-m", "game.py").stdout.split("%")[1].split()[0]
        == "6"
    )


def test_a_debugger_stops_and_steps(project):
    project.write("""
        def short_function(n): return n
        for n in range(1000): short_function(n)
        breakpoint()
        print(short_function(5))
    """)
    plain = project.assert_same_as_python("game.py", input="b short_function\nc\np n\nc\n")
    assert "(Pdb) 5" in plain.stdout


@posix
def test_fork_gives_no_warning_and_the_child_does_not_write_the_capture(project):
    project.write("""
        import os, sys
        import framemeter as fm
        fm.frame()
        for _ in range(20):
            if not (child := os.fork()):
                for _ in range(50): fm.frame()
                sys.exit()
            os.waitpid(child, 0)
            fm.frame()
    """)
    project.assert_same_as_python("game.py")
    report = project.report()
    assert (report["frames"]["count"], report["complete"]) == (20, True)


SIGNAL_PROGRAM = """
    import signal, time
    received = []
    signal.signal(signal.SIGTERM, lambda *_: received.append(1))
    try:
        print("ready", flush=True)
        while not received: time.sleep(0.01)
    except KeyboardInterrupt:
        time.sleep(0.5)  # a second interrupt would arrive here
        print("interrupted")
        raise
    time.sleep(0.5)
    print(received)
"""


@posix
@pytest.mark.parametrize("send", [os.kill, getattr(os, "killpg", None)])
@pytest.mark.parametrize(
    ("signal_number", "output", "status"),
    [(signal.SIGINT, "interrupted\n", -signal.SIGINT), (signal.SIGTERM, "[1]\n", 0)],
)
def test_signal_is_delivered_once(project, send, signal_number, output, status):
    project.write(SIGNAL_PROGRAM)
    with project.spawn("-m", "framemeter", "run", "game.py", process_group=0) as launcher:
        assert launcher.stdout.readline() == "ready\n"
        send(launcher.pid, signal_number)
        stdout, stderr = launcher.communicate()
    assert (stdout, launcher.returncode) == (output, status)
    assert "Saved." in stderr


@posix
@pytest.mark.skipif(not is_compiled(), reason="a stated limit of the uncompiled recorder")
def test_an_interrupt_during_a_collection_is_not_lost(project):
    project.write("""
        import gc, signal
        heap = [[n] for n in range(1_000_000)]
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for _ in range(9): gc.collect(0)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.005); gc.collect()
            signal.pause() if signal.getitimer(signal.ITIMER_REAL)[0] else None
        except KeyboardInterrupt: print("interrupted")
    """)
    assert project.assert_same_as_python("game.py").stdout == "interrupted\n"


@posix
def test_killing_the_launcher_kills_the_program(project):
    project.write(SIGNAL_PROGRAM)
    with project.spawn("-m", "framemeter", "run", "game.py") as launcher:
        launcher.stdout.readline()
        launcher.kill()
        assert launcher.communicate(timeout=30)[0] == ""  # the pipe closes when the program dies


def test_flight_mode_does_not_hide_a_module_that_shadows_the_standard_library(project):
    project.write("USER_VALUE = 1", "src/contextlib.py")
    project.write("import contextlib; print(contextlib.USER_VALUE)", "src/game.py")
    assert project.run("--flight", "src/game.py").stdout == "1\n"
