"""Each graphics finding, on a real program with the mistake and on its fixed variant."""

import shutil
from pathlib import Path

import pytest
from support import get_group_environment

import framemeter as fm

SCENES_BY_ENGINE = {
    "pyglet": ("unbatched_draws", "texture_switches", "gl_error_checks"),
    "pyglet3": ("unbatched_draws", "texture_switches", "gl_error_checks"),
    "arcade": ("unbatched_draws", "unbatched_draws_of_shapes", "unbatched_draws_of_texts"),
    "moderngl": ("unbatched_draws", "texture_switches", "gpu_readback"),
    "pyopengl": ("unbatched_draws", "texture_switches", "gl_error_checks"),
    "raylib": ("texture_switches", "gpu_readback"),
    "wgpu": ("unbatched_draws", "gpu_readback"),
}
EXPECTED_FIXES = {
    ("pyglet", "unbatched_draws"): "pyglet.graphics.Batch",
    ("pyglet", "texture_switches"): "pyglet.image.atlas.TextureBin",
    ("pyglet", "gl_error_checks"): "pyglet.options.debug_gl = False",
    ("pyglet", "gpu_readback"): "a framebuffer's texture",
    ("pyglet", "redundant_state"): "filter_gl()",
    ("pyglet3", "unbatched_draws"): "pyglet.graphics.Batch",
    ("pyglet3", "texture_switches"): "pyglet.graphics.atlas",
    ("pyglet3", "gl_error_checks"): "debug_api",
    ("arcade", "unbatched_draws"): "arcade.SpriteList",
    ("arcade", "unbatched_draws_of_shapes"): "ShapeElementList",
    ("arcade", "unbatched_draws_of_texts"): "batch=batch",
    ("moderngl", "unbatched_draws"): "vertex buffer",
    ("moderngl", "texture_switches"): "framemeter atlas",
    ("moderngl", "gpu_readback"): "read_into",
    ("moderngl", "buffer_stall"): "orphan()",
    ("moderngl", "gl_leak"): "release()",
    ("pyopengl", "unbatched_draws"): "vertex buffer",
    ("pyopengl", "texture_switches"): "framemeter atlas",
    ("pyopengl", "gl_error_checks"): "OpenGL.ERROR_CHECKING = False",
    ("pyopengl", "gpu_readback"): "GL_PIXEL_PACK_BUFFER",
    ("pyopengl", "redundant_state"): "filter_gl()",
    ("pyopengl", "gl_leak"): "glDelete",
    ("raylib", "texture_switches"): "draw_texture_rec",
    ("raylib", "gpu_readback"): "render texture",
    ("raylib", "gl_leak"): "unload_",
    ("wgpu", "unbatched_draws"): "vertex buffer",
    ("wgpu", "gpu_readback"): "MAP_READ",
}
# These apply to most programs, and so also to a variant that fixes another mistake.
COMMON_IDS = {"gl-error-checks", "redundant-state"}
SPECIFIC_IDS = {"unbatched-draws", "texture-switches", "gl-leak", "gpu-readback", "buffer-stall"}
FRAME_COUNT, LEAK_FRAME_COUNT = 46, 260


def get_program_name(engine):
    return f"on_{engine.rstrip('3')}.py"


def get_finding_id(scene):
    return scene.partition("_of_")[0].replace("_", "-")


@pytest.fixture
def run_scenes(project, display):
    """Run an engine's program, and return its graphics findings."""
    shutil.copytree(Path(__file__).with_name("programs"), project.directory, dirs_exist_ok=True)

    def run_scenes(engine, *arguments, options=()):
        env = display | (get_group_environment(engine) if engine in ("arcade", "pyglet3") else {})
        stderr = project.run(*options, get_program_name(engine), *arguments, env=env).stderr
        assert "internal error" not in stderr
        findings = project.report()["findings"]
        return [finding for finding in findings if finding["id"] in SPECIFIC_IDS | COMMON_IDS]

    return run_scenes


@pytest.fixture
def check_scenes(project, run_scenes):
    """Assert that each scene's finding is at its marked line, and absent from the fixed variant."""

    def check_scenes(engine, frame_count, scenes):
        program = get_program_name(engine)
        source = (project.directory / program).read_text().splitlines()
        findings = run_scenes(engine, frame_count, *scenes)
        for scene in scenes:
            [line] = [line for line, text in enumerate(source, 1) if text.endswith(f"# {scene}")]
            key = (get_finding_id(scene), program, line)
            [finding] = [
                each for each in findings if (each["id"], each["file"], each["line"]) == key
            ]
            assert EXPECTED_FIXES[engine, scene] in finding["fix"]
        expected_ids = list(map(get_finding_id, scenes))
        assert sum(finding["id"] in SPECIFIC_IDS for finding in findings) == sum(
            finding_id in SPECIFIC_IDS for finding_id in expected_ids
        )
        remaining_ids = {each["id"] for each in run_scenes(engine, "--fixed", frame_count, *scenes)}
        assert not remaining_ids & {*SPECIFIC_IDS, *expected_ids}
        return findings

    return check_scenes


@pytest.mark.parametrize("engine", SCENES_BY_ENGINE)
def test_mistakes_are_found_at_their_lines_until_fixed(check_scenes, engine):
    for finding in check_scenes(engine, FRAME_COUNT, SCENES_BY_ENGINE[engine]):
        assert finding["ms_per_frame"] > 0


@pytest.mark.parametrize("engine", ["pyglet", "pyopengl"])
def test_pixel_readback_is_found(check_scenes, engine):
    check_scenes(engine, FRAME_COUNT, ["gpu_readback"])


@pytest.mark.parametrize("engine", ["pyglet", "pyopengl"])
def test_redundant_state_is_found(check_scenes, engine):
    # Run separately: beside the draw scenes, its share of the work nears the reporting threshold.
    for finding in check_scenes(engine, FRAME_COUNT, ["redundant_state"]):
        assert finding["ms_per_frame"] > 0


def test_buffer_stall_has_unknown_cost_on_llvmpipe(check_scenes, monkeypatch):
    monkeypatch.setenv("LIBGL_ALWAYS_SOFTWARE", "1")
    [finding] = check_scenes("moderngl", FRAME_COUNT, ["buffer_stall"])
    assert finding["ms_per_frame"] is None and "draws on the CPU" in finding["evidence"]


@pytest.mark.parametrize("engine", ["moderngl", "pyopengl", "raylib"])
def test_leak_is_found(check_scenes, engine):
    check_scenes(engine, LEAK_FRAME_COUNT, ["gl_leak"])


def test_similar_but_correct_code_has_no_findings(run_scenes):
    assert run_scenes("moderngl", 300, "large_meshes", "late_readback", "bounded_objects") == []


def test_gpu_option_and_filter_change_no_finding(run_scenes):
    findings = run_scenes(
        "pyglet", FRAME_COUNT, "unbatched_draws", options=("--gpu", "--filter-gl")
    )
    assert {finding["id"] for finding in findings} == {"unbatched-draws", "gl-error-checks"}


def test_late_mistake_is_found_and_brief_one_is_not(programs):
    programs.write("""
        from quads import Quads
        import framemeter as fm

        quads = Quads()
        for frame in range(780):
            if frame > 200:
                for _ in range(200):
                    quads.small.render()  # late
            if frame < 25:
                for _ in range(200):
                    quads.small.render()
            quads.context.finish()
            fm.frame()
    """)
    programs.run()
    findings = [(finding["id"], finding["line"]) for finding in programs.report()["findings"]]
    assert findings == [("unbatched-draws", programs.find_line("# late"))]
    overhead_ns = fm.load(programs.capture).main_series.overhead_ns
    assert 0 < (overhead_ns > 0).mean() < 0.25


def test_draws_are_found_when_the_driver_gives_extensions_the_core_address(programs):
    programs.write("""
        import glcontext
        from quads import Quads
        import framemeter as fm

        class AliasingLoader:
            def __init__(self, **options):
                self.context = create_context(**options)

            def load_opengl_function(self, name):
                return self.context.load(name.removesuffix("ARB").removesuffix("EXT"))

            def __getattr__(self, name):
                return getattr(self.context, name)

        create_context = glcontext.get_backend_by_name("egl")
        glcontext.get_backend_by_name = lambda name: AliasingLoader
        quads = Quads()
        for frame in range(75):
            for _ in range(200):
                quads.small.render()
            quads.context.finish()
            fm.frame()
    """)
    programs.run()
    assert "unbatched-draws" in [finding["id"] for finding in programs.report()["findings"]]
