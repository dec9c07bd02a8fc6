import os
import re
import signal
import subprocess
import sys

import pytest
from support import get_group_environment, require_program

import framemeter as fm

DRAW_COUNTERS = ("draw_calls", "draws_indexed", "draws_plain", "draws_indirect")


def read_last_frame_counters(project):
    return {name: values[-1] for name, values in fm.load(project.capture).counters().items()}


def get_draw_counts(counters):
    return tuple(counters[name] for name in DRAW_COUNTERS)


@pytest.mark.parametrize(
    ("engine", "options", "expected"),
    [
        ("moderngl", (), (6, 2, 3, 1)),
        ("pyglet", (), (7, 7, 0, 0)),
        ("pyglet3", (), (7, 7, 0, 0)),
        ("pyopengl", ("--level", "stats"), (4, 1, 3, 0)),
        ("pyopengl", ("--gpu",), (4, 1, 3, 0)),
        ("raylib", (), (3, 3, 0, 0)),
        ("raylib", ("--gpu",), (3, 3, 0, 0)),
        ("wgpu", (), (4, 0, 3, 1)),
    ],
)
def test_draw_calls_are_counted_by_kind(programs, display, engine, options, expected):
    env = display | (get_group_environment(engine) if engine == "pyglet3" else {})
    programs.run("--frames", 8, *options, f"on_{engine.rstrip('3')}.py", env=env)
    counters = read_last_frame_counters(programs)
    assert get_draw_counts(counters) == expected
    assert ("primitives" in counters) == ("--gpu" in options)
    if (engine, options) == ("raylib", ("--gpu",)):
        calls = programs.report()["graphics"]["redundant"]["by_line"]
        assert calls and not any("framemeter" in call["made_at"] for call in calls)


@pytest.mark.parametrize("compiled", [True, False])
def test_detail_counters(programs, uncompiled_environment, compiled):
    env = {} if compiled else uncompiled_environment
    output = programs.run("--gpu", "--frames", 20, "on_moderngl.py", env=env).stderr
    expected = {
        "draw_calls": 6,
        "primitives": 2 * (1 + 5 + 1 + 2),
        "texture_changes": 2,
        "program_changes": 2,
        "target_changes": 2,
        "bytes_uploaded": 164,
        "objects_made": 2,
        "objects_released": 1,
    }
    expected |= {
        f"batches_ended_by_{reason}": 1
        for reason in ("nothing", "texture", "state", "program", "target")
    }
    counters = read_last_frame_counters(programs)
    assert {name: counters[name] for name in expected} == expected
    redundant = programs.report()["graphics"]["redundant"]
    assert sum(redundant["by_function"].values()) == pytest.approx(counters["redundant_calls"])
    line = programs.find_line("# same", "on_moderngl.py")
    assert {
        (call["function"], call["calls_per_frame"], call["file"])
        for call in redundant["by_line"]
        if call["line"] == line
    } == {("glUseProgram", 1, "on_moderngl.py"), ("glBindVertexArray", 1, "on_moderngl.py")}
    assert "Draw calls a frame: 2 indexed, 3 plain, 1 indirect; 18 primitives in direct" in output


def test_detail_counters_on_wgpu(programs):
    programs.run("--gpu", "--frames", 8, "on_wgpu.py")
    expected = {"primitives": 14, "program_changes": 3, "target_changes": 1, "bytes_uploaded": 12}
    expected |= {"objects_made": 1, "objects_released": 1}
    counters = read_last_frame_counters(programs)
    assert {name: counters[name] for name in expected} == expected


@pytest.mark.parametrize("example", ["sprite_collect_coins", "drawing_text_objects"])
def test_apitrace_counts_the_same_draws_in_arcades_examples(project, display, example):
    apitrace, trace = require_program("apitrace"), project.directory / "gl.trace"
    record = ["-m", "framemeter", "run", "-o", project.capture, "--gpu", "--frames", "6"]
    command = [apitrace, "trace", "-o", trace, sys.executable, *record]
    options = project.get_process_options(display | get_group_environment("arcade"))
    subprocess.run([*command, "-m", f"arcade.examples.{example}"], check=True, **options)
    dump = subprocess.check_output([apitrace, "dump", trace], text=True)
    traced_counts = [
        len(re.findall(r"^\d+ gl(?:Multi)?Draw(?:Arrays|Elements|Range)", frame, re.MULTILINE))
        for frame in re.split(r"glXSwapBuffers\(", dump)[1:-1]
    ]
    assert list(fm.load(project.capture).counters()["draw_calls"]) == traced_counts
    assert min(traced_counts[1:]) > 0


def test_late_recording_counts_draws_and_restores_pointers(programs):
    programs.write("""
        import ctypes
        from quads import Quads
        import framemeter as fm

        quads = Quads()
        context = quads.context.mglo

        def render_pixels():
            quads.target.clear()
            quads.heavy.render()
            fm.frame()
            return quads.target.read()

        def read_context_words():
            count = type(context).__basicsize__ // 8
            return set((ctypes.c_size_t * count).from_address(id(context)))

        plain, before = render_pixels(), read_context_words()
        for gpu in (False, True):
            with fm.record("out.fmeter", gpu=gpu):
                assert read_context_words() != before
                assert [render_pixels() for _ in range(4)] == [plain] * 4
            assert read_context_words() == before and quads.context.error == "GL_NO_ERROR"
            assert list(fm.load("out.fmeter").counters()["draw_calls"]) == [1, 1, 1]
    """)
    programs.python("game.py")


def test_late_recording_on_pyglet_and_pyopengl(programs, display):
    programs.python("on_pyopengl.py", programs.capture, env=display)
    assert get_draw_counts(read_last_frame_counters(programs)) == (4, 1, 3, 0)
    source = (programs.directory / "on_pyglet.py").read_text()
    recording_source = """
import framemeter as fm
with fm.record("out.fmeter"):
    for _ in range(4):
        on_draw()
        fm.frame()
"""
    programs.write(source.replace("pyglet.app.run(1 / 500)", recording_source))
    for env in ({}, get_group_environment("pyglet3")):
        programs.python("game.py", env=display | env)
        assert get_draw_counts(read_last_frame_counters(programs)) == (7, 7, 0, 0)


@pytest.mark.skipif(os.name == "nt", reason="needs SIGINT")
@pytest.mark.parametrize("compiled", [True, False])
def test_ctrl_c_inside_a_trampoline_reaches_the_program(programs, uncompiled_environment, compiled):
    programs.write("""
        from quads import Quads
        import framemeter as fm

        quads = Quads()
        quads.small.vertices = 300_000  # the driver processes these inside the call
        fm.start("out.fmeter", gpu=True)
        try:
            for frame in range(500):
                quads.small.render()
                fm.frame()
                if frame == 2:
                    print("drawing", flush=True)
        except KeyboardInterrupt:
            print("interrupted")
    """)
    with programs.spawn("game.py", env={} if compiled else uncompiled_environment) as game:
        assert game.stdout.readline() == "drawing\n"
        game.send_signal(signal.SIGINT)
        assert game.communicate() == ("interrupted\n", "")


def test_audio_channels(project):
    project.write("""
        import pygame
        pygame.init()
        pygame.display.set_mode((8, 8))
        sound = pygame.mixer.Sound(buffer=bytes(4096))
        for sound_count in (0, 0, 0, 0, 3, 3, 3, 3, 1, 1, 1, 1, 0):
            pygame.mixer.stop()
            for _ in range(sound_count):
                sound.play(loops=-1)
            pygame.display.flip()
    """)
    assert "Audio channels in use: at most 3." in project.run().stderr
    counts = fm.load(project.capture).counters()["audio_channels"]
    assert list(counts) == [0, 0, 0, 3, 3, 3, 3, 1, 1, 1, 1, 0]
    assert project.report()["graphics"] is None


def test_moderngl_without_recognizable_pointers_warns_once(programs):
    programs.write("""
        import types, moderngl

        class HiddenContext:
            _context = types.SimpleNamespace(load=lambda name: 0)

        moderngl.mgl.create_context = lambda: (HiddenContext(), 330)
        import framemeter as fm
        with fm.record("out.fmeter"):
            moderngl.mgl.create_context(), moderngl.mgl.create_context()
    """)
    assert programs.python("game.py").stderr.count("moderngl hides its OpenGL calls") == 1
