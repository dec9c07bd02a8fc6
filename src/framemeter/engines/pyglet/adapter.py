"""The adapter for pyglet 2 and 3, which import each submodule when it is first used."""

import sys
from typing import Any

from framemeter.adapter import DrawPhase, EngineAdapter, Loader, Present, UpdatePhase
from framemeter.engines.hooks import CallerWaitHook, CustomEngineCall, HookBatch, WindowPresentHook
from framemeter.format.schema.kinds import SiteKind
from framemeter.recorder.tracing import pacing
from framemeter.recorder.tracing.call_hooks import CallHook
from framemeter.recorder.tracing.event_buffer import ThreadEventBuffer
from framemeter.recorder.tracing.sites import TracedSite

_CONTEXTS = (
    "xlib.context:XlibContext",
    "egl.context:EGLContext",
    "win32.context:Win32Context",
    "cocoa.context:CocoaContext",
)
_LOADERS = ("image:load", "image:load_animation", "media:load", "media:load_audio", "model:load")


def _get_rate(window: Any) -> float | None:
    """Return the rate given to `pyglet.app.run`, or that of the scheduled function that draws."""
    interval = getattr(window, "_draw_rate", None)  # set by arcade; an interval despite its name
    if interval is None and (app := sys.modules.get("pyglet.app")):
        interval, clock = app.event_loop._interval, app.event_loop.clock
        if interval is None and (scheduled := clock._current_interval_item):
            interval = scheduled.interval if scheduled.next_ts <= clock.last_ts else None
    return 1 / interval if interval else None


def _add_flip_hook(window_class: Any, batch: HookBatch) -> None:
    # pyglet 3 presents through the context, and its loop never calls `flip`.
    if not hasattr(window_class, "present"):
        batch.add_hook(window_class.flip, WindowPresentHook("pyglet", _get_rate))


def _add_wait_hook(event_loop: object, batch: HookBatch) -> None:
    """The loop's `step` both waits and handles events, so the wait is the system call inside it."""
    step = type(event_loop).step  # type: ignore[attr-defined]
    if sys.platform == "win32":
        batch.add_hook(step.__globals__["_user32"].MsgWaitForMultipleObjects, CallerWaitHook(step))
    else:
        batch.add_hook(step.__globals__["select"].select, CallerWaitHook(step))


def create_cocoa_wait_calls() -> list[CustomEngineCall]:
    """Cocoa's system calls are indistinguishable, so the wait is `step` less its event handlers."""
    step_hook = _StepHook()
    return [
        CustomEngineCall(
            "pyglet.app:platform_event_loop",
            lambda event_loop, batch: batch.add_hook(type(event_loop).step, step_hook),
        ),
        CustomEngineCall(
            "pyglet.window:BaseWindow.dispatch_event",
            lambda dispatch_event, batch: batch.add_hook(dispatch_event, _DispatchHook(step_hook)),
        ),
    ]


class _StepHook(pacing.WaitHook):
    zone_key = 0

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        self.zone_key = key
        pacing.record_rate_limit()
        super().on_enter(buffer, site, key, callee, first_argument)


class _DispatchHook(CallHook):
    """Subtracts the time of an outermost event handler from the wait of the enclosing `step`."""

    kind = SiteKind.FUNCTION

    def __init__(self, step_hook: _StepHook) -> None:
        self._step_hook = step_hook
        self._zone_key = 0

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        self._zone_key = key
        buffer.enter_zone(site, key)

    def on_exit(
        self, buffer: ThreadEventBuffer, site: TracedSite, elapsed_ticks: int, failed: bool
    ) -> None:
        if buffer.find_zone(self._step_hook.zone_key) and not buffer.find_zone(self._zone_key):
            pacing.record_wait(buffer, -elapsed_ticks)


adapter = EngineAdapter(
    "pyglet",
    [
        CustomEngineCall("pyglet.window:Window", _add_flip_hook),
        *(
            Present(f"pyglet.graphics.api.gl.{context}.present", get_rate=_get_rate)
            for context in _CONTEXTS
        ),
        *(
            create_cocoa_wait_calls()
            if sys.platform == "darwin"
            else [CustomEngineCall("pyglet.app:platform_event_loop", _add_wait_hook)]
        ),
        UpdatePhase("pyglet.clock:Clock.call_scheduled_functions", optional=True),
        DrawPhase("pyglet.window:BaseWindow.draw", optional=True),
        *(Loader(f"pyglet.{name}", optional=True) for name in _LOADERS),
        Loader("pyglet.media:load_video", finding=None, optional=True),
        Loader("pyglet.font:add_file", finding=None, optional=True),
    ],
    version="pyglet:version",
    overlay=f"{__package__}.overlay:PygletBackend",
    # Programs on other engines use pyglet for sound alone.
    label_module="pyglet.window",
)
