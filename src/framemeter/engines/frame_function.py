"""Implements `--frame-function`: each call of one function starts a frame."""

import os
import time
from types import CodeType, FrameType

from framemeter.format.display_text import format_qualified_name
from framemeter.format.schema.kinds import SiteKind
from framemeter.instrumentation import errors, source_location
from framemeter.instrumentation.cpython_compat import bytecode
from framemeter.instrumentation.dotted_names import resolve_dotted_name
from framemeter.instrumentation.import_hooks import when_imported
from framemeter.instrumentation.patcher import Patcher
from framemeter.recorder.tracing import call_hooks, frames, pacing
from framemeter.recorder.tracing.call_hooks import CallHook, register_call_hook
from framemeter.recorder.tracing.event_buffer import ThreadEventBuffer
from framemeter.recorder.tracing.frames import main_series
from framemeter.recorder.tracing.sites import TracedSite
from framemeter.recorder.tracing.state import state

# `Event.wait` and `Queue.get` call `Condition.wait`.
_BLOCKING_CALLS = ("threading:Condition.wait", "selectors:DefaultSelector.select", "select:select")


def install_hooks(function_name: str, patcher: Patcher) -> None:
    function_hook = _FrameFunctionHook(function_name)
    call_hooks.hook_resolvers.add(function_hook.match_code)
    patcher.add_cleanup(function_hook.report_if_unmatched)
    register_call_hook(time.sleep, _SleepHook(function_hook))
    blocking_hook = _BlockingCallHook(function_hook)

    def hook_blocking_calls(module_name: str) -> None:
        for function in filter(None, map(resolve_dotted_name, _BLOCKING_CALLS)):
            register_call_hook(function, blocking_hook)

    # Importing asyncio installs another hook on the selector, which this one must then replace.
    for module_name in ("threading", "select", "selectors", "asyncio"):
        when_imported(module_name, hook_blocking_calls)


class _FrameFunctionHook(CallHook):
    """Of the functions that match `function_name`, the first to be called starts the frames."""

    kind = SiteKind.FUNCTION

    def __init__(self, function_name: str) -> None:
        self._function_name = function_name
        self._module_name, _, self._qualified_name = function_name.rpartition(":")
        self._matched_code: CodeType | None = None
        self._last_start_tick = 0
        self._zone_key = 0

    def match_code(self, code: CodeType) -> CallHook | None:
        name = format_qualified_name(code.co_qualname)
        if self._matched_code is None and f".{name}".endswith(f".{self._qualified_name}"):
            # A name with no module matches only user code.
            if self._module_name or source_location.is_user_code(code.co_filename):
                return self
        return None

    def _is_in_module(self, frame: FrameType) -> bool:
        names = [frame.f_globals.get("__name__")]
        if names == ["__main__"]:
            script_name = os.path.basename(frame.f_code.co_filename).removesuffix(".py")
            names += [script_name, getattr(frame.f_globals.get("__spec__"), "name", None)]
        return not self._module_name or self._module_name in names

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        frame = source_location.get_program_frame()
        is_starting = bytecode.is_function_start(frame)
        if self._matched_code is None and self._is_in_module(frame):
            self._matched_code, self._zone_key = frame.f_code, key
        if is_starting and frame.f_code is self._matched_code and not buffer.find_zone(key):
            self._start_frame()
        buffer.enter_zone(site, key, not is_starting)

    def _start_frame(self) -> None:
        if main_series.has_explicit_boundaries and main_series.start not in (
            0,
            self._last_start_tick,
        ):
            errors.warn_once("the program calls framemeter.frame(), so --frame-function is unused")
        else:
            frames.frame()
            self._last_start_tick = main_series.start

    def is_between_calls(self, buffer: ThreadEventBuffer) -> bool:
        is_matched = self._matched_code is not None
        return main_series.buffer is buffer and is_matched and not buffer.find_zone(self._zone_key)

    def report_if_unmatched(self) -> None:
        if self._matched_code is None:
            state.count_usage_error(
                f"--frame-function {self._function_name} matched no Python function that was "
                "called (give it as tick, Server.tick or module:Server.tick)"
            )


class _BlockingCallHook(pacing.WaitHook):
    """A blocking call is a wait between two calls of the frame function, and work inside one."""

    kind = SiteKind.BLOCKING

    def __init__(self, function_hook: _FrameFunctionHook) -> None:
        self._function_hook = function_hook
        self._wait_zone_key = 0  # a blocking call may make another, which must not count again

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        if self._function_hook.is_between_calls(buffer) and not buffer.find_zone(
            self._wait_zone_key
        ):
            site, self._wait_zone_key = site.get_alternate_site(SiteKind.WAIT), key
        super().on_enter(buffer, site, key, callee, first_argument)


class _SleepHook(pacing.SleepHook):
    def __init__(self, function_hook: _FrameFunctionHook) -> None:
        super().__init__()
        self._function_hook = function_hook

    def _is_pacing(self, buffer: ThreadEventBuffer, site: TracedSite, duration: object) -> bool:
        return self._function_hook.is_between_calls(buffer) or super()._is_pacing(
            buffer, site, duration
        )
