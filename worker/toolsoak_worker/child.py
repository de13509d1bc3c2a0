"""The child process, which runs the trials of all the worker's slots."""

import asyncio
import signal
import time
from contextlib import AbstractContextManager, suppress

from toolsoak.agent.agent import Task
from toolsoak.errors import UnavailableError
from toolsoak.outcome import Outcome
from toolsoak.runner.job import Attempted
from toolsoak.runner.runner import Runner
from toolsoak.servers.connect import connect
from toolsoak.servers.http_server import PING_SECONDS
from toolsoak.servers.protocol import LOAD_SECONDS, FaultError, Server
from toolsoak.store.queue import Claim, Claimant
from toolsoak.store.workers import Registration, Worker
from toolsoak.trial_settings import resolve_settings
from toolsoak_worker.log import describe, log
from toolsoak_worker.options import Options
from toolsoak_worker.server_models import storable
from toolsoak_worker.watchdog import Alarm

GRACE_SECONDS = 5
"""How long a child has, once told to stop, to hand its trials back."""
_STALL_SECONDS = 60
_ROW_SECONDS = 0.25


class Child:
    def __init__(self, registration: Registration, options: Options) -> None:
        self._registration, self._options = registration, options
        self._loop = asyncio.new_event_loop()
        self._alarm = Alarm(_STALL_SECONDS)
        self._server: Server | None = None
        self._runner: Runner | None = None
        self._work: asyncio.Task[None] | None = None
        self._row: Worker | None = None
        self._read_row_at = 0.0
        self._problem: str | None = None
        self.stopping = False
        signal.signal(signal.SIGTERM, lambda *_: self._stop())

    def run_trials(self) -> None:
        """Until there is none for now."""
        self._work = self._loop.create_task(self._run_trials())
        try:
            with suppress(asyncio.CancelledError, UnavailableError):  # the main process logs an outage
                self._loop.run_until_complete(self._work)
        finally:
            if self.stopping:
                signal.alarm(GRACE_SECONDS)

    def close(self) -> None:
        """Stop the tool servers that wait for another trial, and remove their folders."""
        self._loop.run_until_complete(self._close_runner())

    def _stop(self) -> None:
        """If the worker as a whole goes on, the alarm makes room for a new child."""
        if self.stopping:
            return
        self.stopping = True
        signal.alarm(GRACE_SECONDS)
        if self._work:
            self._loop.call_soon_threadsafe(self._work.cancel)

    async def _run_trials(self) -> None:
        self._read_row_at = 0.0
        with self._alarm.watching():
            try:
                while not self.stopping and await self._step():
                    pass
            finally:
                if self._runner:
                    await self._runner.hand_back()  # the loop is about to rest, and no trial may rest with it

    async def _step(self) -> bool:
        """Whether to go on."""
        try:
            row = await self._own_row()
            if self._runner and self._runner.busy:
                runner = self._runner
            elif row and row.backend:
                runner = await self._runner_for(row)
            else:
                return False
            names = row.models if row and row.backend else []
            attempted = await runner.step({name: self._options.served_name(name) for name in names})
        except FaultError as error:
            if self._report(storable(error)):
                log.warning("Not claiming trials. %s", error)
            return False
        if attempted is None:
            self._report(None)
        else:
            self._tell(attempted)
        return attempted is not None

    def _tell(self, attempted: Attempted) -> None:
        log.info("%s", describe(attempted))
        if attempted.verdict and attempted.verdict.outcome is Outcome.INFRA_ERROR:
            # Said now, because a server that hangs takes minutes to fail the check that comes next.
            self._report(storable(f"Checking the server after an error. {attempted.verdict.reason}"))

    async def _own_row(self) -> Worker | None:
        """Trials that are under way go on through an outage, with the row as it was."""
        if time.monotonic() >= self._read_row_at:
            try:
                self._row = await asyncio.to_thread(self._exchange_row)
                self._problem = self._row.problem if self._row else None
            except UnavailableError:
                if not (self._runner and self._runner.busy):
                    raise
            self._read_row_at = time.monotonic() + _ROW_SECONDS
        return self._row

    def _exchange_row(self) -> Worker | None:
        row = self._registration.read()
        if row and self._runner and row.slots != self._runner.slots.count:
            self._registration.update(slots=self._runner.slots.count)
        return row

    async def _runner_for(self, row: Worker) -> Runner:
        if self._runner and self._server and self._server.backend == row.backend:
            return self._runner
        await self._close_runner()
        self._server = await connect(self._options.server or row.server)
        claimant, options = Claimant(row.name, row.pool, row.gpu), self._options
        self._runner = Runner(
            self._registration.engine, self._server, claimant, options.times, self._guard, options.slots
        )
        return self._runner

    async def _close_runner(self) -> None:
        runner, server, self._runner, self._server = self._runner, self._server, None, None
        if runner and server:
            await runner.aclose()
            await server.aclose()

    def _guard(self, claim: Claim, task: Task) -> AbstractContextManager[None]:
        self._report(None)
        limit = resolve_settings(task.scenario, task.chosen, None).time_limit
        # Beside the model's time come that of the tools, and that of a first reply which is asked for again.
        return self._alarm.limit(lambda: LOAD_SECONDS + 2 * PING_SECONDS + (2 * task.clock.limits + 1) * limit)

    def _report(self, problem: str | None) -> bool:
        """Whether that is news."""
        if problem == self._problem:
            return False
        with suppress(UnavailableError):
            self._registration.report(problem)
        self._problem = problem
        return True
