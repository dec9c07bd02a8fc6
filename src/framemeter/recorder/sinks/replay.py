"""Decodes a segment's events without NumPy. It is slow, so it must stay off the hot path."""

from collections.abc import Iterable, Iterator

from framemeter.format import constants
from framemeter.format.meter_log import Event
from framemeter.recorder.tracing.event_buffer import Segment


def list_open_sites(segment: Segment) -> list[int]:
    """Return the site id of each zone that is open at the segment's start, outermost first."""
    stack = memoryview(segment.stack).cast("q")
    return [
        code & constants.OPERAND_MASK
        for code in stack[: len(stack) // 2]
        if code & (constants.ENTER | constants.RESUME)
    ]


def iterate_events(segments: Iterable[Segment]) -> Iterator[Event]:
    for segment in segments:
        tick, texts = segment.start, iter(segment.texts)
        deltas, codes = memoryview(segment.deltas).cast("I"), memoryview(segment.codes).cast("I")
        for delta, code in zip(deltas, codes, strict=True):
            operand = code & constants.OPERAND_MASK
            operation = code - operand
            tick += delta
            if operation == constants.SKIP:
                tick += operand << 32
            else:
                has_text = operation in (constants.DETAIL, constants.INFO)
                yield tick, operation, operand, next(texts, "") if has_text else ""
