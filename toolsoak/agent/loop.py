"""The agent loop: ask the model, answer its calls, and stop at a limit."""

import asyncio
import time
from dataclasses import dataclass

from toolsoak.agent.conversation import Conversation
from toolsoak.environments.toolbox import open_toolbox
from toolsoak.inference.protocol import FaultError, Server
from toolsoak.scenario.limits import resolve_settings
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.values import bind, draw
from toolsoak.settings import DEFAULT_CONTEXT, Overrides
from toolsoak.transcript import Ending, Fault, Transcript, Turn
from toolsoak.variants.variant import Variant

_LISTING_SECONDS = 5


@dataclass(frozen=True)
class Task:
    scenario: Scenario
    model: str
    """The server's own name for it."""
    variant: Variant
    overrides: Overrides
    seed: int

    @property
    def chosen(self) -> Overrides:
        return self.variant.choose(self.scenario, self.overrides)


class Agent:
    """Runs one trial at a time on one server."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._thinkers: set[str] = set()
        self._cut_off = False

    async def run(self, task: Task) -> Transcript:
        """Whatever the model, the server or a tool server does ends up in the transcript, and is never raised."""
        values, chosen = draw(task.scenario, task.seed), task.chosen
        scenario = bind(task.scenario, values)
        settings = resolve_settings(scenario, chosen, None)
        transcript = Transcript(
            identity=None, settings=settings, seed=task.seed, variant=task.variant.name, values=values
        )
        try:
            identity = transcript.identity = await self._server.load(task.model, chosen.context or DEFAULT_CONTEXT)
            transcript.settings = resolve_settings(scenario, chosen, identity, task.model in self._thinkers)
            await self._wait_for_clean_up(task, transcript)
            async with open_toolbox(scenario) as toolbox:
                try:
                    await self._converse_in_time(task, Conversation(scenario, task.variant, toolbox, transcript))
                finally:
                    transcript.observations |= await toolbox.observe()
            if transcript.ending == "seconds":
                await self._rule_out_a_hang(task, transcript)
        except FaultError as error:
            transcript.ending, transcript.fault = "fault", error.fault
        return transcript

    async def _rule_out_a_hang(self, task: Task, transcript: Transcript) -> None:
        """A busy server lists its models at once. A frozen one might thaw during the long wait for the probe."""
        try:
            async with asyncio.timeout(_LISTING_SECONDS):
                await self._server.models()
        except TimeoutError:
            raise FaultError(Fault(kind="transient", message=f"{self._server.url} stopped answering")) from None
        await self._wait_for_clean_up(task, transcript)

    async def _wait_for_clean_up(self, task: Task, transcript: Transcript) -> None:
        """A server goes on with its prefill after the connection closes, and that is no trial's time."""
        if self._cut_off:
            await self._server.ping(task.model, transcript.settings.context)
            self._cut_off = False

    async def _converse_in_time(self, task: Task, conversation: Conversation) -> None:
        transcript, started = conversation.transcript, time.monotonic()
        try:
            async with asyncio.timeout(transcript.settings.time_limit) as deadline:
                transcript.ending = await self._converse(task, conversation, deadline)
        except TimeoutError:
            transcript.ending = "seconds"
        finally:
            transcript.seconds = time.monotonic() - started
        if transcript.ending == "seconds":
            _account_for_timeout(transcript)

    async def _converse(self, task: Task, conversation: Conversation, deadline: asyncio.Timeout) -> Ending:
        scenario, transcript = conversation.scenario, conversation.transcript
        for user_turn in scenario.user_turns:
            conversation.say(user_turn)
            while True:
                if len(transcript.turns) >= transcript.settings.max_turns:
                    return "turns"
                turn = await self._ask(task, conversation)
                if self._raise_cap_for_thinking(task, transcript, turn):
                    deadline.reschedule((deadline.when() or 0) + turn.reply.seconds)
                    conversation.take_back_turn()
                    continue
                if turn.reply.end != "stop":
                    return "fault" if turn.reply.fault else "reply_cut"
                if scenario.first_reply_only:
                    return "first_reply"
                if not turn.reply.calls:
                    break
                await conversation.answer_calls(turn)
                if conversation.ends_at_result:
                    return "direct_result"
        return "answered"

    async def _ask(self, task: Task, conversation: Conversation) -> Turn:
        request, turn = conversation.begin_turn(task.model)
        started = time.monotonic()
        try:
            await self._server.chat(request, turn.reply)
        finally:
            turn.reply.seconds = time.monotonic() - started
            self._cut_off = turn.reply.end in (None, "bytes")
        return turn

    def _raise_cap_for_thinking(self, task: Task, transcript: Transcript, turn: Turn) -> bool:
        """Most servers do not say that a model thinks. Returns whether the lower default cap cut this reply."""
        if not turn.reply.thinking.strip() or task.model in self._thinkers:
            return False
        self._thinkers.add(task.model)
        before = transcript.settings
        transcript.settings = resolve_settings(task.scenario, task.chosen, transcript.identity, thinks=True)
        return turn.reply.end == "tokens" and transcript.settings.max_tokens > before.max_tokens


def _account_for_timeout(transcript: Transcript) -> None:
    """Say whose time it was: the reply's that was being read, or a tool server's."""
    last = transcript.turns[-1].reply
    if last.end is None:
        last.end = "seconds"
    in_tools = transcript.seconds - sum(turn.reply.seconds for turn in transcript.turns)
    if in_tools > transcript.settings.time_limit / 2 and any(turn.reply.calls for turn in transcript.turns):
        transcript.fault = Fault(kind="transient", message=f"the tools took {in_tools:.3g} s of the trial's time")
