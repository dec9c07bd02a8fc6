"""The one `sys.monitoring` client that all detectors share. It uses only local events."""

import sys
from collections.abc import Callable
from functools import partial
from types import CodeType

from framemeter.instrumentation import tool_ids
from framemeter.recorder.tracing.callbacks import call_with_headroom
from framemeter.recorder.tracing.state import is_compiled

type Callback = Callable[..., object]


class MonitoringClient:
    """Acquires the tool id when an event is first enabled, and keeps it until `close`.

    Releasing an id makes Python instrument all code again.
    """

    def __init__(self) -> None:
        self._callbacks: dict[int, Callback | None] = {}
        self._tool_id: int | None = None
        self._is_closed = False

    def is_available(self) -> bool:
        """Acquire the tool id if necessary, and return whether the client holds it."""
        if self._tool_id is None and not self._is_closed:
            self._tool_id = tool_ids.DETECTORS.acquire()
            self._is_closed = self._tool_id is None
            for event, callback in list(self._callbacks.items()):
                self.set_callback(event, callback)
        return self._tool_id is not None

    def set_callback(self, event: int, callback: Callback | None) -> Callback | None:
        """Register `callback` for `event`, and return the callback that it replaces."""
        previous, self._callbacks[event] = self._callbacks.get(event), callback
        if self._tool_id is not None:
            sys.monitoring.register_callback(self._tool_id, event, callback)
        return previous

    def set_hook(self, event: int, hook: Callback) -> None:
        """Register a Python callback, with headroom in case the program is at its recursion limit.

        In an uncompiled build the wrapper would add a frame below `hook`, so it is left out.
        """
        self.set_callback(event, partial(call_with_headroom, hook) if is_compiled() else hook)

    def get_events(self, code: CodeType) -> int:
        return 0 if self._tool_id is None else sys.monitoring.get_local_events(self._tool_id, code)

    def enable_events(self, code: CodeType, events: int) -> None:
        if self.is_available():
            self._set_events(code, self.get_events(code) | events)

    def disable_events(self, code: CodeType, events: int) -> None:
        """Disable `events` in `code`. Enabling them again undoes every DISABLE."""
        self._set_events(code, self.get_events(code) & ~events)

    def close(self) -> None:
        self._is_closed, self._tool_id = True, None
        tool_ids.DETECTORS.release()

    def _set_events(self, code: CodeType, events: int) -> None:
        if self._tool_id is not None:
            sys.monitoring.set_local_events(self._tool_id, code, events)
