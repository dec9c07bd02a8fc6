"""Attributes each graphics call of a sampled frame to the line of user code that caused it."""

from framemeter.format.schema.graphics import GraphicsCallKind
from framemeter.graphics.gpu_work import count_primitives
from framemeter.graphics.opengl import state_tracker
from framemeter.graphics.opengl.state_tracker import StateModel
from framemeter.instrumentation import native, source_location
from framemeter.instrumentation.trampolines import CallObserver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

    from framemeter.graphics.opengl.function_table import DrawFunction, StateFunction

# State calls are observed for only this many of a line's draws, and within these limits per frame.
_SAMPLED_DRAWS = 24
_MAX_STATE_CALLS = 1000
_MAX_STATE_SWITCHES = 12
_MAX_INSTRUCTIONS = 500
_DRAW = GraphicsCallKind.DRAW
_SET_STATE = GraphicsCallKind.SET_STATE


class LineCallStats:
    """The calls of one kind from one line, in one frame. `LineSample` describes the fields."""

    def __init__(self, kind: GraphicsCallKind, code: CodeType, line: int) -> None:
        self.kind = kind
        self.code = code
        self.line = line
        self.callee_names: dict[int, str] = {}  # by the address of the callee's code
        self.is_deferred = False
        self.call_count = self.driver_ticks = self.size = self.finish_ticks = 0
        self.batch_end_counts = [0] * (state_tracker.TARGET_CHANGE + 1)


class LineCallTable:
    """`on_state_switch` enables or disables the observers of state calls."""

    def __init__(self, on_state_switch: Callable[[bool], None]) -> None:
        self.model = StateModel()
        self.on_state_switch = on_state_switch
        # Lines whose state is not observed, so that others get a turn, by code address and number.
        self.deferred_lines: set[tuple[int, int]] = set()
        self.overhead_ticks = 0  # the observers' own time, until it is charged to a frame
        self.begin_frame()

    def begin_frame(self) -> None:
        self.stats_by_line: dict[tuple[GraphicsCallKind, int, int], LineCallStats] = {}
        self.stats_by_instruction: dict[tuple[GraphicsCallKind, int], LineCallStats] = {}
        self.observes_state = False
        self.observed_draw_count = self.state_call_count = self.state_switch_count = 0

    def set_state_observed(self, is_requested: bool) -> None:
        is_observed = (
            is_requested
            and self.state_call_count < _MAX_STATE_CALLS
            and self.state_switch_count < _MAX_STATE_SWITCHES
        )
        if is_observed != self.observes_state:
            self.observes_state = is_observed
            self.state_switch_count += is_observed
            self.observed_draw_count = 0
            self.model.context = state_tracker.ContextState()
            self.on_state_switch(is_observed)

    def add_call(self, kind: GraphicsCallKind) -> LineCallStats | None:
        """Count the running call. Return None if no user code caused it, or the table is full."""
        frame = source_location.get_program_frame()
        user_frame = source_location.find_user_frame(frame)
        if user_frame is None:
            return None
        code = user_frame.f_code
        # Reading `f_lineno` costs a search, and reading `f_lasti` does not.
        instruction = (kind, native.get_address(code) + user_frame.f_lasti)
        stats = self.stats_by_instruction.get(instruction)
        if stats is None:
            if len(self.stats_by_instruction) >= _MAX_INSTRUCTIONS:
                return None
            line = user_frame.f_lineno or 0
            key = (kind, native.get_address(code), line)
            stats = self.stats_by_line.setdefault(key, LineCallStats(kind, code, line))
            stats.is_deferred = (native.get_address(code), line) in self.deferred_lines
            self.stats_by_instruction[instruction] = stats
        callee = source_location.find_callee_frame(frame, user_frame)
        callee_address = 0 if callee is None else native.get_address(callee.f_code)
        if callee_address not in stats.callee_names:
            stats.callee_names[callee_address] = (
                f"{callee.f_globals.get('__name__')}:{callee.f_code.co_qualname}" if callee else ""
            )
        stats.call_count += 1
        return stats

    def add_draw(self, primitive_count: int) -> LineCallStats | None:
        """`primitive_count` is -1 if it is unknown."""
        stats = self.add_call(_DRAW)
        if stats is not None:
            is_unknown = primitive_count < 0 or stats.size < 0
            stats.size = -1 if is_unknown else stats.size + primitive_count
            reason = self.model.end_batch()
            # Unknown state counts as changed, so the first draws only populate the model.
            if self.observes_state and self.observed_draw_count >= 2:
                stats.batch_end_counts[reason] += 1
            self.observed_draw_count += 1
            self.set_state_observed(
                (self.observes_state and self.observed_draw_count < _SAMPLED_DRAWS)
                or (1 < stats.call_count <= _SAMPLED_DRAWS and not stats.is_deferred)
            )
        return stats


class TimingObserver(CallObserver):
    """Adds the driver's time for a call to the statistics that `start_timing` received."""

    def start_timing(self, stats: LineCallStats | None) -> None:
        self.open_stats: LineCallStats | None = stats
        self.start_tick: int = native.read_ticks()

    def after_call(self, arguments: tuple[Any, ...]) -> None:
        if self.open_stats is not None:
            self.open_stats.driver_ticks += native.read_ticks() - self.start_tick
            self.open_stats = None


class DrawSampleObserver(TimingObserver):
    """`default_primitive_count` applies if the function has no single vertex count."""

    def __init__(
        self, table: LineCallTable, function: DrawFunction, default_primitive_count: int
    ) -> None:
        self.table = table
        self.vertex_count_index = 0 if function.draw_count_index else function.vertex_count_index
        self.instance_count_index = function.instance_count_index
        self.default_primitive_count = default_primitive_count
        self.open_stats = None

    def before_call(self, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        entry_tick = native.read_ticks()
        primitive_count = self.default_primitive_count
        if self.vertex_count_index:
            primitive_count = count_primitives(arguments[0], arguments[self.vertex_count_index])
            if self.instance_count_index:
                primitive_count *= max(arguments[self.instance_count_index], 0)
        self.start_timing(self.table.add_draw(primitive_count))
        self.table.overhead_ticks += self.start_tick - entry_tick
        return arguments


class StateSampleObserver(CallObserver):
    def __init__(self, table: LineCallTable, function: StateFunction) -> None:
        self.table = table
        self.update_model = getattr(table.model, function.method_name)
        self.key = function.key

    def before_call(self, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        entry_tick = native.read_ticks()
        self.update_model(self.key, arguments)
        self.table.add_call(_SET_STATE)
        self.table.state_call_count += 1
        self.table.set_state_observed(self.table.observes_state)
        self.table.overhead_ticks += native.read_ticks() - entry_tick
        return arguments


class TransferObserver(TimingObserver):
    """Times a read or a write. `add_call` counts it, or returns None for one that cannot wait."""

    def __init__(self, add_call: Callable[[tuple[Any, ...]], LineCallStats | None]) -> None:
        self.add_call = add_call
        self.open_stats = None

    def before_call(self, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        self.start_timing(self.add_call(arguments))
        return arguments


class ResultObserver(CallObserver):
    """Calls `callback` with the arguments after each call, when its outputs have been written."""

    def __init__(self, callback: Callable[[tuple[Any, ...]], object]) -> None:
        self.callback = callback

    def after_call(self, arguments: tuple[Any, ...]) -> None:
        self.callback(arguments)
