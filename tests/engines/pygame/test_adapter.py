import pytest

import framemeter as fm

PRELUDE = """
import asyncio, functools, time
import pygame
pygame.init()
screen = pygame.display.set_mode((64, 64))
clock = pygame.time.Clock()
"""

# Each loop makes 13 frame boundaries, and so 12 frames, at the given rate.
LOOPS = {
    "tick after the present": (
        "for _ in range(13): pygame.display.flip(); clock.tick(50)",
        50,
    ),
    "tick before the present": (
        "for _ in range(13): clock.tick(40); pygame.display.update()",
        40,
    ),
    "imported names": (
        "from pygame.display import flip\ntick = pygame.Clock().tick\n"
        "for _ in range(13): flip(); tick(50)",
        50,
    ),
    "a computed rate": (
        "rate = lambda: 25.0\nfor _ in range(13): pygame.display.flip(); clock.tick(rate() * 2)",
        50,
    ),
    "a busy loop": ("for _ in range(13): pygame.display.flip(); clock.tick_busy_loop(50)", 50),
    "several presents a tick": (
        "for _ in range(13):\n    clock.tick(10)\n"
        "    for x in range(5): pygame.display.update((x, 0, 1, 1))",
        10,
    ),
    "loops in turn": (
        "def scene(n):\n    for _ in range(n): pygame.display.flip(); clock.tick(50)\n"
        "for _ in range(4): pygame.display.update(); clock.tick(30)\nscene(9)",
        50,
    ),
    "a list of steps": (
        "steps = [int] * 500 + [pygame.display.flip, functools.partial(clock.tick, 60)]\n"
        "for _ in range(13):\n    for step in steps: step()",
        60,
    ),
    "a wrapped clock": (
        "class Wrapped:\n    def tick(self, rate): time.sleep(0.003); clock.tick(rate)\n"
        "pygame.time.Clock = Wrapped\nimport pygame.freetype\n"
        "for _ in range(13): pygame.display.flip(); Wrapped().tick(20)",
        20,
    ),
    "a window": (
        "window = pygame.Window(size=(64, 64)); window.get_surface()\n"
        "for _ in range(13): window.flip(); clock.tick(50)",
        50,
    ),
    "a renderer": (
        "from pygame._sdl2.video import Renderer\nrenderer = Renderer(pygame.Window())\n"
        "for _ in range(13): renderer.present(); clock.tick(50)",
        50,
    ),
    "asyncio": (
        "async def main():\n"
        "    for _ in range(13): pygame.display.flip(); await asyncio.sleep(0.02)\n"
        "asyncio.run(main())",
        60,
    ),
    "paced by a sleep": ("for _ in range(13): pygame.display.flip(); time.sleep(0.02)", 60),
    "paced by a delay": ("for _ in range(13): pygame.display.flip(); pygame.time.delay(20)", 60),
    "the program's own marks": (
        "import framemeter as fm\nfor _ in range(13):\n"
        "    pygame.display.flip(); clock.tick(50); fm.frame(); pygame.display.flip()",
        50,
    ),
}


@pytest.mark.parametrize("loop_name", LOOPS)
def test_frames_waits_and_budget_are_found(project, loop_name):
    loop, rate = LOOPS[loop_name]
    project.write(PRELUDE + loop)
    project.run()
    report = project.report()
    assert report["engine"] == "pygame"
    assert report["frames"]["count"] == 12
    assert report["budget_ms"] == pytest.approx(1000 / rate, abs=0.01)
    assert 0 < report["frames"]["work_ms"]["p50"] < report["frames"]["frame_ms"]["p50"] / 2


@pytest.mark.parametrize("level", ["stats", "full"])
def test_a_loop_inside_an_imported_library_is_found(project, level):
    loop = PRELUDE + "for _ in range(300): pygame.display.flip()"
    project.write(loop, "site-packages/engine.py")
    project.write("import sys; sys.path.append('site-packages'); import engine")
    project.run("--level", level, "game.py")
    assert project.report()["frames"]["count"] == 299


def test_sleep_in_a_loop_with_a_limiter_is_work(project):
    project.write(
        PRELUDE + "for _ in range(9): time.sleep(0.01); clock.tick(30); pygame.display.flip()"
    )
    project.run()
    assert project.report()["frames"]["work_ms"]["p50"] >= 10


@pytest.mark.parametrize("failing_call", ["pygame.display.flip()", "pygame.event.get()"])
def test_pygame_objects_and_tracebacks_are_unchanged(project, failing_call):
    project.write(
        PRELUDE
        + """
print(pygame.display.flip, type(clock), isinstance(clock, pygame.time.Clock), pygame.image.load)
pygame.quit()
"""
        + failing_call
    )
    plain, recorded = project.python("game.py", status=1), project.run(status=1)
    assert recorded.stdout == plain.stdout
    assert recorded.stderr.startswith(plain.stderr)


def test_blits_are_counted_even_when_muted(project):
    project.write(
        PRELUDE
        + """
import itertools
pixel = pygame.Surface((1, 1))
group = pygame.sprite.Group()
for _ in range(40):
    sprite = pygame.sprite.Sprite(group)
    sprite.image, sprite.rect = pixel, pixel.get_rect()
positions = [(x, 0) for x in range(7)]
for _ in range(150):
    for x in range(300): screen.blit(pixel, (x, 0))
    group.draw(screen)
    screen.blits([(pixel, position) for position in positions])
    screen.fblits((pixel, position) for position in positions if position[0] % 2)
    screen.fblits(zip(itertools.repeat(pixel), positions))
    pygame.display.flip()
"""
    )
    project.run()
    assert set(fm.load(project.capture).main_series.counters["draw_calls"]) == {
        300 + 40 + 7 + 3 + 7
    }
    assert any(
        zone["muted"] for zone in project.report()["zones"] if zone["name"] == "Surface.blit"
    )

    project.run("--level", "stats", "game.py")
    assert project.report()["counters"]["draw_calls"]["mean"] is None


def test_overlay_blits_are_not_counted_and_blit_works_after_stop(project):
    project.write(
        PRELUDE
        + """
import framemeter as fm
pixel = pygame.Surface((1, 1))
for _ in range(2):
    with fm.record("out.fmeter"):
        fm.show_overlay()
        bound = screen.blit
        for _ in range(30):
            bound(pixel, (0, 0)); screen.blit(pixel, dest=(1, 1)); pygame.display.flip()
print(bound(pixel, (2, 3)), screen.blit(pixel, (2, 3)), pygame.Surface.blit)
"""
    )
    assert project.python("game.py").stdout.count("(2, 3, 1, 1)") == 2
    assert set(fm.load(project.capture).main_series.counters["draw_calls"]) == {2}


def test_program_with_no_frames_gets_a_hint(project):
    project.write("print('hello')")
    result = project.run()
    assert "No frames were seen" in result.stderr
    assert "framemeter.frame()" in result.stderr
    assert project.report()["frames"]["fps"] is None


@pytest.mark.parametrize(
    ("module", "rate"), [("pygame.examples.aliens", 40), ("pymunk.examples.box2d_pyramid", 30)]
)
def test_public_examples(project, module, rate):
    project.run("--frames", 20, "-m", module)
    report = project.report()
    assert (report["frames"]["count"], report["complete"]) == (20, True)
    assert report["budget_ms"] == pytest.approx(1000 / rate, abs=0.01)
    assert module.rpartition(".")[2] + ".py" in {zone["file"] for zone in report["zones"]}


def test_event_wait_is_a_named_cause_and_not_work(project):
    loop = "for n in range(9): pygame.event.clear(); pygame.event.wait(300 if n == 4 else 5); "
    project.write(PRELUDE + loop + "pygame.display.flip()")
    project.run()
    report = project.report()
    cause = report["hitches"][0]["causes"][0]
    assert (cause["name"], cause["kind"]) == ("pygame.event.wait", "wait")
    assert report["frames"]["work_ms"]["max"] < 200


def test_a_crash_in_start_up_gets_no_advice_about_loops(project):
    project.write("import pygame, no_such_module")
    stderr = project.run(status=1).stderr
    assert (
        "The program failed before a frame was seen" in stderr and "--frame-function" not in stderr
    )


def test_slow_program_with_thousands_of_blits_gets_a_culling_hint(project):
    project.write("""
        import pygame

        screen, tile = pygame.display.set_mode((64, 64)), pygame.Surface((8, 8))
        for frame in range(20):
            for x in range(3000):
                screen.blit(tile, (8 * x, 0))
            pygame.display.flip()
    """)
    assert "3,000 things are drawn a frame" in project.run("--budget=0.01", "game.py").stderr
    assert "things are drawn" not in project.run("--budget=1000", "game.py").stderr
