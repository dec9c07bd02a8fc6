"""Counts the draw calls of wgpu's render passes and bundles."""

import inspect
from functools import cache, partial
from typing import Any

from framemeter.format.graphics_counters import DRAW_COUNTERS
from framemeter.graphics.counters import GraphicsCounters
from framemeter.graphics.gpu_work import count_primitives
from framemeter.graphics.wrappers import Method, call_after
from framemeter.instrumentation.patcher import Patcher
from framemeter.instrumentation.trampolines import NativeCounter, Trampoline

INDIRECT_DRAW_METHODS = (
    "draw_indirect",
    "draw_indexed_indirect",
    "_multi_draw_indirect",
    "_multi_draw_indexed_indirect",
    "_multi_draw_indirect_count",
    "_multi_draw_indexed_indirect_count",
)
_DETAIL_COUNTERS = ("primitives", "program_changes", "texture_changes")
_DEFAULT_GL_MODE = 4
_GL_MODES = {
    "point-list": 0,
    "line-list": 1,
    "line-strip": 3,
    "triangle-list": _DEFAULT_GL_MODE,
    "triangle-strip": 5,
}
# By method: the C function that it calls, and that function's signature.
_NATIVE_DRAWS = {
    "draw": ("wgpuRenderPassEncoderDraw", "vpuuuu"),
    "draw_indexed": ("wgpuRenderPassEncoderDrawIndexed", "vpuuuiu"),
}


class _EncoderCounts:
    """A pass's counts are added to the frame when it ends, and a bundle's at each execution."""

    __slots__ = (*DRAW_COUNTERS, *_DETAIL_COUNTERS, "bind_group_ids", "mode", "pipeline_id")

    def __init__(self) -> None:
        self.draws_plain = self.draws_indexed = self.draws_indirect = 0
        self.primitives = self.program_changes = self.texture_changes = 0
        self.pipeline_id = 0
        self.mode = _DEFAULT_GL_MODE
        self.bind_group_ids: dict[int, int] = {}


def install_draw_counters(
    api: Any, patcher: Patcher, counters: GraphicsCounters, is_detailed: bool, use_thunks: bool
) -> None:
    """With `use_thunks`, a pass's direct draws are counted in C and its methods are not wrapped."""
    names = (*DRAW_COUNTERS, *(_DETAIL_COUNTERS if is_detailed else ()))
    frame_counters = {name: counters.get_counter(name) for name in names}

    def add_counts(_: None, holder: object) -> None:
        counts = getattr(holder, "_framemeter", None)
        for name, counter in frame_counters.items():
            counter.value += getattr(counts, name, 0)

    def on_bundles_executed(_: None, encoder: object, bundles: list[Any]) -> None:
        for bundle in bundles:
            add_counts(None, bundle)

    pass_class = api.GPURenderPassEncoder
    for encoder_class in (pass_class, api.GPURenderBundleEncoder):
        # An encoder that was created before the recording uses this class attribute.
        patcher.patch_attribute(encoder_class, "_framemeter", _EncoderCounts())
        call_after(patcher, encoder_class, "__init__", _on_encoder_created)
        for name, counter_name, create_wrapper in (
            ("draw", "draws_plain", _wrap_draw),
            ("draw_indexed", "draws_indexed", _wrap_draw_indexed),
        ):
            method = getattr(encoder_class, name)
            if use_thunks and encoder_class is pass_class:
                _count_with_thunk(api, patcher, *_NATIVE_DRAWS[name], frame_counters[counter_name])
            elif _list_parameters(method) == _list_parameters(create_wrapper(False, method)):
                patcher.wrap_function(encoder_class, name, partial(create_wrapper, is_detailed))
            else:
                call_after(patcher, encoder_class, name, partial(_count_draw, counter_name))
        for name in INDIRECT_DRAW_METHODS:
            if hasattr(encoder_class, name):
                call_after(patcher, encoder_class, name, partial(_count_draw, "draws_indirect"))
        if is_detailed:
            patcher.wrap_function(encoder_class, "set_pipeline", _wrap_set_pipeline)
            patcher.wrap_function(encoder_class, "set_bind_group", _wrap_set_bind_group)
    call_after(patcher, pass_class, "end", add_counts)
    call_after(patcher, pass_class, "execute_bundles", on_bundles_executed)
    call_after(patcher, api.GPURenderBundleEncoder, "finish", _on_bundle_finished)
    if is_detailed:
        call_after(patcher, api.GPUDevice, "create_render_pipeline", _on_pipeline_created)


def _on_encoder_created(_: None, encoder: Any, *arguments: object, **keywords: object) -> None:
    encoder._framemeter = _EncoderCounts()


def _on_bundle_finished(bundle: Any, encoder: Any, **keywords: object) -> None:
    bundle._framemeter = encoder._framemeter


def _on_pipeline_created(pipeline: Any, device: object, **keywords: Any) -> None:
    topology = (keywords.get("primitive") or {}).get("topology")
    pipeline._framemeter_mode = _GL_MODES.get(topology or "", _DEFAULT_GL_MODE)


def _count_draw(
    counter_name: str, _: None, encoder: Any, *arguments: object, **keywords: object
) -> None:
    counts = encoder._framemeter
    setattr(counts, counter_name, getattr(counts, counter_name) + 1)


def _count_with_thunk(
    api: Any, patcher: Patcher, function_name: str, signature: str, counter: NativeCounter
) -> None:
    """Put a trampoline in the closure through which wgpu calls its C function."""
    proxy = getattr(api.libf, function_name)
    cell = proxy.__closure__[proxy.__code__.co_freevars.index("ob")]
    function = cell.cell_contents
    trampoline = _get_trampoline(int(api.ffi.cast("size_t", function)), signature)
    trampoline.set_handlers(counter, None)
    replacement = api.ffi.cast(api.ffi.typeof(function), trampoline.entry_address)
    patcher.patch_attribute(cell, "cell_contents", replacement)


@cache
def _get_trampoline(address: int, signature: str) -> Trampoline:
    return Trampoline(address, signature, False)


def _list_parameters(method: Method) -> list[tuple[str, object]]:
    return [(name, each.default) for name, each in inspect.signature(method).parameters.items()]


# These wrappers run for each sprite, and spelling out their parameters halves their cost.


def _wrap_draw(is_detailed: bool, method: Method) -> Method:
    def draw(
        self: Any,
        vertex_count: int,
        instance_count: int = 1,
        first_vertex: int = 0,
        first_instance: int = 0,
    ) -> None:
        method(self, vertex_count, instance_count, first_vertex, first_instance)
        counts = self._framemeter
        counts.draws_plain += 1
        if is_detailed:
            counts.primitives += count_primitives(counts.mode, vertex_count) * int(instance_count)

    return draw


def _wrap_draw_indexed(is_detailed: bool, method: Method) -> Method:
    def draw_indexed(
        self: Any,
        index_count: int,
        instance_count: int = 1,
        first_index: int = 0,
        base_vertex: int = 0,
        first_instance: int = 0,
    ) -> None:
        method(self, index_count, instance_count, first_index, base_vertex, first_instance)
        counts = self._framemeter
        counts.draws_indexed += 1
        if is_detailed:
            counts.primitives += count_primitives(counts.mode, index_count) * int(instance_count)

    return draw_indexed


def _wrap_set_pipeline(method: Method) -> Method:
    def set_pipeline(self: Any, pipeline: object, *extra: Any, **keywords: Any) -> None:
        if extra or keywords:
            method(self, pipeline, *extra, **keywords)
        else:
            method(self, pipeline)
        counts = self._framemeter
        if counts.pipeline_id != id(pipeline):
            counts.pipeline_id = id(pipeline)
            counts.mode = getattr(pipeline, "_framemeter_mode", _DEFAULT_GL_MODE)
            counts.program_changes += 1

    return set_pipeline


def _wrap_set_bind_group(method: Method) -> Method:
    def set_bind_group(
        self: Any, index: int, bind_group: object, *extra: Any, **keywords: Any
    ) -> None:
        if extra or keywords:
            method(self, index, bind_group, *extra, **keywords)
        else:
            method(self, index, bind_group)
        counts = self._framemeter
        if counts.bind_group_ids.get(index) != id(bind_group):
            counts.bind_group_ids[index] = id(bind_group)
            counts.texture_changes += 1

    return set_bind_group
