"""The overlay on each real engine, under Xvfb."""

import pytest
from support import get_group_environment, skip_if_unsupported

from framemeter.overlay.colors import ACCENT, DIM_TEXT

ENGINES = {
    "pygame": ("on_pygame.py", None),
    "pyglet": ("on_pyglet.py", None),
    "pyglet3": ("on_pyglet.py", "pyglet3"),
    "arcade": ("on_arcade.py", "arcade"),
    "glfw": ("on_glfw.py", None),
    "raylib": ("on_raylib.py", None),
    "panda3d": ("on_panda3d.py", None),
    "ursina": ("on_ursina.py", None),
}
CONSUMED_EVENTS = {f"{name}{up}" for name in (*"oeps", "click", "wheel") for up in ("", " up")}


@pytest.mark.parametrize("engine", ENGINES)
def test_hitch_is_found_with_input_that_the_program_never_receives(start_game, project, engine):
    skip_if_unsupported(engine)
    program, group = ENGINES[engine]
    game = start_game(program, env=get_group_environment(group) if group else None)
    assert game.is_overlay_absent()
    game.run_xdotool("key", "h")
    assert "h" in game.read_input_log()

    game.press_hotkey("o")
    game.wait_for_text("enemies", DIM_TEXT)
    game.wait_for_text("42")
    game.click(game.left + 330, game.top + 22)
    game.click(*game.wait_for_text("Pause"))
    game.wait_for_text("Resume", ACCENT)
    # On a busy machine, the planted hitch need not be the slowest frame.
    location = f"scenario.py:{project.find_line('the planted hitch', 'scenario.py')}"
    game.wait_until(
        lambda: game.click(*game.wait_for_text("Slowest")) or is_in_tree(game, location)
    )
    game.run_xdotool("click", 5)
    game.press_hotkey("p")
    game.wait_for_text("Pause")
    game.press_hotkey("e")
    game.wait_until(lambda: not game.find_text("Pause"))
    assert not game.read_input_log() & CONSUMED_EVENTS

    # The compact overlay consumes none of these.
    game.run_xdotool("mousemove", game.left + 100, game.top + 60, "click", 5, "key", "o")
    game.press_hotkey("p")
    assert game.click_and_read_input_log(game.left + 100, game.top + 60) >= {
        "click",
        "wheel",
        "o",
        "p",
    }
    game.press_hotkey("o")
    game.wait_until(game.is_overlay_absent)


def is_in_tree(game, location):
    toolbar_y = game.wait_for_text("Slowest")[1]
    game.run_xdotool("sleep", 0.2)
    return any(y > toolbar_y for _, y in game.find_all_text(location, DIM_TEXT))


@pytest.mark.parametrize("kind", ["dirty", "scaled", "opengl", "window", "renderer"])
def test_each_kind_of_pygame_window(start_game, kind):
    game = start_game("on_pygame.py", kind, options=["--overlay"])
    game.wait_for_text("enemies", DIM_TEXT)
    game.press_hotkey("e")
    game.wait_for_text("Slowest")
    game.press_hotkey("e")
    game.wait_until(lambda: not game.find_text("Slowest"))
    game.press_hotkey("o")
    game.wait_until(game.is_overlay_absent)


def test_a_hotkey_can_be_rebound(start_game):
    game = start_game("on_pygame.py", options=["--key", "overlay=x", "--key", "expand=none"])
    game.press_hotkey("o")
    game.press_hotkey("e")
    assert game.read_input_log() >= {"o", "e"}
    assert game.is_overlay_absent()
    game.run_xdotool("key", "x")
    game.wait_for_text("enemies", DIM_TEXT)
    game.run_xdotool("key", "y")
    assert game.read_input_log() & {"x", "x up", "text x", "text y"} == {"text y"}


def test_ctrl_alt_shift_n_meters_one_frame(start_game, project):
    game = start_game("on_pygame.py")
    game.press_hotkey("n")
    game.wait_until((project.directory / "MeterLog.txt").exists)
    assert "n" not in game.read_input_log()


@pytest.mark.parametrize("engine", ["pyglet", "glfw", "raylib", "panda3d"])
def test_detaching_removes_the_overlay_and_its_hotkeys(start_game, project, engine):
    skip_if_unsupported(engine)
    game = start_game(ENGINES[engine][0], options=None)
    with project.spawn("-m", "framemeter", "attach", game.process.pid, "--overlay") as command:
        try:
            game.wait_for_text("enemies", DIM_TEXT)
            game.press_hotkey("e")
            game.wait_for_text("Slowest")
        finally:
            command.kill()
    game.wait_until(game.is_overlay_absent)
    game.press_hotkey("o")
    assert game.click_and_read_input_log(game.left + 330, game.top + 22) >= {"o", "click"}
