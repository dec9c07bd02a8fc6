import itertools
import sys
from collections import deque

import pytest

from framemeter.findings.collection_growth.search import MIN_LENGTH, CollectionSearch

ITEMS = range(MIN_LENGTH)


class Level:
    def __init__(self, **attributes):
        vars(self).update(attributes)


@pytest.fixture
def search(monkeypatch):
    # An instance's class is user code if its module is, and pytest does not register this one.
    monkeypatch.setitem(sys.modules, Level.__module__, Level(__file__=__file__))
    return CollectionSearch(read_clock_ticks=lambda: 0)


def find_lengths(search, variable):
    """Return the lengths of the collections that `variable` reaches, by their path from it."""
    return {
        path[2:]: collection.length
        for path, collection in search.find_collections().items()
        if path[:2] == ("find_lengths", "variable")
    }


def test_collections_are_found_through_attributes_and_small_containers(search):
    level = Level(shots=list(ITEMS), layers={"front": set(ITEMS)}, queue=deque(ITEMS))
    paths = [("shots",), ("layers", "[0]"), ("queue",)]
    assert find_lengths(search, level) == dict.fromkeys(paths, MIN_LENGTH)


def test_small_and_bounded_collections_are_ignored(search):
    assert find_lengths(search, Level(small=list(ITEMS)[1:], bounded=deque(ITEMS, 99))) == {}


def test_a_container_of_an_engine_is_measured_by_its_members(search):
    search.member_attributes.append("spritedict")
    assert find_lengths(search, Level(spritedict=dict.fromkeys(ITEMS))) == {(): MIN_LENGTH}


def test_no_method_of_a_subclass_is_called(search):
    class Shots(list):
        __len__ = __iter__ = None

    assert find_lengths(search, Shots(ITEMS)) == {(): MIN_LENGTH}


def test_the_timeout_limits_a_search_but_not_a_measurement():
    search = CollectionSearch(read_clock_ticks=itertools.count(step=10**12).__next__)
    shots = list(ITEMS)
    path = sys._getframe().f_code.co_qualname, "shots"
    assert search.find_collections() == {}
    assert search.find_collections([path])[path].oldest_item_id == id(shots[0])
