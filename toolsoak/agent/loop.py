"""The one loop: ask the policy, answer its calls, and stop at a limit."""

import asyncio
import time
from collections.abc import Callable

from toolsoak.agent.company import Company
from toolsoak.agent.conversation import Conversation
from toolsoak.agent.policy import Policy
from toolsoak.transcript import Ending, Fault, Turn

AskAgain = Callable[[Turn], bool]
"""Whether a reply was cut by a default of ours that has since been raised, and so does not count."""
Stop = Callable[[Turn], Ending | None]
"""Why the trial ends after this reply and its results, if it does."""


class _ToolClock:
    """The model's clock stops while tools run. Together they have a time limit of their own, as long as the model's."""

    def __init__(self, limit: float) -> None:
        self._limit = limit
        self._spent = 0.0
        self._models_due = 0.0

    def give_model_more(self, models_deadline: asyncio.Timeout, seconds: float) -> None:
        self._models_due += seconds
        if (due := models_deadline.when()) and not models_deadline.expired():
            models_deadline.reschedule(due + seconds)

    async def answer_calls(self, conversation: Conversation, turn: Turn, models_deadline: asyncio.Timeout) -> bool:
        """Returns whether they answered in time."""
        now = asyncio.get_running_loop().time
        started, self._models_due = now(), models_deadline.when() or 0
        models_deadline.reschedule(None)
        try:
            async with asyncio.timeout(self._limit - self._spent) as deadline:
                await conversation.answer_calls(turn)
        except TimeoutError:
            if not deadline.expired():
                raise
            name = turn.reply.calls[len(turn.results)].name
            message = f"the tools took over {self._limit:g} s, and {name} had not answered"
            conversation.transcript.fault = Fault(kind="transient", message=message)
            return False
        finally:
            self._spent += now() - started
        models_deadline.reschedule(self._models_due + now() - started)
        return True


async def converse(
    conversation: Conversation,
    policy: Policy,
    ask_again: AskAgain = lambda turn: False,
    stop: Stop = lambda turn: None,
    company: Company | None = None,
) -> None:
    transcript, started = conversation.transcript, time.monotonic()
    limit, company = transcript.settings.time_limit, company or Company()
    tools = _ToolClock(limit)
    try:
        async with asyncio.timeout(limit * company.time_limits) as deadline:
            company.on_more_time = lambda limits: tools.give_model_more(deadline, limits * limit)
            transcript.ending = await _take_turns(conversation, policy, ask_again, stop, deadline, tools, company)
    except TimeoutError:
        if not deadline.expired():
            raise
        transcript.ending = "seconds"
    finally:
        company.on_more_time = lambda limits: None
        transcript.seconds, transcript.slots = time.monotonic() - started, company.most
    if transcript.ending == "seconds" and transcript.turns[-1].reply.end is None:
        transcript.turns[-1].reply.end = "seconds"


async def _take_turns(
    conversation: Conversation,
    policy: Policy,
    ask_again: AskAgain,
    stop: Stop,
    deadline: asyncio.Timeout,
    tools: _ToolClock,
    company: Company,
) -> Ending:
    scenario, transcript = conversation.scenario, conversation.transcript
    for user_turn in scenario.user_turns:
        conversation.say(user_turn)
        while True:
            if len(transcript.turns) >= transcript.settings.max_turns:
                return "turns"
            request, turn = conversation.begin_turn(policy.author)
            with company.asking(turn):
                await policy.reply(request, turn)
            if ask_again(turn):
                deadline.reschedule((deadline.when() or 0) + turn.reply.seconds)
                transcript.messages.pop()
                continue
            if turn.reply.end != "stop":
                return "fault" if turn.reply.fault else "reply_cut"
            if scenario.first_reply_only:
                return "first_reply"
            if turn.reply.calls and not await tools.answer_calls(conversation, turn, deadline):
                return "fault"
            if ending := stop(turn):
                return ending
            if not turn.reply.calls:
                break
            if conversation.ends_at_result:
                return "direct_result"
    return "answered"
