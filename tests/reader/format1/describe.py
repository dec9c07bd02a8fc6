"""Describes the contents of a capture. expected.json has the values that release 0.1.0 read."""

import hashlib
import json
from collections import Counter

import framemeter as fm
from framemeter.format import records

CORE_KEYS = "info sites threads series counters levels muted dropped samples stalls".split()


def count_entries(path):
    """Return the number of metadata entries under each stored key."""
    counts = Counter()
    with open(path, "rb") as file:
        for header in list(records.scan_headers(file, len(records.PREAMBLE))):
            if header.kind == records.RecordKind.METADATA:
                for key, entries in json.loads(records.read_body(file, header)).items():
                    counts[key] += len(entries)
    return counts


def compute_digest(values):
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


def describe_table(columns):
    return {name: compute_digest(column.tolist()) for name, column in columns.items()}


def describe_frames(capture, name):
    # The release counted framemeter's overhead as work.
    frames = capture.series[name]
    work_ms = (frames.frame_ns - frames.wait_ns) / 1e6
    return describe_table(capture.frames(name) | {"work_ms": work_ms})


def describe_capture(path):
    capture = fm.load(path)
    zones = capture.zones()
    # These hold paths, from which the reader removes the home directory.
    details = [str(text).rpartition("/")[2] for text in zones.pop("detail").tolist()]
    return {
        "complete": capture.complete,
        "site_count": len(capture.sites),
        "zone_count": len(details),
        "zones": describe_table(zones) | {"detail": compute_digest(details)},
        "frames": {name: describe_frames(capture, name) for name in capture.series},
        "counters": describe_table(capture.counters()),
        "threads": sorted(capture.threads.values()),
        "levels": [list(level) for level in capture.levels],
        "muted": compute_digest(sorted(capture.muted_ns.items())),
        "samples": compute_digest([[each.time_ns, each.sites] for each in capture.samples]),
        "stalls": compute_digest([[each.end_ns, each.sites] for each in capture.stalls]),
        "other_notes": {
            key: count for key, count in count_entries(path).items() if key not in CORE_KEYS
        },
    }
