"""--slots: the jobs that share one server, and when sharing may have decided a verdict."""

import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from toolsoak.checks.limits import outside_fault
from toolsoak.checks.redone import own_seconds
from toolsoak.errors import InputError
from toolsoak.outcome import Outcome, Verdict
from toolsoak.runner.auto_slots import MAX_SLOTS, AutoSlots, SharedClock
from toolsoak.runner.job import Job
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
    # Slots may share one context.
    if outside_fault(transcript) and verdict.outcome in (Outcome.INFRA_ERROR, Outcome.CONTEXT_OVERFLOW):
        return f"{beside}: {verdict.reason}"
    return None


@dataclass
class _Usage:
    round: int
    """Of its model's `AutoSlots`."""
    joined_at: float
    shared_clock: float
    share: float = 1.0
    """Its part of the server while it was there."""


class Slots:
    def __init__(self, count: SlotCount) -> None:
        self.jobs: list[Job] = []
        self._fixed = None if count == "auto" else count
        self._auto: defaultdict[str, AutoSlots] = defaultdict(AutoSlots)
        self._model = ""
        self._clock = SharedClock()
        self._usage: dict[Job, _Usage] = {}

    @property
    def count(self) -> int:
        return self._fixed or self._auto[self._model].count

    @property
    def has_one_alone(self) -> bool:
        return bool(self.jobs) and self.jobs[0].alone

    def can_join(self, job: Job) -> bool:
        """Once a slot is free. Another context is as bad as another model: Ollama would load it anew."""
        return not self.jobs or not (job.alone or self.has_one_alone or job.load != self.jobs[0].load)

    def join(self, job: Job) -> bool:
        if not self.can_join(job) or len(self.jobs) >= self.count:
            return False
        self._model = job.model
        self.jobs.append(job)
        self._usage[job] = _Usage(self._auto[job.model].round, time.monotonic(), self._clock.read(len(self.jobs)))
        for each in self.jobs:
            each.share_server(len(self.jobs))
        return True

    def leave(self, job: Job) -> None:
        if job in self.jobs:
            self.jobs.remove(job)
            usage, shared = self._usage[job], self._clock.read(len(self.jobs))
            usage.share = (shared - usage.shared_clock) / max(time.monotonic() - usage.joined_at, 1e-9)

    def learn(self, job: Job, transcript: Transcript | None, *, crowded: bool) -> None:
        """Call it once for each job that has left."""
        usage, auto = self._usage.pop(job), self._auto[job.model]
        if self._fixed or transcript is None or usage.round != auto.round:
            return
        if crowded:
            auto.note_crowding()
        elif job.slots == auto.count and transcript.ending != "fault":
            tokens = sum(turn.reply.output_tokens or 1 for turn in transcript.turns)
            auto.note(tokens, transcript.seconds * usage.share)
