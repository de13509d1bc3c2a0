"""When a trial is run again without spending an attempt, because the server kept it waiting."""

from dataclasses import dataclass

from toolsoak.agent.server_watch import MAYBE_WAITED
from toolsoak.checks.limits import outside_fault
from toolsoak.checks.redone import own_seconds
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


def crowding_in(transcript: Transcript, verdict: Verdict, served_seconds: float) -> str | None:
    """Why the verdict may be due to our other slots, so that the trial has to be run again alone.

    Any other failure stands, since a second try could turn it into a pass.
    """
    if transcript.slots == 1 or not transcript.turns:
        return None
    beside, limit = f"With {transcript.slots} trials on the server", transcript.settings.time_limit
    last, fault = transcript.turns[-1].reply, outside_fault(transcript)
    if verdict.outcome is Outcome.PASS:
        return f"{beside}, it passed only after its limit of {limit:g} s." if own_seconds(transcript) > limit else None
    if verdict.outcome is Outcome.TOO_SLOW or verdict.cut_by == "seconds":
        served = max(served_seconds, last.seconds - (last.first_token_seconds or last.seconds))
        was_wrong = verdict.first_bad_step not in (None, verdict.step)
        return None if was_wrong or served > transcript.slots * limit / 2 else f"{beside}, it ran out of time."
    # Slots may share one context.
    if fault and verdict.outcome in (Outcome.INFRA_ERROR, Outcome.CONTEXT_OVERFLOW):
        return f"{beside}: {verdict.reason}"
    return None
