"""toolsoak schedule"""

import json
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import Any

import click
import sqlalchemy as sa

from toolsoak.cli.result_options import rate
from toolsoak.cli.sweep_options import Command, fleet_options, sweep_options, warn
from toolsoak.errors import InputError, ToolsoakError
from toolsoak.nightly.schedule import add_schedule, read_again, removal_warnings, schedule_warnings, update_schedule
from toolsoak.nightly.source import ScheduledSweep, check_files, edits_to, read_source
from toolsoak.nightly.webhook import send_test
from toolsoak.render.terminal.fleet import describe_edits, describe_schedule, describe_schedules
from toolsoak.store.clock import current_time
from toolsoak.store.database import open_database
from toolsoak.store.schedules import Schedule, find_schedule, list_schedules, remove_schedule
from toolsoak.sweep.check import unpassable
from toolsoak.sweep.plan import plan_sweep
from toolsoak.sweep.timing import Timing

_CRON = "Minute, hour, day, month and weekday, in quotes: '0 1 * * *'."


@click.group()
def command() -> None:
    """Manage recurring sweeps. The workers start them."""


def _schedule_options(function: Command) -> Command:
    for option in (
        click.option("--notify/--no-notify", default=None, help="Post to the workers' webhook. At first: yes."),
        click.option("--floor", type=rate, help="A night fails if a cell's pass rate is under this."),
        click.option("--until", metavar="HH:MM", help="What has not run by then expires. `none` lifts it."),
        click.option("--timezone", "--tz", metavar="ZONE", help="Such as Europe/Berlin. At first: this machine's."),
    ):
        function = option(function)
    return sweep_options(fleet_options(function))


@command.command()
@click.argument("name")
@click.option("--cron", required=True, metavar="EXPR", help=_CRON)
@_schedule_options
def add(
    name: str,
    cron: str,
    timezone: str | None,
    until: str | None,
    notify: bool | None,
    sweep_file: str | None,
    **options: Any,
) -> None:
    """Add a recurring sweep, with a copy of its scenarios as they are now."""
    timing = Timing.parse(cron, timezone, None if until == "none" else until)
    new = read_source(sweep_file, options)
    engine = open_database()
    schedule = add_schedule(
        engine, name, timing, new.spec, new.scenarios, notify=notify is not False, source=new.source
    )
    _confirm(engine, schedule, new)
    if schedule.notify:
        try:
            sent = send_test(name)
            click.echo(
                f"  hook   {'a test was posted' if sent else 'not tested: TOOLSOAK_WEBHOOK_URL is not set here'}"
            )
        except ToolsoakError as error:  # the schedule stands
            warn([str(error)])


@command.command()
@click.argument("name")
@click.option("--cron", metavar="EXPR", help=_CRON)
@_schedule_options
@click.option("--accept-removed", is_flag=True, help="The cells that it no longer has were removed on purpose.")
def update(
    name: str,
    cron: str | None,
    timezone: str | None,
    until: str | None,
    notify: bool | None,
    accept_removed: bool,
    sweep_file: str | None,
    **options: Any,
) -> None:
    """Read a schedule's sweep file and scenarios again, and change what the options name.

    Options that were given earlier still hold. A SWEEP_FILE replaces them, and all of the sweep's settings.
    """
    engine = open_database()
    old = find_schedule(engine, name)
    timing = Timing.parse(
        old.cron if cron is None else cron,
        old.timezone if timezone is None else timezone,
        {None: old.until, "none": None}.get(until, until),
    )
    has_other_aim = accept_removed or any(each is not None for each in (cron, timezone, until, notify))
    new, warnings = read_again(engine, old, sweep_file, options, optional=has_other_aim)
    notify = old.notify if notify is None else notify
    schedule = update_schedule(engine, old, timing, new, notify=notify, accept_removed=accept_removed)
    with suppress(InputError):  # the old one cannot be read, which is what the update has mended
        for line in describe_edits(edits_to(engine, old, new)):
            click.echo(line)
        warnings += removal_warnings(engine, old, schedule)
    _confirm(engine, schedule, new)
    warn(warnings)


@command.command("list")
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table", show_default=True)
def list_(form: str) -> None:
    """List the schedules, when each is next due, and whether its copy of the sweep is out of date."""
    engine = open_database()
    checked = [(schedule, *check_files(engine, schedule)) for schedule in list_schedules(engine)]
    if form == "json":
        rows = [asdict(schedule) | {"out_of_date": edits, "unchecked": why} for schedule, edits, why in checked]
        click.echo(json.dumps(rows, indent=2, default=datetime.isoformat))
    else:
        click.echo(describe_schedules(checked, current_time(engine)))


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a schedule. Its results stay, and a run that is under way goes on."""
    remove_schedule(open_database(), name)
    click.echo(f"Removed the schedule {name}.")


def _confirm(engine: sa.Engine, schedule: Schedule, reading: ScheduledSweep) -> None:
    plan = plan_sweep(reading.spec.model_copy(update={"name": schedule.name}), reading.scenarios)
    click.echo(describe_schedule(schedule, current_time(engine), plan.trials))
    warn(unpassable(reading.scenarios) + schedule_warnings(engine, plan))
