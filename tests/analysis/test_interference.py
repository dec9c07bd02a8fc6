import sys

import pytest

from framemeter.analysis.causes import Cause, CauseKind
from framemeter.analysis.interference import classify_window_drag
from framemeter.format.schema.kinds import SiteKind


@pytest.mark.parametrize(
    ("name", "extra_ms", "idle_ms", "is_window_drag"),
    [
        ("pygame.event.get", 800, 790, True),
        ("pygame.event.get", 800, None, True),
        ("pygame.event.get", 800, 10, False),
        ("pygame.event.get", 20, 20, False),
        ("socket.recv", 800, 790, False),
    ],
)
def test_only_a_long_idle_event_pump_call_is_a_window_drag(name, extra_ms, idle_ms, is_window_drag):
    cause = classify_window_drag(Cause(SiteKind.NATIVE, name, extra_ms), idle_ms and idle_ms * 1e6)
    assert (cause.kind == CauseKind.UNSCHEDULED, cause.extra_ms) == (is_window_drag, extra_ms)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM and usleep")
def test_a_real_window_drag_is_reported_as_unscheduled(project):
    """An event watch that sleeps inside SDL's event pump simulates the modal loop of a drag."""
    project.write(
        """
        import ctypes, signal, pygame

        pygame.init()
        pygame.display.set_mode((100, 100))
        clock = pygame.time.Clock()
        sdl = ctypes.CDLL(pygame.base.__file__)
        for frame in range(140):
            if frame == 130:
                sdl.SDL_AddEventWatch(ctypes.CDLL(None).usleep, ctypes.c_void_p(400_000))
                signal.raise_signal(signal.SIGTERM)
            pygame.event.get()
            pygame.display.flip()
            clock.tick(250)
        """
    )
    assert "not the game's fault" in project.run().stderr
    cause = project.report()["hitches"][0]["causes"][0]
    assert (cause["kind"], cause["name"]) == ("unscheduled", "the window was dragged or held")
