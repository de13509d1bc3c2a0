"""The job of having a sweep's judge read a trial."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from toolsoak.errors import InputError, ToolsoakError, describe_bug
from toolsoak.judge.connect import Judges
from toolsoak.judge.read import Judged, judge_trial, store_answers
from toolsoak.runner.job import Attempted, Job, JobContext
from toolsoak.runner.steering import steer
from toolsoak.scenario.model import Scenario
from toolsoak.servers.protocol import FaultError
from toolsoak.store.answers import catch_up
from toolsoak.store.judging import give_up_judging, record_judgement, stored_transcript
from toolsoak.store.queue import Claim
from toolsoak.store.requeue import release
from toolsoak.transcript import Transcript


class JudgingJob(Job):
    def __init__(self, context: JobContext, claim: Claim, model: str, judges: Judges) -> None:
        super().__init__(context, claim, model)
        self._judges, self._name = judges, claim.judge or claim.model
        self._judge_works = False

    async def _work(self, on_server_free: Callable[[Transcript], None]) -> Attempted:
        claim = self.claim
        scenario = await self._context.in_thread(lambda: self._context.scenario(claim.scenario_hash))
        transcript = await self._context.in_thread(lambda: stored_transcript(self._engine, claim.trial_id))
        if transcript is None:
            return await self._give_up("Its transcript has been pruned.")
        try:
            judged = await self._unless_stopped(lambda: self._judge(scenario, transcript))
        except (FaultError, InputError) as error:
            return await self._after_fault(error)
        if judged is None:
            return await self._hand_back()
        return await self._write(lambda: self._record(judged))

    async def _end_after_bug(self, error: Exception) -> Attempted:
        return await self._give_up(str(error) if isinstance(error, ToolsoakError) else f"{describe_bug(error)}.")

    async def _judge(self, scenario: Scenario, transcript: Transcript) -> Judged:
        judge = await self._judges.get(self.model, self.claim.judge_server)
        try:
            return await judge_trial(self._engine, judge, self._name, scenario, transcript)
        except FaultError as error:
            if error.fault.kind != "transient":
                with suppress(FaultError):  # is it this trial that it cannot answer, or any?
                    await judge.check()
                    self._judge_works = True
            raise

    def _record(self, judged: Judged) -> Attempted:
        store_answers(self._engine, self._name, judged.answers, steer)
        written = record_judgement(self._engine, self.claim, judged.transcript, judged.verdict, steer)
        catch_up(self._engine, self.claim.trial_id, judged.verdict, self._name, steer)
        return Attempted(self.claim, "recorded" if written else "stale", verdict=judged.verdict)

    async def _after_fault(self, error: FaultError | InputError) -> Attempted:
        fault = error.fault if isinstance(error, FaultError) else None
        if fault and fault.kind == "transient" and self.claim.failures + 1 < self._times.attempts:
            times = replace(self._times, backoff=max(self._times.backoff, fault.retry_after or 0))
            await self._write(lambda: release(self._engine, self.claim, times, "infra_error"))
            return Attempted(self.claim, "retry", problem=str(error))
        # A judge that is missing, stays down or answers nothing would fail the sweep's other trials too.
        return await self._give_up(str(error), whole_sweep=not self._judge_works)

    async def _give_up(self, problem: str, *, whole_sweep: bool = False) -> Attempted:
        await self._write(lambda: give_up_judging(self._engine, self.claim, problem, steer, whole_sweep=whole_sweep))
        return Attempted(self.claim, "given_up", problem=problem)
