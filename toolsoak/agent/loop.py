"""The one loop: ask the policy, answer its calls, and stop at a limit."""

import asyncio
import time
from collections.abc import Callable

from toolsoak.agent.conversation import Conversation
from toolsoak.agent.policy import Policy
from toolsoak.transcript import Ending, Fault, Transcript, Turn

AskAgain = Callable[[Turn], bool]
"""Whether a reply was cut by a default of ours that has since been raised, and so does not count."""


async def converse(conversation: Conversation, policy: Policy, ask_again: AskAgain = lambda turn: False) -> None:
    transcript, started = conversation.transcript, time.monotonic()
    try:
        async with asyncio.timeout(transcript.settings.time_limit) as deadline:
            transcript.ending = await _take_turns(conversation, policy, ask_again, deadline)
    except TimeoutError:
        if not deadline.expired():
            raise
        transcript.ending = "seconds"
    finally:
        transcript.seconds = time.monotonic() - started
    if transcript.ending == "seconds":
        _account_for_timeout(transcript)


async def _take_turns(
    conversation: Conversation, policy: Policy, ask_again: AskAgain, deadline: asyncio.Timeout
) -> Ending:
    scenario, transcript = conversation.scenario, conversation.transcript
    for user_turn in scenario.user_turns:
        conversation.say(user_turn)
        while True:
            if len(transcript.turns) >= transcript.settings.max_turns:
                return "turns"
            request, turn = conversation.begin_turn(policy.author)
            await policy.reply(request, turn)
            if ask_again(turn):
                deadline.reschedule((deadline.when() or 0) + turn.reply.seconds)
                transcript.messages.pop()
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


def _account_for_timeout(transcript: Transcript) -> None:
    """Say whose time it was: the reply's that was being read, or a tool server's."""
    last = transcript.turns[-1].reply
    if last.end is None:
        last.end = "seconds"
    in_tools = transcript.seconds - sum(turn.reply.seconds for turn in transcript.turns)
    if in_tools > transcript.settings.time_limit / 2 and any(turn.reply.calls for turn in transcript.turns):
        transcript.fault = Fault(kind="transient", message=f"the tools took {in_tools:.3g} s of the trial's time")
