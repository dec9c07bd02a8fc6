import subprocess
import sys

import pytest
from support import require_program


def test_pyray_calls_have_their_own_names_until_the_recording_stops(project, display):
    project.write("""
        import sys, framemeter
        from pyray import *

        def get_names():
            return end_drawing.__code__.co_qualname, draw_circle.__code__.co_qualname

        before = get_names()
        init_window(64, 64, "")
        with framemeter.record(sys.argv[1], auto=True):
            for _ in range(5):
                begin_drawing()
                draw_circle(1, 1, 1, RED)
                end_drawing()
        assert get_names() == before
    """)
    project.python("game.py", project.capture, env=display)
    calls = {zone["name"]: zone["calls"] for zone in project.report()["zones"]}

    assert calls["pyray.draw_circle"] == calls["pyray.begin_drawing"] == 5
    assert project.load().main_series.wait_ns.max() == 0  # no rate was requested


def test_slow_swap_is_a_present_and_not_a_wait(project, display):
    project.write("""
        import time
        from raylib import *

        InitWindow(400, 400, b"")
        SetTargetFPS(4)
        for _ in range(4):
            BeginDrawing()
            for _ in range(20):  # these reach the driver only in EndDrawing
                DrawRectangle(0, 0, 400, 400, (1, 2, 3, 4))
            EndDrawing()
    """)
    project.run(env=display)
    frames = project.load().main_series

    assert (frames.present_ns > 0).all()
    assert frames.wait_ns.max() > 20e6
    assert (frames.budget_ns == 250e6).all()


@pytest.mark.skipif(sys.platform != "linux", reason="only glibc reports a symbol's size")
def test_timing_search_reads_only_within_the_core_struct(project):
    project.write("""
        import raylib
        from framemeter.engines.raylib import adapter
        from framemeter.instrumentation import memory
        reads, read_memory = [], memory.read_memory
        memory.read_memory = lambda *span: reads.append(span) or read_memory(*span)
        raylib.GetFrameTime = lambda: 0.25
        assert adapter.find_frame_timings(raylib) is None
        print(raylib._raylib_cffi.__file__, reads[-1][1])
    """)
    library, size = project.python("game.py").stdout.split()[-2:]
    symbols = subprocess.check_output([require_program("nm"), "-D", "-S", library], text=True)
    [row] = [line.split() for line in symbols.splitlines() if line.endswith(" CORE")]
    assert int(size) == int(row[1], 16)
