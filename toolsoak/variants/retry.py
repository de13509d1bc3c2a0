"""The retry remedy: asking again, with the reason, after a reply that cannot be run."""

from collections.abc import Iterator
from dataclasses import replace

from toolsoak.dialects.raw import calls_of
from toolsoak.dialects.written import find_calls
from toolsoak.matching.schema import violation
from toolsoak.scenario.model import Scenario
from toolsoak.text import excerpt
from toolsoak.transcript import Call, Refused, Reply, Turn
from toolsoak.variants.transforms import Transform
from toolsoak.wire.model import Message, Request, assistant_message

MOST_RETRIES = 2


class Retry(Transform):
    reviews = True
    in_your_loop = "Run your agent through `toolsoak proxy`, which asks again after a reply that cannot be run."

    def no_effect(self, scenario: Scenario) -> str | None:
        return None

    def review(self, turn: Turn, sent: Request) -> Request | None:
        reason = why_unusable(turn.reply, sent) if len(turn.refused) < MOST_RETRIES else None
        if reason is None:
            # An agent that streams has these words already, so every agent gets them.
            if said := [words for each in turn.refused if (words := before_calls(each.reply.text, sent))]:
                turn.reply = turn.reply.model_copy(update={"text": "\n\n".join([*said, turn.reply.text.lstrip()])})
            return None
        turn.refused.append(Refused(reply=turn.reply, reason=reason, unrepaired=turn.unrepaired))
        turn.reply, turn.unrepaired, turn.repairs = Reply(), None, []
        told = [message for each in turn.refused for message in _told(each)]
        return replace(sent, messages=[*sent.messages, *told])


def why_unusable(reply: Reply, sent: Request) -> str | None:
    """In words for the model. None for a reply that the agent can act on, or that asking again would not help."""
    if reply.fault and reply.fault.kind in ("malformed_call", "unknown_tool"):
        return f"Your tool call could not be read: {excerpt(reply.fault.message, 200)}."
    if reply.end != "stop":
        return None
    calls = [call for each in calls_of(reply, sent.tools) if (call := each.delivered or each.written)]
    in_text = [] if calls else [each for each in find_calls(reply.text, sent.tools) if each.marked]
    calls += [Call(name=each.name or "", arguments=each.arguments) for each in in_text]
    if problems := list(dict.fromkeys(_problems(calls, sent))):
        return " ".join(problems)
    if not reply.calls and not reply.text.strip():
        return "Your tool call could not be read." if calls or reply.dropped_call else "Your reply was empty."
    return None


def _problems(calls: list[Call], sent: Request) -> Iterator[str]:
    tools = {tool.name: tool for tool in sent.tools}
    for call in calls:
        if call.name and call.name not in tools:
            offered = f"The tools are: {', '.join(tools)}." if tools else "There are no tools."
            yield f"There is no tool named {excerpt(call.name)}. {offered}"
        elif not call.name or call.arguments is None:
            yield "Your tool call was not valid JSON."
        elif broken := violation(tools[call.name].parameters, call.arguments):
            yield f"The arguments of {call.name} are wrong: {broken}."


def before_calls(text: str, sent: Request) -> str:
    starts = [each.span[0] for each in find_calls(text, sent.tools) if each.marked]
    return text[: min(starts, default=len(text))].strip()


def _told(refused: Refused) -> list[Message]:
    reply = refused.reply
    advice = f"{refused.reason} Nothing was run. Call a tool correctly, or answer without one if none is needed."
    if reply.calls and all(call.arguments is not None for call in reply.calls):
        results = [
            Message("tool", f"Error: {advice}", call_id=each.id, tool=each.name, error=True) for each in reply.calls
        ]
        return [assistant_message(reply), *results]
    # Some templates insist that the roles alternate, and servers refuse arguments that are not JSON.
    return [Message("assistant", reply.text.strip() or "…"), Message("user", advice)]
