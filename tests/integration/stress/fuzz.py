"""Runs every reading command on damaged captures, with limits on memory and time.

python fuzz.py CAPTURE FIRST_SEED FILE_COUNT
"""

import faulthandler
import json
import os
import random
import resource
import sys
import traceback

from click.testing import CliRunner

from framemeter.cli.main import COMMANDS, command_group
from framemeter.format import records

MAX_MEMORY_BYTES = 2 << 30
TIMEOUT_SECONDS = 20
DAMAGED_PATH = "damaged.fmeter"
COMMAND_LINES = [
    ["report", DAMAGED_PATH],
    ["report", DAMAGED_PATH, "--json"],
    ["report", DAMAGED_PATH, "--frame", "20"],
    ["check", DAMAGED_PATH, "--max-p99", "50"],
    ["compare", DAMAGED_PATH, sys.argv[1], "--json"],
    *(
        ["export", DAMAGED_PATH, "--format", name, "-o", "exported"]
        for name in ("chrome", "speedscope", "csv", "csv-frames", "meterlog", "html")
    ),
]
EDGE_NUMBERS = (0, 1, 255, 65_536, (1 << 31) - 1, (1 << 32) - 1)
EDGE_VALUES = (
    *EDGE_NUMBERS,
    -1,
    1 << 61,
    1 << 70,
    1e308,
    float("nan"),
    None,
    True,
    "",
    "\ud800",
    [],
    {},
)


def corrupt_json(value, rng):
    if not isinstance(value, (list, dict)) or not value or rng.random() < 0.08:
        return rng.choice(EDGE_VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.08:
        del value[key]
    else:
        value[key] = corrupt_json(value[key], rng)
    return value


def corrupt_record(parts, rng):
    """Applies one random mutation to `parts`. The checksums are computed later, and stay valid."""
    index = rng.randrange(len(parts))
    header, body = list(parts[index][0]), bytearray(parts[index][1])
    mutation = rng.choice(["drop", "repeat", "move", "header", "body", "body", "body", "body"])
    if mutation == "header":
        field = rng.randrange(5)
        nearby_value = header[field] + rng.choice([-1, 1, 1 << 20])
        max_value = (255, (1 << 32) - 1, (1 << 63) - 1, (1 << 63) - 1, (1 << 32) - 1)[field]
        header[field] = min(
            max(rng.choice([*EDGE_NUMBERS, nearby_value, nearby_value, max_value]), 0), max_value
        )
    elif mutation == "body" and body.startswith(b"{") and header[0] == records.RecordKind.METADATA:
        body = json.dumps(corrupt_json(json.loads(body), rng)).encode()
    elif mutation == "body" and body:
        body[rng.randrange(len(body))] = rng.choice([0, 0x10, 0x7F, 0x80, 0xFF, rng.randrange(256)])
    if mutation != "repeat":
        del parts[index]
    if mutation != "drop":
        parts.insert(
            rng.randrange(len(parts)) if mutation == "move" else index, (header, bytes(body))
        )


def corrupt_capture(original, rng):
    parts, packer = list(original), records.RecordPacker()
    for _ in range(rng.randint(1, 3)):
        corrupt_record(parts, rng)
    data = records.PREAMBLE + b"".join(packer.pack_record(h[0], body, *h[1:]) for h, body in parts)
    return data[: rng.randrange(len(data))] if rng.random() < 0.1 else data


def main(path, first_seed, file_count):
    assert {command_line[0] for command_line in COMMAND_LINES} <= set(COMMANDS)
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    with open(path, "rb") as file:
        capture_records = list(records.scan_headers(file, len(records.PREAMBLE)))
        original = [(record[:5], records.read_body(file, record)) for record in capture_records]
    failure_count = success_count = 0
    for seed in range(first_seed, first_seed + file_count):
        rng = random.Random(seed)
        with open(DAMAGED_PATH, "wb") as file:
            file.write(corrupt_capture(original, rng))
        faulthandler.dump_traceback_later(TIMEOUT_SECONDS, exit=True, file=sys.__stderr__)
        for command_line in [COMMAND_LINES[1], *rng.sample(COMMAND_LINES, 2)]:
            result = CliRunner().invoke(command_group, command_line)
            success_count += result.exit_code == 0
            has_exited_cleanly = isinstance(result.exception, (SystemExit, type(None)))
            if not has_exited_cleanly or "not enough memory" in result.output:
                failure_count += 1
                print(seed, *command_line, *traceback.format_exception(result.exception)[-2:])
    print(json.dumps({"failure_count": failure_count, "success_count": success_count}))


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each thread's buffer counts towards the cap
    main(sys.argv[1], *map(int, sys.argv[2:]))
