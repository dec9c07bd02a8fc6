"""Findings in real programs: faulty scenes, their fixed versions, and false positives."""

import shutil
from pathlib import Path

import pytest
from support import get_group_environment, skip_if_unsupported

from framemeter.summary import Summary

FRAME_COUNT = 70
# Each run maps scenes to the id that must be reported at the scene's marked line. The scenes of a
# run share a sampling window's time limit, and the cost threshold depends on their total work.
PYGAME_RUNS = [
    {
        "load-in-loop": "load-in-loop",
        "load-for-each-shot": "load-in-loop",
        "font-in-loop": "font-in-loop",
        "system-font": "font-in-loop",
    },
    {"unconverted-sprites": "unconverted-surface", "per-pixel-loop": "per-pixel-loop"},
    {
        "unconverted-surface": "unconverted-surface",
        "repeated-transform": "repeated-transform",
        "surface-per-frame": "surface-per-frame",
        "filled-surface": "surface-per-frame",
        "copy-per-frame": "surface-per-frame",
    },
    {"repeated-text": "repeated-text", "mask-rebuilt": "mask-rebuilt"},
    {"many-tiny-transforms": "repeated-transform"},
    {"print-in-loop": "print-in-loop"},
    {"gc-pauses": "gc-pauses"},
]
ENGINE_RUNS = [
    ("on_pyglet.py", {"load-in-loop": "load-in-loop", "repeated-text": "repeated-text"}),
    ("on_arcade.py", {"load-in-loop": "load-in-loop", "repeated-text": "repeated-text"}),
    ("on_ursina.py", {"repeated-text": "repeated-text"}),
    ("on_panda3d.py", {"load-in-loop": "load-in-loop"}),
    ("on_panda3d.py", {"per-pixel-loop": "per-pixel-loop"}),
    (
        "on_raylib.py",
        {
            "load-in-loop": "load-in-loop",
            "raw-load": "load-in-loop",
            "font-in-loop": "font-in-loop",
        },
    ),
    ("on_raylib.py", {"per-pixel-loop": "per-pixel-loop"}),
    ("on_pyxel.py", {"per-pixel-loop": "per-pixel-loop"}),
]
NON_GRAPHICS_IDS = {finding_id for scenes in PYGAME_RUNS for finding_id in scenes.values()}


@pytest.fixture
def run_program(project):
    """Record one of the programs in a copy of its directory, and return the findings."""
    shutil.copytree(Path(__file__).with_name("programs"), project.directory, dirs_exist_ok=True)

    def run_program(program, *arguments, **options):
        skip_if_unsupported(program)
        project.run(program, *arguments, **options)
        summary = Summary(project.load())
        findings = summary.findings
        assert summary.get_warnings() == []
        return findings

    return run_program


def assert_marked_lines(findings, project, program, scenes):
    assert {(finding.id, finding.file, finding.line) for finding in findings} == {
        (finding_id, program, project.find_line(f"# {scene}", program))
        for scene, finding_id in scenes.items()
    }


@pytest.mark.parametrize("scenes", PYGAME_RUNS, ids="+".join)
def test_each_mistake_is_found_at_its_line(project, run_program, scenes):
    findings = run_program("on_pygame.py", FRAME_COUNT, *scenes)
    assert_marked_lines(findings, project, "on_pygame.py", scenes)
    assert all(finding.ms_per_frame > 0 for finding in findings)
    suggests_alpha = any("convert_alpha" in finding.fix for finding in findings)
    assert suggests_alpha is ("unconverted-sprites" in scenes)


def test_the_fixed_versions_have_no_findings(run_program):
    scenes = [scene for run in PYGAME_RUNS for scene in run]
    assert run_program("on_pygame.py", FRAME_COUNT, *scenes, "many-presents", "--fixed") == []


def test_a_collection_that_only_grows(project, run_program):
    [finding] = run_program("on_pygame.py", 250, "growing-cost")
    assert_marked_lines([finding], project, "on_pygame.py", {"growing-cost": "growing-cost"})
    assert "`bullets`" in finding.message and finding.function == "World.update"
    assert run_program("on_pygame.py", 250, "growing-cost", "--fixed") == []


def test_several_presents_in_a_tick(project, run_program, display):
    [finding] = run_program("on_pygame.py", 20, "many-presents", env=display)
    assert_marked_lines([finding], project, "on_pygame.py", {"many-presents": "many-presents"})
    assert "5 times" in finding.message


@pytest.mark.parametrize(("program", "scenes"), ENGINE_RUNS)
def test_other_engines(project, run_program, display, program, scenes):
    env = display | (get_group_environment("arcade") if "arcade" in program else {})

    def list_findings(*options):
        findings = run_program(program, FRAME_COUNT, *scenes, *options, env=env)
        return [finding for finding in findings if finding.id in NON_GRAPHICS_IDS]

    assert_marked_lines(list_findings(), project, program, scenes)
    assert list_findings("--fixed") == []


@pytest.mark.parametrize(
    ("program", "fix"), [("on_panda3d.py", "flatten_strong()"), ("on_ursina.py", "combine()")]
)
def test_static_models_in_a_scene_graph(project, run_program, display, program, fix):
    [finding] = run_program(program, FRAME_COUNT, "unbatched-draws", env=display)
    assert_marked_lines([finding], project, program, {"unbatched-draws": "unbatched-draws"})
    assert fix in finding.fix
    assert run_program(program, FRAME_COUNT, "unbatched-draws", "--fixed", env=display) == []


def test_moving_models_are_not_reported_and_sampling_changes_no_pixel(
    project, run_program, display
):
    assert run_program("on_panda3d.py", FRAME_COUNT, "moving-models", env=display) == []
    checksums = project.run("on_panda3d.py", 30, "print-checksums", env=display).stdout.split()
    assert len(checksums) > 20 and len(set(checksums)) == 1


@pytest.mark.parametrize(
    ("frame_count", "scenes"),
    [
        (200, "level-loads cached-loader"),
        (FRAME_COUNT, "streamed-files rewritten-file loader-thread growing-font changing-text"),
        (
            FRAME_COUNT,
            "rotating-sprites animation-frames redrawn-canvas shared-pixels cycling-palette",
        ),
        (FRAME_COUNT, "kept-copies turning-masks data-files terminal-drawing"),
        (FRAME_COUNT, "scattered-pixels still-camera"),
        (200, "bounded-growth"),
        (200, "harmless-growth"),
    ],
)
def test_scenes_that_only_resemble_mistakes(run_program, frame_count, scenes):
    assert run_program("false_positives.py", frame_count, *scenes.split()) == []
