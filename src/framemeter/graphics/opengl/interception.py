"""Chooses the counter and the observer of each OpenGL function, from a recording's settings."""

import ctypes
from collections.abc import Callable
from functools import partial

from framemeter.format.graphics_counters import BATCH_END_COUNTERS
from framemeter.format.schema import graphics as schema
from framemeter.graphics.counters import GraphicsCounters, get_open_frame_number
from framemeter.graphics.opengl import call_observers, function_table, state_tracker
from framemeter.graphics.opengl.call_observers import CallbackObserver, StateObserver
from framemeter.graphics.opengl.contexts import GLContexts
from framemeter.graphics.opengl.function_pointers import FunctionPointers
from framemeter.graphics.opengl.function_table import DRAW_FUNCTIONS, NON_DRAW_SIGNATURES
from framemeter.graphics.opengl.object_functions import (
    CREATE_FUNCTIONS,
    DELETE_FUNCTIONS,
    read_object_names,
)
from framemeter.instrumentation.hook_list import FIRST, HookList
from framemeter.instrumentation.patcher import Patcher
from framemeter.instrumentation.trampolines import CallObserver, NativeCounter
from framemeter.recorder.tracing import frame_hooks, frames
from framemeter.recorder.tracing.state import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from framemeter.graphics.bottleneck_experiments import BottleneckExperiments
    from framemeter.graphics.gpu_timeline import GpuTimeline
    from framemeter.graphics.opengl.ctypes_binding import CtypesBinding
    from framemeter.graphics.validation import ValidationLog

type _Arguments = tuple[int, ...]

_PIXEL_UNPACK_BUFFER = 0x88EC
_MAX_LISTED_CALLERS = 50
_SAMPLED_CALLERS_PER_FRAME = 128
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_UNSKIPPABLE_OBSERVERS = {
    "glBegin": call_observers.BeginObserver,
    "glCallList": call_observers.DisplayListObserver,
    "glCallLists": call_observers.DisplayListObserver,
}


class GLInterception:
    def __init__(
        self,
        patcher: Patcher,
        counters: GraphicsCounters,
        timeline: GpuTimeline | None,
        validation: ValidationLog | None,
        experiments: BottleneckExperiments | None,
    ) -> None:
        self.pointers = FunctionPointers(patcher, self._get_draw_counter)
        # Called with each ctypes function that a library links, and with that library's binding.
        self.ctypes_function_hooks: HookList[Any, CtypesBinding] = HookList()
        # False if draw calls are only counted.
        self.has_observers = bool(timeline or validation or experiments)
        self._patcher = patcher
        self._counters = counters
        self._has_details, self._has_experiments = bool(timeline), bool(experiments)
        self._contexts = GLContexts(timeline, validation, experiments)
        self._tracker = self._contexts.tracker
        self._state_observers: list[StateObserver] = []
        self._has_started_counters = False
        signatures = dict(function_table.DRAW_SIGNATURES)
        if timeline or validation:
            signatures |= NON_DRAW_SIGNATURES
        elif experiments:
            signatures |= function_table.WORK_FUNCTIONS
            signatures["glViewport"] = NON_DRAW_SIGNATURES["glViewport"]
        # An extension that became part of OpenGL kept its signatures. Core names come first,
        # since a driver may give all three names one address, which is hooked under the first.
        self._core_names = {
            name + suffix: name for suffix in ("", "ARB", "EXT") for name in signatures
        }
        self.pointers.add_group(
            {name: signatures[core_name] for name, core_name in self._core_names.items()},
            lambda name: self._create_observer(self._core_names[name]),
            is_permanent=True,
        )
        if self.has_observers:
            frame_hooks.before_present.add(lambda *present: self._contexts.end_work())
            frame_hooks.before_boundary.add(self._end_frame, FIRST)

    def hook_ctypes_functions(self, binding: CtypesBinding) -> None:
        """Hook each function's own pointer, which covers every name that refers to it."""

        def hook_function(name: str, function: Any) -> None:
            self.pointers.hook_pointer(name, ctypes.addressof(function), function)
            self.ctypes_function_hooks.call(function, binding)

        self._patcher.add_cleanup(binding.add_listener(hook_function))

    def write_summary(self) -> None:
        if self._has_experiments:
            state.write_metadata(schema.UnskippableDraws(self._tracker.has_unskippable_draws))
        if not self._has_details:
            return
        counts: dict[str, int] = {}
        for observer in self._state_observers:
            if observer.redundant_count:
                counts[observer.name] = counts.get(observer.name, 0) + observer.redundant_count
        callers = self._tracker.redundant_callers.callers.values()
        locations = [
            schema.RedundantCallLocation(
                caller.gl_function,
                caller.call_count,
                *caller.location[:2],
                *(caller.user_location or ("", 0))[:2],
            )
            for caller in sorted(callers, key=lambda each: -each.call_count)[:_MAX_LISTED_CALLERS]
        ]
        totals = schema.RedundantCallTotals(frames.main_series.count, counts, tuple(locations))
        state.write_metadata(schema.RedundantCallSummary(totals))

    def _get_draw_counter(self, name: str) -> NativeCounter | None:
        function = DRAW_FUNCTIONS.get(self._core_names.get(name, ""))
        return self._counters.get_counter(function.counter_name) if function else None

    def _start_detail_counters(self) -> None:
        self._has_started_counters = True
        get_counter = self._counters.get_counter
        self._tracker.primitives = get_counter("primitives")
        self._tracker.redundant_calls = get_counter("redundant_calls")
        self._tracker.batch_ends = [get_counter(name) for name in BATCH_END_COUNTERS.values()]
        self._counters.start_detail_counters()

    def _create_observer(self, name: str) -> CallObserver | None:
        if not self.has_observers:
            return None
        if self._has_details and not self._has_started_counters:
            self._start_detail_counters()
        tracker, get_counter = self._tracker, self._counters.get_counter
        if name in DRAW_FUNCTIONS:
            observer_class = _UNSKIPPABLE_OBSERVERS.get(name, call_observers.DrawObserver)
            return observer_class(tracker, DRAW_FUNCTIONS[name])
        if name in function_table.WORK_FUNCTIONS:
            return call_observers.WorkObserver(tracker)
        if self._has_experiments:
            return CallbackObserver(tracker, self._contexts.scale_viewport)
        if not self._has_details:
            return call_observers.ContextObserver(tracker)
        if function := function_table.STATE_FUNCTIONS.get(name):
            counter_name = function_table.CHANGE_COUNTERS.get(name)
            counter = get_counter(counter_name) if counter_name else None
            self._state_observers.append(StateObserver(tracker, name, function, counter))
            return self._state_observers[-1]
        callback: Callable[[str, NativeCounter, _Arguments], _Arguments]
        if name in CREATE_FUNCTIONS:
            callback, counter_name = self._count_created, "objects_made"
        elif name in DELETE_FUNCTIONS:
            callback, counter_name = self._count_deleted, "objects_released"
        else:
            callback, counter_name = self._count_upload, "bytes_uploaded"
        return CallbackObserver(tracker, partial(callback, name, get_counter(counter_name)))

    def _count_created(
        self, name: str, counter: NativeCounter, arguments: _Arguments
    ) -> _Arguments:
        _, count_index = CREATE_FUNCTIONS[name]
        counter.value += 1 if count_index is None else max(arguments[count_index], 0)
        return arguments

    def _count_deleted(
        self, name: str, counter: NativeCounter, arguments: _Arguments
    ) -> _Arguments:
        _, object_kind = DELETE_FUNCTIONS[name]
        object_names = read_object_names(*arguments) if len(arguments) == 2 else arguments
        for object_name in filter(None, object_names):
            counter.value += 1
            self._contexts.model.delete_object(object_kind, object_name)
        return arguments

    def _count_upload(self, name: str, counter: NativeCounter, arguments: _Arguments) -> _Arguments:
        model, texture_upload = self._contexts.model, function_table.TEXTURE_UPLOADS.get(name)
        _, get_size = texture_upload or function_table.BUFFER_UPLOADS[name]
        model.mark_change(
            state_tracker.TEXTURE_CHANGE if texture_upload else state_tracker.STATE_CHANGE
        )
        # Pixels that come from a buffer were counted when the buffer was filled.
        if not (texture_upload and model.is_bound(_PIXEL_UNPACK_BUFFER)):
            counter.value += max(get_size(arguments), 0)
        return arguments

    def _end_frame(self) -> None:
        self._contexts.end_frame()
        sampler = self._tracker.redundant_callers
        interval = 1 + self._tracker.redundant_calls.value // _SAMPLED_CALLERS_PER_FRAME
        sampler.sample_interval = interval
        # This offset makes every call equally likely to be sampled, whatever their pattern.
        sampler.calls_until_sample = 1 + int(
            frames.main_series.count * _GOLDEN_RATIO % 1 * interval
        )
        if not frames.main_series.count and get_open_frame_number() is None:
            # Per-frame figures exclude start-up.
            sampler.callers.clear()
            for observer in self._state_observers:
                observer.redundant_count = 0
