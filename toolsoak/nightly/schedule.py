"""Recurring sweeps. Every worker fires them, and the database lets only one sweep exist for each due time."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from toolsoak.errors import InputError, ToolsoakError
from toolsoak.nightly.source import ScheduledSweep, check_files, copy_of, given_options, read_source
from toolsoak.scenario.model import Scenario
from toolsoak.servers.names import canonical
from toolsoak.store import schedules
from toolsoak.store.clock import current_time
from toolsoak.store.enqueue import save_failed_start
from toolsoak.store.schedules import Schedule
from toolsoak.store.sweeps import expire, list_sweeps
from toolsoak.sweep.placement import DEFAULT_SLOTS
from toolsoak.sweep.plan import Plan, plan_sweep
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.status import unserved
from toolsoak.sweep.submit import create_sweep
from toolsoak.sweep.timing import Timing
from toolsoak.text import excerpt


def timing_of(schedule: Schedule) -> Timing:
    return Timing(schedule.cron, schedule.timezone, schedule.until)


def add_schedule(
    engine: sa.Engine,
    name: str,
    timing: Timing,
    spec: SweepSpec,
    scenarios: Sequence[Scenario],
    *,
    notify: bool = True,
    source: dict[str, Any] | None = None,
) -> Schedule:
    if not (0 < len(name) <= 200 and name.isprintable()):
        raise InputError("A schedule's name has 1 to 200 printable characters.", "name")
    schedule = _planned(
        name, timing, ScheduledSweep(spec, scenarios, source), notify, timing.next_due(current_time(engine))
    )
    schedules.insert_schedule(engine, schedule, scenarios)
    return schedule


def read_again(
    engine: sa.Engine, old: Schedule, file: str | None, options: Mapping[str, Any], *, optional: bool
) -> tuple[ScheduledSweep, list[str]]:
    """With warnings. An update that changes nothing of the sweep does without files that cannot be read."""
    try:
        return read_source(file, options, old), []
    except InputError as error:
        if file or given_options(options) or not optional:
            raise
        return copy_of(engine, old), [f"The schedule keeps its copy of the sweep. {error}"]


def update_schedule(
    engine: sa.Engine, old: Schedule, timing: Timing, new: ScheduledSweep, *, notify: bool, accept_removed: bool = False
) -> Schedule:
    """A run that is due and not yet fired stays due, or new times would hide a missed night."""
    same_times = (timing.cron, timing.timezone) == (old.cron, old.timezone)
    present = current_time(engine)
    next_due = old.next_due if same_times or old.next_due <= present else timing.next_due(present)
    schedule = _planned(old.name, timing, new, notify, next_due)
    schedule = replace(schedule, spec=schedule.spec | _as_first_stored(old))
    schedule = replace(schedule, accept_removed=accept_removed or old.accept_removed)
    if not new.fresh:
        schedule = replace(schedule, file_edits=old.file_edits)
    schedules.replace_schedule(engine, schedule, new.scenarios)
    return schedule


def removal_warnings(engine: sa.Engine, old: Schedule, new: Schedule) -> list[str]:
    def axes(schedule: Schedule) -> set[tuple[str, str | None]]:
        spec = schedule.spec
        return {
            *(("scenario", scenario.name) for scenario in schedules.scenarios_of(engine, schedule)),
            *(("model", canonical(model)) for model in spec["models"]),
            *(("variant", variant) for variant in schedule.variant_names),
            *(("target", target) for target in spec["on"] or [None]),
        }

    if new.accept_removed or axes(old) <= axes(new) or not list_sweeps(engine, limit=1, name=old.name):
        return []
    return [
        "Its next sweep will lack cells that earlier ones had, and fail the gate. "
        f"If that is meant: `toolsoak schedule update {shlex.quote(old.name)} --accept-removed`."
    ]


def schedule_warnings(engine: sa.Engine, plan: Plan) -> list[str]:
    warnings = plan.warnings + unserved(engine, plan.spec)
    if plan.spec.seed is not None:
        warnings.append("With a fixed seed every run repeats the same trials, so the history gains no evidence.")
    return warnings


def _planned(name: str, timing: Timing, reading: ScheduledSweep, notify: bool, next_due: datetime) -> Schedule:
    """Refuses now whatever would otherwise fail in the night."""
    if reading.spec.probe:
        raise InputError("A schedule is judged by whole trials, so it cannot probe. Use `submit --probe`.", "probe")
    document = plan_sweep(reading.spec, reading.scenarios).spec.to_stored()
    return Schedule(
        name=name,
        **asdict(timing),
        spec=document | {"name": name, "slots": DEFAULT_SLOTS},
        scenario_hashes=[scenario.hash for scenario in reading.scenarios],
        source=reading.source,
        notify=notify,
        next_due=next_due,
    )


def _as_first_stored(schedule: Schedule) -> dict[str, Any]:
    """An upgrade must not change what its nights measure."""
    return {"slots": {}} | {key: schedule.spec[key] for key in ("slots", "defaults") if key in schedule.spec}


def fire_due(engine: sa.Engine, at: datetime | None = None) -> list[int]:
    """Create the sweeps that are due at that moment, or now, and return the ids of those that this call created."""
    present = at or current_time(engine)
    fired: list[int] = []
    broken = []
    for schedule in schedules.list_schedules(engine):
        try:
            fired += _fire(engine, schedule, present) if schedule.next_due <= present else []
        except (InputError, ValueError, LookupError) as error:  # written by another version; the others must still run
            broken.append(f"Cannot start the schedule '{schedule.name}': {excerpt(str(error), 300)}")
            with suppress(sa.exc.IntegrityError):  # it is on record already
                save_failed_start(engine, schedule.spec, broken[-1], schedule.name, schedule.next_due)
    if broken and not fired:
        raise ToolsoakError(f"{' '.join(broken)} Mend it with `toolsoak schedule update`.")
    return fired


def _fire(engine: sa.Engine, schedule: Schedule, present: datetime) -> list[int]:
    """Each step can be repeated, so a worker may die between any two."""
    timing = timing_of(schedule)
    *missed, due = timing.dues(schedule.next_due, present)
    spec, scenarios = SweepSpec.from_stored(schedule.spec), schedules.scenarios_of(engine, schedule)
    for unfinished in schedules.open_runs(engine, schedule.name, due):
        expire(engine, unfinished)
    fired = []
    with suppress(sa.exc.IntegrityError):  # another worker was first
        # If its end has passed already, it expires untouched, and so a missed night is on record.
        sweep = create_sweep(
            engine,
            spec,
            scenarios,
            for_resume=_as_first_stored(schedule),
            schedule=schedule.name,
            due_at=due,
            expires_at=timing.end_of(due),
            missed_runs=len(missed),
            accept_removed=schedule.accept_removed,
        )
        fired.append(sweep.id)
    schedules.advance(engine, schedule, timing.next_due(due))
    if fired:
        check_files(engine, schedule)  # for the fleet's page, which reads no file
    return fired
