"""Schedules, in the terminal."""

import shlex
from collections.abc import Mapping, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from toolsoak.store.schedules import Schedule
from toolsoak.text import excerpt, listed, plural, printable

_Edits = Mapping[str, Sequence[str]]


def describe_schedules(checked: Sequence[tuple[Schedule, _Edits, str | None]], present: datetime) -> str:
    """Each with what an update would change, and why its files could not be read."""
    described = []
    for schedule, edits, unread in checked:
        lines = [describe_schedule(schedule, present)]
        if edits:
            lines.append(f"  {describe_outdated(schedule.name, edits)}")
        if unread:
            lines.append(f"  Its files could not be checked here. {excerpt(unread, 300)}")
        described.append("\n".join(lines))
    return "\n\n".join(described) or "There is no schedule. Add one with `toolsoak schedule add`."


def describe_outdated(name: str, edits: _Edits) -> str:
    command = f"toolsoak schedule update {shlex.quote(name)}"
    return printable(f"{name} is out of date. {'. '.join(describe_edits(edits))}. `{command}` takes that up.")


def describe_edits(edits: _Edits) -> list[str]:
    return [printable(f"{verb.capitalize()}: {listed(names, 10)}") for verb, names in edits.items() if names]


def describe_schedule(schedule: Schedule, present: datetime, trials: int | None = None) -> str:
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
    if trials is not None:
        lines.append(f"  size   {plural(trials, 'trial')} each time")
    return printable("\n".join(lines))
