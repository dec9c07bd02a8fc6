"""`framemeter fleet`."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from framemeter.budget_check.config import suggest_names
from framemeter.cli import common
from framemeter.cli.common import InputError, create_console, translate_input_errors
from framemeter.format.display_text import escape_surrogates
from framemeter.format.labels import check_labels

if TYPE_CHECKING:
    from rich.progress import Progress

    from framemeter.exporters.batch import SkippedFile
    from framemeter.fleet.staging import LoadedRun, StagedRuns


def _parse_labels(_: object, __: object, texts: tuple[str, ...]) -> dict[str, str]:
    try:
        labels = check_labels(dict(escape_surrogates(text).partition("=")[::2] for text in texts))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    if len(labels) < len(texts):
        raise click.BadParameter("a run has one value per label, so give each label name only once")
    return labels


@click.command("fleet")
@click.argument(
    "paths",
    metavar="DIR...",
    nargs=-1,
    required=True,
    type=click.Path(readable=False, path_type=Path),
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every cause and label.")
@click.option(
    "--label",
    "labels",
    multiple=True,
    callback=_parse_labels,
    metavar="NAME=VALUE",
    help="Only the runs with this label.",
)
@click.option("--spark", is_flag=True, help="Run the queries on a local Spark, not on DuckDB.")
def command(paths: tuple[Path, ...], as_json: bool, labels: dict[str, str], spark: bool) -> None:
    """Rank the causes of hitches over many runs, with percentiles by label.

    DIR holds captures, tables from `export --format parquet`, or both, at any depth.
    """
    if spark:
        common.require_extra("fleet --spark", "spark", "pyspark", "pyarrow")
    else:
        common.require_extra("fleet", "fleet", "duckdb", "pyarrow")
    from framemeter.exporters import batch
    from framemeter.fleet import aggregation, engines, report, staging

    common.raise_on_sigterm()
    with (
        translate_input_errors(engines.EngineError),
        tempfile.TemporaryDirectory(prefix="framemeter-", ignore_cleanup_errors=True) as name,
        common.create_progress_bar() as bar,
    ):
        files, directory = batch.find_files(paths, staging.is_input_file), Path(name)
        if not files:
            path_list = ", ".join(map(str, paths))
            raise InputError(f"there are no captures (*.fmeter) or exported tables in {path_list}")
        results = batch.map_files(partial(staging.read_run, labels), files)
        gathered = staging.stage_runs(_report_progress(results, len(files), bar), directory)
        _require_runs(gathered, labels)
        query_task = bar.add_task("Querying", total=aggregation.QUERY_COUNT)
        with (engines.open_spark if spark else engines.open_duckdb)(
            directory, staging.TABLE_NAMES
        ) as engine:
            summary = aggregation.summarize_fleet(
                gathered, engine, partial(bar.advance, query_task)
            )
    if as_json:
        click.echo(json.dumps(report.serialize_summary(summary)))
        return
    console = create_console()
    for text in report.render_summary(summary, console.width):
        console.print(text, soft_wrap=True)


def _report_progress(
    results: Iterator[LoadedRun | SkippedFile], total: int, bar: Progress
) -> Iterator[LoadedRun | SkippedFile]:
    from framemeter.exporters.batch import SkippedFile

    read_task = bar.add_task(f"Reading {total:,} files", total=total)
    for result in results:
        if isinstance(result, SkippedFile):
            common.print_warning(bar, f"Skipped: {result.reason}")
        bar.advance(read_task)
        yield result


def _require_runs(gathered: StagedRuns, labels: dict[str, str]) -> None:
    if gathered.runs:
        return
    if not gathered.unmatched_count:
        raise InputError("none of the files could be read")
    known_labels = sorted(f"{name}={value}" for name, value in gathered.all_labels)
    for label in (f"{name}={value}" for name, value in labels.items()):
        if label not in known_labels:
            raise InputError(
                f"no run has the label {label!r}. {suggest_names(label, known_labels)}"
            )
    raise InputError("no single run has all of these labels")
