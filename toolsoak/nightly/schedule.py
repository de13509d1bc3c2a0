"""Recurring sweeps. Every worker fires them, and the database lets only one sweep exist for each due time."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from toolsoak.errors import InputError, ToolsoakError
from toolsoak.scenario.catalog import find_builtin
from toolsoak.scenario.model import Scenario
from toolsoak.store import schedules
from toolsoak.store.clock import current_time
from toolsoak.store.schedules import Schedule
from toolsoak.store.sweeps import expire
from toolsoak.sweep.plan import Plan, plan_sweep
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.status import unserved
from toolsoak.sweep.submit import create_sweep
from toolsoak.sweep.timing import Timing
from toolsoak.text import excerpt


def timing_of(schedule: Schedule) -> Timing:
    return Timing(schedule.cron, schedule.timezone, schedule.until)


def add_schedule(
    engine: sa.Engine, name: str, timing: Timing, spec: SweepSpec, scenarios: Sequence[Scenario], *, notify: bool = True
) -> Schedule:
    if not (0 < len(name) <= 200 and name.isprintable()):
        raise InputError("A schedule's name has 1 to 200 printable characters.", "name")
    schedule = _planned(name, timing, spec, scenarios, notify, timing.next_due(current_time(engine)))
    schedules.insert_schedule(engine, schedule, scenarios)
    return schedule


def update_schedule(
    engine: sa.Engine, old: Schedule, timing: Timing, spec: SweepSpec, scenarios: Sequence[Scenario], *, notify: bool
) -> Schedule:
    """A run that is due and not yet fired stays due, unless the times change."""
    same_times = (timing.cron, timing.timezone) == (old.cron, old.timezone)
    next_due = old.next_due if same_times else timing.next_due(current_time(engine))
    schedule = _planned(old.name, timing, spec, scenarios, notify, next_due)
    schedules.replace_schedule(engine, schedule, scenarios)
    return schedule


def with_full_paths(spec: SweepSpec, base: Path) -> SweepSpec:
    """Its scenarios' paths are kept in full, so that an update finds them from any folder."""

    def in_full(reference: str) -> str:
        try:
            find_builtin([reference])
        except InputError:
            return str((base / Path(reference).expanduser()).absolute())
        return reference

    return spec.model_copy(update={"scenarios": [in_full(each) for each in spec.scenarios]})


def scenario_edits(old: Sequence[Scenario], new: Sequence[Scenario]) -> dict[str, list[str]]:
    """The names of the scenarios that an update edited, added and dropped."""
    before, after = ({scenario.name: scenario.hash for scenario in side} for side in (old, new))
    return {
        "edited": sorted(name for name in before.keys() & after if before[name] != after[name]),
        "added": sorted(after.keys() - before),
        "dropped": sorted(before.keys() - after),
    }


def schedule_warnings(engine: sa.Engine, plan: Plan) -> list[str]:
    warnings = plan.warnings + unserved(engine, plan.spec)
    if plan.spec.seed is not None:
        warnings.append("With a fixed seed every run repeats the same trials, so the history gains no evidence.")
    return warnings


def _planned(
    name: str, timing: Timing, spec: SweepSpec, scenarios: Sequence[Scenario], notify: bool, next_due: datetime
) -> Schedule:
    """Refuses now whatever would otherwise fail in the night."""
    document = plan_sweep(spec, scenarios).spec.to_stored()
    return Schedule(
        name=name,
        **asdict(timing),
        spec=document | {"name": name},
        scenario_hashes=[scenario.hash for scenario in scenarios],
        notify=notify,
        next_due=next_due,
    )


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
    if broken and not fired:
        raise ToolsoakError(f"{' '.join(broken)} Mend it with `toolsoak schedule update`.")
    return fired


def _fire(engine: sa.Engine, schedule: Schedule, present: datetime) -> list[int]:
    """Each step can be repeated, so a worker may die between any two."""
    timing = timing_of(schedule)
    *_, due = timing.dues(schedule.next_due, present)
    spec, scenarios = SweepSpec.from_stored(schedule.spec), schedules.scenarios_of(engine, schedule)
    for unfinished in schedules.open_runs(engine, schedule.name, due):
        expire(engine, unfinished)
    fired = []
    with suppress(sa.exc.IntegrityError):  # another worker was first
        # If its end has passed already, it expires untouched, and so a missed night is on record.
        sweep = create_sweep(engine, spec, scenarios, schedule=schedule.name, due_at=due, expires_at=timing.end_of(due))
        fired.append(sweep.id)
    schedules.advance(engine, schedule, timing.next_due(due))
    return fired
