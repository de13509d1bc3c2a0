"""The job of running a trial: run, store, grade, and then record it or put it back."""

from collections.abc import Callable

from toolsoak.agent.agent import Task
from toolsoak.checks.grade import grade
from toolsoak.checks.limits import outside_fault
from toolsoak.checks.second_try import TOKENS_BEFORE, tokens_written
from toolsoak.environments.toolbox import shares_state
from toolsoak.errors import describe_bug
from toolsoak.outcome import Outcome, Verdict
from toolsoak.runner.auto_slots import SAFE_SLOTS
from toolsoak.runner.job import Attempted, Job, JobContext
from toolsoak.runner.slots import why_crowded
from toolsoak.runner.steering import steer
from toolsoak.runner.timeouts import Excuse, ServerWatch, excuse_timeout
from toolsoak.servers.protocol import FaultError
from toolsoak.store.answers import catch_up, grade_with_answers
from toolsoak.store.queue import Claim
from toolsoak.store.record import record, save_transcript
from toolsoak.store.requeue import count_waits, release_crowded
from toolsoak.transcript import Transcript

MAX_WAITS = 8
"""How often a trial is run again for a busy server without spending an attempt. After that its verdict stands."""
# A prompt that takes longer than the time limit looks the same every time, so this gives up sooner.
MAX_DOUBTFUL_WAITS = 2


async def examine_server(watch: ServerWatch, model: str, transcript: Transcript, frozen: float = 0) -> Excuse | None:
    """Ask after the server if the trial ended in its error or ran out of time. Its fault goes into the transcript."""
    reply = transcript.turns[-1].reply if transcript.turns else None
    if reply and (fault := reply.fault) and fault.kind == "server_error":
        # Only a server that fails a ping too is excused, since a retry could turn a failure into a pass.
        try:
            await watch.time_ping(model, transcript.settings.context)
        except FaultError as error:
            also = "" if error.fault.message == fault.message else f" Then a ping failed: {error.fault.message}"
            reply.fault = error.fault.model_copy(update={"message": f"{fault.message.rstrip('.')}.{also}"})
    elif transcript.ending == "seconds":
        try:
            return await excuse_timeout(watch, model, transcript, frozen)
        except FaultError as error:
            transcript.ending, transcript.fault = "fault", error.fault
    return None


class TrialJob(Job):
    def __init__(self, context: JobContext, claim: Claim, model: str) -> None:
        super().__init__(context, claim, model)
        # After a failure too, since a trial that kills its process must not take the same others along again.
        self.alone = claim.crowded_tokens is not None or claim.failures > 0
        self._excuse: Excuse | None = None
        self._frozen = 0.0
        self._task: Task | Exception
        try:
            scenario, variant = context.scenario(claim.scenario_hash), context.variant(claim.variant_hash)
            overrides, defaults, self.sweep_takes_auto = context.sweep(claim.sweep_id)
            task = Task(scenario, model, variant, overrides, claim.seed, claim.probe_step, defaults=defaults)
            self._task, self.load = task, (model, task.chosen.context)
            self.alone = self.alone or shares_state(scenario)
            if scenario.mcp:  # each slot starts tool servers of its own, which take this host's memory
                self.most_auto_slots = SAFE_SLOTS
        except Exception as error:
            self._task = error  # `run` raises it, where it ends only this trial

    def share_server(self, jobs: int) -> None:
        super().share_server(jobs)
        if isinstance(self._task, Task):
            # A time limit for each trial there. With no cap, a server that hangs would go unnoticed for hours.
            self._task.clock.allow(min(jobs, SAFE_SLOTS))

    async def _work(self, on_server_free: Callable[[Transcript], None]) -> Attempted:
        if isinstance(task := self._task, Exception):
            raise task
        with self._context.guard(self.claim, task):
            transcript = await self._unless_stopped(lambda: self._converse(task))
        if transcript is None:
            return await self._hand_back()
        if not outside_fault(transcript):  # else the server may need a rest, or a check
            on_server_free(transcript)
        result = await self._write(lambda: self._store_and_grade(task, transcript))
        if isinstance(result, Attempted):
            return result
        # The trial's own server failed it.
        self._context.health.suspect(self.model, transcript.settings.context)
        retry = result.retry or not await self._context.health.serves(self.model)  # another worker may still have it
        return await self._write(lambda: self._conclude(transcript, result, retry=retry))

    async def _end_after_bug(self, error: Exception) -> Attempted:
        return await self._write(lambda: self._record(None, Verdict(Outcome.GRADER_ERROR, f"{describe_bug(error)}.")))

    async def _converse(self, task: Task) -> Transcript:
        watch, freezes = self._context.watch, self._context.freezes
        started = freezes.mark()
        transcript = await self._context.agent.run(task)
        transcript.slots = self.slots
        if self.claim.crowded_tokens:
            transcript.observations[TOKENS_BEFORE] = self.claim.crowded_tokens
        self._excuse = await examine_server(watch, self.model, transcript, freezes.longest_since(started))
        self._frozen = freezes.longest_since(started)
        return transcript

    def _store_and_grade(self, task: Task, transcript: Transcript) -> Attempted | Verdict:
        """Store, grade and record. It stops at a verdict for which the server has to be asked."""
        if not save_transcript(self._engine, self.claim, transcript):
            return Attempted(self.claim, "stale")
        with self._context.guard(self.claim, task):
            if self.claim.any_answers:
                verdict = grade_with_answers(self._engine, task.scenario, transcript, self.claim.judge)
            else:  # `catch_up` sees one that has come since
                verdict = grade(task.scenario, transcript)
        self._context.health.pause(_pause_asked(transcript) or 0)
        if verdict.outcome is Outcome.INFRA_ERROR:
            return verdict
        return self._conclude(transcript, verdict, retry=verdict.retry)

    def _conclude(self, transcript: Transcript, verdict: Verdict, *, retry: bool) -> Attempted:
        was_busy = verdict.outcome is Outcome.INFRA_ERROR and _pause_asked(transcript) is not None
        if excuse := self._why_run_again(transcript, verdict, was_busy=was_busy):
            if excuse.ending == "crowded":
                release_crowded(self._engine, self.claim, self._times, excuse.reason, tokens_written(transcript))
            else:
                self._release(excuse.ending, excuse.reason)
            return Attempted(self.claim, excuse.ending, transcript, verdict)
        if retry and not was_busy and self.claim.failures + 1 < self._times.attempts:
            self._release("infra_error", verdict.reason)
            return Attempted(self.claim, "retry", transcript, verdict)
        return self._record(transcript, verdict)

    def _why_run_again(self, transcript: Transcript, verdict: Verdict, *, was_busy: bool) -> Excuse | None:
        """These spend no attempt."""
        if self._frozen >= self._times.freeze:  # whatever its outcome, so that the second try favours no model
            return Excuse("frozen", f"The host stood still for {self._frozen:.1f} s.")
        if reason := why_crowded(transcript, verdict):
            return Excuse("crowded", reason)
        excuse = Excuse("waited", verdict.reason) if was_busy else self._excuse
        if not (excuse and (was_busy or excuse.covers(verdict))):
            return None
        most = MAX_WAITS if was_busy else MAX_DOUBTFUL_WAITS
        return None if excuse.ending == "waited" and count_waits(self._engine, self.claim) >= most else excuse

    def _record(self, transcript: Transcript | None, verdict: Verdict) -> Attempted:
        written = record(self._engine, self.claim, transcript, verdict, steer)
        catch_up(self._engine, self.claim.trial_id, verdict, self.claim.judge, steer)
        return Attempted(self.claim, "recorded" if written else "stale", transcript, verdict)


def _pause_asked(transcript: Transcript) -> float | None:
    """In seconds, where the trial ended on a server that was busy or loading. It may be 0."""
    fault = outside_fault(transcript)
    return fault.retry_after if fault else None
