"""`framemeter compare`, as a user runs it."""

import json
import re

from capture_builder import ODD_NAMES
from comparison.runs import Run

GAME = """
    import pygame

    def spin(count):
        while count:
            count -= 1

    def think():
        left = {}
        while left:
            left -= 1

    def hud():
        {}

    pygame.font.init()
    screen, font = pygame.display.set_mode((64, 64)), pygame.font.Font(None, 24)
    for frame in range(10**6):
        spin(30_000)
        think()
        hud()
        pygame.display.flip()
"""


def test_real_runs_in_two_checkouts(project):
    project.write(GAME.format(5_000, "font.render(str(frame), True, 'red')"), "old/game.py")
    slowed = GAME.format(100_000, "pygame.font.Font(None, 24).render(str(frame), True, 'red')")
    project.write("    # Every line has moved.\n" + slowed, "new/game.py")
    for side in ("old", "new"):
        project.framemeter("run", "-o", f"{side}/a.fmeter", "--frames", 300, f"{side}/game.py")

    result = project.framemeter("compare", "old", "new", "--json", "--fail-on-regression", status=1)
    output = json.loads(result.stdout)
    assert (output["verdict"], output["warnings"]) == ("regression", [])
    first = output["zones"][0]
    line = project.find_line("def think", "new/game.py")
    assert [first[key] for key in ("name", "file", "line", "clear")] == [
        "think",
        "game.py",
        line,
        1,
    ]
    new = [each["after"]["id"] for each in output["findings"] if each["status"] == "new"]
    assert "font-in-loop" in new

    text = project.framemeter("compare", "old/a.fmeter", "new/a.fmeter").stdout
    assert re.match(r"Regression\. [\d.]+ ms more work a frame \(\+\d+%\), mostly in think\.", text)
    assert re.search(rf"worse +think +game\.py:{line}\n", text)
    assert re.search(r"new +worse +font-in-loop", text)
    same = project.framemeter("compare", "old", "old", "--fail-on-regression").stdout
    assert same.startswith("No clear change.")


def test_zone_names_are_escaped(project):
    names = [*ODD_NAMES[:6], "a|b <img> @you", "__init__"]
    for file, ms in (("a.fmeter", 0.1), ("b.fmeter", 1.1)):
        unchanged = {f"still {number}": 0.2 for number in range(12)}
        Run(dict.fromkeys(names, ms) | unchanged, frames=60).save(project.directory / file)
    text = project.framemeter("compare", "a.fmeter", "b.fmeter").stdout
    assert "\x1b" not in text and "two\\nlines" in text and "🚀 é" in text
    markdown = project.framemeter("compare", "a.fmeter", "b.fmeter", "--markdown").stdout
    assert markdown.startswith("### framemeter: regression\n")
    assert r"**a\|b \<img\> @&#8288;you**" in markdown and r"**\_\_init\_\_**" in markdown
    rows = [row for row in markdown.splitlines() if row.startswith("|")]
    assert {len(re.findall(r"(?<!\\)\|", row)) for row in rows} == {5}


def test_invalid_input_gives_a_one_line_error(project):
    def get_error(*arguments):
        result = project.framemeter("compare", "valid.fmeter", *arguments, status=2)
        assert result.stdout == "" and result.stderr.count("\n") == 1
        return result.stderr

    valid = Run(frames=30).save(project.directory / "valid.fmeter").read_bytes()
    Run(frames=5).save(project.directory / "short.fmeter")
    project.write("", "empty/._hidden.fmeter")
    assert "missing.fmeter" in get_error("missing.fmeter")
    assert "not a framemeter capture" in get_error(project.write("print()"))
    assert "has 5 frames" in get_error("short.fmeter")
    assert "holds 0 captures" in get_error("empty")
    assert "no series 'other'" in get_error("valid.fmeter", "--series", "other")
    assert "not both" in get_error("valid.fmeter", "--json", "--markdown")
    assert "is not an earlier html export" in get_error("valid.fmeter", "--html", "valid.fmeter")
    assert (project.directory / "valid.fmeter").read_bytes() == valid
