"""The adapter for rendercanvas, which supplies the windows and the loop of wgpu and pygfx."""

import sys
from typing import Any

from framemeter.adapter import EngineAdapter, Wait
from framemeter.engines import hooks
from framemeter.engines.adapter_warnings import report_unsupported_version
from framemeter.instrumentation import source_location
from framemeter.recorder.tracing import pacing
from framemeter.recorder.tracing.event_buffer import ThreadEventBuffer
from framemeter.recorder.tracing.sites import TracedSite


class CanvasPresentHook(hooks.WindowPresentHook):
    def on_exit(
        self, buffer: ThreadEventBuffer, site: TracedSite, elapsed_ticks: int, failed: bool
    ) -> None:
        try:
            super().on_exit(buffer, site, elapsed_ticks, failed)
        except SystemExit:
            # Raised for --frames. If left running, this loop prints a traceback when Python exits.
            if asyncio_backend := sys.modules.get("rendercanvas.asyncio"):
                asyncio_backend.loop.stop(force=True)
            raise


class _DrawPhaseHook(hooks.PhaseHook):
    """The draw phase, which also reads the target rate from the canvas's scheduler."""

    def on_enter(
        self,
        buffer: ThreadEventBuffer,
        site: TracedSite,
        key: int,
        callee: object,
        first_argument: object,
    ) -> None:
        super().on_enter(buffer, site, key, callee, first_argument)
        try:
            canvas = hooks.get_first_argument(source_location.get_program_frame())
            scheduler = canvas._BaseRenderCanvas__scheduler
            if scheduler and scheduler._mode in ("continuous", "ondemand"):
                pacing.set_target_rate(scheduler._max_fps)
                pacing.record_rate_limit()
        except AttributeError as error:
            report_unsupported_version("rendercanvas", error)


def _add_bitmap_present_hooks(contexts: Any, batch: hooks.HookBatch) -> None:
    """A canvas that does not draw directly to the screen is presented by reading it back."""
    hook = CanvasPresentHook("rendercanvas")
    batch.add_hook(contexts.wgpucontext.WgpuContextToBitmap._rc_present, hook)
    batch.add_hook(contexts.bitmapcontext.BitmapContextToBitmap._rc_present, hook)


def _add_draw_phase_hook(draw_and_present: object, batch: hooks.HookBatch) -> None:
    batch.add_hook(draw_and_present, _DrawPhaseHook("rendercanvas", hooks.DRAW_PHASE))


adapter = EngineAdapter(
    None,
    [
        hooks.CustomEngineCall("rendercanvas:contexts", _add_bitmap_present_hooks),
        hooks.CustomEngineCall(
            "rendercanvas:BaseRenderCanvas._draw_and_present", _add_draw_phase_hook
        ),
        Wait("rendercanvas.raw:queue.SimpleQueue.get", caller="rendercanvas.raw:RawLoop._rc_run"),
    ],
)
