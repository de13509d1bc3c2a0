"""The fleet in the terminal: sweeps' progress and why anything waits, the workers, and the schedules."""

import shlex
from collections.abc import Mapping, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from rich.console import Console
from rich.text import Text

from toolsoak.render.notes import describe_failed_start
from toolsoak.render.progress import describe_status
from toolsoak.render.terminal.layout import print_paragraph
from toolsoak.store.schedules import Schedule
from toolsoak.store.workers import Worker
from toolsoak.sweep.status import Status
from toolsoak.text import excerpt, listed, plural, printable

_STYLES = {"busy": "green", "idle": "cyan", "paused": "yellow", "stopped": "dim", "lost": "red"}
_Edits = Mapping[str, Sequence[str]]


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
    name, error = f" ({sweep.name})" if sweep.name else "", sweep.start_error
    lines = [
        f"Sweep {sweep.id}{name}: {', '.join(facts)}",
        f"  {describe_failed_start(sweep.id, error, sweep.schedule) if error else describe_status(status)}",
    ]
    for wait in status.waits:
        which = "".join(f" {word} {what}" for word, what in (("of", wait.model), ("on", wait.target)) if what)
        lines.append(f"  {plural(wait.trials, 'trial')}{which}: {wait.reason}")
    return "\n".join(lines)


def print_workers(out: Console, workers: list[Worker]) -> None:
    if not workers:
        out.print("No workers yet. Start one with `toolsoak worker`.")
    for worker in workers:
        out.print(Text.assemble((printable(worker.name), "bold"), "  ", (worker.state, _STYLES[worker.state])))
        for line in _details(worker):
            print_paragraph(out, line, indent=2)


def _details(worker: Worker) -> list[str]:
    memory = f" ({worker.gpu_memory_bytes / 2**30:.0f} GiB)" if worker.gpu_memory_bytes else ""
    slots = f"{worker.running} of {plural(worker.slots, 'slot')} busy"
    models = [f"{model} (loaded)" if model == worker.loaded_model else model for model in worker.models]
    lines = [
        f"pool {worker.pool}, {worker.gpu or 'no GPU'}{memory}, {slots}",
        f"{worker.backend or 'server'} at {worker.server}" if worker.server else "no server yet",
        f"models: {', '.join(models) or 'none'}{'; pulls others' * worker.pulls}",
        *(f"cannot pull {model}: {why}" for model, why in worker.pull_errors.items()),
    ]
    if not worker.alive:
        lines.append(f"last seen {worker.seen_at.astimezone():%Y-%m-%d %H:%M %Z}")
    elif worker.problem:
        lines.append(f"not claiming: {worker.problem}")
    return lines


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
        listed(schedule.variant_names),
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
