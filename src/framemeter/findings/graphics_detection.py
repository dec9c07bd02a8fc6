"""Attaches the graphics detectors, each of which is imported once its API is in use."""

import functools

from framemeter.format.schema.kinds import Level

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from framemeter.findings.detection import Detection
    from framemeter.findings.graphics_sampling.sampler import GraphicsSampler
    from framemeter.graphics.opengl.interception import GLInterception
    from framemeter.graphics.session import GraphicsSession


def attach_graphics_detectors(detection: Detection, session: GraphicsSession) -> None:
    @functools.cache
    def get_sampler() -> GraphicsSampler:
        from framemeter.findings.graphics_sampling.sampler import GraphicsSampler
        from framemeter.findings.line_timer import LineTimer

        sampler = GraphicsSampler(detection.clock, LineTimer(detection.monitoring))
        detection.scheduler.add_detector(sampler)
        session.summary_hooks.add(sampler.write_summary)
        return sampler

    def attach_to_opengl(opengl: GLInterception) -> None:
        from framemeter.findings.draw_batching.detector import observe_gl_draws
        from framemeter.findings.gl_call_overhead.detector import CallOverheadDetector
        from framemeter.findings.gl_leaks.detector import LeakDetector
        from framemeter.findings.gpu_sync.detector import GLSyncDetector

        sampler = get_sampler()
        observe_gl_draws(sampler, opengl.pointers)
        leak_detector = LeakDetector(sampler, opengl.pointers)
        detection.scheduler.add_detector(leak_detector, needs_tracing=False)
        session.summary_hooks.add(leak_detector.write_summary)
        sync_detector = GLSyncDetector(sampler, opengl.pointers)
        session.summary_hooks.add(lambda: sync_detector.write_environment(session.library_names))
        opengl.ctypes_function_hooks.add(
            CallOverheadDetector(sampler, opengl.pointers).add_function
        )

    def attach_to_webgpu(api: Any) -> None:
        from framemeter.findings.draw_batching.detector import observe_webgpu_draws
        from framemeter.findings.gpu_sync.detector import observe_webgpu_reads

        observe_webgpu_draws(get_sampler(), api, session.patcher)
        observe_webgpu_reads(get_sampler(), api, session.patcher)

    if session.settings.level == Level.FULL and not session.experiments:
        session.opengl_hooks.add(attach_to_opengl)
        session.webgpu_hooks.add(attach_to_webgpu)
