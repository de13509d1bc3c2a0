"""What it means when a limit or a fault ended the trial."""

from toolsoak.checks.calls import Mistake
from toolsoak.outcome import CutBy, Outcome, StuckIn
from toolsoak.text import excerpt
from toolsoak.transcript import Fault, Reply, Transcript

_WHERE = {
    "thinking": "was still thinking",
    "tool_call": "was still writing a tool call",
    "text": "was still writing text",
    "silent": "had sent nothing",
}
_UNSCORED = {
    "unsupported": Outcome.UNSUPPORTED,
    "context_overflow": Outcome.CONTEXT_OVERFLOW,
    "transient": Outcome.INFRA_ERROR,
    "permanent": Outcome.INFRA_ERROR,
}


def last_reply(transcript: Transcript) -> Reply:
    return transcript.turns[-1].reply if transcript.turns else Reply()


def outside_fault(transcript: Transcript) -> Fault | None:
    """The fault that ended the trial, unless it was the model's doing."""
    fault = transcript.fault or last_reply(transcript).fault
    return fault if fault and fault.kind in _UNSCORED else None


def cut_by(transcript: Transcript) -> CutBy | None:
    """What cut the last reply, if it counts as one that never finished."""
    reply = last_reply(transcript)
    if reply.end in ("tokens", "bytes", "repetition"):
        return reply.end
    if reply.fault and reply.fault.kind == "repetition":
        return "repetition"
    # A server that then failed its probe had hung, whatever the model was doing.
    if reply.end == "seconds" and reply.seconds > transcript.settings.time_limit / 2 and transcript.fault is None:
        return "seconds"
    return None


def never_finished(transcript: Transcript, cut: CutBy, stuck: StuckIn) -> Mistake:
    settings, reply = transcript.settings, last_reply(transcript)
    limit = {
        "tokens": f"at the cap of {settings.max_tokens:,} tokens",
        "bytes": f"at the cap of {settings.max_bytes:,} bytes",
        "repetition": "when the server stopped it for repeating one token",
        "seconds": f"after {reply.seconds:.3g} s, at the limit of {settings.time_limit:g} s",
    }[cut]
    tail = (reply.raw or reply.thinking + reply.text + "".join(call.unparsed or "" for call in reply.calls))[-200:]
    return Mistake(Outcome.NEVER_FINISHED, f"{_WHERE[stuck]} {limit}", "a reply that ends", tail and f"…{tail}")


def interruption(transcript: Transcript) -> Mistake | None:
    """Why a trial with nothing wrong in it did not reach its end."""
    if fault := outside_fault(transcript):
        return Mistake(_UNSCORED[fault.kind], f"could not be run: {excerpt(fault.message, 300)}")
    if last_reply(transcript).end == "context":
        size = f" of {transcript.settings.context:,} tokens" if transcript.settings.context else ""
        return Mistake(Outcome.CONTEXT_OVERFLOW, f"was cut short by a full context{size}")
    if transcript.ending == "seconds":
        return Mistake(Outcome.TOO_SLOW, f"ran past {transcript.settings.time_limit:g} s, with all right so far")
    return None


def slow_host(transcript: Transcript) -> bool:
    """Whether, at the pace measured in this trial, a reply could not have reached the token cap in time."""
    reply = last_reply(transcript)
    if reply.end != "seconds" or not reply.output_tokens or not reply.seconds:
        return False
    return reply.output_tokens / reply.seconds * transcript.settings.time_limit < transcript.settings.max_tokens
