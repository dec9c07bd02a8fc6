"""Writes speedscope's format, with an evented profile for each thread and each frame series."""

import itertools
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from framemeter.exporters import tracks
from framemeter.exporters.rows import split_batches, write_rows
from framemeter.exporters.tracks import FrameTrack, encode_object
from framemeter.reader.events import pair_events
from framemeter.reader.model import BoolArray, IntArray
from framemeter.reader.timeline import Timeline, make_times_unique

SCHEMA_URL = "https://www.speedscope.app/file-format-schema.json"


class _EventBatch(NamedTuple):
    is_close: BoolArray
    name_index: IntArray  # into the file's shared list of names
    time_ns: IntArray


def write_profiles(timeline: Timeline, file: BinaryIO) -> None:
    program = timeline.capture.info.program or "python"
    fields: dict[str, object] = {"$schema": SCHEMA_URL, "exporter": "framemeter", "name": program}
    file.write(encode_object(**fields)[:-1] + b',"profiles":[')
    names = [_encode_site(timeline, site_id) for site_id in range(len(timeline.sites))]
    profiles = itertools.chain(
        (
            (name, _iterate_zone_events(timeline, thread))
            for thread, name in timeline.threads.items()
        ),
        (
            (track.name, _iterate_frame_events(track, names))
            for track in tracks.iterate_frame_tracks(timeline)
        ),
    )
    has_profile = False
    for name, all_batches in profiles:
        batches = (batch for batch in all_batches if len(batch.time_ns))
        if first := next(batches, None):
            file.write(b",\n" if has_profile else b"\n")
            _write_profile(file, name, int(first.time_ns[0]), itertools.chain([first], batches))
            has_profile = True
    if not has_profile:  # speedscope cannot open a file without one
        _write_profile(file, program, timeline.from_ns, iter(()))
    file.write(b'],\n"shared":{"frames":[\n%b\n]}}\n' % b",\n".join(names))


def _encode_site(timeline: Timeline, site_id: int) -> bytes:
    site = timeline.sites[site_id]
    name = f"{site.name} (muted)" if timeline.muted[site_id] else site.name
    location = (
        {"file": timeline.capture.get_relative_path(site), "line": site.line} if site.file else {}
    )
    return encode_object(name=name, **location)


def _write_profile(
    file: BinaryIO, name: str, start_ns: int, batches: Iterator[_EventBatch]
) -> None:
    header = encode_object(
        type="evented", name=name, unit="microseconds", startValue=start_ns / 1e3
    )
    file.write(header[:-1] + b',"events":[')
    end_ns = start_ns
    for batch_index, (is_close, name_index, time_ns) in enumerate(batches):
        keys, inverse = np.unique(2 * name_index + is_close, return_inverse=True)
        unique = [b',\n{"type":"%c","frame":%d' % (b"OC"[k & 1], k >> 1) for k in keys.tolist()]
        prefixes = np.array(unique, object)[inverse]
        if batch_index == 0:
            prefixes[0] = prefixes[0].removeprefix(b",")
        write_rows(file, prefixes, b',"at":', time_ns, b"}")
        end_ns = int(time_ns[-1])
    file.write(b'\n],"endValue":%r}' % (end_ns / 1e3))


def _iterate_zone_events(timeline: Timeline, thread: int) -> Iterator[_EventBatch]:
    for part in make_times_unique(timeline.iterate_parts(thread)):
        zones = pair_events(thread, part.events)
        opened, closed = slice(len(zones.carried_start_ns), None), ~zones.unfinished
        time_ns = np.concatenate((zones.start_ns[opened], zones.end_ns[closed]))
        order = np.argsort(time_ns, kind="stable")
        site_ids = np.concatenate((zones.site[opened], zones.site[closed]))
        yield _EventBatch(order >= len(zones) - opened.start, site_ids[order], time_ns[order])


def _iterate_frame_events(track: FrameTrack, names: list[bytes]) -> Iterator[_EventBatch]:
    """Append to `names` one name per hitch, and one for normal frames, which speedscope sums."""
    frames, normal_index = track.frames, len(names)
    names.append(encode_object(name="Frame"))
    for batch in split_batches(track.rows):
        name_index = np.full(batch.stop - batch.start, normal_index)
        for row in np.flatnonzero(track.is_hitch[batch]).tolist():
            name_index[row] = len(names)
            name = tracks.format_frame_name(int(frames.number[batch][row]), is_hitch=True)
            names.append(encode_object(name=name))
        time_ns = np.stack((frames.start_ns[batch], frames.end_ns[batch]), 1).ravel()
        yield _EventBatch(np.tile([False, True], len(name_index)), name_index.repeat(2), time_ns)
