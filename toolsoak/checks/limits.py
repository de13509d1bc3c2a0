"""The check of how the trial ended: at a limit, or by a fault."""

from collections.abc import Iterator

from toolsoak.checks.finding import Finding
from toolsoak.checks.second_try import seconds_of_longer_try
from toolsoak.checks.trial import Trial
from toolsoak.dialects.raw import stuck_in
from toolsoak.outcome import CutBy, Outcome
from toolsoak.text import excerpt, plural
from toolsoak.transcript import Fault, Reply, Transcript
from toolsoak.wire.faults import how_to_raise_context

_WHERE = {
    "thinking": "was still thinking",
    "tool_call": "was still writing a tool call",
    "text": "was still writing text",
    "silent": "had sent nothing",
}
_OUTSIDE_FAULTS = {
    "unsupported": Outcome.UNSUPPORTED,
    "context_overflow": Outcome.CONTEXT_OVERFLOW,
    "transient": Outcome.INFRA_ERROR,
    "permanent": Outcome.INFRA_ERROR,
    "server_error": Outcome.SERVER_ERROR,
    "scenario": Outcome.SCENARIO_ERROR,
    "toolsoak": Outcome.GRADER_ERROR,
}


def check(trial: Trial) -> Iterator[Finding]:
    transcript, settings = trial.transcript, trial.transcript.settings
    if cut := cut_by(transcript):
        yield _never_finished(trial, cut)
    elif transcript.ending == "turns":
        what = f"was still to come when all {plural(settings.max_turns, 'turn')} were used up"
        yield Finding(Outcome.LOOP, trial.end, what)
    elif fault := outside_fault(transcript):
        what = "was failed by a healthy server" if fault.kind == "server_error" else "could not be run"
        what = f"{what}: {excerpt(fault.message, 300)}"
        what = _with_advice(what, transcript) if fault.kind == "context_overflow" else what
        yield Finding(_OUTSIDE_FAULTS[fault.kind], trial.end, what)
    elif last_reply(transcript).end == "context":
        size = f" of {settings.context:,} tokens" if settings.context else ""
        yield Finding(
            Outcome.CONTEXT_OVERFLOW, trial.end, _with_advice(f"was cut short by a full context{size}", transcript)
        )
    elif transcript.ending == "seconds":
        yield Finding(Outcome.TOO_SLOW, trial.end, f"ran past {settings.time_limit:g} s, with all right so far")
    elif transcript.ending == "lost":
        # Any earlier finding beats this one, so it shows only when the scenario or the grader has changed since.
        what = "was cut as lost, but as it is graded now it might have passed; `resume --retry-errors` runs it again"
        yield Finding(Outcome.SCENARIO_ERROR, trial.end, what)
    elif (seconds := seconds_of_longer_try(transcript)) > settings.time_limit:
        what = f"was in time only when run again; alone, its longer first try would have taken {seconds:.3g} s"
        yield Finding(Outcome.TOO_SLOW, trial.end, f"{what}, past the limit of {settings.time_limit:g} s")


def _with_advice(what: str, transcript: Transcript) -> str:
    identity = transcript.identity
    return f"{what.rstrip('.')}. {how_to_raise_context(identity.backend)}" if identity else what


def overflow_counts(trial: Trial) -> bool:
    """A logged agent gets this very context. And leaving out a reply that filled it would flatter a rambling model."""
    reply, context = last_reply(trial.transcript), trial.transcript.settings.context
    rambled = reply.end == "context" and context is not None and 2 * (reply.output_tokens or 0) > context
    return rambled or any(turn.expect.like for turn in trial.scenario.user_turns)


def last_reply(transcript: Transcript) -> Reply:
    turns = transcript.turns
    return turns[-1].reply if turns else Reply()


def outside_fault(transcript: Transcript) -> Fault | None:
    """The fault that ended the trial, unless it was the model's doing."""
    fault = transcript.fault or last_reply(transcript).fault
    return fault if fault and fault.kind in _OUTSIDE_FAULTS else None


def cut_by(transcript: Transcript) -> CutBy | None:
    """What cut the last reply, if it counts as one that never finished."""
    reply = last_reply(transcript)
    if reply.end in ("tokens", "bytes", "repetition"):
        return reply.end
    if reply.fault and reply.fault.kind == "repetition":
        return "repetition"
    # A server that then failed its ping had hung, whatever the model was doing.
    if reply.end == "seconds" and reply.seconds > transcript.settings.time_limit / 2 and transcript.fault is None:
        return "seconds"
    return None


def _never_finished(trial: Trial, cut: CutBy) -> Finding:
    settings, reply = trial.transcript.settings, last_reply(trial.transcript)
    limit = {
        "tokens": f"at the cap of {settings.max_tokens:,} tokens",
        "bytes": f"at the cap of {settings.max_bytes:,} bytes",
        "repetition": "when the server stopped it for repeating one token",
        "seconds": f"after {reply.seconds:.3g} s, at the limit of {settings.time_limit:g} s",
    }[cut]
    tail = (reply.raw or reply.thinking + reply.text + "".join(call.unparsed or "" for call in reply.calls))[-200:]
    what = f"{_WHERE[stuck_in(reply, trial.transcript.tools)]} {limit}"
    return Finding(Outcome.NEVER_FINISHED, trial.end, what, "a reply that ends", tail and f"…{tail}")


def slow_host(transcript: Transcript) -> bool:
    """Whether, at the pace measured in this trial, a reply could not have reached the token cap in time."""
    reply = last_reply(transcript)
    if reply.end != "seconds" or not reply.output_tokens or not reply.seconds:
        return False
    return reply.output_tokens / reply.seconds * transcript.settings.time_limit < transcript.settings.max_tokens
