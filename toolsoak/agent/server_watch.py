"""Asking after the server once a trial has gone wrong: was it down, and did it keep the model waiting?"""

import asyncio
import math
import time

from toolsoak.servers.protocol import FaultError, Server
from toolsoak.transcript import Fault, Reply, Transcript

MAYBE_WAITED = "maybe_waited"
"""The observation that a server was busy after the cut, with another client or still with this trial's prompt."""

_LISTING_SECONDS = 5
# Waiting counts from this share of the time limit, and never below what a busy host adds to any request.
_SHARE_OF_LIMIT = 0.1
_JITTER_SECONDS = 0.25
_WITHOUT = {"temperature": ("temperature", None), "logprobs": ("raw_tokens", False)}


class ServerWatch:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._cut_off = False
        self._quickest: dict[str, float] = {}
        """The least time that each model has taken to its first token."""

    async def before_trial(self, model: str, transcript: Transcript) -> None:
        """A server goes on with its prefill after the connection closes, and that is no trial's time."""
        if self._cut_off:
            await self._time_ping(model, transcript)

    def note_replies(self, model: str, transcript: Transcript) -> None:
        """Call it however the conversation ended. It also puts into the settings what the server refused."""
        left_out: set[str] = set()
        for reply in (turn.reply for turn in transcript.turns):
            self._quickest[model] = min(self._quickest.get(model, math.inf), reply.first_token_seconds or math.inf)
            self._cut_off |= reply.end in (None, "seconds", "bytes")
            left_out.update(reply.left_out)
        if left_out:
            in_effect = [changed for field, changed in _WITHOUT.items() if field in left_out]
            transcript.settings = transcript.settings.model_copy(update=dict(in_effect, left_out=sorted(left_out)))

    async def after_trial(self, model: str, transcript: Transcript) -> None:
        replies = [turn.reply for turn in transcript.turns]
        if replies and replies[-1].fault and replies[-1].fault.kind == "server_error":
            await self._confirm_health(model, transcript, replies[-1], replies[-1].fault)
        elif transcript.ending == "seconds":
            await self._rule_out_a_hang()
            await self._look_for_waiting(model, transcript, replies)

    async def _confirm_health(self, model: str, transcript: Transcript, reply: Reply, fault: Fault) -> None:
        """Only a server that fails a ping too is excused, since a retry could turn a failure into a pass."""
        try:
            await self._time_ping(model, transcript)
        except FaultError as error:
            also = "" if error.fault.message == fault.message else f" Then a ping failed: {error.fault.message}"
            reply.fault = error.fault.model_copy(update={"message": f"{fault.message.rstrip('.')}.{also}"})

    async def _rule_out_a_hang(self) -> None:
        """A busy server lists its models at once. A frozen one might thaw during the long wait for the ping."""
        try:
            async with asyncio.timeout(_LISTING_SECONDS):
                await self._server.models()
        except TimeoutError:
            raise FaultError(Fault(kind="transient", message=f"{self._server.url} stopped answering")) from None

    async def _look_for_waiting(self, model: str, transcript: Transcript, replies: list[Reply]) -> None:
        limit, last = transcript.settings.time_limit, replies[-1]
        ping = await self._time_ping(model, transcript)
        if transcript.fault or last.seconds - _silence(last) > limit / 2:
            return  # The time went to a tool, or to the model's own writing.
        much = max(_JITTER_SECONDS, _SHARE_OF_LIMIT * limit)
        if not self._is_slow(model, ping, transcript):
            told = sum(reply.seconds - reply.working_seconds for reply in replies if reply.working_seconds)
            if told >= much and last.seconds <= limit / 2:
                _excuse(transcript, f"its own timings show {told:.3g} s of waiting")
        elif sum(map(_silence, replies)) >= much:
            evidence = f"a one-token request after the cut took {ping:.3g} s"
            if last.first_token_seconds is not None or await self._stays_busy(model, transcript):
                _excuse(transcript, evidence)
            else:
                transcript.observations[MAYBE_WAITED] = f"The server was busy: {evidence}."

    async def _stays_busy(self, model: str, transcript: Transcript) -> bool:
        """The first ping may have waited for this trial's own prompt. A later one can only wait for another client."""
        for _ in range(2):
            await asyncio.sleep(_JITTER_SECONDS)
            if self._is_slow(model, await self._time_ping(model, transcript), transcript):
                return True
        return False

    def _is_slow(self, model: str, ping: float, transcript: Transcript) -> bool:
        """Against this model's usual pace, or against the limit where the server has been busy all along."""
        limit = transcript.settings.time_limit
        unusual = ping > 3 * self._quickest[model] and ping * len(transcript.turns) >= _SHARE_OF_LIMIT * limit
        return ping >= _JITTER_SECONDS and (unusual or ping >= limit / 4)

    async def _time_ping(self, model: str, transcript: Transcript) -> float:
        started = time.monotonic()
        await self._server.ping(model, transcript.settings.context)
        seconds, self._cut_off = time.monotonic() - started, False
        self._quickest[model] = min(self._quickest.get(model, math.inf), seconds)
        return seconds


def _silence(reply: Reply) -> float:
    return reply.seconds if reply.first_token_seconds is None else reply.first_token_seconds


def _excuse(transcript: Transcript, evidence: str) -> None:
    transcript.fault = Fault(
        kind="transient", message=f"the server was busy with other work: {evidence}", retry_after=0
    )
