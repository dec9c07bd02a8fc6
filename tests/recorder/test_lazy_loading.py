"""The recorder loads at its first use, and never for reading a capture."""

import pytest
from capture_builder import build_game_with_hitches

from framemeter.instrumentation.cpython_compat import FREE_THREADED


def test_reading_a_capture_loads_no_recorder_module(project):
    build_game_with_hitches(100, {50: {"update": 110}}).save(project.capture)
    project.write("""
        import runpy, sys
        import framemeter as fm

        def check_modules(step):
            loaded = [name for name in sys.modules if name.startswith("framemeter.recorder")]
            assert not loaded, (step, loaded)

        fm.load("out.fmeter").frames()
        check_modules("load")
        for command in [
            "report out.fmeter",
            "report out.fmeter --json",
            "export out.fmeter --format chrome -o out.json",
            "export out.fmeter --format html -o out.html",
            "compare out.fmeter out.fmeter",
            "check out.fmeter --max-p99 1000",
            "view --help",
        ]:
            sys.argv[1:] = command.split()
            try: runpy.run_module("framemeter", run_name="__main__")
            except SystemExit as error: assert not error.code, command
            check_modules(command)
        import framemeter.viewer.server
        check_modules("view")
    """)
    project.python("game.py")


def test_the_first_zone_loads_no_slow_module(project):
    project.write("""
        import sys
        import framemeter as fm
        assert {"zone", "count", "gauge", "info", "frame", "load"} <= set(dir(fm))
        assert not hasattr(fm, "missing") and "framemeter.recorder" not in sys.modules
        from framemeter import zone
        with zone("a"): fm.count("b"), fm.gauge("c", 1), fm.info("d"), fm.frame()
        assert zone is fm.zone
        print(*{"ctypes", "dataclasses", "inspect", "re", "threading", "typing"} & {*sys.modules})
    """)
    assert project.python("game.py").stdout == "\n"


@pytest.mark.skipif(FREE_THREADED, reason="the module keeps its __getattr__")
def test_attribute_loads_are_specialized_after_the_first_use(project):
    project.write("""
        import dis
        import framemeter as fm
        def get_zone(): return fm.zone
        for _ in range(100): get_zone()
        dis.dis(get_zone, adaptive=True)
    """)
    assert "LOAD_ATTR_MODULE" in project.python("game.py").stdout


def test_threads_that_race_for_the_first_use_get_the_same_function(project):
    project.write("""
        import sys, threading
        import framemeter as fm
        sys.setswitchinterval(1e-6)
        barrier, functions = threading.Barrier(8), []
        def get_zone(): barrier.wait(); functions.append(fm.zone)
        threads = [threading.Thread(target=get_zone) for _ in range(8)]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
        print(functions == [fm.zone] * 8)
    """)
    assert project.python("game.py").stdout == "True\n"


@pytest.mark.parametrize("first_use", ["fm.zone", "fm.start(save=False); fm.stop()"])
def test_a_handler_that_interrupts_the_import_can_use_the_api(project, first_use):
    project.write(f"""
        import sys
        import framemeter as fm
        functions = []
        class InterruptingFinder:
            is_active = False
            def find_spec(self, name, path, target=None):
                if not self.is_active and name.startswith("framemeter."):
                    self.is_active = True
                    with fm.zone("handler"), fm.zone("handler").accumulate():
                        assert fm.zone(lambda: 1)() == fm.zone("name")(lambda: 1)() == 1
                        functions.append(fm.count)
                        fm.frame()
                    self.is_active = False
        sys.meta_path.insert(0, InterruptingFinder())
        {first_use}
        del sys.meta_path[0]
        with fm.record("out.fmeter"):
            fm.frame()
            with fm.zone("after"): functions[0]("calls")
            fm.frame()
    """)
    assert project.python("game.py").stderr == ""
    assert project.load().main_series.counters["calls"].tolist() == [1]


def test_a_first_use_during_shutdown_raises_nothing(project):
    project.write("""
        import framemeter as fm
        class Sprite:
            def __del__(self, fm=fm):
                with fm.zone("finalizer"): fm.count("sprites")
                print("finalized")
        sprite = Sprite()
    """)
    result = project.python("game.py")
    assert (result.stdout, result.stderr) == ("finalized\n", "")


def test_first_use_inside_a_patched_sys_modules_keeps_one_recorder(project):
    project.write("""
        import sys
        from unittest import mock
        import framemeter as fm

        with mock.patch.dict(sys.modules):
            fm.zone("first")
        with fm.record("out.fmeter"):
            for _ in range(10):
                fm.frame()
    """)
    project.python("game.py")
    assert project.report()["frames"]["count"] == 9


def test_recording_calls_no_import_hook_for_its_own_records(project):
    project.write("""
        import builtins, threading, time
        import framemeter as fm

        fm.start("out.fmeter")
        fm.frame()
        imported, original = [], builtins.__import__
        builtins.__import__ = lambda name, *rest: imported.append(name) or original(name, *rest)
        threading.current_thread().name = "renamed"
        thread = threading.Thread(target=fm.zone("thread")(lambda: fm.count("new counter")))
        thread.start()
        thread.join()
        fm.frame("new series")
        time.sleep(0.6)  # the writer notices the new name
        builtins.__import__ = original
        assert not imported, imported
    """)
    project.python("game.py")
