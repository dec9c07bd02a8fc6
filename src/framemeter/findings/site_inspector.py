"""The base class of call site inspectors, and the services that they share."""

import sys
from collections.abc import Callable
from enum import Enum, IntEnum, auto
from types import CodeType, FrameType
from typing import Any

from framemeter.findings.call_evidence import CallEvidence
from framemeter.findings.call_locator import CallLocator
from framemeter.findings.monitoring_client import MonitoringClient
from framemeter.instrumentation import errors
from framemeter.instrumentation.cpython_compat import bytecode, value_stack
from framemeter.instrumentation.hook_list import HookList

_events = sys.monitoring.events


class WindowPhase(IntEnum):
    """A sampling window of the call inspector lasts two frames. Only IDLE is false."""

    IDLE = 0
    FIRST_FRAME = 1
    SECOND_FRAME = 2


class CallAction(Enum):
    CONTINUE = auto()
    TIME = auto()  # time this call, and pass the result to `on_return`
    DISABLE = auto()  # report no further calls of this site until the next window frame


class InspectionContext:
    """The state of the current sampling window, and follow-up events for inspectors."""

    def __init__(self, client: MonitoringClient, evidence: CallEvidence) -> None:
        self.evidence = evidence
        self.locator = CallLocator()
        self.phase = WindowPhase.IDLE
        self.window_number = 0  # from 1, of the current or latest window
        self.is_thorough = True  # busy call sites are followed even if no call looks redundant
        self.phase_hooks: HookList[WindowPhase] = HookList()  # called as each phase begins
        self._client = client
        self._loop_end_callbacks: dict[int, tuple[CodeType, Callable[[], None]]] = {}
        self._result_frame_id = 0
        self._result_callback: Callable[[Any], None] | None = None
        client.set_hook(_events.INSTRUCTION, self._on_instruction)
        client.set_hook(_events.BRANCH_RIGHT, self._on_branch)

    def set_phase(self, phase: WindowPhase) -> None:
        while self._loop_end_callbacks:
            _, (code, _) = self._loop_end_callbacks.popitem()
            self._client.disable_events(code, _events.BRANCH_RIGHT)
        self.phase = phase
        self.phase_hooks.call(phase)

    def request_result(self, frame: FrameType, callback: Callable[[Any], None]) -> None:
        """From `on_return`, pass a native call's result to `callback`. No event provides it."""
        self._result_frame_id, self._result_callback = id(frame), callback
        self._client.enable_events(frame.f_code, _events.INSTRUCTION)

    def request_loop_ends(self, code: CodeType, offset: int, callback: Callable[[], None]) -> bool:
        """In this frame, call `callback` whenever the FOR_ITER at `offset` is exhausted.

        Return False, and do nothing, if that loop already has a callback.
        """
        if id(code) + offset in self._loop_end_callbacks:
            return False
        self._loop_end_callbacks[id(code) + offset] = code, callback
        self._client.enable_events(code, _events.BRANCH_RIGHT)
        return True

    def _on_instruction(self, code: CodeType, offset: int) -> None:
        frame = sys._getframe(1)
        callback, self._result_callback = self._result_callback, None
        self._client.disable_events(code, _events.INSTRUCTION)
        # If a signal handler raised after the call, the value stack holds something else.
        if callback and self._result_frame_id == id(frame) and bytecode.follows_call(code, offset):
            errors.call_guarded(callback, value_stack.read_call_result(frame))

    def _on_branch(self, code: CodeType, offset: int, destination: int) -> object:
        entry = self._loop_end_callbacks.get(id(code) + offset)
        if entry is None:
            return sys.monitoring.DISABLE
        entry[1]()
        return None


class CallSiteInspector:
    """Inspects the calls of one native call site, or all calls of one Python library function."""

    is_active_between_windows = False
    is_active_in_startup = False  # before the first frame, when calls cannot be timed
    needs_second_frame = False  # of the current window

    def __init__(self, context: InspectionContext) -> None:
        self.context = context
        self.call_count = 0  # in this frame of a window
        self.skip_until_count = 0  # calls are only counted until `call_count` reaches this
        self.is_truncated = False  # the window ran out of time, so `call_count` is too low

        # The remaining attributes belong to `CallInspector`.
        self.callee_identity: object = None
        self.code_id = 0
        self.charged_count = 0  # the calls whose counting cost has been charged to the window
        self.last_window = -1
        self.window_request_count = 0
        self.other_thread_count = 0
        # The state at the start of the call that is being timed.
        self.start_tick = self.frame_id = self.buffer_generation = self.buffer_event_count = 0

    def inspect_call(self, frame: FrameType, callee: object, first_argument: object) -> CallAction:
        """For a native call, `frame` is the caller's. Otherwise it is the callee's own frame, and
        `callee` and `first_argument` are None."""
        raise NotImplementedError

    def on_return(self, frame: FrameType, elapsed_ticks: int) -> None:
        """Handle the return of a call for which `inspect_call` returned TIME."""

    def on_frame_end(self) -> None:
        """Handle the end of a window's frame in which the site was called."""


type InspectorFactory = Callable[[InspectionContext], CallSiteInspector]
