"""Runs the same short scenario on each real engine."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest
from PIL import Image
from support import get_group_environment, skip_if_unsupported

RATE = 40
BOTH_PHASES = {"update phase", "draw phase"}
DRAW_PHASE = {"draw phase"}
NO_PHASES = set()


@dataclass
class EngineCase:
    engine: str
    command: str
    phases: set[str]
    loader_name: str | None = None
    requests_rate: bool = True
    has_waits: bool = True
    group: str | None = None
    headless: bool = False

    @property
    def arguments(self):
        return self.command.split()

    def get_environment(self, display, **variables):
        skip_if_unsupported(self.engine)
        if self.headless:
            display = {"DISPLAY": "", "PYGLET_HEADLESS": "True", "ARCADE_HEADLESS": "True"}
        return display | (get_group_environment(self.group) if self.group else {}) | variables


MAIN_CASES = {
    "pyglet": EngineCase("pyglet", "on_pyglet.py", BOTH_PHASES, "pyglet.image.load"),
    "pyglet3": EngineCase(
        "pyglet", "on_pyglet.py", BOTH_PHASES, "pyglet.image.load", group="pyglet3"
    ),
    "glfw": EngineCase("glfw", "on_glfw.py", NO_PHASES, requests_rate=False),
    "panda3d": EngineCase("panda3d", "on_panda3d.py", BOTH_PHASES, "Loader.loadTexture"),
    "pyray": EngineCase("raylib", "on_pyray.py", NO_PHASES, "raylib.LoadImage"),
    "wgpu": EngineCase("wgpu", "on_wgpu.py glfw asyncio", DRAW_PHASE),
    "pyxel": EngineCase("pyxel", "on_pyxel.py", BOTH_PHASES, "Image.load"),
}
ALL_CASES = MAIN_CASES | {
    "arcade": EngineCase(
        "arcade", "on_arcade.py", BOTH_PHASES, "arcade.load_image", group="arcade"
    ),
    "arcade-headless": EngineCase(
        "arcade", "on_arcade.py", NO_PHASES, has_waits=False, group="arcade", headless=True
    ),
    "pyglet3-headless": EngineCase(
        "pyglet", "on_pyglet.py", BOTH_PHASES, group="pyglet3", headless=True
    ),
    "moderngl-window": EngineCase(
        "moderngl-window",
        "on_moderngl_window.py",
        DRAW_PHASE,
        "WindowConfig.load_texture_2d",
        requests_rate=False,
        has_waits=False,
    ),
    "moderngl-window-headless": EngineCase(
        "moderngl-window",
        "on_moderngl_window.py --window headless",
        DRAW_PHASE,
        requests_rate=False,
        has_waits=False,
    ),
    "ursina": EngineCase("ursina", "on_ursina.py", BOTH_PHASES, "Texture"),
    "raylib": EngineCase("raylib", "on_raylib.py", NO_PHASES, "raylib.LoadImage"),
    "wgpu-raw-loop": EngineCase("wgpu", "on_wgpu.py glfw raw", DRAW_PHASE),
    "wgpu-offscreen": EngineCase(
        "wgpu", "on_wgpu.py offscreen", DRAW_PHASE, requests_rate=False, has_waits=False
    ),
    "pygfx": EngineCase("pygfx", "on_pygfx.py", DRAW_PHASE),
    "pyxel-flip": EngineCase("pyxel", "on_pyxel.py flip", NO_PHASES),
}


def parametrize_cases(cases):
    return pytest.mark.parametrize("case", cases.values(), ids=cases)


@pytest.fixture(scope="session")
def image_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("images") / "boss.png"
    Image.effect_noise((4000, 4000), 8).save(path, compress_level=1)
    return path


def read_printed_count(result, label):
    return int(re.search(rf"^{label}: (\d+)$", result.stdout, re.MULTILINE)[1])


def list_causes(report):
    return {
        (
            cause["name"],
            cause["detail"] and Path(cause["detail"]).name,
            cause["file"],
            cause["line"],
        )
        for hitch in report["hitches"]
        for cause in hitch["causes"]
    }


def get_stall_cause(programs):
    return "time.sleep", None, "scenario.py", programs.find_line("# the stall", "scenario.py")


def get_max_wait_fraction(project):
    """Take the maximum, since a busy machine leaves most frames no time to wait."""
    frames = project.load().main_series
    return (frames.wait_ns / frames.frame_ns).max()


@parametrize_cases(ALL_CASES)
def test_frames_budget_waits_phases_and_causes(case, programs, display, image_path):
    variables = {"IMAGE_PATH": str(image_path)} if case.loader_name else {}
    result = programs.run(*case.arguments, env=case.get_environment(display, **variables))
    report = programs.report()

    assert "framemeter:" not in result.stderr
    assert report["complete"]
    assert report["engine"] == case.engine
    assert report["frames"]["count"] == read_printed_count(result, "presents") - 1 >= 29
    assert report["budget_ms"] == pytest.approx(
        1000 / (RATE if case.requests_rate else 60), abs=0.01
    )
    assert (
        get_max_wait_fraction(programs) > 0.2
        if case.has_waits
        else get_max_wait_fraction(programs) == 0
    )
    assert report["frames"]["work_ms"]["max"] >= 250
    assert {zone["name"] for zone in report["zones"] if zone["kind"] == "phase"} == case.phases
    assert get_stall_cause(programs) in list_causes(report)
    if case.loader_name:
        script = case.arguments[0]
        line = programs.find_line("# the load", script)
        assert (case.loader_name, image_path.name, script, line) in list_causes(report)


@parametrize_cases(MAIN_CASES)
def test_frame_limit_ends_an_endless_game_at_level_stats(case, programs, display):
    environment = case.get_environment(display, PRESENT_COUNT="1000000")
    result = programs.run("--frames", 8, "--level", "stats", *case.arguments, env=environment)

    # The count is printed by an exit handler, so the program exited normally.
    assert read_printed_count(result, "presents") == 9
    assert "Traceback" not in result.stderr
    assert "8 frames at" in result.stderr
    assert get_max_wait_fraction(programs) > 0.2


@parametrize_cases(MAIN_CASES)
def test_recording_can_start_inside_a_running_loop(case, programs, display):
    variables = {"RECORD_FROM": "3", "PRESENT_COUNT": "22", "CAPTURE": str(programs.capture)}
    result = programs.python(*case.arguments, env=case.get_environment(display, **variables))
    report = programs.report()

    assert "framemeter:" not in result.stderr
    assert report["engine"] == case.engine
    present_count = read_printed_count(result, "presents") - read_printed_count(
        result, "recorded from"
    )
    assert report["frames"]["count"] == present_count - 1
    assert get_max_wait_fraction(programs) > 0.2
    assert get_stall_cause(programs) in list_causes(report)
    if case.requests_rate and case.engine != "pyxel":  # Pyxel does not expose its rate
        assert report["budget_ms"] == pytest.approx(1000 / RATE, abs=0.01)
