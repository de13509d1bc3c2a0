"""The trials that are on one server now: which other may join them, and how many."""

import time
from collections import defaultdict
from dataclasses import dataclass

from toolsoak.agent.line import Line
from toolsoak.runner.slots import AutoSlots, SharedClock, SlotCount
from toolsoak.runner.trial import Attempt
from toolsoak.transcript import Transcript


@dataclass
class _Stay:
    round: int
    """Of its model's `AutoSlots`."""
    joined_at: float
    shared_clock: float
    share: float = 1.0
    """Its part of the server while it was there."""


class Sharing:
    def __init__(self, slots: SlotCount) -> None:
        self.trials: list[Attempt] = []
        self._fixed = None if slots == "auto" else slots
        self._auto: defaultdict[str, AutoSlots] = defaultdict(AutoSlots)
        self._model = ""
        self._clock, self._line = SharedClock(), Line()
        self._stays: dict[Attempt, _Stay] = {}

    @property
    def slots(self) -> int:
        return self._fixed or self._auto[self._model].count

    @property
    def has_one_alone(self) -> bool:
        return bool(self.trials) and self.trials[0].alone

    def can_join(self, attempt: Attempt) -> bool:
        """Once a slot is free. Another context is as bad as another model: Ollama would load it anew."""
        return not self.trials or not (attempt.alone or self.has_one_alone or attempt.load != self.trials[0].load)

    def join(self, attempt: Attempt) -> bool:
        if not self.can_join(attempt) or len(self.trials) >= self.slots:
            return False
        self._model, attempt.company.line = attempt.model, self._line
        self.trials.append(attempt)
        shared = self._clock.read(len(self.trials))
        self._stays[attempt] = _Stay(self._auto[attempt.model].round, time.monotonic(), shared)
        for each in self.trials:
            each.company.note(len(self.trials))
        return True

    def leave(self, attempt: Attempt) -> None:
        if attempt in self.trials:
            self.trials.remove(attempt)
            stay, shared = self._stays[attempt], self._clock.read(len(self.trials))
            stay.share = (shared - stay.shared_clock) / max(time.monotonic() - stay.joined_at, 1e-9)

    def learn(self, attempt: Attempt, transcript: Transcript | None, *, crowded: bool) -> None:
        """Call it once for each trial that has left."""
        stay, auto = self._stays.pop(attempt), self._auto[attempt.model]
        if self._fixed or transcript is None or stay.round != auto.round:
            return
        if crowded:
            auto.note_crowding()
        elif attempt.company.most == auto.count and transcript.ending != "fault":
            tokens = sum(turn.reply.output_tokens or 1 for turn in transcript.turns)
            auto.note(tokens, transcript.seconds * stay.share)
