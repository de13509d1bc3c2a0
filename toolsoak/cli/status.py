"""toolsoak status"""

import json

import click
from pydantic import TypeAdapter

from toolsoak.render.progress import describe_status
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep, list_sweeps
from toolsoak.sweep.status import Status, sweep_status
from toolsoak.text import plural, printable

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
    else:
        sweeps = [find_sweep(engine, reference)]
    statuses = [sweep_status(engine, sweep) for sweep in sweeps]
    if form == "json":
        click.echo(json.dumps(TypeAdapter(list[Status]).dump_python(statuses, mode="json"), indent=2))
    else:
        empty = "There is no sweep yet. Start one with `toolsoak run` or `toolsoak submit`."
        click.echo(printable("\n\n".join(map(_describe, statuses)) or empty))


def _describe(status: Status) -> str:
    sweep, counts = status.sweep, status.progress
    moving = not status.waits or (counts.running and all(wait.model for wait in status.waits))
    state = sweep.state if sweep.finished_at else "running" if moving else "waiting"
    facts = [state, f"started {sweep.created_at.astimezone():%Y-%m-%d %H:%M}"]
    if sweep.priority:
        facts.append(f"priority {sweep.priority}")
    if sweep.expires_at and not sweep.finished_at:
        facts.append(f"until {sweep.expires_at.astimezone():%a %H:%M}")
    name = f" ({sweep.name})" if sweep.name else ""
    lines = [f"Sweep {sweep.id}{name}: {', '.join(facts)}", f"  {describe_status(status)}"]
    for wait in status.waits:
        which = "".join(f" {word} {what}" for word, what in (("of", wait.model), ("on", wait.target)) if what)
        lines.append(f"  {plural(wait.trials, 'trial')}{which}: {wait.reason}")
    return "\n".join(lines)
