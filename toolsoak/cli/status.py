"""toolsoak status"""

import json

import click
from pydantic import TypeAdapter

from toolsoak.errors import ToolsoakError
from toolsoak.gate.absences import all_missed_runs, missed_runs
from toolsoak.gate.nights import sweep_to_follow
from toolsoak.gate.result import MissedRuns
from toolsoak.render.gate import describe_missed_runs, describe_never_run
from toolsoak.render.terminal.fleet import describe_statuses
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import list_sweeps
from toolsoak.sweep.status import Status, sweep_status

_RECENT = 5


@click.command()
@click.argument("reference", metavar="[SWEEP]", required=False)
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table", help="Default: table.")
def command(reference: str | None, form: str) -> None:
    """Show progress, time left, and why anything waits.

    With no SWEEP, it shows every unfinished sweep and the five latest.
    """
    engine = open_database()
    if reference is None:
        shown = list_sweeps(engine, limit=_RECENT) + list_sweeps(engine, limit=None, open_only=True)
        sweeps = list({sweep.id: sweep for sweep in shown}.values())
        missed = all_missed_runs(engine)
    else:
        if isinstance(found := sweep_to_follow(engine, reference), MissedRuns):
            raise ToolsoakError(describe_never_run(found))
        sweeps, missed = [found], missed_runs(engine, found.name)
    statuses = [sweep_status(engine, sweep) for sweep in sweeps]
    if form == "json":
        click.echo(json.dumps(TypeAdapter(list[Status]).dump_python(statuses, mode="json"), indent=2))
    else:
        click.echo(describe_statuses(statuses))
    for problem in missed:
        click.echo(f"\n{describe_missed_runs(problem)}", err=form == "json")
