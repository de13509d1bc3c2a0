"""toolsoak run"""

import asyncio
import signal
import threading
import time
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import Any

import click
import sqlalchemy as sa

from toolsoak.cli.follow import ProgressDisplay, conclude, pause_after
from toolsoak.cli.sweep_options import (
    name_option,
    probe_option,
    read_sweep,
    server_options,
    sweep_options,
    until_option,
    warn,
)
from toolsoak.errors import ToolsoakError, UnavailableError
from toolsoak.render.progress import describe_cost
from toolsoak.runner.job import Attempted
from toolsoak.scenario.model import Scenario
from toolsoak.store.database import open_database
from toolsoak.store.queue import JobKind
from toolsoak.store.sweeps import Sweep, progress
from toolsoak.sweep.failed_start import preparing, starting
from toolsoak.sweep.placement import Placement
from toolsoak.sweep.search import SearchRequest
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.start import LocalRun
from toolsoak.sweep.status import sweep_status
from toolsoak.text import plural, printable


@click.command()
@sweep_options
@name_option
@probe_option
@until_option
@server_options("An inference server. Repeatable: each then runs the sweep. Default: the one on this machine.")
def command(
    servers: tuple[str, ...], model_map: tuple[str, ...], slots: tuple[str, ...], until: str | None, **options: Any
) -> None:
    """Run a sweep in this process, and print its report.

    SWEEP_FILE is a YAML file of these options, or the name of a built-in one. With no -m it takes every chat
    model that the server has. Ctrl-C loses nothing: `toolsoak resume` goes on.
    """
    with preparing(options["sweep_file"], options):
        spec, scenarios = read_sweep(**options)
    run_and_report(spec, scenarios, *servers, model_map=model_map, slots=slots, until=until)


def run_and_report(
    spec: SweepSpec,
    scenarios: Sequence[Scenario],
    *servers: str,
    model_map: Sequence[str] = (),
    slots: Sequence[str] = (),
    until: str | None = None,
    request: SearchRequest | None = None,
    earlier: Sweep | None = None,
    pull: bool = False,
    form: str = "table",
) -> None:
    """It runs where the `earlier` sweep did, if there is one."""

    async def start() -> None:
        with starting(engine := open_database(), spec):
            where = servers, model_map, slots
            placement = Placement.of(earlier, *where) if earlier else Placement.read(*where)
        async with LocalRun(engine, placement) as run:
            if pull:
                await run.pull(spec.models, lambda model: click.echo(printable(f"Pulling {model}."), err=True))
            sweep, plan = await run.create(spec, scenarios, warn, until, request)
            work = "a search" if plan.search else plural(plan.trials, "trial")
            size = f"{plural(len(plan.spec.models), 'model')}, {work}"
            click.echo(printable(f"Sweep {sweep.id}: {size}, seed {sweep.seed}, on {', '.join(run.urls)}"), err=True)
            if request and plan.search:
                click.echo(describe_cost(plan.search), err=True)
            await _follow(run, sweep, form)

    _until_signal(start())


def resume_and_report(engine: sa.Engine, sweep: Sweep, placement: Placement) -> None:
    async def start() -> None:
        async with LocalRun(engine, placement) as run:
            await _follow(run, sweep)

    _until_signal(start())


def _until_signal(work: Coroutine[Any, Any, None]) -> None:
    """asyncio turns Ctrl-C into a cancellation. SIGTERM and a closed terminal get the same."""

    async def main() -> None:
        task = asyncio.current_task()
        if task and threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores SIGHUP, and that stands
                    asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        await work

    try:
        asyncio.run(main())
    except asyncio.CancelledError:
        raise click.Abort from None


async def _follow(run: LocalRun, sweep: Sweep, form: str = "table") -> None:
    engine = run.engine
    try:
        with ProgressDisplay() as display:
            await run.finish(sweep, _Ticker(engine, sweep, display))
    except asyncio.CancelledError:
        raise _stopped(engine, sweep, "Interrupted.", form) from None
    except UnavailableError as error:
        raise _stopped(engine, sweep, f"{str(error).rstrip('.')}.", form) from None
    conclude(engine, sweep, form=form)


def _stopped(engine: sa.Engine, sweep: Sweep, cause: str, form: str) -> ToolsoakError:
    done = ""
    with suppress(UnavailableError):
        counts = progress(engine, sweep.id)
        done = f" with {counts.finished:,} of {plural(counts.finished + counts.left, 'trial')} done"
        if sweep.search:
            done = f" after {plural(counts.finished, 'trial')}"
        if counts.finished:
            with suppress(ToolsoakError):
                conclude(engine, sweep, form=form)
    return ToolsoakError(f"{cause}\nSweep {sweep.id} stopped{done}. `toolsoak resume {sweep.id}` runs the rest.")


class _Ticker:
    def __init__(self, engine: sa.Engine, sweep: Sweep, display: ProgressDisplay) -> None:
        self._engine, self._sweep, self._display = engine, sweep, display
        self._refresh("loading the first model")

    def __call__(self, attempted: Attempted) -> None:
        if time.monotonic() < self._due:
            return
        if attempted.claim.kind is JobKind.JUDGING:
            self._refresh(attempted.judgement)
        elif attempted.verdict:
            claim, again = attempted.claim, "" if attempted.ending == "recorded" else ", to be tried again"
            self._refresh(f"{claim.model}  {claim.scenario}  {claim.variant}: {attempted.verdict.outcome}{again}")

    def _refresh(self, latest: str) -> None:
        started = time.monotonic()
        self._display.show(self._engine, sweep_status(self._engine, self._sweep, running_here=True), latest)
        self._due = time.monotonic() + pause_after(started)
