"""When the detectors sample a real program, and that they do not affect it."""

import json

import pytest

from framemeter.format.schema.findings import CollectionGrowthRecord, RedundantCallRecord
from framemeter.summary import Summary

PREAMBLE = """
import pygame

pygame.init()
screen = pygame.display.set_mode((200, 200))
image = pygame.Surface((300, 300))
pygame.image.save(image, "ship.png")
"""


def record_game(project, source, *options):
    """Return the completed process, the capture, and the id and line of each finding."""
    project.write(PREAMBLE + source)
    process = project.run(*options, "game.py")
    capture = project.load()
    return process, capture, {(each.id, each.line) for each in Summary(capture).findings}


@pytest.mark.parametrize("options", [(), ("--flight",)], ids=["complete", "flight"])
def test_mistakes_that_start_late_in_muted_code(project, options):
    _, capture, findings = record_game(
        project,
        """
pygame.image.save(pygame.Surface((1, 1)), "dot.bmp")

def load_image(name):
    return pygame.image.load(name)  # loads

def scale_image(size):
    return pygame.transform.smoothscale(image if size[0] > 99 else dot, size)  # scales

pygame.display.flip()
for _ in range(5000):
    dot = load_image("dot.bmp")
for frame in range(36_600):
    scale_image((400, 400) if frame > 36_000 else (1, 1))
    if frame > 36_400:
        load_image("ship.png")
    pygame.display.flip()
""",
        *options,
    )
    muted = {capture.sites[site].name for site in capture.muted_ns}
    assert "pygame.transform.smoothscale" in muted
    assert findings == {
        ("load-in-loop", project.find_line("# loads")),
        ("repeated-transform", project.find_line("# scales")),
    }
    frames = capture.main_series
    assert (frames.overhead_ns[:36_000] > 0).mean() < 0.015
    assert len(capture.get_records(RedundantCallRecord)) < 40


def test_a_sprite_that_only_pauses_is_not_reported(project):
    source = """
for frame in range(300):
    pygame.transform.rotozoom(image, max(frame, 90), 1)
    pygame.display.flip()
"""
    _, capture, findings = record_game(project, source)
    assert capture.get_records(RedundantCallRecord) and not findings


def test_a_growing_sprite_group_is_reported(project):
    source = """
class Spark(pygame.sprite.Sprite):
    y = 0
    def update(self):
        self.y += 1

def main():
    sparks = pygame.sprite.Group()
    for frame in range(250):
        sparks.add(*[Spark() for _ in range(40)])
        sparks.update()  # grows
        pygame.display.flip()

main()
"""
    assert record_game(project, source)[2] == {("growing-cost", project.find_line("# grows"))}


def test_reports_show_a_finding_and_escape_its_file_name(project):
    source = """
pygame.image.save(image, "sh\\u202eip.png")
for frame in range(60):
    for _ in range(3): pygame.image.load("sh\\u202eip.png")  # loads
    pygame.display.flip()
"""
    text, line = record_game(project, source)[0].stderr, project.find_line("# loads")
    [finding] = project.report()["findings"]
    assert (finding["id"], finding["file"], finding["line"]) == ("load-in-loop", "game.py", line)
    assert "3 times a frame" in finding["evidence"] and "callee_name" not in finding
    assert f"load-in-loop  game.py:{line}" in text and "Fix: Load it once" in text
    assert "\u202e" in finding["message"] and "\u202e" not in text


def test_each_line_that_calls_one_loader_is_found(project):
    source = """
for frame in range(50):
    pygame.font.SysFont(None, 20).render(f"{frame} apples", True, "red")  # first
    for size in range(30, 34):
        pygame.font.SysFont(None, size).render(f"{frame} pears", True, "red")  # second
    pygame.display.flip()
"""
    lines = record_game(project, source)[2]
    assert lines == {("font-in-loop", project.find_line(mark)) for mark in ("# first", "# second")}


def test_the_program_is_unaffected(project):
    """No user code is called, no object is kept alive, and none of the program's text is stored."""
    process, capture, findings = record_game(
        project,
        """
import json, sys, weakref

accessed, alive = [], []

class Spy:
    def __getattribute__(self, name): accessed.append(name)
    def __eq__(self, other): accessed.append("eq")
    def __hash__(self): accessed.append("hash"); return 1
    def __len__(self): accessed.append("len"); return 1
    def __str__(self): return "Secret"

class Sheet(pygame.Surface):
    def get_size(self): accessed.append("get_size")
    def get_masks(self): accessed.append("get_masks")

spy, sheet, font = Spy(), Sheet((50, 50), 0, 24), pygame.font.Font(None, 90)
for frame in range(100):
    screen.blit(sheet, (0, 0))
    surface = pygame.Surface((900, 900))
    pygame.transform.scale(surface, (10, 10))
    screen.blit(font.render("Secret words, " * 9, True, "red"), (0, 0))  # renders
    print(spy, "Secret")
    sum(range(300 * frame))
    reference = weakref.ref(surface)
    del surface
    alive.append(reference() is not None)
    pygame.display.flip()
print(json.dumps([accessed, any(alive), sys.monitoring.get_tool(3)]))
""",
    )
    assert json.loads(process.stdout.splitlines()[-1]) == [[], False, None]
    assert ("repeated-text", project.find_line("# renders")) in findings
    records = capture.get_records(RedundantCallRecord) + capture.get_records(CollectionGrowthRecord)
    assert "Secret" not in repr((records, capture.sites))
    assert set(capture.main_series.counters["draw_calls"].tolist()) == {2}


def test_a_trace_function_receives_the_same_events(project):
    source = """
import collections, sys

def draw():
    shade = pygame.Surface((1500, 1500))  # makes
    for x in range(40):
        for y in range(15):
            shade.set_at((x, y), "red")

def count_event(frame, event, argument):
    if frame.f_code is draw.__code__:
        frame.f_trace_opcodes = True
        event_counts[event] += 1
        return count_event

event_counts = collections.Counter()
sys.settrace(count_event)
for frame in range(50):
    draw()
    pygame.display.flip()
sys.settrace(None)
print(sorted(event_counts.items()))
"""
    process, capture, _ = record_game(project, source)
    assert process.stdout == project.python("game.py").stdout
    records = capture.get_records(RedundantCallRecord)
    assert "surface-per-frame" in {record.finding_id for record in records}


def test_nothing_is_sampled_below_level_full(project):
    source = """
for frame in range(60):
    pygame.image.load("ship.png")
    pygame.display.flip()
"""
    _, capture, findings = record_game(project, source, "--level", "stats")
    assert not findings and not capture.main_series.overhead_ns.any()
