"""toolsoak schedule"""

import json
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import click
import sqlalchemy as sa

from toolsoak.analysis.wording import listed
from toolsoak.cli.sweep_options import Command, fleet_options, read_sweep, sweep_options, warn
from toolsoak.errors import InputError
from toolsoak.nightly.schedule import add_schedule, update_schedule
from toolsoak.nightly.timing import Timing
from toolsoak.scenario.catalog import find_builtin
from toolsoak.scenario.model import Scenario
from toolsoak.store.clock import current_time
from toolsoak.store.database import open_database
from toolsoak.store.schedules import Schedule, find_schedule, list_schedules, remove_schedule, scenarios_of
from toolsoak.sweep.plan import plan_sweep
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.status import unserved
from toolsoak.text import plural, printable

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
    spec, scenarios = _read({}, **options)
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
    before = {scenario.name: scenario.hash for scenario in scenarios_of(engine, old)}
    after = {scenario.name: scenario.hash for scenario in scenarios}
    edited = {each for each in before.keys() & after if before[each] != after[each]}
    for verb, names in {"Edited": edited, "Added": after.keys() - before, "Dropped": before.keys() - after}.items():
        if names:
            click.echo(printable(f"{verb}: {listed(sorted(names), 10)}"))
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
        described = [_describe(schedule, current_time(engine)) for schedule in schedules]
        click.echo("\n\n".join(described) or "There is no schedule. Add one with `toolsoak schedule add`.")


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a schedule. Its results stay, and a run that is under way goes on."""
    remove_schedule(open_database(), name)
    click.echo(f"Removed the schedule {name}.")


def _read(kept: dict[str, Any], sweep_file: str | None, **options: Any) -> tuple[SweepSpec, list[Scenario]]:
    given = {name: value for name, value in options.items() if value not in (None, ())}
    spec, scenarios = read_sweep(sweep_file, **(given if sweep_file else kept | given))
    base = Path(sweep_file).expanduser().parent if sweep_file and "scenarios" not in given else Path()
    return spec.model_copy(update={"scenarios": [_anchored(each, base) for each in spec.scenarios]}), scenarios


def _anchored(reference: str, base: Path) -> str:
    """A path is kept in full, so that `update` finds it from any folder."""
    try:
        find_builtin([reference])
    except InputError:
        return str((base / Path(reference).expanduser()).absolute())
    return reference


def _confirm(engine: sa.Engine, schedule: Schedule, spec: SweepSpec, scenarios: Sequence[Scenario]) -> None:
    plan = plan_sweep(spec, scenarios)
    click.echo(f"{_describe(schedule, current_time(engine))}\n  size   {plural(plan.trials, 'trial')} each time")
    warn(plan.warnings + unserved(engine, plan.spec))
    if spec.seed is not None:
        warn(["With a fixed seed every run repeats the same trials, so the history gains no evidence."])


def _describe(schedule: Schedule, present: datetime) -> str:
    spec, until = schedule.spec, f", until {schedule.until}" if schedule.until else ""
    overdue = ", and waiting for a worker to start it" if schedule.next_due <= present else ""
    axes = [
        listed(spec["models"]),
        plural(len(schedule.scenario_hashes), "scenario"),
        listed(spec["variants"]),
        plural(spec["repetitions"], "repetition"),
    ]
    lines = [
        schedule.name,
        f"  when   {schedule.cron} in {schedule.timezone}{until}{'' if schedule.notify else ', no webhook'}",
        f"  next   {schedule.next_due.astimezone(ZoneInfo(schedule.timezone)):%a %Y-%m-%d %H:%M %Z}{overdue}",
        f"  sweep  {' × '.join(axes)}{' on ' + listed(spec['on']) if spec['on'] else ''}",
    ]
    return printable("\n".join(lines))
