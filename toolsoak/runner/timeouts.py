"""Was a time-out the model's fault? `excuse_timeout` says, from what the watches here have seen."""

import asyncio
import math
import threading
import time
from dataclasses import dataclass
from typing import Literal
from weakref import WeakKeyDictionary

from toolsoak.outcome import Outcome, Verdict
from toolsoak.servers.protocol import FaultError, Server
from toolsoak.transcript import Fault, Identity, Reply, Transcript
from toolsoak.wire.model import Request

_LISTING_SECONDS = 5
# Waiting counts from this share of the time limit, and never below what a busy host adds to any request.
_SHARE_OF_LIMIT = 0.1
_JITTER_SECONDS = 0.25
_TICK_SECONDS = 0.1


@dataclass(frozen=True)
class Excuse:
    """Why a trial that ran out of time is run again."""

    ending: Literal["frozen", "crowded", "waited"]
    reason: str

    def covers(self, verdict: Verdict) -> bool:
        """A model that had gone wrong before gets no second try."""
        out_of_time = verdict.outcome is Outcome.TOO_SLOW or verdict.cut_by == "seconds"
        return out_of_time and verdict.first_bad_step in (None, verdict.step)


async def excuse_timeout(watch: "ServerWatch", model: str, transcript: Transcript, frozen: float) -> Excuse | None:
    """None if the time was the model's own. Raises FaultError if the server surely took it.

    `frozen` is the longest that this host stood still. Call it from the trial's own task.
    """
    limit, slots = transcript.settings.time_limit, transcript.slots
    replies = [turn.reply for turn in transcript.turns]
    last = replies[-1]
    if frozen > limit / 2:
        return Excuse("frozen", f"The host stood still for {frozen:.1f} s.")
    await watch.rule_out_a_hang()
    ping, writing = await watch.time_ping(model, transcript.settings.context), last.seconds - _silence(last)
    doubt, much = None, max(_JITTER_SECONDS, _SHARE_OF_LIMIT * limit)
    if writing <= limit / 2:
        if not watch.is_slow(model, ping, transcript):
            told = sum(reply.seconds - reply.working_seconds for reply in replies if reply.working_seconds)
            if told >= much and last.seconds <= limit / 2:
                raise _busy(f"its own timings show {told:.3g} s of waiting")
        elif sum(map(_silence, replies)) >= much:
            evidence = f"a one-token request after the cut took {ping:.3g} s"
            if last.first_token_seconds is not None or await watch.stays_busy(model, transcript):
                raise _busy(evidence)
            doubt = Excuse("waited", f"The server was busy: {evidence}.")  # perhaps with this trial's own prompt
    if slots > 1 and max(watch.served_seconds, writing) <= slots * limit / 2:
        return Excuse("crowded", f"With {slots} trials on the server, it ran out of time.")
    return doubt


def _silence(reply: Reply) -> float:
    return reply.seconds if reply.first_token_seconds is None else reply.first_token_seconds


def _busy(evidence: str) -> FaultError:
    message = f"the server was busy with other work: {evidence}"
    return FaultError(Fault(kind="transient", message=message, retry_after=0))


class ServerWatch:
    """The server as the agent uses it. It notes each model's usual pace, its output, and our requests' order."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._cut_off = False
        self._quickest: dict[str, float] = {}
        """The least time that each model has taken to its first token."""
        self.output_tokens = 0
        self._order = RequestOrder()
        self._served = WeakKeyDictionary[object, float]()

    async def load(self, model: str, context: int | None) -> Identity:
        """A server goes on with its prefill after the connection closes, and that is no trial's time."""
        identity = await self._server.load(model, context)
        if self._cut_off:
            await self.time_ping(model, identity.context)
        return identity

    async def chat(self, request: Request, reply: Reply) -> None:
        sent, task = self._order.send(), asyncio.current_task()
        try:
            await self._server.chat(request, reply)
        finally:
            self._served[task] = self._order.end(sent, answered=reply.end == "stop")
            self.output_tokens += reply.output_tokens or 1
            self._note_pace(request.model, reply.first_token_seconds or math.inf)
            self._cut_off |= reply.end in (None, "bytes")

    @property
    def served_seconds(self) -> float:
        """For how long this task's last request is known not to have waited behind our others."""
        return self._served.get(asyncio.current_task(), 0.0)

    async def time_ping(self, model: str, context: int | None) -> float:
        started = time.monotonic()
        await self._server.ping(model, context)
        seconds, self._cut_off = time.monotonic() - started, False
        self._note_pace(model, seconds)
        return seconds

    async def rule_out_a_hang(self) -> None:
        """A busy server lists its models at once. A frozen one might thaw during the long wait for a ping."""
        try:
            async with asyncio.timeout(_LISTING_SECONDS):
                await self._server.models()
        except TimeoutError:
            raise FaultError(Fault(kind="transient", message=f"{self._server.url} stopped answering")) from None

    async def stays_busy(self, model: str, transcript: Transcript) -> bool:
        """The first ping may have waited for this trial's own prompt. A later one can only wait for another client."""
        for _ in range(2):
            await asyncio.sleep(_JITTER_SECONDS)
            if self.is_slow(model, await self.time_ping(model, transcript.settings.context), transcript):
                return True
        return False

    def is_slow(self, model: str, ping: float, transcript: Transcript) -> bool:
        """Against this model's usual pace, or against the limit where the server has been busy all along."""
        limit = transcript.settings.time_limit
        unusual = ping > 3 * self._quickest[model] and ping * len(transcript.turns) >= _SHARE_OF_LIMIT * limit
        return ping >= _JITTER_SECONDS and (unusual or ping >= limit / 4)

    def _note_pace(self, model: str, seconds: float) -> None:
        self._quickest[model] = min(self._quickest.get(model, math.inf), seconds)


@dataclass(eq=False)
class SentRequest:
    sent_at: float
    first_since: float
    """When the last request ahead of it ended."""
    overtaken_at: float = math.inf

    def may_be_behind(self, other: "SentRequest") -> bool:
        """Requests that are sent at about the same time may reach the server in either order."""
        return other.sent_at < self.sent_at + _JITTER_SECONDS


class RequestOrder:
    """Servers take requests in order. So one has been taken once none is ahead of it, or a later one is answered."""

    def __init__(self) -> None:
        self._open: list[SentRequest] = []

    def send(self) -> SentRequest:
        present = time.monotonic()
        self._open.append(SentRequest(present, present))
        return self._open[-1]

    def end(self, request: SentRequest, *, answered: bool) -> float:
        """Returns for how long it is known not to have waited behind another."""
        present = time.monotonic()
        self._open.remove(request)
        for other in self._open:
            if request.may_be_behind(other):
                request.first_since = present
            if other.may_be_behind(request):
                other.first_since = present
            elif answered:
                other.overtaken_at = min(other.overtaken_at, present)
        return present - min(request.first_since, request.overtaken_at)


class FreezeWatch:
    """Notices that this host stood still, as in sleep or under SIGSTOP.

    A thread reads the wall clock, which unlike the monotonic one runs on through sleep. It is a thread so that slow
    code on the event loop does not look like a frozen host.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._ticked_at, self._last = time.time(), _idle_clock()
        self._standstills: list[float] = []
        threading.Thread(target=self._watch, name="freeze-watch", daemon=True).start()

    def mark(self) -> int:
        if time.time() - self._ticked_at > _TICK_SECONDS:  # after a thaw, the caller may get here before the thread
            self._tick()
        return len(self._standstills)

    def longest_since(self, mark: int) -> float:
        """In seconds."""
        return max(self._standstills[mark : self.mark()], default=0.0)

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        while not self._closed.wait(_TICK_SECONDS):
            self._tick()

    def _tick(self) -> None:
        with self._lock:
            ticked_at, present = time.time(), _idle_clock()
            if (gap := present - self._last) > _TICK_SECONDS + _JITTER_SECONDS:
                self._standstills.append(gap)
            self._last, self._ticked_at = present, ticked_at


def _idle_clock() -> float:
    # A frozen process uses no CPU. One whose own code kept the thread waiting would be redone for ever.
    return time.time() - time.process_time()
