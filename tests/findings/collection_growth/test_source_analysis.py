import ast

import pytest

from framemeter.findings.collection_growth.source_analysis import (
    find_iteration,
    has_length_limit,
    has_removal,
)


@pytest.mark.parametrize(
    ("source", "expected_removal", "expected_limit"),
    [
        ("shots.append(1); others.pop()", False, False),
        ("self.shots.remove(shot)", True, False),
        ("del shots[0]", True, False),
        ("shots = [s for s in shots if s.alive]", True, False),
        ("self.kill()", True, False),
        ("if len(shots) < 500: pass", False, True),
        ("MAX_SHOTS = 50\nif len(shots) < MAX_SHOTS: pass", False, False),
        ("if len(self.shots) >= settings.max_shots: pass", False, True),
    ],
)
def test_removals_and_unreached_limits(source, expected_removal, expected_limit):
    tree = ast.parse(source)
    assert has_removal(tree, "shots") is expected_removal
    assert has_length_limit(tree, "shots", 100) is expected_limit


@pytest.mark.parametrize(
    ("statement", "is_iteration"),
    [
        ("for shot in shots: pass", True),
        ("for index in range(len(shots)): pass", True),
        ("draw(shots[:])", True),
        ("shots.update()", True),
        ("if shot in shots: pass", True),
        ("shots.append(len(shots))", False),
        ("draw(shots[-1], shots[-9:])", False),
        ("if shots: pass", False),
    ],
)
def test_only_reading_the_whole_collection_is_an_iteration(statement, is_iteration):
    iteration = find_iteration(ast.parse(f"def f():\n  {statement}"), "a.py", "f", "shots", None)
    assert iteration == (("a.py", 2, "f") if is_iteration else None)


@pytest.mark.parametrize(("max_line", "expected_line"), [(None, 3), (3, 3), (5, 4)])
def test_at_module_level_only_lines_in_a_loop_count(max_line, expected_line):
    source = "sorted(shots)\nwhile True:\n  sum(shots)\n  max(shots)\n  flip()"
    location = find_iteration(ast.parse(source), "a.py", "<module>", "shots", max_line)
    assert location.line == expected_line
