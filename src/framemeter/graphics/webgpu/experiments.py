"""Applies the experiments of `framemeter bottleneck` to wgpu's render passes."""

from typing import Any

from framemeter.format.schema.graphics import SKIPPING_MODES, ExperimentMode
from framemeter.graphics.bottleneck_experiments import BottleneckExperiments
from framemeter.graphics.gpu_work import TINY_VERTEX_COUNT
from framemeter.graphics.webgpu.draw_counters import INDIRECT_DRAW_METHODS
from framemeter.graphics.wrappers import Method, call_after
from framemeter.instrumentation.patcher import Patcher

_DIRECT_DRAW_METHODS = ("draw", "draw_indexed")
_TINY_LIMITS = {
    "vertex_count": TINY_VERTEX_COUNT,
    "index_count": TINY_VERTEX_COUNT,
    "instance_count": 1,
}


def install_experiments(api: Any, patcher: Patcher, experiments: BottleneckExperiments) -> None:
    tiny_mode = ExperimentMode.TINY

    def wrap_to_skip(draw: Method) -> Method:
        def draw_or_skip(*arguments: Any, **keywords: Any) -> None:
            if experiments.mode not in SKIPPING_MODES:
                draw(*arguments, **keywords)

        return draw_or_skip

    def wrap_to_shorten(draw: Method) -> Method:
        def draw_shortened(encoder: object, *counts: Any, **keywords: Any) -> None:
            if experiments.mode is tiny_mode:
                counts = (*map(min, counts, (TINY_VERTEX_COUNT, 1), strict=False), *counts[2:])
                for name in keywords:
                    if name in _TINY_LIMITS:
                        keywords[name] = min(keywords[name], _TINY_LIMITS[name])
            draw(encoder, *counts, **keywords)

        return draw_shortened

    def wrap_set_viewport(method: Method) -> Method:
        def set_viewport(
            encoder: object,
            x: float,
            y: float,
            width: float,
            height: float,
            *extra: Any,
            **keywords: Any,
        ) -> None:
            method(encoder, x, y, *experiments.scale_viewport(width, height), *extra, **keywords)

        return set_viewport

    def on_pass_begun(render_pass: Any, encoder: object, **keywords: Any) -> None:
        experiments.begin_work()
        attachments = (*keywords["color_attachments"], keywords.get("depth_stencil_attachment"))
        view = next(filter(None, attachments))["view"]
        # A view of a smaller mipmap level reports its texture's size, which wgpu would reject.
        if view.texture.mip_level_count == 1:
            render_pass.set_viewport(0, 0, *view.size[:2], 0, 1)

    def on_submitted(_: None, queue: Any, *arguments: object, **keywords: object) -> None:
        experiments.wait_for_gpu(queue._device._poll_wait)

    pass_class = api.GPURenderPassEncoder
    for name in _DIRECT_DRAW_METHODS:
        patcher.wrap_function(pass_class, name, wrap_to_shorten)
    for name in (*_DIRECT_DRAW_METHODS, *INDIRECT_DRAW_METHODS, "execute_bundles"):
        if hasattr(pass_class, name):
            patcher.wrap_function(pass_class, name, wrap_to_skip)
    patcher.wrap_function(pass_class, "set_viewport", wrap_set_viewport)
    call_after(patcher, api.GPUCommandEncoder, "begin_render_pass", on_pass_begun)
    call_after(patcher, api.GPUQueue, "submit", on_submitted)
