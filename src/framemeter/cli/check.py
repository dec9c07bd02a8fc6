"""`framemeter check`."""

import json
import sys
from pathlib import Path

import click

from framemeter.budget_check import config as budget_config
from framemeter.budget_check.config import STATISTICS, BudgetConfig, BudgetError
from framemeter.cli.common import create_console, translate_input_errors


def _parse_named_limits(_: object, __: object, texts: tuple[str, ...]) -> object:
    """Converts NAME=LIMIT and NAME=STATISTIC:LIMIT values to the table used in pyproject.toml."""
    table: dict[str, dict[str, float]] = {}
    for text in texts:
        name, _, specification = text.rpartition("=")
        statistic, _, limit = specification.rpartition(":")
        statistic = statistic.strip() or "max"
        try:
            if not name.strip() or statistic not in STATISTICS:
                raise ValueError
            table.setdefault(name.strip(), {})[statistic] = float(limit)
        except ValueError:
            raise click.BadParameter(
                f"{text!r} is not like NAME=4 or NAME=p95:4. "
                f"The statistics are {', '.join(STATISTICS)}."
            ) from None
    return table or None


@click.command("check")
@click.argument("file", type=click.Path(readable=False))
@click.option("--max-p50", type=float, metavar="MS", help="The median frame time.")
@click.option("--max-p95", type=float, metavar="MS", help="The 95th percentile frame time.")
@click.option("--max-p99", type=float, metavar="MS", help="The 99th percentile frame time.")
@click.option("--max-frame", type=float, metavar="MS", help="The longest frame.")
@click.option(
    "--max-work-p50", type=float, metavar="MS", help="Median frame less wait and overhead."
)
@click.option("--max-work-p95", type=float, metavar="MS", help="The 95th percentile of work.")
@click.option("--max-work-p99", type=float, metavar="MS", help="The 99th percentile of work.")
@click.option("--max-work", type=float, metavar="MS", help="The maximum work in one frame.")
@click.option("--max-hitches", type=int, metavar="N", help="The number of hitches.")
@click.option("--min-fps", type=float, metavar="FPS", help="The mean frame rate.")
@click.option("--min-frames", type=int, metavar="N", help="Detects a run that ended early.")
@click.option(
    "--max-zone",
    multiple=True,
    callback=_parse_named_limits,
    metavar="NAME=[STAT:]MS",
    help="A zone's time in the worst frame, or its mean, p50, p95 or p99.",
)
@click.option(
    "--max-counter",
    multiple=True,
    callback=_parse_named_limits,
    metavar="NAME=[STAT:]N",
    help="A counter's or gauge's maximum, or its mean, p50, p95 or p99.",
)
@click.option("--series", metavar="NAME", help="Check a named series of frames.")
@click.option(
    "--config",
    "config_path",
    type=click.Path(readable=False, path_type=Path),
    metavar="FILE",
    help="Read [tool.framemeter] from here, not from the nearest pyproject.toml.",
)
@click.option("--no-config", is_flag=True, help="Check only the budgets given as flags.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    file: str, config_path: Path | None, no_config: bool, as_json: bool, **flags: object
) -> None:
    """Check a capture against budgets, and explain any violations.

    Flags add to the budgets under [tool.framemeter] in pyproject.toml, or override them. The
    status is 0 for a pass, 1 for a failure, and 2 if the capture or the budgets cannot be used.
    """
    from framemeter.budget_check.evaluation import check_budgets
    from framemeter.reader.capture import Capture
    from framemeter.reporters.json.check import serialize_check
    from framemeter.reporters.text.check import format_check

    if config_path and no_config:
        raise click.UsageError("specify --config or --no-config, not both")
    flag_values = {
        key.replace("_", "-"): value for key, value in flags.items() if value is not None
    }
    with translate_input_errors(BudgetError):
        budgets = budget_config.parse_config(flag_values)
        if not no_config:
            budgets = budgets.with_defaults(_read_configured_budgets(config_path))
        if not budgets.budgets:
            raise BudgetError(
                "there are no budgets to check. Give a flag such as --max-p99 20, or put "
                "max-p99 = 20 under [tool.framemeter] in pyproject.toml."
            )
        result = check_budgets(Capture(file), budgets)
    if as_json:
        click.echo(json.dumps(serialize_check(result)))
    else:
        console = create_console()
        for text in format_check(result, file, console.width):
            console.print(text, soft_wrap=True)
    sys.exit(0 if result.passed else 1)


def _read_configured_budgets(config_path: Path | None) -> BudgetConfig:
    if config_path is None:
        return budget_config.find_nearest_config(Path.cwd())
    budgets = budget_config.read_config(config_path)
    if budgets is None:
        raise BudgetError(f"{config_path} has no [tool.framemeter]")
    return budgets
