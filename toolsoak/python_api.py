"""Running a sweep and reading its results from Python. Import these from `toolsoak` itself."""

import asyncio
import warnings
from contextlib import aclosing
from pathlib import Path
from typing import TypedDict, Unpack

from toolsoak.analysis.cells import sweep_report
from toolsoak.analysis.shapes import SweepReport
from toolsoak.inference.connect import connect
from toolsoak.store.browse import Result, TrialFilter, list_results
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep
from toolsoak.store.transcripts import load_trial
from toolsoak.sweep.check import unpassable
from toolsoak.sweep.files import load_sweep
from toolsoak.sweep.hardware import gpu_behind
from toolsoak.sweep.local import plan_on, run_here
from toolsoak.sweep.plan import MAX_TRIALS
from toolsoak.sweep.submit import create_sweep
from toolsoak.transcript import Transcript


class Options(TypedDict, total=False):
    """The keys of a sweep file."""

    name: str
    models: list[str]
    scenarios: list[str | Path]
    variants: list[str]
    repetitions: int
    time_limit: float
    max_tokens: int
    context: int
    temperature: float
    raw_tokens: bool
    seed: int
    decide: float


def run_sweep(
    file: str | Path | None = None,
    *,
    server: str | None = None,
    database_url: str | None = None,
    **options: Unpack[Options],
) -> SweepReport:
    """Do as `toolsoak run` does, and return the report. Options beat the sweep file."""
    return asyncio.run(run_sweep_async(file, server=server, database_url=database_url, **options))


async def run_sweep_async(
    file: str | Path | None = None,
    *,
    server: str | None = None,
    database_url: str | None = None,
    **options: Unpack[Options],
) -> SweepReport:
    """`run_sweep` for code that already has an event loop, as a notebook does."""
    if isinstance(given := options.get("scenarios"), list):
        options["scenarios"] = [str(each) for each in given]
    spec, scenarios = load_sweep(file, options)
    engine = open_database(database_url)
    async with aclosing(await connect(server)) as connected:
        plan = await plan_on(connected, spec, scenarios)
        for warning in plan.warnings + await asyncio.to_thread(unpassable, scenarios):
            warnings.warn(warning, stacklevel=2)
        sweep = create_sweep(engine, plan.spec, scenarios, server=connected.url)
        await run_here(engine, connected, sweep, gpu=gpu_behind(connected.url))
    return sweep_report(engine, find_sweep(engine, sweep.id))


def read_report(sweep: int | str | None = None, *, database_url: str | None = None) -> SweepReport:
    """The report of the sweep with that id or name, or of the latest."""
    engine = open_database(database_url)
    return sweep_report(engine, find_sweep(engine, sweep))


def read_trials(sweep: int | str | None = None, *, database_url: str | None = None) -> list[Result]:
    """A sweep's finished trials, with the fields of the `results` view."""
    engine = open_database(database_url)
    return list_results(engine, TrialFilter(sweep_id=find_sweep(engine, sweep).id), MAX_TRIALS)


def read_transcript(trial_id: int, *, database_url: str | None = None) -> Transcript | None:
    """All that was said in one trial. None if it has not finished, or was pruned."""
    return load_trial(open_database(database_url), trial_id).transcript
