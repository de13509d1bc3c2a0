"""One child process: it runs the trials."""

import asyncio
import signal
from contextlib import AbstractContextManager, suppress

from toolsoak.agent.agent import Task
from toolsoak.errors import UnavailableError
from toolsoak.inference.connect import connect
from toolsoak.inference.http_server import PING_SECONDS
from toolsoak.inference.protocol import LOAD_SECONDS, FaultError, Server
from toolsoak.outcome import Outcome
from toolsoak.scenario.limits import resolve_settings
from toolsoak.store.queue import Claim, Claimant
from toolsoak.store.workers import Registration, Worker
from toolsoak.sweep.judging import Judged
from toolsoak.sweep.trial import Attempted, Runner
from toolsoak_worker import backstop
from toolsoak_worker.log import describe, log
from toolsoak_worker.models import storable
from toolsoak_worker.options import Options

GRACE_SECONDS = 5
"""How long a child has, once told to stop, to hand its trial back."""
_STALL_SECONDS = 60


class Slot:
    def __init__(self, registration: Registration, options: Options) -> None:
        self._registration, self._options = registration, options
        self._loop = asyncio.new_event_loop()
        self._server: Server | None = None
        self._runner: Runner | None = None
        self._step: asyncio.Task[Attempted | Judged | None] | None = None
        self._problem: str | None = None
        self.stopping = False
        signal.signal(signal.SIGTERM, lambda *_: self._stop())

    def run_trial(self) -> bool:
        """Whether there was one."""
        self._step = self._loop.create_task(self._attempt())
        try:
            # The main process logs an outage of the database.
            with suppress(asyncio.CancelledError, UnavailableError):
                return self._loop.run_until_complete(self._step) is not None
            return False
        finally:
            if self.stopping:
                signal.alarm(GRACE_SECONDS)

    def close(self) -> None:
        """Stop the tool servers that wait for another trial, and remove their folder."""
        self._loop.run_until_complete(self._close_runner())

    def _stop(self) -> None:
        """If the worker as a whole goes on, the alarm makes room for a new child."""
        if self.stopping:
            return
        self.stopping = True
        signal.alarm(GRACE_SECONDS)
        if self._step:
            self._loop.call_soon_threadsafe(self._step.cancel)

    async def _attempt(self) -> Attempted | Judged | None:
        row = self._registration.read()
        if self.stopping or row is None or row.backend is None:
            return None
        self._problem = row.problem
        try:
            runner = await self._runner_for(row)
            attempted = await runner.step({name: self._options.served_name(name) for name in row.models})
        except FaultError as error:
            if self._report(storable(error)):
                log.warning("Not claiming trials. %s", error)
            return None
        if attempted is None:
            self._report(None)
            return None
        if isinstance(attempted, Judged):
            log.info("%s", attempted)
            return attempted
        log.info("%s", describe(attempted))
        if attempted.verdict and attempted.verdict.outcome is Outcome.INFRA_ERROR:
            # Said now, because a server that hangs takes minutes to fail the check that comes next.
            self._report(storable(f"Checking the server after an error. {attempted.verdict.reason}"))
        return attempted

    async def _runner_for(self, row: Worker) -> Runner:
        if self._runner and self._server and self._server.backend == row.backend:
            return self._runner
        server = await connect(self._options.server or row.server)
        await self._close_runner()
        claimant = Claimant(row.name, row.pool, row.gpu)
        runner = Runner(self._registration.engine, server, claimant, self._options.times, self._guard)
        self._server, self._runner = server, runner
        return runner

    async def _close_runner(self) -> None:
        if self._runner and self._server:
            await self._runner.aclose()
            await self._server.aclose()

    def _guard(self, claim: Claim, task: Task) -> AbstractContextManager[None]:
        self._report(None)
        time_limit = resolve_settings(task.scenario, task.chosen, None).time_limit
        # The limit counts twice, since a first reply is asked for again when the model turns out to think.
        return backstop.alarm(_STALL_SECONDS, LOAD_SECONDS + 2 * (PING_SECONDS + time_limit))

    def _report(self, problem: str | None) -> bool:
        """Whether that is news."""
        if problem == self._problem:
            return False
        self._registration.report(problem)
        self._problem = problem
        return True
