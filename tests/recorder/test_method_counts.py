import pytest

import framemeter as fm
from framemeter.instrumentation.cpython_compat import FREE_THREADED
from framemeter.instrumentation.patcher import Patcher
from framemeter.recorder.tracing import pacing
from framemeter.recorder.tracing.method_counts import count_method_calls
from framemeter.recorder.tracing.state import is_compiled


def test_a_callable_that_is_not_a_native_method_is_refused():
    assert not count_method_calls(len, "calls", Patcher())


@pytest.mark.skipif(FREE_THREADED or not is_compiled(), reason="needs counting thunks")
def test_calls_are_counted_per_frame_except_in_overhead_and_after_restoring(recorder):
    patcher, method = Patcher(), str.swapcase
    with recorder():
        fm.frame()
        assert count_method_calls(method, "calls", patcher)
        bound_method = "a".swapcase
        results = ["a".swapcase(), method("a"), bound_method()]
        fm.frame()
        with pacing.OverheadZone("overlay"):
            method("a")
        method("a")
        fm.frame()
        patcher.restore_all()
        method("a")
        fm.frame()
    assert (results, bound_method(), str.swapcase) == (["A"] * 3, "A", method)
    assert recorder.capture.main_series.counters["calls"].tolist() == [3, 1, 0]
