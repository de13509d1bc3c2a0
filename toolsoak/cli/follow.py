"""Showing a sweep while it runs, on stderr, and its report when it ends."""

import time
from collections.abc import Iterable
from typing import Self

import click
import sqlalchemy as sa
from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from toolsoak.choose.findings import SweepFindings
from toolsoak.choose.search import search_verdict
from toolsoak.cli.result_options import as_document
from toolsoak.cli.sweep_options import warn
from toolsoak.cli.terminal import LOG_SECONDS, console
from toolsoak.errors import ToolsoakError, UnavailableError
from toolsoak.gate.nights import night_of_sweep
from toolsoak.nightly.roles import record_roles
from toolsoak.render.gate import describe_gate
from toolsoak.render.notes import describe_shortfall, notes_on
from toolsoak.render.progress import describe_search, describe_status
from toolsoak.render.recommendation import recommendation
from toolsoak.render.terminal.nights import print_gate
from toolsoak.render.terminal.report import print_report
from toolsoak.render.terminal.verdict import print_findings, print_recommendation
from toolsoak.report.caveats import shortfall_of
from toolsoak.report.names import subject_name
from toolsoak.store.schedules import list_schedules
from toolsoak.store.sweeps import Sweep, expire, find_sweep
from toolsoak.sweep.status import Status, sweep_status, wait_warning
from toolsoak.text import excerpt


class ProgressDisplay:
    """A live bar on a terminal. Anywhere else, a plain line now and then."""

    def __init__(self) -> None:
        self._console = console(stderr=True)
        self._live = Live(console=self._console, auto_refresh=False, transient=True, redirect_stdout=False)
        self._log_at = time.monotonic() + LOG_SECONDS

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._live.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._live.stop()

    def show(self, engine: sa.Engine, status: Status, latest: str = "") -> None:
        if not self._console.is_interactive and time.monotonic() < self._log_at:
            return
        done, left, text = status.progress.total - status.progress.left, status.progress.left, describe_status(status)
        if search := status.sweep.search:
            verdict = search_verdict(engine, status.sweep, search, search.goal, None)
            if found := verdict.search:
                proven = subject_name(verdict.choice.subject) if verdict.choice else None
                done, left, text = found.trials, found.trials_left or 0, describe_search(found, proven)
        if self._console.is_interactive:
            row = Table.grid(padding=(0, 2))
            row.add_row(ProgressBar(done + left, done, width=24), Text(text))
            self._live.update(Group(row, Text(excerpt(latest, self._console.width), "dim")), refresh=True)
        else:
            self._console.print(Text(text), soft_wrap=True)
            self._log_at = time.monotonic() + LOG_SECONDS


def wait_for_workers(engine: sa.Engine, sweep: Sweep, already_said: Iterable[str] = ()) -> None:
    """Follow a sweep to its end, through database outages too. Each obstacle is said once."""
    said = set(already_said)
    try:
        with ProgressDisplay() as display:
            while True:
                started = time.monotonic()
                try:
                    expire(engine)  # with no worker up, nobody else would end an overdue sweep
                    status = sweep_status(engine, sweep)
                    if status.sweep.finished_at:
                        return
                    display.show(engine, status)
                    news = [wait_warning(wait.reason) for wait in status.waits if wait.blocked]
                except UnavailableError as error:
                    news = [f"Still waiting. {error}"]
                warn(line for line in dict.fromkeys(news) if line not in said)
                said.update(news)
                time.sleep(pause_after(started))
    except KeyboardInterrupt:
        message = f"Stopped waiting. Sweep {sweep.id} goes on; `toolsoak cancel {sweep.id}` stops it."
        raise ToolsoakError(message) from None


def pause_after(started: float) -> float:
    """Counting a large sweep takes a while, so it is counted less often."""
    return min(10, max(0.4, 100 * (time.monotonic() - started)))


def _is_a_night(engine: sa.Engine, sweep: Sweep) -> bool:
    """Its user asks whether it passed the gate, and not which model to choose."""
    return sweep.spec.get("floor") is not None or any(each.name == sweep.name for each in list_schedules(engine))


def conclude(engine: sa.Engine, sweep: Sweep, *, stderr: bool = False, form: str = "table") -> None:
    """Print the report, or what a search found, and raise if the sweep did not do its job."""
    sweep = find_sweep(engine, sweep.id)
    record_roles(engine)
    findings = SweepFindings(engine, sweep)
    if sweep.search and not sweep.search.settles_all:
        found = recommendation(findings)
        if form == "json":
            click.echo(as_document(found), nl=False)
        else:
            print_recommendation(console(stderr=stderr), found)
        if found.choice:
            return
    elif _is_a_night(engine, sweep) and (night := night_of_sweep(engine, sweep)):
        screen = console(stderr=stderr)
        print_report(screen, findings)
        screen.print()
        gated, said = describe_gate(night), set(notes_on(findings.report))
        print_gate(screen, gated.model_copy(update={"notes": [note for note in gated.notes if note not in said]}))
    else:
        print_findings(console(stderr=stderr), findings)
    if shortfall := shortfall_of(engine, sweep):
        raise ToolsoakError(describe_shortfall(shortfall))
