"""Frame tracks and JSON encoding, shared by the Chrome and speedscope formats."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from framemeter.analysis.statistics import find_hitches
from framemeter.format import constants
from framemeter.format.display_text import escape_surrogates
from framemeter.reader.model import BoolArray, Frames
from framemeter.reader.timeline import Timeline

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
# A string's final backslash, any other escape, or a control character that JSON does not escape.
_ESCAPE_PATTERN = re.compile(r'\\(\\(?="))|\\.|([\x7f-\x9f])')


@dataclass(frozen=True)
class FrameTrack:
    name: str
    frames: Frames
    rows: range
    is_hitch: BoolArray


def iterate_frame_tracks(timeline: Timeline) -> Iterator[FrameTrack]:
    for name, frames in timeline.capture.series.items():
        if rows := timeline.find_overlapping_rows(frames):
            is_hitch = np.zeros(len(frames), bool)
            is_hitch[find_hitches(frames.frame_ns, frames.budget_ns)[0]] = True
            title = "Frames" if name == constants.MAIN_SERIES else f"Frames: {name}"
            yield FrameTrack(title, frames, rows, is_hitch)


def format_frame_name(number: int, is_hitch: bool) -> str:
    return f"Frame {number} (hitch)" if is_hitch else f"Frame {number}"


def encode_object(**fields: object) -> bytes:
    """Encode `fields` as a JSON object that Perfetto 52 reads correctly.

    Perfetto displays most escapes literally, so non-ASCII text is written as UTF-8. It also reads
    past the end of a string that ends in an escaped backslash, so that gets a Unicode escape.
    """
    text = _ENCODER.encode(_escape_surrogates(fields))
    return _ESCAPE_PATTERN.sub(_to_unicode_escape, text).encode()


def _to_unicode_escape(match: re.Match[str]) -> str:
    character = match[1] or match[2]
    return f"\\u{ord(character):04x}" if character else match[0]


def _escape_surrogates(value: object) -> object:
    if isinstance(value, dict):
        return {key: _escape_surrogates(item) for key, item in value.items()}
    return escape_surrogates(value) if isinstance(value, str) else value
