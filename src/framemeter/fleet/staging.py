"""Stages captures and exported datasets as the narrow Parquet tables that the queries read.

Every input is validated here, so that a broken file is reported and skipped instead of failing a
query. The SQL engines see only generated paths, and integers in place of runs and labels.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]

from framemeter.exporters import parquet, tables
from framemeter.exporters.batch import SkippedFile, is_capture
from framemeter.exporters.tables import RunRow
from framemeter.format.anonymizer import expand_location
from framemeter.format.records import CaptureError
from framemeter.reader.capture import Capture
from framemeter.summary import Summary

TABLE_NAMES = ("frames", "hitches", "members")
_COLUMNS = {
    "frames": ["frame_ms", "work_ms"],
    "hitches": tables.SCHEMAS["hitches"].names[1:],
}
_INDEX_TYPE = pa.int32()
_ROW_GROUP_BYTES = 4 << 20

# A label's name and value, or None for the group of all runs.
type GroupKey = tuple[str, str] | None


@dataclass(frozen=True)
class LoadedRun:
    """`tables` has the run's frames and hitches. It is empty if the label filter excludes it."""

    row: RunRow
    tables: dict[str, pa.Table]


@dataclass
class StagedRuns:
    """The staged tables refer to a run by its key in `runs`, and to a group by its index.

    Group 0 has all runs. The table `members` lists the runs in each group.
    """

    runs: dict[int, RunRow] = field(default_factory=dict)
    groups: list[GroupKey] = field(default_factory=lambda: [None])
    skipped: list[SkippedFile] = field(default_factory=list)
    duplicate_count: int = 0
    unmatched_count: int = 0
    all_labels: set[tuple[str, str]] = field(default_factory=set)


def is_input_file(path: Path) -> bool:
    return is_capture(path) or parquet.is_marker(path.absolute())


def read_run(required_labels: Mapping[str, str], path: Path) -> LoadedRun:
    """Read a capture, or the exported run whose marker is at `path`."""
    if parquet.is_marker(path.absolute()):
        return _read_exported_run(required_labels, path)
    summary = Summary(Capture(path))
    run = LoadedRun(tables.build_run_row(summary), {})
    if required_labels.items() <= run.row.labels.items():
        frame_ns, work_ns = summary.frames.frame_ns, summary.frames.work_ns
        run.tables["frames"] = pa.table({"frame_ms": frame_ns / 1e6, "work_ms": work_ns / 1e6})
        hitches = tables.build_hitches_table(summary, run.row.run)
        run.tables["hitches"] = hitches.select(_COLUMNS["hitches"])
    tables.require_undamaged(summary.capture)
    return run


def _read_exported_run(required_labels: Mapping[str, str], marker: Path) -> LoadedRun:
    path = marker
    try:
        schema = tables.SCHEMAS["runs"]
        [fields] = parquet.read_table(marker, schema.names).cast(schema).to_pylist()
        fields |= {"capture": _restore_path(fields["capture"]), "labels": dict(fields["labels"])}
        run = LoadedRun(RunRow(**fields), {})
        for name in _COLUMNS if required_labels.items() <= run.row.labels.items() else ():
            path = parquet.get_table_path(marker.absolute(), name)
            table = run.tables[name] = parquet.read_table(path, _COLUMNS[name]).cast(
                _get_schema(name)
            )
            if len(table) != fields[name]:
                raise ValueError(f"it has {len(table):,} rows, not {fields[name]:,}")
    except (OSError, ValueError, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise CaptureError(f"{path} cannot be read: {reason}") from None
    return run


def _restore_path(anonymized_path: str) -> str:
    """Return the capture's path on this machine, so that the report's suggested command works."""
    return next(filter(os.path.exists, expand_location(anonymized_path or "")), anonymized_path)


def _get_schema(table_name: str) -> pa.Schema:
    return pa.schema(map(tables.SCHEMAS[table_name].field, _COLUMNS[table_name]))


def stage_runs(results: Iterable[LoadedRun | SkippedFile], directory: Path) -> StagedRuns:
    """Write each of `TABLE_NAMES` as NAME.parquet in `directory`."""
    staged, unmatched_ids = StagedRuns(), set()
    indices_by_id: dict[str, int] = {}
    with ExitStack() as stack:
        writers = {name: stack.enter_context(_TableWriter(directory, name)) for name in _COLUMNS}
        for index, result in enumerate(results):
            if isinstance(result, SkippedFile):
                staged.skipped.append(result)
                continue
            row = result.row
            staged.all_labels.update(row.labels.items())
            if not result.tables:
                unmatched_ids.add(row.run)
                continue
            if (previous_index := indices_by_id.get(row.run)) is not None:
                staged.duplicate_count += 1
                if row.extent <= staged.runs[previous_index].extent:
                    continue
                # The shorter copy's rows stay in the tables, but belong to no group.
                del staged.runs[previous_index]
            indices_by_id[row.run], staged.runs[index] = index, row
            for name, writer in writers.items():
                writer.append_run(index, result.tables[name])
    staged.unmatched_count = len(unmatched_ids)
    _write_members(staged, directory)
    return staged


def _write_members(staged: StagedRuns, directory: Path) -> None:
    group_ids: dict[GroupKey, int] = {None: 0}
    members = [
        {"run": index, "group_id": group_ids.setdefault(key, len(group_ids)), "run_id": row.run}
        for index, row in staged.runs.items()
        for key in (None, *row.labels.items())
    ]
    staged.groups = list(group_ids)
    schema = pa.schema({"run": _INDEX_TYPE, "group_id": _INDEX_TYPE, "run_id": pa.string()})
    pq.write_table(pa.Table.from_pylist(members, schema), directory / "members.parquet")


class _TableWriter:
    """Appends runs to one file, buffering them into row groups of about `_ROW_GROUP_BYTES`."""

    def __init__(self, directory: Path, name: str) -> None:
        schema = _get_schema(name).append(pa.field("run", _INDEX_TYPE))
        dictionary_columns = [field.name for field in schema if field.type != pa.float64()]
        path = directory / f"{name}.parquet"
        self._file = pq.ParquetWriter(path, schema, use_dictionary=dictionary_columns)
        self._buffer: list[pa.Table] = []
        self._buffered_bytes = 0

    def append_run(self, run_index: int, table: pa.Table) -> None:
        run_column = pa.repeat(pa.scalar(run_index, _INDEX_TYPE), len(table))
        self._buffer.append(table.append_column("run", run_column))
        self._buffered_bytes += table.nbytes
        if self._buffered_bytes >= _ROW_GROUP_BYTES:
            self._flush_buffer()

    def _flush_buffer(self) -> None:
        if self._buffer:
            self._file.write_table(pa.concat_tables(self._buffer))
        self._buffer, self._buffered_bytes = [], 0

    def __enter__(self) -> _TableWriter:
        return self

    def __exit__(self, *_: object) -> None:
        with self._file:
            self._flush_buffer()
