"""Running a sweep and reading its results from Python. Import these from `toolsoak` itself."""

import asyncio
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from toolsoak.choose.findings import SweepFindings
from toolsoak.errors import InputError
from toolsoak.quantities import parse_size
from toolsoak.render.notes import with_notes
from toolsoak.render.recommendation import SearchReport, search_report
from toolsoak.report.cells import sweep_report
from toolsoak.report.shapes import SweepReport
from toolsoak.runner.slots import SlotCount
from toolsoak.store.browse import Result, TrialFilter, list_results
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep
from toolsoak.store.transcripts import load_trial
from toolsoak.sweep.check import unpassable
from toolsoak.sweep.failed_start import preparing
from toolsoak.sweep.files import load_sweep
from toolsoak.sweep.placement import Placement
from toolsoak.sweep.plan import MAX_TRIALS
from toolsoak.sweep.search import load_search
from toolsoak.sweep.start import LocalRun
from toolsoak.sweep.submit import submit_search
from toolsoak.transcript import Transcript

Slots = SlotCount | Mapping[str, SlotCount]
"""For every server, or by the server's name."""


def run_sweep(
    file: str | Path | None = None,
    *,
    server: str | Mapping[str, str] | None = None,
    model_map: Mapping[str, str] | None = None,
    slots: Slots | None = None,
    database_url: str | None = None,
    **options: Any,
) -> SweepReport:
    """Do as `toolsoak run` does, and return the report. `options` are the keys of a sweep file, and beat the file."""
    return asyncio.run(
        run_sweep_async(file, server=server, model_map=model_map, slots=slots, database_url=database_url, **options)
    )


async def run_sweep_async(
    file: str | Path | None = None,
    *,
    server: str | Mapping[str, str] | None = None,
    model_map: Mapping[str, str] | None = None,
    slots: Slots | None = None,
    database_url: str | None = None,
    **options: Any,
) -> SweepReport:
    """`run_sweep` for code that already has an event loop, as a notebook does."""
    with preparing(file, options, database_url):
        spec, scenarios = load_sweep(file, options)
        placement = _placement(server, model_map, slots)
    engine = open_database(database_url)
    _warn(await asyncio.to_thread(unpassable, scenarios))
    async with LocalRun(engine, placement) as run:
        sweep, _ = await run.create(spec, scenarios, _warn)
        await run.finish(sweep)
    return with_notes(sweep_report(engine, find_sweep(engine, sweep.id)))


def find_model(file: str | Path | None = None, **options: Any) -> SearchReport:
    """Do as `toolsoak find` does, and return what it found. `options` are those of `find_model_async`."""
    return asyncio.run(find_model_async(file, **options))


async def find_model_async(
    file: str | Path | None = None,
    *,
    reliability: float | None = None,
    overall: bool | None = None,
    max_memory: str | int | None = None,
    budget: str | int | None = None,
    server: str | Mapping[str, str] | None = None,
    model_map: Mapping[str, str] | None = None,
    slots: Slots | None = None,
    database_url: str | None = None,
    **options: Any,
) -> SearchReport:
    """`find_model` for code that already has an event loop."""
    if not isinstance(reliability, int | float | None):
        raise InputError(f"`reliability` is a number such as 0.9, not a {type(reliability).__name__}.", "reliability")
    limit, here = None if max_memory is None else parse_size(str(max_memory)), bool(server or model_map)
    spec, scenarios, request = load_search(
        file,
        here=here,
        has_slots=slots is not None,
        reliability=reliability,
        overall=overall,
        max_memory=limit,
        budget=budget,
        **options,
    )
    engine = open_database(database_url)
    _warn(await asyncio.to_thread(unpassable, scenarios))
    if spec.on:
        sweep, obstacles = submit_search(engine, spec, scenarios, request)
        _warn(obstacles)
        while not find_sweep(engine, sweep.id).finished_at:
            await asyncio.sleep(0.5)
    else:
        async with LocalRun(engine, _placement(server, model_map, slots)) as run:
            sweep, _ = await run.create(spec, scenarios, _warn, request=request)
            await run.finish(sweep)
    return read_search(sweep.id, database_url=database_url)


def _placement(
    server: str | Mapping[str, str] | None, model_map: Mapping[str, str] | None, slots: Slots | None
) -> Placement:
    counts = _pairs(slots) if isinstance(slots, Mapping | None) else [str(slots)]
    return Placement.read([server] if isinstance(server, str) else _pairs(server), _pairs(model_map), counts)


def _pairs(names: Mapping[str, object] | None) -> list[str]:
    if not isinstance(names, Mapping | None):
        raise InputError(f"`server` is a URL or a dict, and `model_map` a dict, not a {type(names).__name__}.")
    return [f"{name}={value}" for name, value in (names or {}).items()]


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)


def read_report(sweep: int | str | None = None, *, database_url: str | None = None) -> SweepReport:
    """The report of the sweep with that id or name, or of the latest."""
    engine = open_database(database_url)
    return with_notes(sweep_report(engine, find_sweep(engine, sweep)))


def read_search(sweep: int | str | None = None, *, database_url: str | None = None) -> SearchReport:
    """What a sweep of `find` has found so far."""
    engine = open_database(database_url)
    return search_report(SweepFindings(engine, find_sweep(engine, sweep)))


def read_trials(sweep: int | str | None = None, *, database_url: str | None = None) -> list[Result]:
    """A sweep's finished trials, with the fields of the `results` view."""
    engine = open_database(database_url)
    return list_results(engine, TrialFilter(sweep_id=find_sweep(engine, sweep).id), MAX_TRIALS)


def read_transcript(trial_id: int, *, database_url: str | None = None) -> Transcript | None:
    """All that was said in one trial. None if it has not finished, or was pruned."""
    return load_trial(open_database(database_url), trial_id).transcript
