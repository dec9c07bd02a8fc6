"""The adapter for Pyxel, whose loop is native. Frames are found from the callbacks of `pyxel.run`.

Between a draw and the next update, Pyxel presents, waits and polls. All of that time counts as the
wait, up to the length of one frame.
"""

import sys
from types import CodeType, FrameType
from typing import Any

from framemeter.adapter import EngineAdapter, Loader
from framemeter.engines.hooks import (
    DRAW_PHASE,
    UPDATE_PHASE,
    ArgumentHook,
    CustomEngineCall,
    HookBatch,
)
from framemeter.format.schema.kinds import SiteKind
from framemeter.instrumentation import callees, source_location
from framemeter.instrumentation.cpython_compat import bytecode, value_stack
from framemeter.recorder.tracing import call_site_cache, pacing, sites
from framemeter.recorder.tracing.call_hooks import CallHook, LoadHook, register_call_hook
from framemeter.recorder.tracing.event_buffer import ThreadEventBuffer
from framemeter.recorder.tracing.sites import TracedSite
from framemeter.recorder.tracing.state import state

_DEFAULT_FPS = 30


def _read_arguments(frame: FrameType, callee: object, *names: str) -> dict[str, object] | None:
    """Return the arguments of the native call that `frame` is making, or None if unreadable.

    `names` are the names of the positional parameters.
    """
    values = value_stack.read_call_arguments(frame, callee)
    if values is None:
        return None
    keywords = bytecode.get_keyword_names(frame.f_code, frame.f_lasti)
    positional_count = len(values) - len(keywords)
    return dict(zip(names, values[:positional_count], strict=False)) | dict(
        zip(keywords, values[positional_count:], strict=True)
    )


class _LoadMethodHook(LoadHook):
    """`Image.load` and `Tilemap.load`, whose file argument follows the destination coordinates."""

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        values = value_stack.read_call_arguments(source_location.get_program_frame(), callee) or ()
        path = next((value for value in values if type(value) is str), None)
        super().on_enter(buffer, site, key, callee, path)


class _FlipHook(pacing.WaitHook):
    """`pyxel.flip`, with which a program's own loop presents and waits in one call."""

    def __init__(self, callback_hook: _CallbackHook) -> None:
        self._callback_hook = callback_hook

    def on_exit(
        self, buffer: ThreadEventBuffer, site: TracedSite, elapsed_ticks: int, failed: bool
    ) -> None:
        self._callback_hook.record_idle_time(buffer, elapsed_ticks)
        self._callback_hook.end_frame(buffer)


class _CallbackHook(CallHook):
    """Records a phase around each callback that the loop calls, and a wait between frames."""

    kind = SiteKind.FUNCTION

    def __init__(self, pyxel: Any) -> None:
        self._pyxel = pyxel
        self._rate: Any = None
        self._run_caller: FrameType | None = None
        self._update_identity: object = None
        self._draw_identity: object = None
        self._last_frame_count = -1
        self._update_site = sites.intern_site(SiteKind.PHASE, UPDATE_PHASE, category="pyxel")
        self._draw_site = sites.intern_site(SiteKind.PHASE, DRAW_PHASE, category="pyxel")
        self._phase_site = self._update_site
        self._idle_site = sites.intern_site(SiteKind.WAIT, "Pyxel's present and wait")
        self._wait_hook = pacing.WaitHook()

    def read_rate(self, frame: FrameType) -> None:
        """Read `fps` from the call of `pyxel.init` that `frame` is making."""
        values = _read_arguments(frame, self._pyxel.init, "width", "height", "title", "fps")
        self._rate = values and (callees.get_number(values.get("fps")) or _DEFAULT_FPS)

    def hook_callbacks(self, frame: FrameType) -> None:
        """Hook the callbacks in the call of `pyxel.run` that `frame` is making."""
        callbacks = _read_arguments(frame, self._pyxel.run, "update", "draw")
        if callbacks is None:
            raise ValueError("pyxel.run's callbacks cannot be read from * or ** arguments")
        self._run_caller = frame  # `run` never returns
        self._update_identity, self._draw_identity = (
            callees.get_identity(callees.resolve_callee(callbacks[name]))
            for name in ("update", "draw")
        )
        for callback in callbacks.values():
            register_call_hook(callback, self)
        for code in (self._update_identity, self._draw_identity):
            if type(code) is CodeType:  # its site may be cached already, with no hook
                call_site_cache.get_code_state(code).site.set_hook(self)
        sys.monitoring.restart_events()

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        frame = source_location.get_program_frame()
        if frame.f_back is self._run_caller:
            if buffer.find_zone(self._idle_site.id) == buffer.depth > 0:
                self.record_idle_time(buffer, buffer.finish_zone())
            is_draw = frame.f_code is self._draw_identity
            if self._update_identity is self._draw_identity:
                # One decorator wraps both. A draw has the frame count of the update before it.
                is_draw = self._last_frame_count == self._pyxel.frame_count
                self._last_frame_count = self._pyxel.frame_count
            self._phase_site = self._draw_site if is_draw else self._update_site
            buffer.enter_zone(self._phase_site, self._phase_site.id)
        buffer.enter_zone(site, key)

    def on_exit(
        self, buffer: ThreadEventBuffer, site: TracedSite, elapsed_ticks: int, failed: bool
    ) -> None:
        if source_location.get_program_frame().f_back is not self._run_caller:
            return
        if depth := buffer.find_zone(self._phase_site.id):
            buffer.close_zone(depth)
        if self._phase_site is self._draw_site and not failed:
            self.end_frame(buffer)
            self._wait_hook.on_enter(buffer, self._idle_site, self._idle_site.id, None, None)

    def record_idle_time(self, buffer: ThreadEventBuffer, elapsed_ticks: int) -> None:
        max_wait_ticks = state.convert_to_ticks(1e9 / self._rate) if self._rate else elapsed_ticks
        wait_ticks = min(elapsed_ticks, max_wait_ticks)
        pacing.record_wait(buffer, wait_ticks)
        pacing.record_present(buffer, elapsed_ticks - wait_ticks)

    def end_frame(self, buffer: ThreadEventBuffer) -> None:
        pacing.set_target_rate(self._rate)
        pacing.record_rate_limit()
        pacing.end_frame(buffer)


def _add_loop_hooks(run: object, batch: HookBatch) -> None:
    pyxel = sys.modules["pyxel"]
    hook, get_frame = _CallbackHook(pyxel), source_location.get_program_frame
    batch.add_hook(run, ArgumentHook("pyxel", lambda _: hook.hook_callbacks(get_frame())))
    batch.add_hook(pyxel.init, ArgumentHook("pyxel", lambda _: hook.read_rate(get_frame())))
    batch.add_hook(pyxel.flip, _FlipHook(hook))
    batch.add_hook(pyxel.Image.load, _LoadMethodHook())
    batch.add_hook(pyxel.Tilemap.load, _LoadMethodHook())
    # A recording that starts inside a callback finds the call of `run` on the stack.
    frame: FrameType | None = sys._getframe()
    while frame := frame and frame.f_back:
        if "run" in frame.f_code.co_names and value_stack.read_call_arguments(frame, run):
            hook.hook_callbacks(frame)


_LOADERS = ("load", "Font", "Image.from_image", "Tilemap.from_tmx")

adapter = EngineAdapter(
    "pyxel",
    [
        *(Loader(f"pyxel:{name}", finding=None, optional=True) for name in _LOADERS),
        # This is last because it may hook the running callbacks, which cannot be undone.
        CustomEngineCall("pyxel:run", _add_loop_hooks),
    ],
    version="pyxel:VERSION",
)
