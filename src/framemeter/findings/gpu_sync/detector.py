"""Samples the reads and buffer writes that may wait for the GPU."""

from functools import partial
from typing import Any

from framemeter.findings.graphics_sampling.line_calls import LineCallStats, TransferObserver
from framemeter.findings.graphics_sampling.method_observers import MethodObservers
from framemeter.findings.graphics_sampling.sampler import GraphicsSampler, convert_to_ns
from framemeter.format.graphics_counters import estimate_gpu_wait_ns
from framemeter.format.schema.graphics import GLEnvironment, GLEnvironmentSummary, GraphicsCallKind
from framemeter.graphics.opengl import gl_driver
from framemeter.graphics.opengl.function_pointers import FunctionPointers
from framemeter.instrumentation.patcher import Patcher
from framemeter.recorder.tracing.state import read_ticks, state

_MIN_WAIT_NS = 50_000
_PIXEL_PACK_BUFFER_BINDING = 0x88ED
_WRITE_ONLY = 0x88B9
_MAP_READ, _MAP_INVALIDATE_BUFFER, _MAP_UNSYNCHRONIZED = 0x1, 0x8, 0x20
_PIXEL_READ_SIGNATURES = {
    "glReadPixels": "viiiiuup",
    "glGetTexImage": "vuiuup",
    "glGetTextureImage": "vuiuuip",
}
_BUFFER_SIGNATURES = {
    name: signature
    for infix in ("", "Named")
    for name, signature in (
        (f"glGet{infix}BufferSubData", "vuppp"),
        (f"gl{infix}BufferSubData", "vuppp"),
        (f"glMap{infix}BufferRange", "puppu"),
        (f"glMap{infix}Buffer", "puu"),
    )
}


class GLSyncDetector:
    def __init__(self, sampler: GraphicsSampler, pointers: FunctionPointers) -> None:
        self._table = sampler.table
        self._is_software: bool | None = None
        # The sampled frame reads pixels into a buffer, which does not wait.
        self._has_asynchronous_read = False
        reads = pointers.add_group(
            _PIXEL_READ_SIGNATURES, lambda name: TransferObserver(self._add_pixel_read)
        )
        buffer_calls = pointers.add_group(
            _BUFFER_SIGNATURES, lambda name: TransferObserver(partial(self._add_buffer_call, name))
        )
        for hook in (self._on_counting_switch, reads.set_enabled, buffer_calls.set_enabled):
            sampler.counting_hooks.add(hook)
        sampler.timing_hooks.add(reads.set_enabled)
        sampler.timing_predicates |= {
            GraphicsCallKind.READ_PIXELS: lambda stats: True,
            GraphicsCallKind.READ_BUFFER: (
                lambda stats: _has_waited(stats) or not self._has_asynchronous_read
            ),
            GraphicsCallKind.WRITE_BUFFER: _has_waited,
        }

    def write_environment(self, library_names: list[str]) -> None:
        environment = GLEnvironment(tuple(sorted(library_names)), self._is_software)
        state.write_metadata(GLEnvironmentSummary(environment))

    def _on_counting_switch(self, is_starting: bool) -> None:
        if is_starting:
            self._has_asynchronous_read = False
            if self._is_software is None:
                self._find_driver()

    def _find_driver(self) -> gl_driver.GLDriver | None:
        context = gl_driver.get_current_context()
        driver = gl_driver.GLDriver(context.system) if context else None
        if driver and self._is_software is None and driver.renderer:
            self._is_software = driver.is_software
        return driver

    def _add_pixel_read(self, arguments: tuple[int, ...]) -> LineCallStats | None:
        start_tick = (
            read_ticks()
        )  # this method's time is counted with the wait, and not with the copy
        driver = self._find_driver()
        if driver is None or not driver.has_feature("2.1", "GL_ARB_pixel_buffer_object"):
            return None
        if driver.get_integers(_PIXEL_PACK_BUFFER_BINDING)[0]:
            self._has_asynchronous_read = True
            return None
        if stats := self._table.add_call(GraphicsCallKind.READ_PIXELS):
            # The read would wait as long. Waiting first separates the drawing from the copying.
            driver.load_function("glFinish", "v")()
            stats.finish_ticks += read_ticks() - start_tick
        return stats

    def _add_buffer_call(self, name: str, arguments: tuple[int, ...]) -> LineCallStats | None:
        size_bytes = 0  # mapping copies nothing
        if name.endswith("Range"):
            if arguments[3] & (_MAP_INVALIDATE_BUFFER | _MAP_UNSYNCHRONIZED):
                return None
            is_read = bool(arguments[3] & _MAP_READ)
        elif name.endswith("Buffer"):
            is_read = arguments[1] != _WRITE_ONLY
        else:
            is_read, size_bytes = name.startswith("glGet"), max(arguments[2], 0)
        kind = GraphicsCallKind.READ_BUFFER if is_read else GraphicsCallKind.WRITE_BUFFER
        if stats := self._table.add_call(kind):
            stats.size += size_bytes
        return stats


def _has_waited(stats: LineCallStats) -> bool:
    driver_ns = convert_to_ns(stats.driver_ticks)
    return estimate_gpu_wait_ns(driver_ns, stats.call_count, stats.size) > _MIN_WAIT_NS


def observe_webgpu_reads(sampler: GraphicsSampler, api: Any, patcher: Patcher) -> None:
    def on_read(queue: Any, *arguments: object, **keywords: object) -> None:
        if stats := sampler.table.add_call(GraphicsCallKind.READ_WEBGPU):
            # The read would wait as long. Waiting first separates the drawing from the copying.
            start_tick = read_ticks()
            queue._device._poll_wait()
            stats.finish_ticks += read_ticks() - start_tick

    reads = MethodObservers(
        patcher, api.GPUQueue, {"read_buffer": on_read, "read_texture": on_read}
    )
    sampler.counting_hooks.add(reads.set_enabled)
    sampler.timing_hooks.add(reads.set_enabled)
    sampler.timing_predicates[GraphicsCallKind.READ_WEBGPU] = lambda stats: True
