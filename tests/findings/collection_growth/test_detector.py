import pytest

from framemeter.findings.collection_growth.detector import (
    MAX_UNCHANGED_WINDOWS,
    MIN_INCREASES,
    CollectionGrowthDetector,
)
from framemeter.findings.collection_growth.search import CollectionState

PATH = ("main", "shots")


class FakeSearch:
    def __init__(self):
        self.collections, self.search_count = {}, 0

    def find_collections(self, paths=()):
        self.search_count += not paths
        return self.collections


class Harness:
    def __init__(self, clock):
        self.clock, self.search, self.records = clock, FakeSearch(), []
        self.detector = CollectionGrowthDetector(clock, self.search, self.records.append)

    def run_window(self, length, oldest_item_id=1):
        self.search.collections = {PATH: CollectionState(length, oldest_item_id)} if length else {}
        self.clock.frame_number = self.detector.get_due_frame()
        self.detector.sample_window()


@pytest.fixture
def harness(clock):
    """A detector that has found a collection of 100 items, after a rise in the work."""
    harness = Harness(clock)
    harness.run_window(50)
    clock.work_ns *= 2
    harness.run_window(100)
    return harness


def test_there_is_no_search_while_the_work_is_constant(clock):
    harness = Harness(clock)
    for length in range(100, 200):
        harness.run_window(length)
    assert (harness.search.search_count, harness.records) == (0, [])


def test_a_collection_is_recorded_after_enough_increases(harness):
    for length in range(101, 101 + MIN_INCREASES):
        assert not harness.records
        harness.run_window(length)
    [record] = harness.records
    assert record.path == PATH and record.sizes[-1].frame == harness.clock.frame_number
    assert [size.length for size in record.sizes] == [100, length - 1, length]


def test_records_become_rarer_and_flush_writes_the_latest_size(harness):
    for length in range(101, 2001):
        harness.run_window(length)
    harness.detector.flush()
    assert len(harness.records) < 40 and harness.records[-1].sizes[-1].length == 2000


@pytest.mark.parametrize(
    "windows",
    [
        pytest.param([(150, 1)], id="shrinks"),
        pytest.param([(300, 2)], id="loses its oldest item"),
        pytest.param([(0, 1)], id="disappears"),
        pytest.param([(200, 1)] * (MAX_UNCHANGED_WINDOWS + 1), id="stays the same"),
    ],
)
def test_the_end_of_the_growth_is_recorded(harness, windows):
    for length in range(190, 201):
        harness.run_window(length)
    for length, oldest_item_id in windows:
        assert not harness.records[-1].has_ended
        harness.run_window(length, oldest_item_id)
    harness.detector.flush()
    assert harness.records[-1].has_ended
