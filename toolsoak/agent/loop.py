"""The one loop: ask the policy, answer its calls, and stop at a limit or once the trial can no longer pass."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from toolsoak.agent.conversation import Conversation
from toolsoak.agent.policy import Policy
from toolsoak.checks.lost import is_lost
from toolsoak.transcript import Ending, Fault, Turn

AskAgain = Callable[[Turn], bool]
"""Whether a reply was cut by a default of ours that has since been raised, and so does not count."""
Stop = Callable[[Turn], Ending | None]
"""Why the trial ends after this reply and its results, if it does."""

LAST_REPLIES = 2
"""Enough to claim success, to own up, or to make the same call a third time."""


class Clock:
    """One trial's time. The model's stops while tools run, which together have a time limit of their own."""

    def __init__(self) -> None:
        self.limits = 1
        """How many time limits the model has."""
        self._limit = self._tools_spent = self._models_due = 0.0
        self._deadline: asyncio.Timeout | None = None

    def allow(self, limits: int) -> None:
        """Give the model at least that many, before the trial or while it runs."""
        more, self.limits = max(0, limits - self.limits), max(limits, self.limits)
        self.extend(more * self._limit)

    def extend(self, seconds: float) -> None:
        self._models_due += seconds
        if seconds and self._deadline and (due := self._deadline.when()) and not self._deadline.expired():
            self._deadline.reschedule(due + seconds)

    async def limit(self, seconds: float, turns: Awaitable[Ending]) -> Ending:
        self._limit, self._tools_spent = seconds, 0.0
        deadline = self._deadline = asyncio.timeout(seconds * self.limits)
        try:
            async with deadline:
                return await turns
        except TimeoutError:
            if not deadline.expired():
                raise
            return "seconds"
        finally:
            self._deadline = None

    async def answer_calls(self, conversation: Conversation, turn: Turn) -> bool:
        """Returns whether they answered in time."""
        now, models_deadline = asyncio.get_running_loop().time, self._deadline
        assert models_deadline
        started, self._models_due = now(), models_deadline.when() or 0
        models_deadline.reschedule(None)
        try:
            async with asyncio.timeout(self._limit - self._tools_spent) as deadline:
                await conversation.answer_calls(turn)
        except TimeoutError:
            if not deadline.expired():
                raise
            name = turn.reply.calls[len(turn.results)].name
            message = f"the tools took over {self._limit:g} s, and {name} had not answered"
            conversation.transcript.fault = Fault(kind="transient", message=message)
            return False
        finally:
            self._tools_spent += now() - started
        models_deadline.reschedule(self._models_due + now() - started)
        return True


class LostWatch:
    """A `Stop` that cuts a trial which can no longer pass."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._replies_left: int | None = None

    def __call__(self, turn: Turn) -> Ending | None:
        conversation, answered = self._conversation, not turn.reply.calls
        if answered and turn.user_turn == len(conversation.scenario.followups):
            return None  # it is over anyway
        if self._replies_left is not None:
            self._replies_left -= 1
        # The conversation's own reading is cheap, but only the checks see the tokens behind a call.
        elif (conversation.erred or answered) and is_lost(conversation.scenario, conversation.transcript):
            self._replies_left = LAST_REPLIES
        return "lost" if self._replies_left == 0 else None


async def converse(
    conversation: Conversation,
    policy: Policy,
    ask_again: AskAgain = lambda turn: False,
    stop: Stop = lambda turn: None,
    clock: Clock | None = None,
) -> None:
    transcript, started, clock = conversation.transcript, time.monotonic(), clock or Clock()
    try:
        turns = _take_turns(conversation, policy, ask_again, stop, clock)
        transcript.ending = await clock.limit(transcript.settings.time_limit, turns)
    finally:
        transcript.seconds = time.monotonic() - started
    if transcript.ending == "seconds" and transcript.turns[-1].reply.end is None:
        transcript.turns[-1].reply.end = "seconds"


async def _take_turns(
    conversation: Conversation, policy: Policy, ask_again: AskAgain, stop: Stop, clock: Clock
) -> Ending:
    scenario, transcript = conversation.scenario, conversation.transcript
    for user_turn in scenario.user_turns:
        conversation.say(user_turn)
        while True:
            if len(transcript.turns) >= transcript.settings.max_turns:
                return "turns"
            request, turn = conversation.begin_turn(policy.author)
            await policy.reply(request, turn)
            while turn.author == "model" and (again := conversation.variant.review(turn, request)):
                await policy.reply(again, turn)
            if ask_again(turn):
                clock.extend(sum(reply.seconds for reply in turn.replies))
                transcript.messages.pop()
                continue
            if turn.reply.end != "stop":
                return "fault" if turn.reply.fault else "reply_cut"
            if scenario.first_reply_only:
                return "first_reply"
            if turn.reply.calls and not await clock.answer_calls(conversation, turn):
                return "fault"
            if _gave_final_answer(conversation, turn):
                break
            if ending := stop(turn):
                return ending
            if not turn.reply.calls:
                break
            if conversation.ends_at_result:
                return "direct_result"
    return "answered"


def _gave_final_answer(conversation: Conversation, turn: Turn) -> bool:
    made = zip(map(conversation.transcript.real, turn.reply.calls), turn.results, strict=False)
    return any(conversation.scenario.is_final(call.name) and not result.error for call, result in made)
