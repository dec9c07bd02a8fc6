import json

import pytest

LOOP = """
        import time
        import framemeter as fm
        while True:
            start = time.perf_counter()
            {work}
            fm.frame()
            {limiter}
"""
OPENGL = """
        from quads import Quads
        quads = Quads()
        other = quads.create_quad()"""
WGPU = """
        import passes"""
SLEEP = "time.sleep(max(start + 0.02 - time.perf_counter(), 0))"
SPIN = "while time.perf_counter() < start + 0.03: pass"


def run_bottleneck(project, *options, **keywords):
    return project.framemeter("bottleneck", "--after", 0, *options, "game.py", **keywords)


@pytest.mark.parametrize(
    ("setup", "work", "limiter", "verdict"),
    [
        (OPENGL, "sum(range(1_500_000)); quads.small.render()", SLEEP, "cpu"),
        (OPENGL, "quads.heavy.render()", SPIN, "gpu"),
        (OPENGL, "[each.render() for each in (quads.small, other) * 300]", "", "driver"),
        (WGPU, "passes.render(passes.heavy)", "", "gpu"),
    ],
    ids=["cpu", "fill", "calls", "wgpu"],
)
def test_verdict_of_real_scenes(programs, setup, work, limiter, verdict):
    programs.write(setup + LOOP.format(work=work, limiter=limiter))
    result = json.loads(run_bottleneck(programs, "--json").stdout)
    # A busy machine may widen the ranges, but does not move the medians.
    assert result["verdict"] in (verdict, "unclear")
    assert result["shares"][verdict]["value"] > (0.25 if verdict == "driver" else 0.6)
    assert (result["gains"]["shrink"]["value"] > 0.6) == (verdict == "gpu")


def test_pygame_draws_on_the_cpu_and_its_output_stays_out_of_the_result(project):
    project.write("""
        import pygame
        print("hello")
        screen = pygame.display.set_mode((8, 8))
        while True:
            pygame.display.flip()
    """)
    process = run_bottleneck(project)
    assert process.stdout.startswith("CPU bound. pygame draws") and "hello" in process.stderr


@pytest.mark.parametrize(
    ("source", "status", "expected_text"),
    [
        ("pass", 0, "Unclear. No frames were seen"),
        ("import framemeter as fm; fm.frame(); fm.frame()", 0, "Unclear. No OpenGL or wgpu draws"),
        ("raise SystemExit(3)", 2, "game.py ended with status 3"),
    ],
)
def test_programs_that_cannot_be_measured(project, source, status, expected_text):
    project.write(source)
    process = run_bottleneck(project, status=status)
    assert expected_text in process.stdout + process.stderr
