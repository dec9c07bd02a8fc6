import pytest
from findings.fakes import build_idle_game

from framemeter.findings.call_evidence import (
    CONFIRMING_SAMPLES,
    MIN_COST_NS,
    MIN_STREAK_FRAMES,
    CallEvidence,
    CallKey,
    RedundancySample,
)
from framemeter.format.schema.findings import FindingId
from framemeter.recorder.tracing.state import state

KEY = CallKey(FindingId.REPEATED_TRANSFORM, 1, "rotate")


@pytest.fixture
def records():
    return []


@pytest.fixture
def evidence(clock, records):
    return CallEvidence(clock, records.append)


def create_sample(cost_ms, **fields):
    cost_ticks = None if cost_ms is None else state.convert_to_ticks(cost_ms * 1e6)
    return RedundancySample(2, 1, cost_ticks, **fields)


def test_the_call_sites_of_one_line_are_summed(evidence, records):
    evidence.merge_sample(KEY, create_sample(1))
    evidence.merge_sample(KEY, create_sample(2, detail="8×8", has_alpha=True, is_partial=True))
    assert not records
    evidence.end_window()
    [record] = records
    assert (record.call_count, record.redundant_count, record.sample_count) == (4, 2, 1)
    assert (record.detail, record.has_alpha, record.is_partial) == ("8×8", True, True)
    assert record.cost_ns == pytest.approx(3e6, rel=1e-3)


@pytest.mark.parametrize(
    ("complete_ms", "partial_ms", "expected_ms"),
    [([9, 1, 3, 2], [], 2), ([5], [1, 1], 5), ([], [None, 4, None], 4), ([], [None], None)],
)
def test_the_record_has_the_median_of_the_best_samples(
    evidence, records, complete_ms, partial_ms, expected_ms
):
    for costs_ms, is_partial in ((complete_ms, False), (partial_ms, True)):
        for cost_ms in costs_ms:
            evidence.add_sample(KEY, create_sample(cost_ms, is_partial=is_partial))
    assert records[-1].cost_ns == (expected_ms and pytest.approx(expected_ms * 1e6, rel=1e-3))


@pytest.mark.parametrize(("is_partial", "expected_streak"), [(False, 0), (True, 1)])
def test_a_cheap_sample_is_negative_unless_partial(evidence, records, is_partial, expected_streak):
    evidence.add_sample(KEY, create_sample(1))
    evidence.add_sample(KEY, create_sample(MIN_COST_NS / 2e6, is_partial=is_partial))
    assert records[-1].streak == expected_streak


def test_only_new_evidence_needs_confirmation(evidence):
    flags = []
    for _ in range(CONFIRMING_SAMPLES):
        evidence.needs_confirmation = False
        evidence.add_sample(KEY, create_sample(1))
        flags.append(evidence.needs_confirmation)
    assert flags == [True] * (CONFIRMING_SAMPLES - 1) + [False]


@pytest.mark.parametrize(
    ("span_frames", "is_reported"), [(MIN_STREAK_FRAMES - 10, False), (MIN_STREAK_FRAMES, True)]
)
def test_an_ended_mistake_is_judged_by_frames_not_by_windows(
    evidence, records, clock, get_findings, span_frames, is_reported
):
    for clock.frame_number in range(0, span_frames + 1, 10):
        evidence.add_sample(KEY, create_sample(1))
    evidence.add_sample(KEY, create_sample(0))
    evidence.store.flush()
    assert bool(get_findings(build_idle_game(records=records))) is is_reported
