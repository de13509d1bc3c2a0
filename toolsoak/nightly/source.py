"""Where a schedule was read from, and whether its copy is still what would be read today."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from toolsoak.errors import InputError, UnavailableError
from toolsoak.scenario.catalog import find_builtin
from toolsoak.scenario.model import Scenario
from toolsoak.store.schedules import Schedule, note_file_edits, scenarios_of
from toolsoak.sweep.files import load_sweep
from toolsoak.sweep.plan import plan_sweep
from toolsoak.sweep.spec import SweepSpec
from toolsoak.variants.files import names_a_file

Edits = dict[str, list[str]]
"""The names of the scenarios that were `edited`, `added` and `dropped`, and the sweep's `settings` that differ."""


@dataclass(frozen=True)
class ScheduledSweep:
    spec: SweepSpec
    scenarios: Sequence[Scenario]
    source: dict[str, Any] | None = None
    fresh: bool = True
    """False for a schedule's own copy."""


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, (), [])}


def read_source(file: str | None, options: Mapping[str, Any], old: Schedule | None = None) -> ScheduledSweep:
    """Without a file, the old schedule's file and options hold, under the new options."""
    given = given_options(options)
    if "scenarios" in given:
        given["scenarios"] = [_in_full(each, Path()) for each in given["scenarios"]]
    if "variants" in given:
        given["variants"] = [_absolute(each, Path()) if names_a_file(each) else each for each in given["variants"]]
    if file is None and old and old.source:
        file, given = old.source["file"], old.source["options"] | given
    elif file and os.path.isfile(path := _absolute(file, Path())):  # noqa: PTH113 (this one never raises)
        file = path
    spec, scenarios = load_sweep(file, given, SweepSpec.from_stored(old.spec) if old and not file else None)
    paths = [_in_full(each, Path(file or "").parent) for each in spec.scenarios]
    return ScheduledSweep(spec.model_copy(update={"scenarios": paths}), scenarios, {"file": file, "options": given})


def copy_of(engine: sa.Engine, schedule: Schedule) -> ScheduledSweep:
    return ScheduledSweep(
        SweepSpec.from_stored(schedule.spec), scenarios_of(engine, schedule), schedule.source, fresh=False
    )


def edits_to(engine: sa.Engine, schedule: Schedule, new: ScheduledSweep) -> Edits:
    old = copy_of(engine, schedule)
    before, after = old.spec.model_dump(), plan_sweep(new.spec, new.scenarios).spec.model_dump()
    settings = [key for key in after if key not in ("name", "scenarios") and before[key] != after[key]]
    return _without_empty(_scenario_edits(old.scenarios, new.scenarios) | {"settings": settings})


def check_files(engine: sa.Engine, schedule: Schedule) -> tuple[Edits, str | None]:
    """What an update on this machine would change, and why that is only partly known, if it is."""
    try:
        edits = edits_to(engine, schedule, read_source(None, {}, schedule))
    except InputError as error:
        return known_edits(engine, schedule), str(error)
    if edits != (schedule.file_edits or {}):
        with suppress(UnavailableError):  # a database that may only be read
            note_file_edits(engine, schedule, edits)
    return edits, None


def known_edits(engine: sa.Engine, schedule: Schedule) -> Edits:
    """Reads none of the user's files, so the API may ask: built-in scenarios as they are, files as last checked."""
    references = schedule.spec.get("scenarios", [])
    builtin = [each for each in references if _is_builtin(each)]
    try:
        edits = _scenario_edits(scenarios_of(engine, schedule), find_builtin(builtin))
    except InputError:  # written by another version
        return schedule.file_edits or {}
    if builtin != references:
        edits["dropped"] = []  # they may be the files'
    for kind, names in (schedule.file_edits or {}).items():
        edits[kind] = sorted({*edits.get(kind, ()), *names})
    return _without_empty(edits)


def _scenario_edits(old: Sequence[Scenario], new: Sequence[Scenario]) -> Edits:
    before, after = ({scenario.name: scenario.hash for scenario in side} for side in (old, new))
    return {
        "edited": sorted(name for name in before.keys() & after if before[name] != after[name]),
        "added": sorted(after.keys() - before),
        "dropped": sorted(before.keys() - after),
    }


def _without_empty(edits: Edits) -> Edits:
    return {kind: names for kind, names in edits.items() if names}


def _is_builtin(reference: str) -> bool:
    try:
        find_builtin([reference])
    except InputError:
        return False
    return True


def _in_full(reference: str, base: Path) -> str:
    """Paths are kept in full, so that an update finds them from any folder."""
    is_there = os.path.exists(_absolute(reference.partition("#")[0], base))  # noqa: PTH110 (this one never raises)
    return _absolute(reference, base) if is_there and not _is_builtin(reference) else reference


def _absolute(reference: str, base: Path) -> str:
    return str((base / os.path.expanduser(reference)).absolute())  # noqa: PTH111 (this one never raises)
