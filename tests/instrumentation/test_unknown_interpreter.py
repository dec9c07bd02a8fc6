"""On a simulated unknown Python, the program runs, and the report names the disabled features."""

import pytest

GAME = """
import sys, pygame
{simulation}
import framemeter as fm

screen, clock = pygame.display.set_mode((8, 8)), pygame.time.Clock()
with fm.record("out.fmeter", auto=True):
    pygame.display.flip()
    for frame in range(10):
        with fm.zone("draw"):
            for _ in range(3): screen.blit(screen, (0, 0))
        clock.tick(200)
        pygame.display.flip()
"""
CALL_ARGUMENTS = "reading call arguments"
SIMULATIONS = {
    "known": ("", []),
    "later version": (
        "sys.version_info = (3, 16, 0, 'final', 0)",
        [CALL_ARGUMENTS, "low-overhead blit counting"],
    ),
    "no opcodes": (
        "import dis, opcode; opcode.opmap = {}",
        [CALL_ARGUMENTS, "bytecode analysis"],
    ),
    "failed self-tests": (
        "from framemeter.instrumentation import memory\n"
        "memory.read_memory = lambda address, size: bytes(size)",
        [CALL_ARGUMENTS, "low-overhead blit counting", "keeping garbage collections"],
    ),
    "no private APIs": (
        "import _frozen_importlib as bootstrap, _thread, ctypes\n"
        "del _thread._is_main_interpreter, _thread._get_main_thread_ident\n"
        "from framemeter.instrumentation.unpatched import thread\n"
        "del thread.start_joinable_thread, thread._get_main_thread_ident\n"
        "find_and_load = bootstrap._find_and_load\n"
        "bootstrap._find_and_load = lambda *arguments: find_and_load(*arguments)\n"
        "ctypes.pythonapi = ctypes.PyDLL(pygame.base.__file__)",
        ["import tracking", "stack sampling", "keeping garbage collections", "thread naming"],
    ),
}


@pytest.mark.parametrize("name", SIMULATIONS)
def test_frames_are_recorded_and_disabled_features_are_reported(project, name):
    simulation, expected_features = SIMULATIONS[name]
    project.write(GAME.format(simulation=simulation))
    project.python("game.py")
    capture, report = project.load(), project.report()
    features = capture.info.disabled_features
    assert all(map(str.startswith, features, expected_features, strict=True)), features
    assert all(feature in " ".join(report["warnings"]) for feature in features)
    assert report["complete"] and report["frames"]["count"] == 10
    assert report["counters"]["draw_calls"]["total"] == 30
    has_limiter_rate = report["budget_ms"] == pytest.approx(5)
    assert has_limiter_rate == (CALL_ARGUMENTS not in expected_features)


def test_the_text_report_warns_and_zone_budgets_can_still_be_checked(project):
    project.write(GAME.format(simulation=SIMULATIONS["later version"][0]))
    project.python("game.py")
    text = " ".join(project.framemeter("report", project.capture).stdout.split())
    assert "is not recognized" in text and CALL_ARGUMENTS in text
    project.framemeter("check", project.capture, "--max-zone", "draw=1000")
