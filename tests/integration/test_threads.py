"""None of the program's collections, finalizers or callbacks runs on a recorder thread."""

import signal

import pytest
from support import posix

# With a threshold of 1, nearly every allocation on any thread starts a collection.
COLLECTING_GAME = """
    import _thread, collections, gc, random, sys, time
    import framemeter as fm

    main, counts = _thread.get_ident(), collections.Counter()
    def count_call(*_): counts["main" if _thread.get_ident() == main else "other"] += 1
    class Sprite:
        def __init__(self): self.cycle = self
        __del__ = count_call
    gc.callbacks.append(count_call)
    gc.freeze()
    gc.set_threshold(1, 10**6, 10**6)
    settings = set()
    fm.start("out.fmeter", auto=True, max_mb=0.25)
    fm.meter("on")
    deadline, frame = time.monotonic() + 2.5, 0
    while time.monotonic() < deadline:
        frame += 1
        for n in range(60):
            with fm.zone(f"zone {frame % 50} {n}"): fm.gauge(str(n), random.random())
        Sprite()
        settings.add((gc.isenabled(), gc.get_threshold()[0]))
        if frame % 7 == 0: gc.collect()
        time.sleep(0.05 if frame % 100 == 0 else 0.0005)
        fm.frame()
    fm.stop()
    print(counts["other"], counts["main"] > 100, settings, gc.get_count()[0] > -100_000)
"""


def test_no_collection_runs_on_a_recorder_thread_and_gc_settings_are_unchanged(project):
    project.write(COLLECTING_GAME)
    result = project.python("game.py")
    assert (result.stdout, result.stderr) == ("0 True {(True, 1)} True\n", "")


def test_a_program_that_makes_no_garbage_gets_no_collection(project):
    project.write("""
        import gc, time
        import framemeter as fm
        fm.start("out.fmeter")
        for _ in range(200): fm.frame()
        time.sleep(0.5)
        gc.collect()
        gc.set_threshold(50)
        before = gc.get_stats()
        time.sleep(1.5)
        print(gc.get_stats() == before)
    """)
    assert project.python("game.py").stdout == "True\n"


def test_garbage_is_still_collected_while_the_writer_is_overloaded(project):
    project.write("""
        import time
        import framemeter as fm
        class Sprite:
            alive = peak = 0
            def __init__(self): self.cycle = self; Sprite.alive += 1
            def __del__(self): Sprite.alive -= 1
        fm.start("out.fmeter", all_calls=True)
        fm.meter("on")
        for frame in range(1000):
            for _ in range(1000): Sprite()
            Sprite.peak = max(Sprite.peak, Sprite.alive)
            fm.frame()
        print(Sprite.peak)
    """)
    assert int(project.python("game.py").stdout) < 300_000


def test_sampling_a_stack_keeps_no_local_alive(project):
    project.write("""
        import _thread, sys, time
        import framemeter as fm
        sys.setswitchinterval(1e-6)
        main, freed = _thread.get_ident(), []
        class Local:
            def __del__(self): freed.append(_thread.get_ident() == main)
        def recurse(depth):
            local = Local()
            return recurse(depth - 1) if depth else sum(range(50))
        fm.frame(); fm.frame()
        deadline, late_count = time.monotonic() + 1, 0
        while time.monotonic() < deadline:
            recurse(100)
            late_count += freed != [True] * 101
            freed.clear()
        fm.frame()
        print(late_count)
    """)
    assert project.run().stdout == "0\n"
    assert len(project.load().samples) > 10


def test_no_tool_callback_or_import_hook_runs_on_a_recorder_thread(project):
    project.write("""
        import _thread, sys, time
        import framemeter as fm
        main, threads = _thread.get_ident(), set()
        def record_thread(*_): threads.add(_thread.get_ident())
        class Finder: find_spec = staticmethod(record_thread)
        sys.meta_path.insert(0, Finder)
        sys.monitoring.use_tool_id(1, "debugger")
        sys.monitoring.register_callback(1, sys.monitoring.events.PY_START, record_thread)
        sys.monitoring.set_events(1, sys.monitoring.events.PY_START)
        with fm.record("out.fmeter", flight=True, auto=True):
            fm.meter("on")
            for frame in range(20): time.sleep(0.05); fm.frame()
        print(threads == {main})
    """)
    assert project.python("game.py").stdout == "True\n"


@posix
def test_threads_that_fork_at_once_leave_one_writer_and_one_watchdog(project):
    project.write("""
        import os, sys, threading, time, warnings
        import framemeter as fm
        warnings.simplefilter("ignore")
        def fork():
            for _ in range(30): os.waitpid(os.fork() or os._exit(0), 0)
        threads = [threading.Thread(target=fork) for _ in range(4)]
        for thread in threads: thread.start()
        for thread in threads: thread.join(); fm.frame()
        time.sleep(0.5)
        print(len(sys._current_frames()))
    """)
    assert project.run().stdout == "3\n"
    assert project.report()["complete"]


SUBINTERPRETER_GAME = (
    """
    import time
    from concurrent import interpreters
    import framemeter as fm
    JOB = """
    + repr("""
import time
import framemeter as fm
@fm.zone
def spin(depth): return spin(depth - 1) if depth else sum(range(100))
deadline = time.monotonic() + 0.3
while time.monotonic() < deadline:
    with fm.zone("job"): spin(20)
""")
    + """
    interpreter = interpreters.create()
    for frame in range(20):
        if frame == 10: interpreter.exec(JOB)  # the stall
        time.sleep(0.002)
        fm.frame()
    interpreter.close()
    print("done")
"""
)


def test_a_subinterpreter_runs_and_imports_framemeter(project):
    project.write(SUBINTERPRETER_GAME)
    assert project.assert_same_as_python("game.py").stdout == "done\n"
    report = project.report()
    assert report["complete"] and project.load().samples
    assert report["hitches"][0]["causes"][0]["line"] == project.find_line("the stall")


def test_a_subinterpreter_can_record_itself(project):
    project.write("""
        from concurrent import interpreters
        interpreter = interpreters.create()
        interpreter.exec('''if True:
            import time, framemeter as fm
            with fm.record("out.fmeter", auto=True):
                for _ in range(11): time.sleep(0.05); fm.frame()
        ''')
        interpreter.close()
    """)
    assert project.python("game.py").stderr == ""
    assert project.report()["frames"]["count"] == 10


PATCHES = {
    "gevent": "from gevent import monkey; monkey.patch_all()",
    "eventlet": "import warnings; warnings.simplefilter('ignore')\n"
    "import eventlet; eventlet.monkey_patch()",
}
# Frames reach the file during a native sleep only if the writer is a real thread.
PATCHED_SERVER = """
import ctypes, os, signal, sys, time
import framemeter as fm
if "library" in sys.argv: fm.start("out.fmeter", auto=True)
for tick in range(31):
    time.sleep(0.002)
    fm.frame()
print(signal.pthread_sigmask(signal.SIG_BLOCK, []), flush=True)
ctypes.CDLL(None).sleep(2)
os.kill(os.getpid(), signal.SIGTERM)
time.sleep(30)
"""


@posix
@pytest.mark.parametrize("patch", PATCHES.values(), ids=PATCHES)
@pytest.mark.parametrize("launch", ["library", "run"])
def test_monkey_patching_leaves_recorder_threads_native_and_signals_unblocked(
    project, patch, launch
):
    project.write(patch + PATCHED_SERVER)
    start = project.python if launch == "library" else project.run
    result = start("game.py", launch, status=-signal.SIGTERM)
    assert result.stdout == "set()\n" and "framemeter:" not in result.stderr
    assert project.report()["frames"]["count"] == 30
