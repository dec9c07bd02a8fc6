"""Times selected lines of the program, with `sys.monitoring` LINE events."""

import sys

from framemeter.findings.monitoring_client import MonitoringClient
from framemeter.instrumentation import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import CodeType

_events = sys.monitoring.events
# A line's event is disabled after this many runs, unless it has followed a timed line.
_MAX_UNTIMED_RUNS = 50


class LineTiming:
    """`ticks_with_setup` adds to `ticks` the time of the setup lines between this line's runs.

    A draw call in a loop is thus charged for the lines that set its state, but not for those that
    move sprites.
    """

    def __init__(self) -> None:
        self.is_target = self.is_setup = self.follows_timed_line = False
        self.run_count = self.ticks = self.ticks_with_setup = 0


class TimedCode:
    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.lines: dict[int, LineTiming] = {}
        self.running_line: LineTiming | None = None
        self.start_tick = 0
        self.is_inspected = False  # the call inspector also needs this code's PY_RETURN events


class LineTimer:
    """While it runs, it takes over the client's PY_RETURN callback and forwards others' events."""

    def __init__(self, client: MonitoringClient) -> None:
        self.client = client
        self.timed_code: dict[int, TimedCode] = {}  # by the address of the code object
        self.pending_setup_ticks = 0
        self.forward_return: Callable[..., object] | None = None

    def start(
        self,
        target_lines: Iterable[tuple[CodeType, int]],
        setup_lines: Iterable[tuple[CodeType, int]],
    ) -> None:
        """Discard earlier timings and start. Each line is a code object and a line number."""
        self.timed_code, self.pending_setup_ticks = {}, 0
        for code, line_number in target_lines:
            self.get_timing(code, line_number).is_target = True
        for code, line_number in setup_lines:
            self.get_timing(code, line_number).is_setup = True
        self.client.set_callback(_events.LINE, self.on_line)
        self.client.set_callback(_events.PY_YIELD, self.on_yield)
        self.forward_return = self.client.set_callback(_events.PY_RETURN, self.on_return)
        for timed in self.timed_code.values():
            timed.is_inspected = bool(self.client.get_events(timed.code) & _events.PY_START)
            self.client.enable_events(
                timed.code, _events.LINE | _events.PY_YIELD | _events.PY_RETURN
            )

    def stop(self) -> None:
        self.client.set_callback(_events.PY_RETURN, self.forward_return)
        for timed in self.timed_code.values():
            return_event = 0 if timed.is_inspected else _events.PY_RETURN
            self.client.disable_events(timed.code, _events.LINE | _events.PY_YIELD | return_event)

    def get_timing(self, code: CodeType, line_number: int) -> LineTiming:
        timed = self.timed_code.get(native.get_address(code))
        if timed is None:
            timed = self.timed_code[native.get_address(code)] = TimedCode(code)
        timing = timed.lines.get(line_number)
        if timing is None:
            timing = timed.lines[line_number] = LineTiming()
        return timing

    def on_line(self, code: CodeType, line_number: int, /) -> object:
        return self.start_line(code, line_number, native.read_ticks())

    def on_yield(self, code: CodeType, offset: int, value: object, /) -> None:
        self.leave_code(code, native.read_ticks())

    def on_return(self, code: CodeType, offset: int, value: object, /) -> object:
        timed = self.leave_code(code, native.read_ticks())
        if self.forward_return is None or (timed is not None and not timed.is_inspected):
            return None
        result = self.forward_return(code, offset, value)
        return result if timed is None else None

    def start_line(self, code: CodeType, line_number: int, tick: int) -> object:
        timing = self.get_timing(code, line_number)
        timed = self.timed_code[native.get_address(code)]
        timing.run_count += 1
        timing.follows_timed_line = timing.follows_timed_line or timed.running_line is not None
        self.end_line(timed, tick)
        if timing.is_target or timing.is_setup:
            timed.running_line, timed.start_tick = timing, native.read_ticks()
        elif timing.run_count > _MAX_UNTIMED_RUNS and not timing.follows_timed_line:
            return sys.monitoring.DISABLE
        return None

    def leave_code(self, code: CodeType, tick: int) -> TimedCode | None:
        timed = self.timed_code.get(native.get_address(code))
        if timed is not None:
            self.end_line(timed, tick)
        return timed

    def end_line(self, timed: TimedCode, tick: int) -> None:
        timing, timed.running_line = timed.running_line, None
        if timing is None:
            return
        elapsed_ticks = tick - timed.start_tick
        if timing.is_target:
            setup_ticks = self.pending_setup_ticks if timing.run_count > 1 else 0
            timing.ticks_with_setup += elapsed_ticks + setup_ticks
            timing.ticks += elapsed_ticks
            self.pending_setup_ticks = 0
        else:
            self.pending_setup_ticks += elapsed_ticks
