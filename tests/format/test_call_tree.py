from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framemeter.format.call_tree import ROOT_PATH, CallTree, fold_direct_recursion, fold_recursion

stack_times = st.dictionaries(st.text("abc", max_size=6), st.integers(0, 100), max_size=20)


def build_root(times_by_stack, folds=(), max_nodes=None, **tree_options):
    """Each key of `times_by_stack` has one letter per call, outermost first."""
    tree, self_times = CallTree("", **tree_options), Counter()
    for stack, time in times_by_stack.items():
        path = ROOT_PATH
        for site in stack:
            path = tree.resolve_call(path, site, folds)
        self_times[path] += time
    return tree.build_nodes(self_times, max_nodes)


def list_rows(root):
    return [(depth, node.site, node.total_time) for depth, node in root.iterate_depth_first()][1:]


def test_nodes_are_listed_depth_first_and_longest_first():
    root = build_root({"a": 1, "ab": 2, "ac": 3, "b": 7})
    assert list_rows(root) == [(1, "b", 7), (1, "a", 6), (2, "c", 3), (2, "b", 2)]


@pytest.mark.parametrize(
    ("folds", "expected_sites"),
    [((), "aabac"), ([fold_direct_recursion], "abac"), ([fold_recursion], "ac")],
)
def test_recursion_is_folded_only_on_request(folds, expected_sites):
    rows = list_rows(build_root({"aabac": 1}, folds))
    assert "".join(site for _, site, _ in rows) == expected_sites


def test_calls_beyond_max_paths_count_in_their_caller():
    root = build_root({"ab": 1, "ac": 2, "abc": 4}, max_paths=3)
    assert list_rows(root) == [(1, "a", 7), (2, "b", 5)]


def test_only_a_chain_of_only_children_is_skipped():
    root = build_root({"aab": 1, "aaa": 2})
    assert list_rows(root.skip_wrappers(lambda node: node.site == "a")) == [
        (1, "a", 2),
        (1, "b", 1),
    ]
    assert list_rows(root.skip_wrappers(lambda node: False)) == list_rows(root)


@given(stack_times, st.sampled_from([(), [fold_direct_recursion], [fold_recursion]]))
def test_self_times_add_up_to_each_total(times_by_stack, folds):
    root = build_root(times_by_stack, folds)
    assert root.total_time == sum(times_by_stack.values())
    for _, node in root.iterate_depth_first():
        assert node.total_time == node.self_time + sum(each.total_time for each in node.children)


@given(stack_times, st.integers(0, 10))
def test_max_nodes_keeps_the_longest_paths(times_by_stack, max_nodes):
    all_times, kept_times = (
        sorted((row[2] for row in list_rows(build_root(times_by_stack, (), limit))), reverse=True)
        for limit in (None, max_nodes)
    )
    assert kept_times == all_times[:max_nodes]
