"""Creates the graphics components that a recording's settings ask for."""

import functools

from framemeter.graphics.counters import GraphicsCounters
from framemeter.graphics.wrappers import call_after
from framemeter.instrumentation.hook_list import FIRST, HookList
from framemeter.recorder.recording import Recording
from framemeter.recorder.tracing import frames
from framemeter.recorder.tracing.state import is_compiled, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from framemeter.graphics.gpu_timeline import GpuTimeline
    from framemeter.graphics.opengl.interception import GLInterception
    from framemeter.graphics.validation import ValidationLog

_FIRST_SUMMARY_FRAME = 32


class GraphicsSession:
    """The interface through which engines and detectors reach the graphics components."""

    def __init__(self, recording: Recording) -> None:
        self.patcher = recording.patcher
        self.settings = settings = recording.settings
        # Each hook writes a record that summarizes the run so far.
        self.summary_hooks: HookList[[]] = HookList()
        # Called before any OpenGL function is hooked, and after wgpu's module has been.
        self.opengl_hooks: HookList[GLInterception] = HookList()
        self.webgpu_hooks: HookList[Any] = HookList()
        # The loaded libraries that change the advice of findings.
        self.library_names: list[str] = []
        self.experiments: BottleneckExperiments | None = None
        self._timeline: GpuTimeline | None = None
        self._validation: ValidationLog | None = None
        self._counters = GraphicsCounters()
        self._summary_frame = _FIRST_SUMMARY_FRAME
        recording.summary_hooks.add(self.summary_hooks.call)
        frames.add_periodic_hook(1, self._summarize_if_due)
        if settings.gpu:
            from framemeter.graphics import gpu_timeline

            self._timeline = gpu_timeline.GpuTimeline()
            self.summary_hooks.add(self._timeline.write_summary)
        if settings.experiments:
            from framemeter.graphics.bottleneck_experiments import BottleneckExperiments

            self.experiments = BottleneckExperiments(recording)
        if settings.validate:
            from framemeter.graphics import validation

            self._validation = validation.ValidationLog(self.patcher)
            recording.summary_hooks.add(self._validation.end_frame, FIRST)
            self.summary_hooks.add(self._validation.write_summary)
        if settings.renderdoc:
            from framemeter.graphics import renderdoc

            renderdoc.connect_library(recording)

    @functools.cached_property
    def opengl(self) -> GLInterception:
        from framemeter.graphics.opengl.interception import GLInterception

        opengl = GLInterception(
            self.patcher, self._counters, self._timeline, self._validation, self.experiments
        )
        self.summary_hooks.add(opengl.write_summary)
        self.opengl_hooks.call(opengl)
        return opengl

    def hook_webgpu(self, api: Any) -> None:
        """Wrap the classes of `api`, the module of wgpu's native backend."""
        from framemeter.graphics.webgpu.draw_counters import install_draw_counters

        patcher, counters, timeline = self.patcher, self._counters, self._timeline
        if self.experiments:
            from framemeter.graphics.webgpu.experiments import install_experiments

            install_experiments(api, patcher, self.experiments)  # first, so skipped draws count
        use_thunks = is_compiled() and not (timeline or self.experiments)
        install_draw_counters(api, patcher, counters, timeline is not None, use_thunks)
        call_after(patcher, api.GPUDevice, "__init__", self._on_webgpu_device_created)
        if timeline:
            from framemeter.graphics.webgpu.resource_counters import install_resource_counters
            from framemeter.graphics.webgpu.timer_queries import PassTimer

            counters.start_detail_counters()
            install_resource_counters(api, patcher, counters)
            PassTimer(api, patcher, timeline)
        self.webgpu_hooks.call(api)

    def _on_webgpu_device_created(self, _: None, device: Any, *extra: Any, **keywords: Any) -> None:
        from framemeter.format.schema.graphics import RendererInfo

        info = device.adapter.info
        state.write_metadata(RendererInfo("wgpu", info["device"], info["adapter_type"] == "CPU"))
        if self._validation:
            self._validation.check_vulkan_layer(info["backend_type"])

    def _summarize_if_due(self) -> int:
        # The interval doubles, so that hours of play add little and a crash loses at most half.
        if frames.main_series.count >= self._summary_frame:
            self._summary_frame = 2 * frames.main_series.count
            self.summary_hooks.call()
        return self._summary_frame - frames.main_series.count
