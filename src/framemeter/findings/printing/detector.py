"""Detects printing and logging in every frame."""

import _io
import io
import sys
from functools import partial
from types import FrameType
from typing import Any

from framemeter.findings.call_inspector import CallInspector
from framemeter.findings.repeated_calls.detector import CallSample, RepeatedCallInspector
from framemeter.format.schema.findings import FindingId
from framemeter.instrumentation.import_hooks import when_imported

# A program that moves the cursor draws in its terminal, and so must print in every frame.
_CURSOR_SEQUENCES = ("\x1b[H", "\x1b[2J", ";1H", ";0H", "\x1bc")


class _PrintInspector(RepeatedCallInspector):
    finding_id = FindingId.PRINT_IN_LOOP
    library_prefixes = ("pprint", "rich")

    def sample_call(self, frame: FrameType, receiver: Any, values: list[Any]) -> CallSample | None:
        for value in (receiver, *values):
            if issubclass(type(value), _io._IOBase):
                if value is not sys.stdout and value is not sys.stderr:
                    return None  # the program is writing a data file
            elif type(value) is str and any([code in value[:32] for code in _CURSOR_SEQUENCES]):
                return None
        return CallSample(None) if values else None


class _LogInspector(RepeatedCallInspector):
    finding_id = FindingId.PRINT_IN_LOOP
    library_prefixes = ("logging",)

    def sample_call(self, frame: FrameType, receiver: Any, values: list[Any]) -> CallSample | None:
        return CallSample(None)


def register_print_inspectors(calls: CallInspector) -> None:
    def register_log_inspector(module_name: str) -> None:
        # Only a message whose level is enabled reaches `_log`.
        log = sys.modules[module_name].Logger._log
        calls.register_factory(log, partial(_LogInspector, "logging"))

    calls.register_factory(print, partial(_PrintInspector, "print"))
    calls.register_factory(io.TextIOWrapper.write, partial(_PrintInspector, "write"))
    when_imported("logging", register_log_inspector)
