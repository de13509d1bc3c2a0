"""A probe: one step of a chain alone, after the right history up to that step."""

from collections import deque
from collections.abc import Iterator, Sequence

from toolsoak.agent.conversation import Conversation
from toolsoak.agent.policy import Policy
from toolsoak.agent.replay import right_answer, right_call
from toolsoak.matching.schema import inline_refs
from toolsoak.scenario.model import Scenario, Tool
from toolsoak.transcript import Author, Ending, Reply, Turn
from toolsoak.variants.variant import Variant
from toolsoak.wire.model import Request


def why_not_probed(scenario: Scenario) -> str | None:
    if scenario.first_reply_only:
        return "only its first reply is graded anyway"
    if any(turn.expect.any_route for turn in scenario.user_turns):
        return "any route is right in it, so it has no steps"
    return None


def probe_steps(scenario: Scenario, variant: Variant) -> list[int]:
    """Each expected call, and then the final answer. Calls that must come in one reply are one step, the first's."""
    steps: list[int] = []
    made = 0
    for group in (group for turn in scenario.user_turns for group in turn.expect.groups):
        steps += range(made + 1, made + 1 + (1 if group.parallel else len(group.any_order)))
        made += len(group.any_order)
    return steps if variant.ends_at_result(scenario) else [*steps, made + 1]


class Probe:
    """The policy that gives the history, and then lets the model reply."""

    def __init__(self, conversation: Conversation, tools: Sequence[Tool], step: int, model: Policy) -> None:
        self._conversation, self._step, self._model = conversation, step, model
        self._given = deque(_history(conversation.scenario, tools, step))

    @property
    def author(self) -> Author:
        return "script" if self._given else self._model.author

    async def reply(self, request: Request, turn: Turn) -> None:
        if not self._given:
            await self._model.reply(request, turn)
            return
        turn.reply = self._given.popleft()
        shown_names = {real: shown for shown, real in self._conversation.transcript.real_names.items()}
        for call in turn.reply.calls:
            call.name = shown_names.get(call.name, call.name)

    def stop(self, turn: Turn) -> Ending | None:
        """A reply of nothing but allowed calls is neither right nor wrong yet, so the model goes on."""
        taken = turn.author != "script" and (not turn.reply.calls or self._conversation.made >= self._step)
        return "probed" if taken or self._conversation.erred else None


def _history(scenario: Scenario, tools: Sequence[Tool], step: int) -> Iterator[Reply]:
    schemas, made = {tool.name: inline_refs(tool.parameters) for tool in tools}, 0
    for user_turn in scenario.user_turns:
        for group in user_turn.expect.groups:
            calls = [right_call(expected, schemas) for expected in group.any_order[: step - 1 - made]]
            rounds = [calls] if group.parallel and calls else [[call] for call in calls]
            yield from (Reply(calls=each, end="stop") for each in rounds)
            made += len(group.any_order)
            if made >= step:
                return
        if user_turn is not scenario.user_turns[-1]:
            yield right_answer(user_turn.expect)
