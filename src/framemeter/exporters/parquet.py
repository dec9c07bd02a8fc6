"""Adds captures to a Parquet dataset, as TABLE/date=DAY/RUN-MICROSECONDS-STATE.parquet.

A file's name includes its run's extent, so a file is never replaced by different contents and
concurrent exports need no lock. A run's file in the `runs` table is committed last. It is the
marker that the files in the other three tables are complete.
"""

import re
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]

from framemeter.exporters import tables
from framemeter.exporters.tables import RunExtent
from framemeter.files.atomic import AtomicFile, remove_abandoned_files
from framemeter.format.anonymizer import Anonymizer
from framemeter.reader.capture import Capture
from framemeter.reader.warnings import list_warnings
from framemeter.summary import Summary

TABLE_NAMES = ("frames", "hitches", "zones", "runs")
_FILE_NAME_PATTERN = re.compile(r"[0-9a-f]{16}-[0-9]+-(partial|whole)\.parquet")


def add_capture(directory: Path, capture_path: Path) -> list[str] | None:
    """Return the capture's warnings, or None if the dataset already has as much of its run."""
    remove_abandoned_files(directory)
    summary = Summary(capture := Capture(capture_path))
    row = tables.build_run_row(summary)
    partition = f"date={row.started.date() if row.started else 'unknown'}"
    name = f"{row.run}-{row.extent.duration_us}-{'whole' if row.complete else 'partial'}.parquet"
    marker = directory / "runs" / partition / name
    is_new = not any(
        _parse_extent(version) >= row.extent and _is_readable(version)
        for version in _list_versions(marker, "runs")
    )
    if is_new:
        stored_row = asdict(row) | {"capture": Anonymizer().anonymize_location(row.capture)}
        tables_by_name = {
            "frames": tables.build_frames_table(summary, row.run),
            "hitches": tables.build_hitches_table(summary, row.run),
            "zones": tables.build_zones_table(summary, row.run),
            "runs": pa.Table.from_pylist([stored_row], tables.SCHEMAS["runs"]),
        }
        tables.require_undamaged(capture)
        _commit_tables(directory, marker, tables_by_name)
    _remove_superseded(marker)
    if not is_new:
        return None
    return [warning.message for warning in list_warnings(capture, summary.frames)]


def is_marker(path: Path) -> bool:
    """Return whether `path` is a run's file in a `runs` table."""
    return path.parent.parent.name == "runs" and bool(_FILE_NAME_PATTERN.fullmatch(path.name))


def get_table_path(marker: Path, table_name: str) -> Path:
    """Return the path of the same run's file in the table `table_name`."""
    return marker.parents[2] / table_name / marker.parent.name / marker.name


def read_table(path: Path, columns: list[str] | None = None) -> pa.Table:
    # Arrow gets a file object, since it parses a path with a colon as a URL and requires UTF-8.
    with open(path, "rb") as file:
        reader = pq.ParquetFile(file, page_checksum_verification=True, pre_buffer=False)
        return reader.read(columns, use_threads=False)


def write_table(table: pa.Table, file: BinaryIO) -> None:
    text_columns = [field.name for field in table.schema if field.type == pa.string()]
    pq.write_table(
        table, file, compression="zstd", use_dictionary=text_columns, write_page_checksum=True
    )


def _commit_tables(directory: Path, marker: Path, tables_by_name: dict[str, pa.Table]) -> None:
    # The files commit in reverse order of entry, and only after all four are written.
    with ExitStack() as stack:
        for name in reversed(TABLE_NAMES):
            path = get_table_path(marker, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(AtomicFile(path, staging_directory=directory))
            write_table(tables_by_name[name], file)


def _remove_superseded(marker: Path) -> None:
    """Keep the greatest readable extent. Of two concurrent exports, the later one sees both."""
    paths = [path for name in reversed(TABLE_NAMES) for path in _list_versions(marker, name)]
    if len(paths) <= len(TABLE_NAMES):
        return
    markers = filter(_is_readable, filter(is_marker, paths))
    max_extent = max(map(_parse_extent, markers), default=RunExtent(0, False))
    for path in paths:
        if _parse_extent(path) < max_extent:
            path.unlink(missing_ok=True)


def _list_versions(marker: Path, table_name: str) -> list[Path]:
    run_id = marker.name.partition("-")[0]
    paths = get_table_path(marker, table_name).parent.glob(f"{run_id}-*")
    return [path for path in paths if _FILE_NAME_PATTERN.fullmatch(path.name)]


def _parse_extent(path: Path) -> RunExtent:
    _, duration_us, state = path.stem.split("-")
    return RunExtent(int(duration_us), state == "whole")


def _is_readable(marker: Path) -> bool:
    try:
        for name in TABLE_NAMES:
            read_table(get_table_path(marker, name))
    except OSError, pa.ArrowException:
        return False
    return True
