import sys
import weakref

import pytest
from findings.fakes import create_context

from framemeter.findings.repeated_calls.detector import (
    MAX_INSPECTED_CALLS,
    CallSample,
    RepeatedCallInspector,
)
from framemeter.findings.site_inspector import CallAction, WindowPhase
from framemeter.format.schema.findings import FindingId
from framemeter.recorder.tracing.state import state


class ScriptedInspector(RepeatedCallInspector):
    """Each call's first argument is its `CallSample`."""

    finding_id = FindingId.REPEATED_TRANSFORM

    def sample_call(self, frame, receiver, values):
        return receiver


@pytest.fixture
def records():
    return []


@pytest.fixture
def inspector(clock, records):
    return ScriptedInspector("rotate", create_context(clock, records))


def run_window(inspector, first_calls, second_calls, durations_ms=(1, 1)):
    context, frame = inspector.context, sys._getframe()
    context.window_number += 1
    phases = WindowPhase.FIRST_FRAME, WindowPhase.SECOND_FRAME
    for phase, calls, duration_ms in zip(
        phases, (first_calls, second_calls), durations_ms, strict=True
    ):
        context.set_phase(phase)
        for count, call in enumerate(calls, 1):
            inspector.call_count = inspector.skip_until_count = count
            if inspector.inspect_call(frame, None, call) is CallAction.TIME:
                inspector.on_return(frame, state.convert_to_ticks(duration_ms * 1e6))
        inspector.on_frame_end()
    context.evidence.end_window()


def run_keys(inspector, first_keys, second_keys, **options):
    run_window(inspector, map(CallSample, first_keys), map(CallSample, second_keys), **options)


def test_a_repeat_needs_a_second_window_and_costs_the_faster_call(inspector, records):
    run_keys(inspector, "abx", "aby")
    assert not records and inspector.context.evidence.needs_confirmation
    run_keys(inspector, "abx", "aby", durations_ms=(50, 2))
    [record] = records
    assert (record.call_count, record.redundant_count) == (3, 2)
    assert record.cost_ns == pytest.approx(4e6, rel=0.01)


@pytest.mark.parametrize(
    "windows",
    [
        pytest.param([("a", "b")] * 3, id="changes in every frame"),
        pytest.param([("a", "a"), ("b", "b"), ("c", "c")], id="changes between windows"),
        pytest.param([("ab", "ba")] * 3, id="same keys at other indexes"),
        pytest.param([("a", "")] * 3, id="not called in the second frame"),
    ],
)
def test_calls_that_are_not_redundant(inspector, records, windows):
    for first_keys, second_keys in windows:
        run_keys(inspector, first_keys, second_keys)
    assert not records


@pytest.mark.parametrize("is_kept", [False, True])
def test_a_call_whose_result_is_kept_is_not_redundant(inspector, records, is_kept):
    result = set()
    reference = weakref.ref(result)
    if not is_kept:
        del result
    for _ in range(2):
        run_window(inspector, [CallSample("a", result=reference)], [CallSample("a")])
    assert bool(records) is not is_kept


@pytest.mark.parametrize(("second_key", "expected_ms"), [("red", 3.5), ("blue", 0.5)])
def test_a_repeated_follow_up_call_adds_to_the_cost(inspector, records, second_key, expected_ms):
    def create_calls(key):
        follow_up = CallSample(key, elapsed_ticks=state.convert_to_ticks(3e6))
        return [CallSample("a", saved_fraction=0.5, follow_up_call=follow_up)]

    for _ in range(2):
        run_window(inspector, create_calls("red"), create_calls(second_key))
    assert records[0].cost_ns == pytest.approx(expected_ms * 1e6, rel=0.01)


@pytest.mark.parametrize(
    ("is_thorough", "expected"), [(False, CallAction.DISABLE), (True, CallAction.CONTINUE)]
)
def test_a_busy_site_without_candidates_is_disabled(inspector, is_thorough, expected):
    inspector.context.is_thorough = is_thorough
    inspector.call_count = MAX_INSPECTED_CALLS + 1
    assert inspector.inspect_call(sys._getframe(), None, None) is expected
