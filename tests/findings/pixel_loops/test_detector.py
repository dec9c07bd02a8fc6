from types import SimpleNamespace

import pytest
from findings.fakes import create_context

from framemeter.findings.pixel_loops import detector
from framemeter.findings.pixel_loops.detector import MAX_CALL_INTERVAL_NS, MIN_CALLS
from framemeter.findings.site_inspector import CallAction, WindowPhase
from framemeter.recorder.tracing.state import state


@pytest.mark.parametrize(
    ("call_count", "interval_ns", "stride_pixels", "call_fraction", "is_pixel_loop"),
    [
        (10_000, 1000, 1, 0.01, True),
        (MIN_CALLS, 1000, 1, 0.5, False),
        (10_000, 2 * MAX_CALL_INTERVAL_NS, 1, 0.5, False),
        (10_000, 1000, 50, 0.01, False),
        (10_000, 1000, 50, 0.5, True),
    ],
)
def test_only_many_close_calls_are_timed_as_a_loop(
    clock, monkeypatch, call_count, interval_ns, stride_pixels, call_fraction, is_pixel_loop
):
    inspector = detector.PixelCallInspector("set_at", create_context(clock, []))
    inspector.context.set_phase(WindowPhase.FIRST_FRAME)
    monkeypatch.setattr(
        detector, "read_ticks", lambda: state.convert_to_ticks(inspector.call_count * interval_ns)
    )
    inspected_count, action = 0, CallAction.CONTINUE
    while inspector.call_count < call_count and action is not CallAction.DISABLE:
        inspector.call_count += 1
        if inspector.call_count > inspector.skip_until_count:
            inspected_count += 1
            frame = SimpleNamespace(f_locals={"args": ((inspector.call_count * stride_pixels, 0),)})
            if (action := inspector.inspect_call(frame, None, None)) is CallAction.TIME:
                inspector.on_return(frame, state.convert_to_ticks(call_fraction * interval_ns))
    assert inspector.needs_second_frame is is_pixel_loop
    assert inspected_count < 20
