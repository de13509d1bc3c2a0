"""toolsoak schedule"""

import json
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

import click
import sqlalchemy as sa

from toolsoak.cli.sweep_options import Command, fleet_options, read_sweep, sweep_options, warn
from toolsoak.nightly.schedule import add_schedule, scenario_edits, schedule_warnings, update_schedule, with_full_paths
from toolsoak.render.terminal.schedules import describe_edits, describe_schedule, describe_schedules
from toolsoak.scenario.model import Scenario
from toolsoak.store.clock import current_time
from toolsoak.store.database import open_database
from toolsoak.store.schedules import Schedule, find_schedule, list_schedules, remove_schedule, scenarios_of
from toolsoak.sweep.plan import plan_sweep
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.timing import Timing

_CRON = "Minute, hour, day, month and weekday, in quotes: '0 1 * * *'."


@click.group()
def command() -> None:
    """Manage recurring sweeps. The workers start them."""


def _schedule_options(function: Command) -> Command:
    for option in (
        click.option("--notify/--no-notify", default=None, help="Post to the workers' webhook. At first: yes."),
        click.option("--until", metavar="HH:MM", help="What has not run by then expires. `none` lifts it."),
        click.option("--timezone", "--tz", metavar="ZONE", help="Such as Europe/Berlin. At first: this machine's."),
    ):
        function = option(function)
    return sweep_options(fleet_options(function))


@command.command()
@click.argument("name")
@click.option("--cron", required=True, metavar="EXPR", help=_CRON)
@_schedule_options
def add(name: str, cron: str, timezone: str | None, until: str | None, notify: bool | None, **options: Any) -> None:
    """Add a recurring sweep, with a copy of its scenarios as they are now."""
    timing = Timing.parse(cron, timezone, None if until == "none" else until)
    spec, scenarios = _read(None, **options)
    engine = open_database()
    schedule = add_schedule(engine, name, timing, spec, scenarios, notify=notify is not False)
    _confirm(engine, schedule, spec, scenarios)


@command.command()
@click.argument("name")
@click.option("--cron", metavar="EXPR", help=_CRON)
@_schedule_options
def update(
    name: str, cron: str | None, timezone: str | None, until: str | None, notify: bool | None, **options: Any
) -> None:
    """Read a schedule's scenarios again, and change what the options name.

    A SWEEP_FILE replaces all of the sweep's settings.
    """
    engine = open_database()
    old = find_schedule(engine, name)
    timing = Timing.parse(
        old.cron if cron is None else cron,
        old.timezone if timezone is None else timezone,
        {None: old.until, "none": None}.get(until, until),
    )
    spec, scenarios = _read(old.spec, **options)
    schedule = update_schedule(engine, old, timing, spec, scenarios, notify=old.notify if notify is None else notify)
    for line in describe_edits(scenario_edits(scenarios_of(engine, old), scenarios)):
        click.echo(line)
    _confirm(engine, schedule, spec, scenarios)


@command.command("list")
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table", show_default=True)
def list_(form: str) -> None:
    """List the schedules, and when each is next due."""
    engine = open_database()
    schedules = list_schedules(engine)
    if form == "json":
        click.echo(json.dumps([*map(asdict, schedules)], indent=2, default=datetime.isoformat))
    else:
        click.echo(describe_schedules(schedules, current_time(engine)))


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a schedule. Its results stay, and a run that is under way goes on."""
    remove_schedule(open_database(), name)
    click.echo(f"Removed the schedule {name}.")


def _read(kept: dict[str, Any] | None, sweep_file: str | None, **options: Any) -> tuple[SweepSpec, list[Scenario]]:
    earlier = SweepSpec.from_stored(kept) if kept and not sweep_file else None
    spec, scenarios = read_sweep(sweep_file, earlier, **options)
    base = Path(sweep_file).expanduser().parent if sweep_file and not options["scenarios"] else Path()
    return with_full_paths(spec, base), scenarios


def _confirm(engine: sa.Engine, schedule: Schedule, spec: SweepSpec, scenarios: Sequence[Scenario]) -> None:
    plan = plan_sweep(spec, scenarios)
    click.echo(describe_schedule(schedule, current_time(engine), plan.trials))
    warn(schedule_warnings(engine, plan))
