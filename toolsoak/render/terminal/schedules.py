"""Schedules, in the terminal."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from toolsoak.store.schedules import Schedule
from toolsoak.text import listed, plural, printable


def describe_schedules(schedules: Sequence[Schedule], present: datetime) -> str:
    described = [describe_schedule(schedule, present) for schedule in schedules]
    return "\n\n".join(described) or "There is no schedule. Add one with `toolsoak schedule add`."


def describe_edits(edits: Mapping[str, Sequence[str]]) -> list[str]:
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
