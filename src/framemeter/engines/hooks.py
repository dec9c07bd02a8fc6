"""The call hooks behind the declarations of `framemeter.adapter`."""

from collections.abc import Callable, Hashable
from types import FrameType
from typing import Any

from framemeter.adapter import EngineCall
from framemeter.engines.adapter_warnings import report_unsupported_version
from framemeter.format import constants
from framemeter.format.schema.kinds import SiteKind
from framemeter.instrumentation import callees, source_location
from framemeter.instrumentation.patcher import Patcher
from framemeter.overlay.primary_window import PrimaryWindow
from framemeter.recorder.tracing import pacing, sites
from framemeter.recorder.tracing.call_hooks import CallHook
from framemeter.recorder.tracing.event_buffer import ThreadEventBuffer
from framemeter.recorder.tracing.sites import TracedSite
from framemeter.recorder.tracing.state import state

UPDATE_PHASE = "update phase"
DRAW_PHASE = "draw phase"


class HookBatch:
    """Hooks that are installed together, or not at all. On failure `patcher` is restored."""

    def __init__(self) -> None:
        self.patcher = Patcher()
        self.hooks: list[tuple[object, CallHook]] = []
        # These run only if the batch is installed.
        self.deferred_calls: list[Callable[[], None]] = []

    def add_hook(self, function: object, hook: CallHook) -> None:
        self.hooks.append((function, hook))


class CustomEngineCall(EngineCall):
    """For built-in adapters: `add_hooks(resolved_target, batch)` supplies hooks of its own."""

    def __init__(
        self, target: str, add_hooks: Callable[[Any, HookBatch], None], *, optional: bool = False
    ) -> None:
        super().__init__(target, optional=optional)
        self.add_hooks = add_hooks


def get_first_argument(frame: FrameType) -> Any:
    """Return the first argument of a Python function that has just started, or None."""
    code = frame.f_code
    return frame.f_locals[code.co_varnames[0]] if code.co_argcount else None


class WindowPresentHook(pacing.PresentHook):
    """A present that ends a frame if its window is the primary one. See `adapter.Present`."""

    def __init__(
        self,
        package: str,
        get_rate: Callable[[Any], float | None] | None = None,
        get_window_id: Callable[[Any], Hashable] = id,
        is_grouped: bool = False,
    ) -> None:
        super().__init__()
        self._package, self._is_grouped = package, is_grouped
        self._get_rate, self._get_window_id = get_rate, get_window_id
        self._primary_window = PrimaryWindow()
        self._ends_frame = True

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        try:
            if callee is None:
                # The overlay finds the engine of a Python present by its code object.
                frame = source_location.get_program_frame()
                callee, first_argument = frame.f_code, get_first_argument(frame)
            self._ends_frame = self._is_grouped or self._primary_window.record_present(
                self._get_window_id(first_argument)
            )
            if self._ends_frame and self._get_rate and (rate := self._get_rate(first_argument)):
                pacing.set_target_rate(rate)
        except Exception as error:
            report_unsupported_version(self._package, error)
        super().on_enter(buffer, site, key, callee, first_argument)

    def on_exit(
        self, buffer: ThreadEventBuffer, site: TracedSite, elapsed_ticks: int, failed: bool
    ) -> None:
        if not self._is_grouped:
            # Otherwise a present with no limiter call before it could join the previous frame.
            pacing.record_loop_tick()
        super().on_exit(buffer, site, elapsed_ticks, failed or not self._ends_frame)


class CallerWaitHook(pacing.WaitHook):
    """A blocking call that is the loop's idle wait only where the function `caller` makes it."""

    kind = SiteKind.BLOCKING

    def __init__(self, caller: Callable[..., object]) -> None:
        self._caller_code = caller.__code__
        self._wait_sites: dict[TracedSite, TracedSite] = {}

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        # The site of a Python function is shared by its callers, so only native sites are cached.
        recorded_site = None if callee is None else self._wait_sites.get(site)
        if recorded_site is None:
            frame = source_location.get_program_frame()
            caller = (frame.f_back or frame) if callee is None else frame
            is_wait = caller.f_code is self._caller_code
            recorded_site = site.get_alternate_site(SiteKind.WAIT) if is_wait else site
            self._wait_sites[site] = recorded_site
        if recorded_site is not site:
            pacing.record_rate_limit()
        super().on_enter(buffer, recorded_site, key, callee, first_argument)


class PythonLimiterHook(pacing.WaitHook):
    """A frame limiter written in Python, whose `parameter` is the rate."""

    def __init__(self, parameter: str) -> None:
        self._parameter = parameter

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        pacing.record_loop_tick()
        if rate := callees.get_number(
            source_location.get_program_frame().f_locals[self._parameter]
        ):
            pacing.record_rate_limit()
            pacing.set_target_rate(rate)
        super().on_enter(buffer, site, key, callee, first_argument)


class PhaseHook(CallHook):
    """An engine's update or draw step. It suspends the phase `outer` if that is open."""

    kind = SiteKind.PHASE

    def __init__(self, package: str, name: str, outer: PhaseHook | None = None) -> None:
        self._site = sites.intern_site(SiteKind.PHASE, name, category=package)
        self._site.set_hook(self)
        self._outer = outer
        self._zone_key = 0
        # For each open call, the depth of the zone that it suspended, and that zone.
        self._suspended_zones: list[tuple[int, tuple[TracedSite, int, int]] | None] = []

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        if not self._site.is_recorded:
            return
        self._zone_key = key
        if self._outer:
            suspended = None
            if depth := buffer.find_zone(self._outer._zone_key):
                zone, *inner_zones = buffer.suspend_zones(depth - 1)
                buffer.resume_zones(inner_zones)
                suspended = (depth, zone)
            self._suspended_zones.append(suspended)
        buffer.enter_zone(self._site, key)

    def on_exit(
        self, buffer: ThreadEventBuffer, site: TracedSite, elapsed_ticks: int, failed: bool
    ) -> None:
        if self._suspended_zones and (suspended := self._suspended_zones.pop()):
            depth, zone = suspended
            buffer.resume_zones([zone, *buffer.suspend_zones(depth - 1)])


class ArgumentHook(CallHook):
    """Passes the first argument of a native call to `read_argument`, to learn a rate, say."""

    def __init__(self, package: str, read_argument: Callable[[Any], None]) -> None:
        self._package = package
        self._read_argument = read_argument

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        buffer.enter_zone(site, key)
        try:
            self._read_argument(first_argument)
        except Exception as error:
            report_unsupported_version(self._package, error)


class PythonLoadHook(CallHook):
    """A Python function that reads the file named by `parameter`.

    Its zone is located at the innermost line of user code, however indirect the call.
    """

    kind = SiteKind.LOAD

    def __init__(self, name: str, parameter: str) -> None:
        self._name = name
        self._parameter = parameter

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        if not site.is_recorded:
            return
        frame = source_location.get_program_frame()
        site = sites.intern_site_at_frame(
            self.kind, self._name, source_location.find_user_frame(frame)
        )
        site.set_hook(self)
        buffer.enter_zone(site, key)
        argument = frame.f_locals[self._parameter]
        # The loaders of Panda3D and Ursina also take a native `Filename`.
        is_native_path = callees.get_type_module(type(argument)) == "panda3d.core"
        if path := str(argument) if is_native_path else callees.get_path_text(argument):
            buffer.write_text(constants.DETAIL, state.anonymizer.anonymize_path(path))
