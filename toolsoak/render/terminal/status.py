"""Sweeps' progress, and why anything waits."""

from toolsoak.render.progress import describe_status
from toolsoak.report.absences import describe_failed_start
from toolsoak.sweep.status import Status
from toolsoak.text import plural, printable


def describe_statuses(statuses: list[Status]) -> str:
    empty = "There is no sweep yet. Start one with `toolsoak run` or `toolsoak submit`."
    return printable("\n\n".join(map(_describe, statuses)) or empty)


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
    lines = [
        f"Sweep {sweep.id}{name}: {', '.join(facts)}",
        f"  {describe_failed_start(sweep) if sweep.start_error else describe_status(status)}",
    ]
    for wait in status.waits:
        which = "".join(f" {word} {what}" for word, what in (("of", wait.model), ("on", wait.target)) if what)
        lines.append(f"  {plural(wait.trials, 'trial')}{which}: {wait.reason}")
    return "\n".join(lines)
