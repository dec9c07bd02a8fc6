from dataclasses import replace

import pytest

from framemeter.analysis.causes import Cause, CauseKind
from framemeter.format.schema.kinds import SiteKind
from framemeter.reporters.formatting import (
    format_cause,
    format_cause_location,
    format_count,
    format_location,
    format_ms,
    format_number,
)
from framemeter.reporters.text.layout import format_table


@pytest.mark.parametrize(
    ("kind", "name", "detail", "expected"),
    [
        (SiteKind.FUNCTION, "main.<locals>.draw", None, "main.draw"),
        (SiteKind.FUNCTION, "<module>", None, "top-level code"),
        (SiteKind.LOAD, "load", "assets/boss.png", 'load("…/boss.png")'),
        (SiteKind.IMPORT, "import", "numpy", "import numpy"),
        (SiteKind.GC, "collection", "generation 2", "collection, generation 2"),
        (CauseKind.GIL, "waiting", "loader", 'waiting, held by thread "loader"'),
        (CauseKind.UNRECORDED, "unknown", "no zones", "unknown: no zones"),
    ],
)
def test_format_cause(kind, name, detail, expected):
    assert format_cause(Cause(kind, name, 1, detail), detail_width=10) == expected


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "game.py:7 in update"),
        ({"exact": False}, "during update"),
        ({"function": "<module>", "exact": False}, "game.py:7"),
        ({"name": "update"}, "game.py:7"),
        ({"kind": SiteKind.FUNCTION, "path": ("main", "update")}, "game.py:7, from main"),
        ({"kind": CauseKind.UNSCHEDULED}, "not the game's fault"),
        ({"file": None}, ""),
    ],
)
def test_format_cause_location(changes, expected):
    cause = Cause(SiteKind.NATIVE, "blit", 1, None, "game.py", 7, "update", exact=True)
    assert format_cause_location(replace(cause, **changes)) == expected


def test_format_location():
    assert format_location("a.py", 3, "main.<locals>.draw") == "a.py:3 in main.draw"
    assert format_location("a.py", 3, "<module>") == "a.py:3"
    assert format_location(None, None) == ""


def test_numbers_have_about_three_significant_digits():
    values = (0, 0.0042, 0.5, 0.996, 16.67, 99.96, 1234.5)
    assert " ".join(map(format_ms, values)) == "0.00 0.004 0.50 1.0 16.7 100 1,234"
    assert list(map(format_number, (None, 2.0, 1 / 3, 1500.4))) == [
        "unknown",
        "2",
        "0.3333",
        "1,500",
    ]
    assert [format_count(count, "hitch", "hitches") for count in (1, 2)] == ["1 hitch", "2 hitches"]


@pytest.mark.parametrize(
    ("width", "expected"),
    [
        (80, ["   1  漢字      game.py:1", "  20  bell\\x07  game.py:2"]),
        (22, ["   1  漢字  game.py:1", "  20  bell\\x07", "      game.py:2"]),
    ],
)
def test_a_table_aligns_cells_and_wraps_only_between_them(width, expected):
    rows = [("1", "漢字", "game.py:1"), ("20", "bell\a", "game.py:2")]
    lines = format_table([[(text, "") for text in row] for row in rows], width, numeric_columns=1)
    assert [line.plain for line in lines] == expected
