"""Connects the tracing callbacks to `sys.monitoring` and to the garbage collector."""

import functools
import gc
import operator
import sys
from collections.abc import Callable

from framemeter.format.schema.core import DisabledFeatures
from framemeter.instrumentation import tool_ids
from framemeter.instrumentation.cpython_compat import self_test
from framemeter.recorder.tracing import callbacks
from framemeter.recorder.tracing.state import state

_events = sys.monitoring.events
_CALLBACKS: dict[int, Callable[..., object]] = {
    _events.PY_START: callbacks.on_start,
    _events.PY_RESUME: callbacks.on_resume,
    _events.PY_THROW: callbacks.on_throw,
    _events.PY_RETURN: callbacks.on_return,
    _events.PY_YIELD: callbacks.on_yield,
    _events.PY_UNWIND: callbacks.on_unwind,
    _events.CALL: callbacks.on_call,
    _events.C_RETURN: callbacks.on_native_return,
    _events.C_RAISE: callbacks.on_native_raise,
}


class TracingClient:
    def __init__(self) -> None:
        # Acquired early, so that the detectors cannot take the last free id.
        self._tool_id = tool_ids.TRACING.acquire()

    def register_callbacks(self) -> None:
        if features := self_test.list_disabled_features():
            state.write_metadata(DisabledFeatures(disabled_features=tuple(features)))
        gc.callbacks.append(callbacks.on_collection)
        if self._tool_id is not None:
            for event, callback in _CALLBACKS.items():
                sys.monitoring.register_callback(self._tool_id, event, callback)
            sys.monitoring.set_events(self._tool_id, functools.reduce(operator.or_, _CALLBACKS))
            sys.monitoring.restart_events()

    def unregister_callbacks(self) -> None:
        if callbacks.on_collection in gc.callbacks:
            gc.callbacks.remove(callbacks.on_collection)
        tool_ids.TRACING.release()
