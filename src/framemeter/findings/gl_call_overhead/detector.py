"""Times a library's error checks, and estimates what the GL filter would save, with it off."""

import ctypes
from collections import Counter
from collections.abc import Generator
from functools import partial
from typing import Any

from framemeter.findings.gl_call_overhead.observers import (
    RedundancyObserver,
    RedundancyTracker,
    TimedErrorCheck,
)
from framemeter.findings.graphics_sampling.line_calls import ResultObserver
from framemeter.findings.graphics_sampling.sampler import (
    GraphicsSampler,
    add_frame_overhead,
    convert_to_ns,
)
from framemeter.format.schema.graphics import (
    ErrorCheckSample,
    GraphicsCallKind,
    RedundantStateSample,
)
from framemeter.graphics.opengl import filter_rules, function_table, object_functions
from framemeter.graphics.opengl.ctypes_binding import CtypesBinding
from framemeter.graphics.opengl.function_pointers import FunctionPointers
from framemeter.instrumentation.source_location import SourceLocation
from framemeter.instrumentation.trampolines import CallObserver, NativeCounter
from framemeter.recorder.tracing.state import read_ticks, state

# Passing on a call that it cannot skip costs the filter about as much again as checking it.
_PASSING_COST_FACTOR = 1.0
# Checking or repeating a state call takes about a microsecond, so one lost time slice would
# outweigh thousands of them.
_PREEMPTION_NS = 100_000
_CALIBRATION_CALLS, _CALIBRATION_ROUNDS = 20, 3
_INVALIDATING_FUNCTIONS = ("glCallList", "glCallLists", "glLinkProgram", "glDeleteProgram")


class CallOverheadDetector:
    """Adds two steps to each window, for the libraries that call OpenGL through ctypes."""

    def __init__(self, sampler: GraphicsSampler, pointers: FunctionPointers) -> None:
        self._sampler = sampler
        self._bindings: set[CtypesBinding] = set()
        self._checked_functions: dict[int, tuple[Any, str]] = {}  # by id, with the module's name
        self._check_ticks = 0.0  # of one error check, in this window
        self._tracker = RedundancyTracker()
        all_signatures = function_table.NON_DRAW_SIGNATURES | function_table.DRAW_SIGNATURES
        names = {*function_table.STATE_FUNCTIONS, *_INVALIDATING_FUNCTIONS}
        names |= object_functions.DELETE_FUNCTIONS.keys() & object_functions.OBJECT_KINDS.keys()
        attribute_names = {
            name
            for name in function_table.STATE_FUNCTIONS
            if not filter_rules.is_skippable(name, is_low_level=False)
        }
        self._group, self._low_level_group = (
            pointers.add_group({name: all_signatures[name] for name in each}, self._create_observer)
            for each in (names - attribute_names, attribute_names)
        )
        sampler.extra_steps += (self._time_error_checks, self._estimate_filter_saving)

    def add_function(self, function: Any, binding: CtypesBinding) -> None:
        self._bindings.add(binding)
        if function.errcheck:
            self._checked_functions[id(function)] = (function, binding.module_name)

    def _time_error_checks(self) -> Generator[None]:
        self._check_ticks = 0.0
        if not self._checked_functions:
            return
        counters = {
            binding.module_name: (NativeCounter(), NativeCounter()) for binding in self._bindings
        }
        # pyglet has over a thousand functions, and a `Patcher` would take milliseconds for them.
        replaced = []
        try:
            for function, module_name in self._checked_functions.values():
                if check := function.errcheck:
                    function.errcheck = timed_check = TimedErrorCheck(check, *counters[module_name])
                    replaced.append((function, timed_check))
            yield
        finally:
            for function, timed_check in replaced:
                if function.errcheck is timed_check:
                    function.errcheck = timed_check.original_check
        for module_name, (calls, ticks) in counters.items():
            if calls.value:
                self._check_ticks = ticks.value / calls.value
                cost_ns = convert_to_ns(ticks.value)
                self._sampler.add_sample(
                    GraphicsCallKind.ERROR_CHECK,
                    SourceLocation("", 0, module_name),
                    ErrorCheckSample(calls.value, cost_ns, self._sampler.get_work_ns()),
                )

    def _estimate_filter_saving(self) -> Generator[None]:
        if not self._bindings or filter_rules.is_filter_enabled:
            return
        if filter_rules.find_disabled_reason():
            return
        tracker = self._tracker
        is_low_level = any([binding.is_low_level for binding in self._bindings])
        max_gap_ticks = state.convert_to_ticks(filter_rules.NEW_CONTEXT_NS) if is_low_level else 0
        tracker.set_limits(max_gap_ticks, state.convert_to_ticks(_PREEMPTION_NS))
        tracker.invalidate_model()
        try:
            self._group.set_enabled(True)
            self._low_level_group.set_enabled(is_low_level)
            for _ in range(2):  # the first frame only populates the model
                tracker.reset_totals()
                yield
                add_frame_overhead(tracker.decision_ticks)
        finally:
            self._low_level_group.set_enabled(False)
            self._group.set_enabled(False)
        if tracker.redundant_count and not tracker.has_several_threads:
            self._add_redundancy_sample()

    def _add_redundancy_sample(self) -> None:
        tracker = self._tracker
        # A skipped call saves ctypes' work and the error check, as well as the driver's time.
        call_ticks = _measure_ctypes_call_ticks() + self._check_ticks
        saved_ticks = tracker.redundant_count * call_ticks + tracker.redundant_driver_ticks
        passed_fraction = 1 - tracker.redundant_count / tracker.call_count
        filter_ticks = tracker.decision_ticks * (1 + _PASSING_COST_FACTOR * passed_fraction)
        counts: Counter[SourceLocation] = Counter()
        for caller in tracker.callers.callers.values():
            if caller.user_location:
                counts[caller.user_location] += caller.call_count
        sample = RedundantStateSample(
            tracker.call_count,
            tracker.redundant_count,
            convert_to_ns(saved_ticks - filter_ticks),
            max(counts, key=counts.__getitem__, default=None),
            self._sampler.get_work_ns(),
        )
        self._sampler.add_sample(
            GraphicsCallKind.REDUNDANT_STATE, SourceLocation("", 0, ""), sample
        )

    def _create_observer(self, name: str) -> CallObserver:
        if name in _INVALIDATING_FUNCTIONS:
            return ResultObserver(lambda _: self._tracker.invalidate_model())
        if object_kind := object_functions.OBJECT_KINDS.get(name):
            return ResultObserver(partial(self._on_deleted, object_kind))
        return RedundancyObserver(self._tracker, function_table.STATE_FUNCTIONS[name])

    def _on_deleted(self, object_kind: str, arguments: tuple[int, ...]) -> None:
        for name in object_functions.read_object_names(*arguments):
            self._tracker.context.model.delete_object(object_kind, name)


def _measure_ctypes_call_ticks() -> float:
    """Time a call with two integers to a C function that ignores them and does almost nothing."""
    prototype = ctypes.CFUNCTYPE(None, ctypes.c_uint, ctypes.c_uint)
    function = prototype(("Py_IsInitialized", ctypes.pythonapi))
    durations = []
    for _ in range(_CALIBRATION_ROUNDS):
        start_tick = read_ticks()
        for _ in range(_CALIBRATION_CALLS):
            function(1, 2)
        durations.append(read_ticks() - start_tick)
    return min(durations) / _CALIBRATION_CALLS
