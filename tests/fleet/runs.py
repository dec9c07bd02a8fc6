"""Synthetic runs, and helpers that call `export` and `fleet` in this process."""

import json
from pathlib import Path

from capture_builder import FrameSpec, build_game_with_hitches
from click.testing import CliRunner

from framemeter.cli.export import command as export_command
from framemeter.cli.fleet import command as fleet_command

START_TIME = 1_800_000_000


def save_run(path, pid, frames=40, spikes=None, usual_ms=10, **info):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    info = {"pid": pid, "started": START_TIME} | info
    builder = build_game_with_hitches(
        frames, spikes, usual_ms, info=info, get_frame=lambda _: FrameSpec(10**6)
    )
    return builder.save(Path(path))


def invoke_command(command, arguments, status):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def export_parquet(*arguments, output="tables", status=0):
    return invoke_command(
        export_command, [*arguments, "--format=parquet", "-o", output], status
    ).stderr


def run_fleet(*arguments, status=0):
    return invoke_command(fleet_command, arguments, status)


def get_fleet_json(*arguments):
    return json.loads(run_fleet(*arguments, "--json").stdout)


def read_files(directory="tables"):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}
