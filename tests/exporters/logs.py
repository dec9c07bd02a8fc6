"""A parser of meter logs that shares no code with their writer."""

import re

HEADER = re.compile(r"Starting meter report for (.+); starting event \d+; units are usecs")
ROW = re.compile(r"(\d+) ((?:\|-)*)(Enter|Exit|Info) (.*)")


def parse_sections(text):
    """Return rows of (time, depth, action, name) by title. Assert that the zones are balanced."""
    rows_by_title = {}
    assert text.endswith("\n")
    for line in text.splitlines():
        if header := HEADER.fullmatch(line):
            rows = rows_by_title.setdefault(header[1], [])
        else:
            number, indent, action, name = ROW.fullmatch(line).groups()
            rows.append((int(number), len(indent) // 2, action, name))
    for rows in rows_by_title.values():
        stack = []
        for _, depth, action, name in rows:
            is_zone = not name.startswith("*")
            if action == "Exit" and is_zone:
                assert stack.pop() == name
            assert depth == len(stack)
            if action == "Enter" and is_zone:
                stack.append(name)
        assert not stack
    return rows_by_title


def read_main_rows(path):
    return parse_sections(path.read_text(encoding="utf-8"))["Frame Processing"]


def get_names(rows, action="Info"):
    return [name for _, _, row_action, name in rows if row_action == action]


def get_durations(rows, name):
    return [number for number, _, action, zone in rows if (action, zone) == ("Exit", name)]
