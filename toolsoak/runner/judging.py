"""The job of having a sweep's judge read a trial."""

from collections.abc import Callable
from dataclasses import replace

from toolsoak.errors import InputError, ToolsoakError, describe_bug
from toolsoak.judge.connect import Judges
from toolsoak.outcome import Verdict
from toolsoak.runner.job import Attempted, Job, JobContext
from toolsoak.runner.steering import steer
from toolsoak.scenario.model import Scenario
from toolsoak.servers.protocol import FaultError
from toolsoak.store.answers import grade_with_answers
from toolsoak.store.judging import give_up_judging, record_judgement, stored_document
from toolsoak.store.queue import Claim
from toolsoak.store.requeue import release
from toolsoak.store.transcripts import read_transcript
from toolsoak.transcript import Transcript


class JudgingJob(Job):
    def __init__(self, context: JobContext, claim: Claim, model: str, judges: Judges) -> None:
        super().__init__(context, claim, model)
        self._judges, self._judge_is_ready = judges, False

    async def _work(self, on_server_free: Callable[[Transcript], None]) -> Attempted:
        claim = self.claim
        scenario = await self._context.in_thread(lambda: self._context.scenario(claim.scenario_hash))
        if (document := await self._context.in_thread(lambda: stored_document(self._engine, claim.trial_id))) is None:
            return await self._give_up("Its transcript has been pruned.")
        transcript = read_transcript(claim.trial_id, document)
        try:
            verdict = await self._unless_stopped(lambda: self._judge(scenario, transcript))
        except (FaultError, InputError) as error:
            return await self._after_fault(error)
        if verdict is None:
            return await self._hand_back()
        written = await self._write(lambda: record_judgement(self._engine, claim, transcript, verdict, steer))
        return Attempted(claim, "recorded" if written else "stale", verdict=verdict)

    async def _end_after_bug(self, error: Exception) -> Attempted:
        return await self._give_up(str(error) if isinstance(error, ToolsoakError) else f"{describe_bug(error)}.")

    async def _judge(self, scenario: Scenario, transcript: Transcript) -> Verdict:
        judge = await self._judges.ready(self.model, self.claim.judge_server)
        self._judge_is_ready = True
        await judge.read(scenario, transcript)
        return grade_with_answers(self._engine, scenario, transcript, self.claim.judge)

    async def _after_fault(self, error: FaultError | InputError) -> Attempted:
        fault = error.fault if isinstance(error, FaultError) else None
        passing = fault is not None and fault.kind == "transient"
        if fault and passing and self.claim.failures + 1 < self._times.attempts:
            times = replace(self._times, backoff=max(self._times.backoff, fault.retry_after or 0))
            await self._write(lambda: release(self._engine, self.claim, times, "infra_error"))
            return Attempted(self.claim, "retry", problem=str(error))
        # A judge that is missing or stays down would fail the sweep's other trials too.
        return await self._give_up(str(error), whole_sweep=passing or not self._judge_is_ready)

    async def _give_up(self, problem: str, *, whole_sweep: bool = False) -> Attempted:
        await self._write(lambda: give_up_judging(self._engine, self.claim, problem, steer, whole_sweep=whole_sweep))
        return Attempted(self.claim, "given_up", problem=problem)
