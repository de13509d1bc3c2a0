"""--slots: the jobs that share one server, and when sharing may have decided a verdict."""

import time
from typing import Literal

import sqlalchemy as sa

from toolsoak.checks.limits import outside_fault
from toolsoak.checks.second_try import own_seconds
from toolsoak.errors import InputError
from toolsoak.outcome import Outcome, Verdict
from toolsoak.runner.auto_slots import MAX_SLOTS, AutoSlots, Meter
from toolsoak.runner.job import Job
from toolsoak.runner.timeouts import ServerWatch
from toolsoak.store.slots import recall_slots, remember_slots
from toolsoak.text import excerpt
from toolsoak.transcript import Transcript

SlotCount = int | Literal["auto"]
SLOTS_HELP = f"Trials at once, up to {MAX_SLOTS}, for a server that batches; auto takes as many as make it faster."


def read_slots(given: object) -> SlotCount:
    text = str(given).strip().lower()
    if text == "auto":
        return "auto"
    if not (text.isdecimal() and len(text) < 9 and 1 <= int(text) <= MAX_SLOTS):
        raise InputError(f"--slots takes a number from 1 to {MAX_SLOTS}, or auto, not '{excerpt(text)}'.", "slots")
    return int(text)


def why_crowded(transcript: Transcript, verdict: Verdict) -> str | None:
    """Why a trial that did not run out of time has to be run again alone.

    Any other failure stands, since a second try could turn it into a pass.
    """
    if transcript.slots == 1 or not transcript.turns:
        return None
    beside, limit = f"With {transcript.slots} trials on the server", transcript.settings.time_limit
    if verdict.outcome in (Outcome.PASS, Outcome.UNDECIDED) and own_seconds(transcript) > limit:
        return f"{beside}, it ended only after its limit of {limit:g} s."
    # Slots may share one context, but each of Ollama's has its own.
    shared = not (transcript.identity and transcript.identity.backend == "ollama")
    overflowed = shared and verdict.outcome is Outcome.CONTEXT_OVERFLOW
    if outside_fault(transcript) and (overflowed or verdict.outcome is Outcome.INFRA_ERROR):
        return f"{beside}: {verdict.reason}"
    return None


class Slots:
    """With no count given it is `auto`, for the sweeps that were stored with that."""

    def __init__(self, count: SlotCount | None, watch: ServerWatch) -> None:
        self.jobs: list[Job] = []
        self._given, self._watch = count, watch
        self._auto: dict[str, AutoSlots] = {}
        self._last: Job | None = None
        self._joined_at: dict[Job, int | None] = {}
        """The count when each joined. None if it ran alone or loaded the model, which spoils a measurement."""
        self._busy_seconds, self._changed_at = 0.0, 0.0

    @property
    def count(self) -> int:
        """For the model that ran last."""
        if isinstance(self._given, int):
            return self._given
        auto = self._last and self._auto.get(self._last.model)
        return min(auto.count, *map(self._most_for, self.jobs), MAX_SLOTS) if auto else 1

    @property
    def has_one_alone(self) -> bool:
        return bool(self.jobs) and self.jobs[0].alone

    def recall(self, engine: sa.Engine, server: str, model: str) -> None:
        """Call it off the event loop, before a trial of that model joins."""
        if not isinstance(self._given, int) and model not in self._auto:
            self._auto[model] = AutoSlots(recall_slots(engine, server, model))

    def remember(self, engine: sa.Engine, server: str) -> None:
        """Call it off the event loop, now and then."""
        for model, auto in self._auto.items():
            if auto.best:
                remember_slots(engine, server, model, auto.best)
                auto.best = None

    def can_join(self, job: Job) -> bool:
        """Once a slot is free. Another context is as bad as another model: Ollama would load it anew."""
        return not self.jobs or not (job.alone or self.has_one_alone or job.load != self.jobs[0].load)

    def join(self, job: Job) -> bool:
        if not self.can_join(job) or len(self.jobs) >= min(self.count, self._most_for(job)):
            return False
        meter, self._joined_at[job] = self._read_meter(), None
        if (auto := self._auto.get(job.model)) and not job.alone and self._last and self._last.load == job.load:
            self._joined_at[job] = auto.count
            auto.note_start(meter)
        self._last = job
        self.jobs.append(job)
        for each in self.jobs:
            each.share_server(len(self.jobs))
        return True

    def leave(self, job: Job, transcript: Transcript | None) -> None:
        """It no longer needs the server."""
        if job not in self.jobs:
            return
        meter, auto = self._read_meter(), self._auto.get(job.model)
        self.jobs.remove(job)
        if auto is None or transcript is None or transcript.ending in ("fault", "seconds"):
            return
        headroom = transcript.settings.time_limit / max(transcript.seconds, 1e-9)
        if not auto.has_baseline:
            if self._most_for(job) > 1:
                auto.note_baseline(*_paces(transcript), headroom)
        elif self._joined_at[job] is None:
            auto.measure_again()
        elif job.slots >= auto.count:
            auto.note_end(meter, headroom)

    def forget(self, job: Job, *, crowded: bool) -> None:
        """Call it once for each job that has ended."""
        self.leave(job, None)
        joined_at, auto = self._joined_at.pop(job), self._auto.get(job.model)
        if auto and crowded and joined_at == auto.count:
            auto.note_crowding()

    def _most_for(self, job: Job) -> int:
        if isinstance(self._given, int):
            return self._given
        return job.most_auto_slots if self._given or job.sweep_takes_auto else 1

    def _read_meter(self) -> Meter:
        present = time.monotonic()
        self._busy_seconds += present - self._changed_at if self.jobs else 0
        self._changed_at = present
        return Meter(self._watch.output_tokens, self._busy_seconds)


def _paces(transcript: Transcript) -> tuple[float, float]:
    """Tokens a second: in all, and in its later replies if they were quicker, with the prompt in the cache."""
    replies = [turn.reply for turn in transcript.turns[transcript.given_turns :]]
    tokens = [reply.output_tokens or 1 for reply in replies]
    whole = sum(tokens) / max(transcript.seconds, 1e-9)
    later = sum(tokens[1:]) / max(transcript.seconds - sum(reply.seconds for reply in replies[:1]), 1e-9)
    return whole, max(whole, later)
