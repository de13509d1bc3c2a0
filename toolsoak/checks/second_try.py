"""A trial that was run again alone answers for the length of its first try, or a second throw could lift its rate."""

from toolsoak.transcript import Transcript

TOKENS_BEFORE = "tokens_before"
"""The observation of how much the model wrote in the attempt that shared the server."""


def tokens_written(transcript: Transcript) -> int:
    return sum(reply.output_tokens or 0 for turn in transcript.turns for reply in turn.replies)


def own_seconds(transcript: Transcript) -> float:
    """The model's time, less the waiting that the server's own timings show."""
    replies = (reply for turn in transcript.turns for reply in turn.replies)
    return sum(min(reply.seconds, reply.working_seconds or reply.seconds) for reply in replies)


def seconds_of_longer_try(transcript: Transcript) -> float:
    """What the first try would have taken at this one's pace. It is 0 unless that wrote more."""
    before: int = transcript.observations.get(TOKENS_BEFORE, 0)
    if not before or before <= (tokens := tokens_written(transcript)):
        return 0
    replies = (reply for turn in transcript.turns for reply in turn.replies)
    writing = sum(reply.seconds - (reply.first_token_seconds or reply.seconds) for reply in replies)
    return own_seconds(transcript) + (before - tokens) * writing / max(tokens, 1)
