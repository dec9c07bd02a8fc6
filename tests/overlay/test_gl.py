import json
from pathlib import Path

import pytest

from framemeter.overlay.colors import BACKGROUND_RGB

PROGRAM = Path(__file__).parent / "programs" / "gl_state.py"


@pytest.mark.parametrize("profile", ["core", "compatibility", "es", "2.1"])
def test_draws_under_any_gl_state_and_restores_it(project, display, profile):
    gl2_environment = {"MESA_GL_VERSION_OVERRIDE": "2.1", "MESA_GLSL_VERSION_OVERRIDE": "120"}
    result = project.python(
        PROGRAM, profile, env=display | (gl2_environment if profile == "2.1" else {})
    )
    assert result.stderr == ""
    expected = {"pixels": [list(BACKGROUND_RGB)] * 2, "changed": [], "errors": [0, 0]}
    assert json.loads(result.stdout) == expected


def test_old_opengl_warns_once_and_the_program_continues(project, display):
    project.write("""
        import glfw
        glfw.init()
        window = glfw.create_window(200, 200, "", None, None)
        glfw.make_context_current(window)
        for _ in range(5):
            glfw.swap_buffers(window)
        glfw.terminate()
    """)
    result = project.run("--overlay", "game.py", env=display | {"MESA_GL_VERSION_OVERRIDE": "1.5"})
    assert result.stderr.count("cannot show the overlay: it needs OpenGL 2.1") == 1
    assert project.report()["frames"]["count"] == 4
