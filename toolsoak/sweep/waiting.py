"""When a trial is run again without spending an attempt, because the server kept it waiting."""

from dataclasses import dataclass

from toolsoak.agent.server_watch import MAYBE_WAITED
from toolsoak.checks.limits import outside_fault
from toolsoak.outcome import Outcome, Verdict
from toolsoak.transcript import Transcript

MAX_WAITS = 8
# A prompt that takes longer than the time limit looks the same every time, so this gives up sooner.
MAX_DOUBTFUL_WAITS = 2


@dataclass(frozen=True)
class Wait:
    reason: str
    most: int
    """How often one trial is run again for this. After that its verdict stands."""


def pause_asked(transcript: Transcript) -> float | None:
    """In seconds, where the trial ended on a server that was busy or loading. It may be 0."""
    fault = outside_fault(transcript)
    return fault.retry_after if fault else None


def wait_in(transcript: Transcript, verdict: Verdict) -> Wait | None:
    if verdict.outcome is Outcome.INFRA_ERROR and pause_asked(transcript) is not None:
        return Wait(verdict.reason, MAX_WAITS)
    out_of_time = verdict.outcome is Outcome.TOO_SLOW or verdict.cut_by == "seconds"
    right_until_then = verdict.first_bad_step == verdict.step
    if out_of_time and right_until_then and (reason := transcript.observations.get(MAYBE_WAITED)):
        return Wait(reason, MAX_DOUBTFUL_WAITS)
    return None
