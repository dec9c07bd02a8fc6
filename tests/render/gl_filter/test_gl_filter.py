import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, get_group_environment, require_program

PROGRAMS = Path(__file__).with_name("programs")


@pytest.mark.parametrize(
    ("library", "checks", "compiled"),
    [
        ("pyglet", "checked", True),
        ("pyglet", "unchecked", False),
        ("pyopengl", "checked", False),
        ("pyopengl", "unchecked", True),
    ],
)
def test_no_effective_call_is_skipped(
    project, display, uncompiled_environment, library, checks, compiled
):
    env = display | ({} if compiled else uncompiled_environment)
    project.python(PROGRAMS / "misleading_calls.py", library, checks, env=env)


@pytest.mark.parametrize(
    ("example", "max_passed_fraction"),
    [("arcade.examples.light_demo", 0.8), (ROOT / "examples/gl_filter.py", 1 / 3)],
)
def test_the_pixels_stay_the_same(project, display, example, max_passed_fraction):
    runner, env = PROGRAMS / "example_runner.py", display | get_group_environment("arcade")
    plain = json.loads(project.python(runner, "plain", 4, example, env=env).stdout)
    # The overlay draws after each frame's pixels are read, with calls that bypass the filter.
    filtered = json.loads(project.run("--overlay", runner, "filtered", 4, example, env=env).stdout)
    assert all(plain["hashes"]) and filtered["hashes"] == plain["hashes"]
    assert filtered["calls"] - filtered["skipped"] < max_passed_fraction * filtered["calls"]


@pytest.mark.parametrize("version", ["pyglet", "pyglet3"])
def test_apitrace_sees_fewer_state_calls_and_the_same_draws(programs, display, version):
    apitrace = require_program("apitrace")
    env = display | (get_group_environment(version) if version == "pyglet3" else {})

    def trace_last_frame(*options):
        trace = programs.directory / f"{len(options)}.trace"
        record = ["-m", "framemeter", "run", "-o", programs.capture, "--frames", "4", *options]
        command = [apitrace, "trace", "-o", trace, sys.executable, *record, "on_pyglet.py"]
        subprocess.run(
            command, check=True, capture_output=True, **programs.get_process_options(env)
        )
        dump = subprocess.check_output([apitrace, "dump", trace], text=True)
        return re.findall(r"^\d+ (gl\w+)", dump.split("glXSwapBuffers(")[-2], re.MULTILINE)

    plain, filtered = trace_last_frame(), trace_last_frame("--filter-gl")
    assert plain.count("glDrawElements") == filtered.count("glDrawElements") == 7
    assert filtered.count("glBindTexture") <= 1 < plain.count("glBindTexture")


def test_filter_disables_itself_once_a_c_library_shares_the_context(project, display):
    project.write("""
        import pyglet

        window = pyglet.window.Window(8, 8)
        gl = pyglet.gl
        gl.glEnable(gl.GL_BLEND)
        import moderngl

        moderngl.create_context().disable(moderngl.BLEND)
        gl.glEnable(gl.GL_BLEND)
        assert gl.glIsEnabled(gl.GL_BLEND)
    """)
    output = project.run("--filter-gl", "game.py", env=display).stderr
    assert "the GL filter lets every call through, since moderngl" in output


def test_call_before_any_window_raises_with_instructions(project):
    project.write("from framemeter.render import filter_gl; filter_gl()")
    assert "after opening a pyglet or arcade window" in project.python("game.py", status=1).stderr


def test_filter_backs_off_when_it_saves_nothing_and_resumes_with_unknown_state(project, display):
    project.write("""
        import pyglet
        from framemeter.render import filter_gl

        window = pyglet.window.Window(8, 8)
        gl, gl_filter = pyglet.gl, filter_gl()

        def is_intercepting(size):
            previous_count = gl_filter.calls
            gl.glScissor(0, 0, size, size)
            return gl_filter.calls > previous_count

        gl.glEnable(gl.GL_BLEND)
        assert is_intercepting(1) and not all(map(is_intercepting, range(2, 100_000)))
        gl.glDisable(gl.GL_BLEND)
        clear_count = next(n for n in range(1, 1000) if window.clear() or is_intercepting(1))
        assert clear_count > 1
        gl.glEnable(gl.GL_BLEND)
        gl.glEnable(gl.GL_BLEND)
        assert gl.glIsEnabled(gl.GL_BLEND) and gl_filter.skipped == 1
    """)
    project.python("game.py", env=display)
