"""`fleet` on ten-minute captures: `python benchmarks/fleet.py [--keep DIR] [PART ...]`. Linux only.

The captures are as dense as the demo's: 36,000 frames of 50 zones, written every 21 frames, with
stack samples and 800 names. Each has 60 hitches. The thousand take 10 GB of disk.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
import zlib
from array import array
from contextlib import suppress
from pathlib import Path
from struct import pack

import numpy as np
import pyarrow as pa
from measuring import print_heading, print_row

from framemeter.exporters import parquet
from framemeter.format import constants, records
from framemeter.recorder.sinks.encoder import Encoder
from framemeter.recorder.tracing.event_buffer import Segment
from framemeter.recorder.tracing.frames import FinishedFrame

RUNS = 1000
FRAMES = 36_000
FRAMES_PER_WRITE = 21
HITCHES = 60
SITES = 800
SYSTEMS, PARTS_OF_EACH = 10, 4
STEP_NS = 16_666_667
# The number of distinct event sequences. Each run rescales one, so no two runs have equal times.
SCRIPTS = 8


def generate_records(seed):
    """Returns a run's records, except the first, which identifies the run."""
    rng, encoder = np.random.default_rng(seed), Encoder()
    main, tick = constants.ENTER | 1, constants.ENTER | 2
    systems = 3 + np.arange(SYSTEMS * (PARTS_OF_EACH + 1)).reshape(SYSTEMS, -1)
    codes = [
        code
        for system, *parts in (systems | constants.ENTER).tolist()
        for code in (system, *(c for part in parts for c in (part, constants.EXIT)), constants.EXIT)
    ] + [tick, constants.EXIT]
    deltas = rng.lognormal(np.log(30_000), 0.6, (FRAMES, len(codes))).astype(np.int64)
    deltas[:, :-1] = deltas[:, :-1] * rng.lognormal(0, 0.25, (FRAMES, 1))
    slow = rng.choice(np.arange(50, FRAMES, 50), HITCHES, replace=False)
    leaves = np.flatnonzero(np.array(codes[:-2]) == constants.EXIT)
    deltas[slow, leaves[rng.zipf(1.5, HITCHES) % len(leaves)]] += rng.integers(3e7, 9e7, HITCHES)
    work = deltas[:, :-1].sum(axis=1)
    deltas[:, -1] = np.maximum(rng.normal(STEP_NS, 300_000, FRAMES) - work, 1000)
    deltas -= deltas % 40  # a 25 MHz counter
    edges = (1000 + np.append(0, np.cumsum(deltas.sum(axis=1)))).tolist()
    waits, works = deltas[:, -1].tolist(), work.tolist()
    draws = rng.integers(200, 300, FRAMES).tolist()

    sites = [("root", "", "", 0, "", "", False, 0)]
    for id in range(1, SITES):
        kind, name = ("wait", "Clock.tick") if id == 2 else ("function", f"System{id}.update")
        sites.append((kind, name, f"/game/part{id % 20}.py", id, name, "", True, 0))
    metadata = [("sites", site) for site in sites] + [("threads", (1, "MainThread"))]
    parts = [
        *encoder.encode_entries(
            [*metadata, ("levels", (0, "full")), ("counters", ("draws", "count"))]
        )
    ]
    stack = array("q", [main, 1]).tobytes()
    for first in range(0, FRAMES, FRAMES_PER_WRITE):
        rows = range(first, min(first + FRAMES_PER_WRITE, FRAMES))
        start, end = edges[rows.start], edges[rows.stop]
        entries = [("samples", (1, start + n * 2_000_000, 2_000_000, [1, 3, 4])) for n in (1, 2)]
        entries.append(("stalls", (start, start + 2_000_000, start + 4_000_000, 0, 0, [])))
        parts += encoder.encode_entries(entries, start, end)
        packed = [
            np.asarray(column, "<u4").tobytes()
            for column in (deltas[rows.start : rows.stop], codes * len(rows))
        ]
        parts += encoder.encode_events([Segment(1, start, end, stack, *packed, (), 0)])
        frames = [
            FinishedFrame(
                0, n, 1, *edges[n : n + 2], waits[n], 0, 0, works[n], STEP_NS, (draws[n],)
            )
            for n in rows
        ]
        parts += encoder.encode_frames(frames, end, end)
    return [*parts, *encoder.encode_entries([("info", {"end": "exit"})])]


def rescale_clock(record, rate):
    header = records.parse_header(record, 0)
    if header.kind != records.RecordKind.FRAMES:
        return record
    packed = pack(constants.HEADER_FORMAT, *header._replace(end=int(header.end * rate))[:-1])
    return (
        packed + pack(constants.CHECKSUM_FORMAT, zlib.crc32(packed)) + record[records.HEADER_SIZE :]
    )


def generate_captures(directory, runs):
    """Writes `runs` captures, 100 to a subdirectory, and returns the subdirectories."""
    scripts = {}
    for run in range(runs):
        path = directory / "captures" / str(run // 100) / f"{run}.fmeter"
        if path.exists():
            continue
        if run % SCRIPTS not in scripts:
            scripts[run % SCRIPTS] = generate_records(run % SCRIPTS)
        labels = {"build": f"1.{run % 5}", "level": f"level {run % 12}", "player": f"p{run % 250}"}
        info = {"program": "game.py", "root": "/game", "first_tick": 0, "auto": True}
        info |= {"started": 1.8e9 + 900 * run, "pid": run, "labels": labels}
        rate = np.random.default_rng(run).uniform(0.99, 1.03)
        body = [rescale_clock(record, rate) for record in scripts[run % SCRIPTS]]
        path.parent.mkdir(parents=True, exist_ok=True)
        first = Encoder().encode_entries([("info", info)])
        path.with_suffix(".part").write_bytes(b"".join([records.PREAMBLE, *first, *body]))
        path.with_suffix(".part").rename(path)
    return [directory / "captures" / str(hundred) for hundred in range(runs // 100)]


def get_process_tree_mb(pid):
    """Returns the resident memory of process `pid` and its descendants."""
    megabytes = 0
    with suppress(OSError):
        megabytes = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            megabytes += sum(get_process_tree_mb(child) for child in children.read_text().split())
    return megabytes


def run_framemeter(*arguments):
    """Returns the elapsed seconds, the peak memory in MB and the standard output."""
    start, peak_mb = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen([sys.executable, "-m", "framemeter", *arguments], stdout=output)
        while child.poll() is None:
            peak_mb = max(peak_mb, get_process_tree_mb(child.pid))
            time.sleep(0.05)
        assert child.returncode == 0
        output.seek(0)
        return time.perf_counter() - start, peak_mb, output.read()


def measure_fleet(label, runs, *arguments):
    seconds, peak_mb, output = run_framemeter("fleet", "--json", *arguments)
    result = json.loads(output)
    assert (result["runs"], result["frames"]) == (runs, runs * FRAMES)
    assert result["hitches"] >= runs * HITCHES
    print_row(f"{runs:,} {label}", seconds, unit="s")
    print_row(f"{runs:,} {label}, peak memory of all processes", peak_mb, 2000, "MB")
    return seconds, result


def benchmark_captures(directory):
    hundreds = generate_captures(directory, RUNS)
    few_s, _ = measure_fleet("captures", 100, hundreds[0])
    all_s, _ = measure_fleet("captures", RUNS, *hundreds)
    print_row("time for ten times as many / 10", all_s / few_s / 10, 1.1)


def benchmark_export(directory):
    tables = directory / "hundred"
    shutil.rmtree(tables, ignore_errors=True)
    arguments = ("export", generate_captures(directory, 100)[0], "--format=parquet", "-o", tables)
    for label in ("export of 100 captures", "the same again, which adds nothing"):
        print_row(label, run_framemeter(*arguments)[0], unit="s")
    size = sum(path.stat().st_size for path in tables.rglob("*.parquet"))
    print_row("tables, for each run", size / 100e6, unit="MB")


def generate_tables(directory):
    """The hundred exported runs, ten times over under new names."""
    if not (directory / "hundred").exists():
        benchmark_export(directory)
    markers = sorted(directory.glob("hundred/runs/*/*.parquet"))
    for run, marker in enumerate(markers * (RUNS // len(markers))):
        copy = directory / "tables/runs" / marker.parent.name / f"{run:016x}{marker.name[16:]}"
        if not copy.exists():
            for table in parquet.TABLE_NAMES:
                rows, path = (
                    parquet.read_table(parquet.get_table_path(marker, table)),
                    parquet.get_table_path(copy, table),
                )
                path.parent.mkdir(parents=True, exist_ok=True)
                renamed = rows.set_column(0, "run", pa.repeat(f"{run:016x}", len(rows)))
                with open(path, "wb") as file:
                    parquet.write_table(renamed, file)
    return directory / "tables"


def benchmark_tables(directory):
    return measure_fleet("exported runs", RUNS, generate_tables(directory))[1]


def benchmark_spark(directory):
    result = measure_fleet("exported runs, Spark", RUNS, generate_tables(directory), "--spark")[1]
    print_row("answers that differ from DuckDB's", int(result != benchmark_tables(directory)), 0)


PARTS = {
    "captures": benchmark_captures,
    "export": benchmark_export,
    "tables": benchmark_tables,
    "spark": benchmark_spark,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="Make the captures here, once.")
    parser.add_argument("parts", nargs="*", choices=PARTS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for part in options.parts or PARTS:
            print_heading(part)
            PARTS[part](options.keep or Path(temporary))
