"""Writes Chrome's Trace Event format, which Perfetto reads. Its times are in microseconds."""

import itertools
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from framemeter.exporters import tracks
from framemeter.exporters.rows import split_batches, write_rows
from framemeter.exporters.tracks import FrameTrack, encode_object
from framemeter.format import constants
from framemeter.format.schema.kinds import SiteKind
from framemeter.reader.model import IntArray
from framemeter.reader.timeline import Timeline, make_times_unique
from framemeter.reader.whole_zones import WholeZones, iterate_whole_zones


def write_trace(timeline: Timeline, file: BinaryIO) -> None:
    program = timeline.capture.info.program or "python"
    file.write(b'{"displayTimeUnit":"ms","traceEvents":[\n')
    file.write(encode_object(ph="M", pid=1, name="process_name", args={"name": program}))
    # Trace viewers sort tracks by tid, and treat the tid that equals the pid as the main thread.
    tids = itertools.count(2)
    for track in tracks.iterate_frame_tracks(timeline):
        _write_frames(file, next(tids), track)
    for thread in timeline.threads:
        tid = 1 if thread == timeline.frame_thread else next(tids)
        _ThreadWriter(timeline, file, tid).write_thread(thread)
    _write_counters(timeline, file)
    file.write(b"\n]}\n")


def _encode_prefix(**fields: object) -> bytes:
    """Encode an event without its closing brace, so that its times can be appended."""
    return b",\n" + encode_object(pid=1, **fields)[:-1]


def _write_track_name(file: BinaryIO, tid: int, name: str) -> None:
    file.write(_encode_prefix(tid=tid, ph="M", name="thread_name", args={"name": name}) + b"}")


def _write_spans(
    file: BinaryIO, prefixes: NDArray[np.object_], start_ns: IntArray, end_ns: IntArray
) -> None:
    write_rows(file, prefixes, b',"ts":', start_ns, b',"dur":', end_ns - start_ns, b"}")


def _write_frames(file: BinaryIO, tid: int, track: FrameTrack) -> None:
    _write_track_name(file, tid, track.name)
    frames, prefix = track.frames, _encode_prefix(tid=tid, ph="X", cat="frame")
    for batch in split_batches(track.rows):
        numbers, is_hitch = frames.number[batch].tolist(), track.is_hitch[batch].tolist()
        names = map(tracks.format_frame_name, numbers, is_hitch, strict=True)
        prefixes = np.array([b'%b,"name":"%b"' % (prefix, name.encode()) for name in names], object)
        # Readers add ts and dur as floats, so a frame that touched the next could overlap it.
        start_ns = frames.start_ns[batch]
        _write_spans(file, prefixes, start_ns, np.maximum(frames.end_ns[batch] - 1, start_ns))


class _ThreadWriter:
    """Writes one thread's zones and info events, and caches the event prefix of each site."""

    def __init__(self, timeline: Timeline, file: BinaryIO, tid: int) -> None:
        self._timeline, self._file, self._tid = timeline, file, tid
        self._prefixes = np.empty(len(timeline.sites), object)
        self._has_prefix = np.zeros(len(timeline.sites), bool)

    def write_thread(self, thread: int) -> None:
        file, tid, is_named = self._file, self._tid, False
        for zones, marks in iterate_whole_zones(
            make_times_unique(self._timeline.iterate_parts(thread))
        ):
            infos = [mark for mark in marks if mark.operation == constants.INFO]
            if not is_named and (zones or infos):
                _write_track_name(file, tid, self._timeline.threads[thread])
                is_named = True
            _write_spans(file, self._get_zone_prefixes(zones), zones.start_ns, zones.end_ns)
            prefixes = [
                _encode_prefix(tid=tid, ph="i", s="t", cat="info", name=i.text) for i in infos
            ]
            times_ns = np.array([info.time_ns for info in infos])
            write_rows(file, np.array(prefixes, object), b',"ts":', times_ns, b"}")

    def _get_zone_prefixes(self, zones: WholeZones) -> NDArray[np.object_]:
        for site_id in np.unique(zones.site[~self._has_prefix[zones.site]]).tolist():
            self._prefixes[site_id] = self._encode_zone_prefix(site_id)
            self._has_prefix[site_id] = True
        prefixes = self._prefixes[zones.site]
        variants: dict[tuple[int, str, bool], bytes] = {}
        for row in np.flatnonzero(zones.has_detail | zones.partial).tolist():
            key = (int(zones.site[row]), zones.detail[row], bool(zones.partial[row]))
            if key not in variants:
                variants[key] = self._encode_zone_prefix(*key)
            prefixes[row] = variants[key]
        return prefixes

    def _encode_zone_prefix(
        self, site_id: int, detail: str = "", is_partial: bool = False
    ) -> bytes:
        timeline = self._timeline
        site = timeline.sites[site_id]
        # A manual zone is identified by its name, which may be used at many locations.
        has_location = site.file and site.kind != SiteKind.ZONE
        args = {
            "at": has_location and f"{timeline.capture.get_relative_path(site)}:{site.line}",
            "detail": detail,
            "partial": is_partial,
            "muted": bool(timeline.muted[site_id]),
        }
        args = {key: value for key, value in args.items() if value}
        fields = {"name": site.name, "cat": site.category or site.kind}
        return _encode_prefix(tid=self._tid, ph="X", **fields, **({"args": args} if args else {}))


def _write_counters(timeline: Timeline, file: BinaryIO) -> None:
    frames = timeline.frames
    for name, column in frames.counters.items():
        prefix = _encode_prefix(ph="C", name=name)
        for batch in split_batches(timeline.find_overlapping_rows(frames)):
            is_finite = np.isfinite(column[batch])
            values, inverse = np.unique(column[batch][is_finite], return_inverse=True)
            prefixes = [b'%b,"args":{"value":%r}' % (prefix, value) for value in values.tolist()]
            times_ns = frames.start_ns[batch][is_finite]
            write_rows(file, np.array(prefixes, object)[inverse], b',"ts":', times_ns, b"}")
