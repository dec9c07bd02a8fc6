import pytest

from framemeter.findings.evidence_store import CONFIRMED_STREAK, EvidenceStore


@pytest.fixture
def writes():
    return []


@pytest.fixture
def store(clock, writes):
    def write_evidence(key, evidence):
        writes.append((key, evidence.sample_count))

    return EvidenceStore(clock, max_keys=2, max_samples=3, write=write_evidence)


def list_keys(store):
    return [key for key, _ in store.items()]


def test_a_negative_sample_ends_the_streak_but_creates_no_key(store):
    assert store.add_sample("a", None) is None
    for sample in (1, 2, 3, None, 4):
        evidence = store.add_sample("a", sample)
    assert (evidence.sample_count, evidence.positive_count) == (5, 4)
    assert (evidence.streak, evidence.longest_streak) == (1, 3)
    assert list(evidence.samples) == [2, 3, 4]


def test_a_skipped_window_ends_the_streak(store):
    assert [store.add_sample("a", 1, window).streak for window in (4, 5, 7, 8)] == [1, 2, 1, 2]


def test_a_streak_counts_as_longest_once_it_spans_the_minimum(clock):
    store = EvidenceStore(clock, max_keys=1, max_samples=1, min_streak_frames=100)
    longest_streaks = []
    for clock.frame_number in (50, 60, 149, 150):
        longest_streaks.append(store.add_sample("a", 1).longest_streak)
    assert longest_streaks == [0, 0, 0, 4]


def test_writes_become_rarer_and_flush_writes_the_rest_once(store, writes):
    for _ in range(10_000):
        store.add_sample("a", 1)
    assert writes[:3] == [("a", 1), ("a", 2), ("a", 3)] and len(writes) < 50
    writes.clear()
    store.flush()
    store.flush()
    assert writes == [("a", 10_000)]


def test_a_full_store_evicts_only_a_key_whose_streak_has_ended(store):
    store.add_sample("a", 1)
    store.add_sample("b", 1)
    assert store.add_sample("c", 1) is None
    store.add_sample("b", None)
    assert store.add_sample("c", 1)
    assert list_keys(store) == ["a", "c"]


def test_a_confirmed_key_is_never_evicted(store):
    for window in range(1, CONFIRMED_STREAK + 1):
        store.add_sample("confirmed", 1, window)
    for window in range(10, 20, 2):
        store.add_sample(window, 1, window)
    assert list_keys(store) == ["confirmed", 18]


def test_an_evicted_key_is_written_first(store, writes):
    for sample in (1, None) * 50:
        store.add_sample("a", sample)
    assert writes[-1] != ("a", 100)
    store.add_sample("b", 1)
    store.add_sample("c", 1)
    assert ("a", 100) in writes
