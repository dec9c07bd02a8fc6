import os
import subprocess

import pytest
from support import require_program

LOOP = """
        import os, time
        import framemeter as fm
        from framemeter.graphics.renderdoc import capture_next_frame

        print(os.environ.get("LD_PRELOAD"))
        present()
        for frame in range(42):
            for _ in range(frame % 5 + 1):
                draw()
            if frame == 2:
                print(capture_next_frame())
            if frame == 38:
                time.sleep(1)
            present()
"""
SCENES = {
    "glDrawElements": """
        import pyglet
        window = pyglet.window.Window(64, 64, vsync=False)
        draw = pyglet.sprite.Sprite(pyglet.image.ImageData(1, 1, "RGBA", bytes(4))).draw
        present = window.flip""",
    "vkCmdDraw": """
        import passes
        from framemeter import frame as present
        draw = lambda: passes.render(passes.small)""",
}


@pytest.mark.parametrize("call", SCENES)
def test_captures_from_code_and_after_a_hitch(programs, display, call):
    renderdoccmd = require_program("renderdoccmd")
    programs.write(SCENES[call] + LOOP)
    process = programs.run("--renderdoc", "--budget", 400, "game.py", env=display)
    assert process.stdout.split() == [str(os.environ.get("LD_PRELOAD")), "True"]
    captures = programs.report()["graphics"]["renderdoc"]["captures"]
    assert [(each["frame"], each["after_hitch"]) for each in captures] == [(3, False), (39, True)]
    for capture in captures:
        assert capture["path"] in process.stderr
        xml = programs.directory / "capture.xml"
        convert = [renderdoccmd, "convert", "-c", "xml", "-f", capture["path"], "-o", xml]
        subprocess.run(convert, check=True, capture_output=True)
        assert xml.read_text().count(f'name="{call}"') == capture["frame"] % 5 + 1
    output = programs.framemeter("report", programs.capture, "--frame", 38).stdout
    assert f"after the hitch in frame 38: {captures[1]['path']}" in output


def test_without_renderdoc_the_game_runs_and_the_warning_says_how_to_install_it(project):
    project.write("""
        import framemeter as fm
        from framemeter.graphics.renderdoc import capture_next_frame
        fm.frame(), fm.frame()
        print(capture_next_frame())
    """)
    process = project.run("--renderdoc", "game.py", env={"PATH": str(project.directory)})
    assert process.stdout == "False\n"
    assert "RenderDoc was not loaded: install it from renderdoc.org" in process.stderr
