"""The overlay must not change a pygame program's surfaces, events or measurements."""

import json

import pytest

PRELUDE = """
    import sys, time, pygame, framemeter as fm
    pygame.display.init()
    screen = pygame.display.set_mode((640, 480))

    def press_hotkey(key):
        modifiers = pygame.KMOD_LCTRL | pygame.KMOD_RALT | pygame.KMOD_LSHIFT | pygame.KMOD_NUM
        for event_type in (pygame.KEYDOWN, pygame.KEYUP):
            pygame.event.post(pygame.event.Event(event_type, key=ord(key), mod=modifiers))
"""


def write_program(project, body):
    project.write(PRELUDE + body)


def test_surface_is_restored_after_the_present(project):
    write_program(
        project,
        """
    import random
    from framemeter.recorder.tracing import frame_hooks
    screen.get_buffer().write(random.Random(1).randbytes(screen.get_buffer().length))
    screen.set_colorkey(screen.get_at((20, 20)))
    screen.set_clip((500, 400, 9, 9))
    before, presented = screen.get_buffer().raw, []
    fm.show_overlay()
    frame_hooks.after_present.add(lambda *call: presented.append(screen.get_buffer().raw))
    for frame in range(6):
        pygame.display.flip()
        assert presented[-1] != before == screen.get_buffer().raw
        assert screen.get_clip() == (500, 400, 9, 9)
    """,
    )
    assert project.python("game.py").stderr == ""


@pytest.mark.parametrize(
    "read_calls", ["*get()", "poll(), poll(), poll()", "wait(), wait(), wait()"]
)
def test_get_poll_and_wait_are_filtered(project, read_calls):
    write_program(
        project,
        f"""
    from pygame.event import get, poll, wait
    get()
    press_hotkey("o")
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, odd=True))
    print([event.dict for event in ({read_calls},) if event.type])
    """,
    )
    assert project.run().stdout == "[{'odd': True}]\n"


def test_stop_restores_the_event_functions(project):
    write_program(
        project,
        """
    before = dict(vars(pygame.event))
    fm.show_overlay()
    saved_get = pygame.event.get
    pygame.display.flip()
    fm.stop()
    assert vars(pygame.event) == before
    press_hotkey("o")
    assert len(saved_get(pygame.KEYDOWN)) == 1
    """,
    )
    project.python("game.py")


def test_filtered_call_is_recorded_as_the_original(project):
    write_program(
        project,
        """
    for frame in range(10):
        pygame.event.clear()
        pygame.event.wait(30)  # the wait
        pygame.display.flip()
    """,
    )
    project.run()
    report = project.report()
    [zone] = [zone for zone in report["zones"] if zone["name"] == "pygame.event.wait"]
    assert zone["line"] == project.find_line("the wait")
    assert report["frames"]["work_ms"]["p50"] < report["frames"]["frame_ms"]["p50"] - 20


def test_overlay_time_and_blits_are_overhead(project):
    write_program(
        project,
        """
    from framemeter.overlay.panel import Panel
    from framemeter.overlay.timeline import FrameTimeline
    render = Panel.render
    Panel.render = lambda *arguments: time.sleep(0.2 * (frame == 20)) or render(*arguments)
    sprite = pygame.Surface((4, 4))
    for frame in range(30):
        screen.blit(sprite, (0, 0))
        pygame.display.flip()
    timeline = FrameTimeline()
    timeline.process_new_frames(1)
    print(19 in timeline.hitch_indices)
    """,
    )
    assert project.run("--overlay", "--budget", "100", "game.py").stdout == "False\n"
    report = project.report()
    assert report["counters"]["draw_calls"]["max"] == 1
    [hitch] = [hitch for hitch in report["hitches"] if hitch["frame"] == 19]
    assert hitch["causes"][0]["name"] == "framemeter overlay"


def test_metering_hotkeys_toggle_the_modes(project):
    write_program(
        project,
        """
    import json, pathlib
    from framemeter.session import session
    from framemeter.recorder import metering
    modes, log = [], pathlib.Path("MeterLog.txt")
    def run_frame():
        pygame.event.get()
        pygame.display.flip()
    for key in "nmmllml":
        press_hotkey(key)
        run_frame()
        modes.append(metering.get_mode(session.active))
        while key == "n" and not log.exists():
            with fm.zone("Planted"):
                time.sleep(0.01)
            run_frame()
        if key == "n":
            modes.append(log.read_text().count("Enter Planted"))
    print(json.dumps(modes))
    """,
    )
    expected = ["frame", 1, "on", "off", "longest", "off", "on", "longest"]
    assert json.loads(project.run().stdout) == expected


def test_panel_is_imported_when_shown_and_needs_no_numpy(project):
    write_program(
        project,
        """
    pygame.display.flip()
    assert "framemeter.overlay.panel" not in sys.modules
    before = set(sys.modules)
    press_hotkey("e")
    pygame.event.get()
    pygame.display.flip()
    print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
    assert "framemeter.overlay.panel" in sys.modules and "framemeter.analysis" not in sys.modules
    """,
    )
    assert project.run().stdout == "framemeter\n"


def test_locked_surface_warns_once(project):
    write_program(
        project,
        """
    pixels = pygame.PixelArray(screen)
    for frame in range(5):
        fm.show_overlay()
        pygame.display.flip()
    """,
    )
    assert project.python("game.py").stderr.count("cannot show the overlay") == 1
