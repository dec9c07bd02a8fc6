"""Writes a capture as MeterLog.txt or MeterEvents.txt."""

from collections.abc import Iterator
from typing import BinaryIO

from framemeter.exporters.rows import split_batches
from framemeter.format import constants, meter_log
from framemeter.reader.events import Events
from framemeter.reader.timeline import Timeline

_TEXT_OPERATIONS = (constants.DETAIL, constants.INFO)


def write_log(timeline: Timeline, file: BinaryIO) -> None:
    _write_threads(timeline, file, output_index=0)


def write_events(timeline: Timeline, file: BinaryIO) -> None:
    _write_threads(timeline, file, output_index=1)


def _write_threads(timeline: Timeline, file: BinaryIO, output_index: int) -> None:
    """`output_index` selects the log or the events from the formatter's pair of outputs."""
    names = meter_log.SiteNameCache(lambda site: timeline.sites[site].name)
    file.write(meter_log.format_header().encode())
    for thread, name in timeline.threads.items():
        is_frame_thread = thread == timeline.frame_thread
        if is_frame_thread or name != meter_log.PROFILER_THREAD_NAME:
            header = "" if is_frame_thread else meter_log.format_header(name)
            for outputs in _format_thread(timeline, thread, names):
                if outputs[output_index]:
                    file.write((header + outputs[output_index]).encode())
                    header = ""


def _format_thread(
    timeline: Timeline, thread: int, names: meter_log.SiteNameCache
) -> Iterator[tuple[str, str]]:
    formatter = meter_log.MeterLogFormatter(names, timeline.from_ns, 1000)
    end_ns = timeline.from_ns
    for part in timeline.iterate_parts(thread):
        for events in _iterate_event_batches(part.events):
            formatter.add_events(events)
            yield formatter.pop_text()
        end_ns = part.events.to_ns
    formatter.close_all(end_ns)
    yield formatter.pop_text()


def _iterate_event_batches(events: Events) -> Iterator[Iterator[meter_log.Event]]:
    remaining_texts = iter(events.texts)
    for batch in split_batches(range(len(events.codes))):
        sites = events.codes[batch] & constants.OPERAND_MASK
        operations = (events.codes[batch] - sites).tolist()
        texts = [next(remaining_texts) if op in _TEXT_OPERATIONS else "" for op in operations]
        yield zip(events.time_ns[batch].tolist(), operations, sites.tolist(), texts, strict=True)
