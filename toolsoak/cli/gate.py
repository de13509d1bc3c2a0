"""toolsoak gate"""

from datetime import timedelta
from pathlib import Path

import click

from toolsoak.cli.result_options import as_document, format_option, rate, selection_options, write
from toolsoak.cli.terminal import console
from toolsoak.errors import ToolsoakError
from toolsoak.gate.decide import DEFAULT_MIN_SCORED, gate
from toolsoak.gate.nights import sweep_to_gate
from toolsoak.gate.references import DEFAULT_HISTORY
from toolsoak.gate.result import MissedRuns
from toolsoak.quantities import parse_duration
from toolsoak.render.gate import describe_gate, describe_never_run
from toolsoak.render.junit import to_junit
from toolsoak.render.terminal.nights import print_gate
from toolsoak.report.samples import Selection
from toolsoak.store.database import open_database
from toolsoak.store.night_marks import accept_drop, accept_removed
from toolsoak.store.sweeps import find_sweep


def age(text: str) -> timedelta:
    if (duration := parse_duration(text)) is None:
        raise click.BadParameter(f"{text!r} is not a length of time. Write it like 26h, 90m or 1d2h.")
    return duration


@click.command()
@click.argument("reference", metavar="[SWEEP]", required=False)
@click.option("--floor", type=rate, help="Fail a cell whose pass rate is under this. Default: the sweep's own `floor`.")
@click.option("--baseline", metavar="SWEEP", help="Fail what is significantly worse than in this sweep.")
@click.option(
    "--history",
    type=click.IntRange(0, 1000),
    metavar="N",
    help="Fail what is significantly worse than in the last N sweeps of the same schedule or name.  "
    f"[default: {DEFAULT_HISTORY} that were not worse, and the accepted level, without --floor and --baseline]",
)
@click.option(
    "--min-scored",
    type=rate,
    help="Fail a cell with a smaller share of its trials scored.  "
    f"[default: {DEFAULT_MIN_SCORED}, and every trial must have run]",
)
@click.option("--max-age", type=age, help="Fail a sweep that started longer ago than this, such as 26h.")
@click.option(
    "--accept-removed",
    "accept",
    is_flag=True,
    help="The cells or repetitions that it lacks were removed on purpose: expect them no more.",
)
@click.option(
    "--accept-drop",
    "lower",
    is_flag=True,
    help="Its lower rates are the new normal: start the history and the level here.",
)
@selection_options
@format_option("junit")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML to this file.")
def command(
    reference: str | None,
    floor: float | None,
    baseline: str | None,
    history: int | None,
    min_scored: float | None,
    max_age: timedelta | None,
    accept: bool,
    lower: bool,
    only: Selection,
    form: str,
    junit: Path | None,
) -> None:
    """Exit with status 1 when a sweep is out of date, did not run in full, is under a floor, or has got worse."""
    engine = open_database()
    if isinstance(sweep := sweep_to_gate(engine, reference), MissedRuns):
        raise ToolsoakError(describe_never_run(sweep))
    earlier = None if baseline is None else find_sweep(engine, baseline)
    if accept:
        accept_removed(engine, sweep)
    if lower:
        accept_drop(engine, sweep)
    found = gate(
        engine, sweep, floor=floor, baseline=earlier, history=history, min_scored=min_scored, max_age=max_age, only=only
    )
    result = describe_gate(found)
    if form == "table":
        print_gate(console(), result)
    else:
        click.echo(as_document(result) if form == "json" else to_junit(result), nl=False)
    if junit:
        write(junit, [to_junit(result)])
    click.get_current_context().exit(0 if result.passed else 1)
