"""Samples each line's draw calls, and the state changes that keep them in separate batches."""

from typing import Any

from framemeter.findings.graphics_sampling.line_calls import (
    DrawSampleObserver,
    LineCallStats,
    StateSampleObserver,
)
from framemeter.findings.graphics_sampling.method_observers import MethodObservers
from framemeter.findings.graphics_sampling.sampler import GraphicsSampler
from framemeter.format.schema.graphics import GraphicsCallKind
from framemeter.graphics.opengl import state_tracker
from framemeter.graphics.opengl.function_pointers import FunctionPointers
from framemeter.graphics.opengl.function_table import (
    DRAW_FUNCTIONS,
    DRAW_SIGNATURES,
    STATE_FUNCTIONS,
)
from framemeter.instrumentation.patcher import Patcher
from framemeter.recorder.tracing.state import read_ticks

# Fewer draw calls than this from one line in one frame are not worth batching.
_MIN_DRAW_COUNT = 16


def _has_many_draws(stats: LineCallStats) -> bool:
    return stats.call_count >= _MIN_DRAW_COUNT


def observe_gl_draws(sampler: GraphicsSampler, pointers: FunctionPointers) -> None:
    def create_draw_observer(name: str) -> DrawSampleObserver:
        # glBegin's primitives are not counted. Each vertex is a call from Python, so there are few.
        return DrawSampleObserver(
            sampler.table, DRAW_FUNCTIONS[name], 1 if name == "glBegin" else -1
        )

    state_group = pointers.add_group(
        {name: each.signature for name, each in STATE_FUNCTIONS.items() if name != "glLinkProgram"},
        lambda name: StateSampleObserver(sampler.table, STATE_FUNCTIONS[name]),
    )
    sampler.state_hooks.add(state_group.set_enabled)
    sampler.counting_hooks.add(
        pointers.add_group(DRAW_SIGNATURES, create_draw_observer).set_enabled
    )
    sampler.timing_predicates[GraphicsCallKind.DRAW] = _has_many_draws


def observe_webgpu_draws(sampler: GraphicsSampler, api: Any, patcher: Patcher) -> None:
    table = sampler.table

    def on_draw(
        encoder: object, count: int = 0, instance_count: int = 1, *extra: Any, **keywords: Any
    ) -> None:
        entry_tick = read_ticks()
        table.add_draw(int(count) // 3 * int(instance_count) if count else -1)
        table.overhead_ticks += read_ticks() - entry_tick

    def on_set_pipeline(encoder: object, pipeline: object) -> None:
        table.model.use_program(None, (id(pipeline),))
        table.add_call(GraphicsCallKind.SET_STATE)

    def on_set_state(*arguments: object, **keywords: object) -> None:
        table.model.mark_change(state_tracker.STATE_CHANGE)
        table.add_call(GraphicsCallKind.SET_STATE)

    pass_class = api.GPURenderPassEncoder
    draw_observers = MethodObservers(
        patcher, pass_class, {"draw": on_draw, "draw_indexed": on_draw}
    )
    state_observers = MethodObservers(
        patcher,
        pass_class,
        {
            "set_pipeline": on_set_pipeline,
            "set_bind_group": on_set_state,
            "set_vertex_buffer": on_set_state,
            "set_index_buffer": on_set_state,
            "end": lambda encoder: table.model.mark_change(state_tracker.TARGET_CHANGE),
        },
    )
    sampler.counting_hooks.add(draw_observers.set_enabled)
    sampler.state_hooks.add(state_observers.set_enabled)
    sampler.timing_predicates[GraphicsCallKind.DRAW] = _has_many_draws
