"""The data of the comparison page. Its text and tables are the same as in the terminal."""

import os

from framemeter.comparison.evaluation import Comparison
from framemeter.format.anonymizer import Anonymizer
from framemeter.reporters import comparison_tables
from framemeter.summary import Summary
from framemeter.viewer.encoding import EXPORT_COMPRESSION_LEVEL
from framemeter.viewer.responses import ChartedRun, ComparisonResponse
from framemeter.viewer.routes.frames import pack_frames

MAX_TABLE_ROWS = 40
MAX_CHARTED_RUNS = 5
_UNIT_NS = 1_000


def list_charted_paths(comparison: Comparison) -> list[str]:
    """Return the captures that the page links to, in the order of their indices in its URLs."""
    sides = (comparison.before, comparison.after)
    return [run.capture.path for runs in sides for run in runs[:MAX_CHARTED_RUNS]]


def describe_comparison(comparison: Comparison) -> ComparisonResponse:
    return {
        "verdict": comparison.verdict,
        "title": comparison_tables.format_verdict(comparison),
        "reason": comparison_tables.describe_changes(comparison),
        "before": list(map(_describe_run, comparison.before[:MAX_CHARTED_RUNS])),
        "after": list(map(_describe_run, comparison.after[:MAX_CHARTED_RUNS])),
        "tables": comparison_tables.build_tables(
            comparison, MAX_TABLE_ROWS, include_unchanged=True
        ),
        "notes": list(comparison_tables.list_notes(comparison)),
        "warnings": list(comparison.get_warnings()),
    }


def _describe_run(run: Summary) -> ChartedRun:
    directory, name = os.path.split(Anonymizer().anonymize_location(run.capture.path))
    return {
        "file": f"{os.path.basename(directory)}/{name}",
        "series": list(run.capture.series).index(run.frames.name),
        "frames": pack_frames(run, range(len(run.frames)), _UNIT_NS, EXPORT_COMPRESSION_LEVEL),
    }
