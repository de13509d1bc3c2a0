"""Having a sweep's judge read its passes, in batches, so that a box with one GPU seldom changes models."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import sqlalchemy as sa

from toolsoak.checks.grade import grade
from toolsoak.errors import ToolsoakError, UnavailableError, describe_bug
from toolsoak.judge.ask import Judge
from toolsoak.judge.connect import JUDGE_KEY_VARIABLE, is_own_judge_server, judge_on
from toolsoak.outcome import Verdict
from toolsoak.servers.connect import connect
from toolsoak.servers.link import server_key
from toolsoak.servers.names import canonical
from toolsoak.servers.protocol import FaultError, Server
from toolsoak.store import judging
from toolsoak.store.judging import Backlog, Reading
from toolsoak.store.queue import Claimant, QueueTimes
from toolsoak.store.scenarios import load_scenario
from toolsoak.store.transcripts import read_transcript

_SECONDS_BETWEEN_LOOKS = 1


@dataclass(frozen=True)
class Judged:
    """What came of giving one pass to the judge."""

    trial_id: int
    backlog: Backlog
    verdict: Verdict | None = None
    problem: str | None = None
    """Why there is no verdict."""

    def __str__(self) -> str:
        result = self.verdict.outcome if self.verdict else f"not judged. {self.problem}"
        return f"trial {self.trial_id}, read by {self.backlog.judge}: {result}"


class Judging:
    """The judging that one runner does between its trials. `server` is the runner's own."""

    def __init__(self, engine: sa.Engine, server: Server, claimant: Claimant, times: QueueTimes) -> None:
        self._engine, self._server, self._claimant, self._times = engine, server, claimant, times
        self._other_servers: dict[str, Server] = {}
        self._batch: tuple[int, Judge] | None = None
        """The sweep whose passes are being read, and its judge."""
        self._look_at = 0.0

    async def aclose(self) -> None:
        for server in self._other_servers.values():
            await server.aclose()

    async def step(self, models: Mapping[str, str], *, idle: bool) -> Judged | None:
        """Read one pass, if a batch is under way, or a sweep has nothing else to do, or the runner is `idle`."""
        if not (idle or self._batch or time.monotonic() >= self._look_at):
            return None
        self._look_at = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        under_way = self._batch and self._batch[0]
        backlogs = judging.backlogs(self._engine, self._claimant.sweep_id)
        for backlog in sorted(backlogs, key=lambda each: each.sweep_id != under_way):
            due = idle or backlog.sweep_id == under_way or not backlog.has_trials_to_run
            model = self._model_for(backlog, models) if due else None
            server = server_key(backlog.judge_server) if backlog.judge_server else self._claimant.server
            if model and (reading := judging.claim_reading(self._engine, backlog, self._times, server)):
                return await self._read_under_lease(reading, model)
        self._batch = None
        return None

    def waits(self, models: Mapping[str, str]) -> bool:
        """Whether a sweep lacks only its judge, who could be asked here once the trials under way have ended."""
        return any(
            not backlog.has_trials_to_run and (backlog.judge_server or canonical(backlog.judge) in models)
            for backlog in judging.backlogs(self._engine, self._claimant.sweep_id)
        )

    def _model_for(self, backlog: Backlog, models: Mapping[str, str]) -> str | None:
        """The judge's name on its server. None when this runner cannot ask it."""
        if backlog.judge_server:
            return backlog.judge
        return models.get(canonical(backlog.judge), backlog.judge if self._claimant.sweep_id else None)

    async def _read_under_lease(self, reading: Reading, model: str) -> Judged:
        heartbeat = asyncio.create_task(self._heartbeat(reading))
        judge = None
        try:
            judge = await self._ready_judge(reading.backlog, model)
            return Judged(reading.trial_id, reading.backlog, await self._read(reading, judge))
        except (asyncio.CancelledError, KeyboardInterrupt):
            with suppress(UnavailableError):  # then the lease runs out instead
                judging.postpone(self._engine, reading, 0)
            raise
        except Exception as error:
            if isinstance(error, UnavailableError) and not isinstance(error, FaultError):
                raise  # the database is down
            return self._failed(reading, error, judge_is_ready=judge is not None)
        finally:
            heartbeat.cancel()

    async def _ready_judge(self, backlog: Backlog, model: str) -> Judge:
        if not self._batch or self._batch[0] != backlog.sweep_id:
            judge = await judge_on(await self._server_at(backlog.judge_server), model)
            await judge.load()
            self._batch = backlog.sweep_id, judge
        return self._batch[1]

    async def _server_at(self, url: str | None) -> Server:
        if url is None:
            return self._server
        if url not in self._other_servers:
            # Whoever submits a sweep must not choose where a worker's key goes.
            trusted = self._claimant.sweep_id or is_own_judge_server(url)
            self._other_servers[url] = await connect(url, key_variable=JUDGE_KEY_VARIABLE if trusted else None)
        return self._other_servers[url]

    async def _read(self, reading: Reading, judge: Judge) -> Verdict:
        if reading.document is None:
            raise ToolsoakError("Its transcript has been pruned.")
        transcript = read_transcript(reading.trial_id, reading.document)
        with self._engine.connect() as connection:
            scenario = load_scenario(connection, reading.scenario_hash)
        await judge.read(scenario, transcript)
        verdict = grade(scenario, transcript)
        judging.record_reading(self._engine, reading, transcript, verdict)
        return verdict

    def _failed(self, reading: Reading, error: Exception, *, judge_is_ready: bool) -> Judged:
        problem = str(error) if isinstance(error, ToolsoakError) else f"{describe_bug(error)}."
        fault = error.fault if isinstance(error, FaultError) else None
        passing = fault is not None and fault.kind == "transient"
        if fault and passing and reading.tries < self._times.attempts:
            pause = fault.retry_after or self._times.backoff * 2.0 ** (reading.tries - 1)
            judging.postpone(self._engine, reading, pause)
            self._batch = None  # so that the next pass first sees whether the judge is there at all
            return Judged(reading.trial_id, reading.backlog, problem=f"It will be asked again. {problem}")
        judging.give_up_reading(self._engine, reading, problem, whole_backlog=not judge_is_ready)
        return Judged(reading.trial_id, reading.backlog, problem=problem)

    async def _heartbeat(self, reading: Reading) -> None:
        while True:
            await asyncio.sleep(self._times.lease / 8)
            with suppress(UnavailableError):
                judging.renew_reading(self._engine, reading, self._times)
