"""When a trial is run again without spending an attempt, because the server kept it waiting."""

from dataclasses import dataclass

from toolsoak.agent.server_watch import MAYBE_WAITED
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
    pause: float = 0


def wait_in(transcript: Transcript, verdict: Verdict) -> Wait | None:
    fault = transcript.fault or (transcript.turns[-1].reply.fault if transcript.turns else None)
    if verdict.outcome is Outcome.INFRA_ERROR and fault and fault.retry_after is not None:
        return Wait(verdict.reason, MAX_WAITS, fault.retry_after)
    out_of_time = verdict.outcome is Outcome.TOO_SLOW or verdict.cut_by == "seconds"
    right_until_then = verdict.first_bad_step == verdict.step
    if out_of_time and right_until_then and (reason := transcript.observations.get(MAYBE_WAITED)):
        return Wait(reason, MAX_DOUBTFUL_WAITS)
    return None
