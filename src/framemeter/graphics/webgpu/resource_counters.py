"""Counts wgpu's uploads, render passes, and created and released objects."""

from typing import Any

from framemeter.graphics.counters import GraphicsCounters
from framemeter.graphics.wrappers import PROFILER_LABEL, Method, call_after
from framemeter.instrumentation.patcher import Patcher

# Encoders, passes and command buffers are omitted, since every frame creates them by design.
_LONG_LIVED_KINDS = (
    "Buffer Texture TextureView Sampler BindGroup BindGroupLayout PipelineLayout ShaderModule "
    "RenderPipeline ComputePipeline RenderBundle QuerySet"
).split()


def install_resource_counters(api: Any, patcher: Patcher, counters: GraphicsCounters) -> None:
    uploaded, passes, created, released = map(
        counters.get_counter,
        ("bytes_uploaded", "target_changes", "objects_made", "objects_released"),
    )

    def count_buffer_write(
        _: None,
        queue: object,
        buffer: object,
        buffer_offset: int,
        data: Any,
        data_offset: int = 0,
        size: int | None = None,
    ) -> None:
        uploaded.value += int(size or memoryview(data).nbytes - data_offset)

    def count_texture_write(
        _: None, queue: object, destination: object, data: Any, *extra: Any, **keywords: Any
    ) -> None:
        uploaded.value += memoryview(data).nbytes

    def count_mapped_write(
        _: None, buffer: object, data: Any, *extra: Any, **keywords: Any
    ) -> None:
        uploaded.value += memoryview(data).nbytes

    def count_pass(*arguments: object, **keywords: object) -> None:
        passes.value += 1

    def count_creation(_: None, resource: Any, *arguments: object, **keywords: object) -> None:
        created.value += resource.label != PROFILER_LABEL

    def wrap_release(release: Method) -> Method:
        def count_and_release(resource: Any) -> None:
            released.value += resource._internal is not None and resource.label != PROFILER_LABEL
            release(resource)

        return count_and_release

    call_after(patcher, api.GPUCommandEncoder, "begin_render_pass", count_pass)
    call_after(patcher, api.GPUQueue, "write_buffer", count_buffer_write)
    call_after(patcher, api.GPUQueue, "write_texture", count_texture_write)
    call_after(patcher, api.GPUBuffer, "write_mapped", count_mapped_write)
    for kind in _LONG_LIVED_KINDS:
        call_after(patcher, getattr(api, f"GPU{kind}"), "__init__", count_creation)
        patcher.wrap_function(getattr(api, f"GPU{kind}"), "_release", wrap_release)
