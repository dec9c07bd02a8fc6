"""Builds synthetic captures for all tests. One tick is one nanosecond."""

from array import array
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from hypothesis import strategies as st

from framemeter.format import constants, records
from framemeter.format.constants import DETAIL, ENTER, EXIT, INFO
from framemeter.format.schema.codec import encode_record
from framemeter.format.source_hash import compute_source_hash
from framemeter.reader.columns import TabularCapture
from framemeter.recorder.sinks.encoder import Encoder
from framemeter.recorder.tracing.event_buffer import Segment
from framemeter.recorder.tracing.frames import FinishedFrame

ODD_NAMES = [
    'say "hi", twice',
    "two\nlines",
    "🚀 é",
    "\x1b[31mred\x00",
    "=1+1",
    "@SUM(A1)",
    "</script>",
    "lone \ud800",
    "100% %d back\\slash",
    "*star",
    "C:\\saves\\",
    "\x9b2J",
]


@dataclass(frozen=True)
class SiteSpec:
    kind: str = "zone"
    file: str = "made.py"
    line: int = 7
    function: str = ""
    is_user_code: bool = True


@dataclass(frozen=True)
class FrameSpec:
    """The columns of a frame other than its start and end."""

    wait_ns: int = 0
    present_ns: int = 0
    cpu_ns: int = -1
    budget_ns: int = 0
    overhead_ns: int = 0


@dataclass
class CaptureBuilder:
    """`threads` maps a name to events of (time_ns, operation, site name or text)."""

    threads: dict[str, list] = field(default_factory=dict)
    chunk_events: int = 1000
    boundaries: dict[str, list[int]] = field(default_factory=dict)
    counters: dict[str, list[float]] = field(default_factory=dict)
    counter_kind: str = "gauge"
    dropped_chunks: tuple[int, ...] = ()
    muted: tuple[str, ...] = ()
    muted_at_ns: int = 1
    initial_level: str = "full"
    levels: tuple = ()
    # Rows of (start_ns, due_ns, end_ns, thread, ran_ns, sites).
    stalls: tuple = ()
    # Overrides the default info. None removes a key.
    info: dict = field(default_factory=dict)
    # The text of each source file, of which the capture gets a hash.
    sources: dict[str, str] = field(default_factory=dict)
    # Metadata records of any class. Use `get_site_id` for a field that refers to a site.
    records: list = field(default_factory=list)
    # JSON values by stored key, for entries that no record class can produce.
    raw_entries: dict[str, list] = field(default_factory=dict)
    get_site: Callable[[int, str], SiteSpec] = lambda site_id, name: SiteSpec()
    get_frame: Callable[[int], FrameSpec] = lambda number: FrameSpec()

    _site_ids: dict[str, int] = field(default_factory=lambda: {"": 0})
    _site_specs: dict[str, SiteSpec] = field(default_factory=dict)

    def get_site_id(self, name, spec=None):
        """Return the id of the site `name`, adding the site if it is new."""
        if spec:
            self._site_specs[name] = spec
        return self._site_ids.setdefault(name, len(self._site_ids))

    def save(self, path):
        encoder, sites = Encoder(), dict(self._site_ids)
        info = {"program": "made.py", "first_tick": 0, "end": "stopped"} | self.info
        entries = [("info", {key: value for key, value in info.items() if value is not None})]
        entries += [("levels", level) for level in ((0, self.initial_level), *self.levels)]
        entries += [("stalls", stall) for stall in self.stalls]
        body = []
        for thread, (name, events) in enumerate(self.threads.items(), 1):
            entries.append(("threads", (thread, name)))
            for index, segment in enumerate(self._build_segments(thread, events, sites)):
                if index in self.dropped_chunks:
                    entries.append(("dropped", (thread, segment.start, segment.end, segment.count)))
                else:
                    body += encoder.encode_events([segment])
        for name, site_id in sites.items():
            site = self._site_specs.get(name) or self.get_site(site_id, name)
            row = site.kind, name, site.file, site.line, site.function, "", site.is_user_code, 0
            entries.append(("sites", row))
        entries += [("muted", (sites[name], self.muted_at_ns)) for name in self.muted]
        entries += [("counters", (name, self.counter_kind)) for name in self.counters]
        named = [name for name in self.boundaries if name != constants.MAIN_SERIES]
        entries += [("series", name) for name in named]
        frames = [
            self._build_frame(series, number, start, end)
            for series, name in enumerate([constants.MAIN_SERIES, *named])
            for number, (start, end) in enumerate(pairwise(self.boundaries.get(name, [])))
        ]
        times = [event[0] for events in self.threads.values() for event in events]
        # A power of two keeps the reader's scaling from ticks exact.
        end = 1 << max([1, *times, *(frame.end for frame in frames)]).bit_length()
        for file, text in self.sources.items():
            entries.append(("sources", (file, compute_source_hash(text.encode()))))
        entries += [(record.KEY, encode_record(record)) for record in self.records]
        entries += [(key, entry) for key, values in self.raw_entries.items() for entry in values]
        parts = [*encoder.encode_entries(entries), *body, *encoder.encode_frames(frames, end, end)]
        path.write_bytes(records.PREAMBLE + b"".join(parts))
        return TabularCapture(path)

    def _build_frame(self, series, number, start, end):
        spec = self.get_frame(number)
        times = (
            start,
            end,
            spec.wait_ns,
            spec.present_ns,
            spec.overhead_ns,
            spec.cpu_ns,
            spec.budget_ns,
        )
        values = () if series else tuple(values[number] for values in self.counters.values())
        return FinishedFrame(series, number, 1, *times, values)

    def _build_segments(self, thread, events, sites):
        stack, last, first = [], 0, 0
        while first < len(events):
            start, open_zones = (
                last,
                array("q", [code for code, _ in stack] + [t for _, t in stack]),
            )
            deltas, codes, texts = array("I"), array("I"), []
            # A chunk is identified by its start, so it must not be empty.
            while first < len(events) and (len(codes) < self.chunk_events or last == start):
                time, operation, name = events[first]
                code = operation
                if operation in (INFO, DETAIL):
                    texts.append(name)
                elif operation == EXIT:
                    stack.pop()
                else:
                    code |= sites.setdefault(name, len(sites))
                if operation == ENTER:
                    stack.append((code, time))
                deltas.append(time - last)
                codes.append(code)
                last, first = time, first + 1
            packed = open_zones.tobytes(), deltas.tobytes(), codes.tobytes()
            yield Segment(thread, start, last, *packed, tuple(texts), 0)


def make_zone(name, start, end, *children):
    return [(start, ENTER, name), *[event for part in children for event in part], (end, EXIT, "")]


def build_game(frames, **options):
    """Return a builder. Each frame is a dict of consecutive zones' durations in ms, by name."""
    events, boundaries = [], [1000]
    for durations_ms in frames:
        time = boundaries[-1]
        for name, duration_ms in durations_ms.items():
            events += make_zone(name, time + 1, time := time + round(duration_ms * 1e6))
        boundaries.append(time)
    return CaptureBuilder({"main": events}, 50, {"frames": boundaries}, **options)


def build_game_with_hitches(count, spikes=None, usual_ms=10, **options):
    """`spikes` maps a frame's number to its additional zones."""
    return build_game(
        [{"update": usual_ms} | (spikes or {}).get(n, {}) for n in range(count)], **options
    )


def damage_zones(capture, frame):
    """Flip a bit in the chunk that holds the start of `frame`."""
    time_ns = capture.main_series.start_ns[frame] + 10
    [chunk] = [chunk for chunk in capture.chunks[1] if chunk.start_ns <= time_ns < chunk.end_ns]
    data = bytearray(Path(capture.path).read_bytes())
    data[chunk.header.offset + chunk.header.body_bytes - 1] ^= 1
    Path(capture.path).write_bytes(data)


def compute_expected_zones(events):
    """Return each zone's name, start, end, depth and self time, in order of entry."""
    zones, stack = [], []
    for time, operation, name in events:
        if operation == ENTER:
            stack.append([name, time, None, len(stack), 0])
            zones.append(stack[-1])
        elif operation == EXIT:
            zone = stack.pop()
            zone[2] = time
            zone[4] += time - zone[1]
            if stack:
                stack[-1][4] -= time - zone[1]
    return [tuple(zone) for zone in zones]


def make_balanced_events(steps):
    """Convert pairs of a delay and a name to enter, or None to exit, to balanced events."""
    events, time, depth = [], 1, 0
    for delay, name in steps:
        time += delay
        if name or depth:
            events.append((time, ENTER if name else EXIT, name or ""))
            depth += 1 if name else -1
    return events + [(time + 1, EXIT, "")] * depth


DELAYS = [0, 0, 1, 999, 2_999, 3_000, 123_457]
balanced_events = st.lists(
    st.tuples(st.sampled_from(DELAYS), st.sampled_from(["a", "b", "c", None, None])), max_size=40
).map(make_balanced_events)
