"""Tools that answer as a log shows them to: by the references, else the same conversation, else the whole log."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import islice
from typing import Any, Literal

from toolsoak.checks.like.arguments import Comparison, Context, is_free_text, signature, spelled
from toolsoak.checks.like.values import scalars, values_in
from toolsoak.english.words import split_words
from toolsoak.environments.protocol import failure
from toolsoak.environments.scripted import ScriptedTools, result_of
from toolsoak.matching.mending import Slip, mend
from toolsoak.matching.schema import inline_refs, list_under, properties_of, violation
from toolsoak.scenario.expect import RunCall
from toolsoak.scenario.model import Scenario, Tool
from toolsoak.scenario.world import Logged, World
from toolsoak.transcript import ToolResult

Source = Literal["reference", "conversation", "log", "similar", "gap"]

_NO_RESULT = "No details are available from this look-up. Go on with what you know."
"""Not an error, which would make a model give up on a record that is really there."""
_NOTHING_FOUND = "No results."
_MOST_SEARCHED = 500
"""How many of the nearest calls to a tool are read for a similar query."""


def scripted_tools(scenario: Scenario) -> ScriptedTools:
    has_log = scenario.world or any(turn.expect.like for turn in scenario.user_turns)
    return LoggedTools(scenario) if has_log else ScriptedTools(scenario.tools)


class LoggedTools(ScriptedTools):
    """What the scenario scripts itself still holds: a tool's `cases` come first, and its `returns` fill the gaps."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario.tools)
        self._scenario = scenario
        self._runs = [(at, run) for at, turn in enumerate(scenario.user_turns) for run in turn.expect.like]
        self._world = scenario.world or World(calls=[])
        self._logged = scenario.logged or Logged(conversation="")
        self._own = self._world.by_conversation.get(self._logged.conversation, [])
        self._given: set[int] = set()
        self._writes = 0

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        tool, slips = self._by_name[name], set[Slip]()
        if broken := violation(tool.parameters, arguments):
            mended, slips = mend(arguments, tool.parameters)
            taken, refused = self._slips_in_log(tool)
            if (worse := violation(tool.parameters, mended)) or slips & refused - taken:
                logged = next((each for each in self._find(tool, arguments) if each[0].arguments == arguments), None)
                return _result(*logged) if logged else failure(f"invalid arguments: {worse or broken}")
            slips -= taken
            arguments = arguments if self._was_sent(name, arguments) else mended
        result = self._case(tool, arguments) or self._answer(tool, arguments)
        self._writes += tool.effect and not result.error
        return result.model_copy(update={"mended": tuple(sorted(slips))}) if slips else result

    def _answer(self, tool: Tool, arguments: dict[str, Any]) -> ToolResult:
        if tool.effect and (found := self._same_write(tool, arguments)):
            return found
        for call, source in self._find(tool, arguments):
            return _result(call, source)
        if tool.final or tool.returns is not None or tool.error is not None:
            return result_of(tool)
        if similar := self._similar_write(tool, arguments) if tool.effect else self._similar(tool, arguments):
            return _result(similar, "similar")
        searches = any(_is_query(tool, name, value) for name, value in arguments.items())
        return ToolResult(content="OK" if tool.effect else _NOTHING_FOUND if searches else _NO_RESULT, source="gap")

    def _was_sent(self, name: str, arguments: dict[str, Any]) -> bool:
        return any(call.tool == name and call.arguments == arguments for _, run in self._runs for call in run.calls)

    def _slips_in_log(self, tool: Tool) -> tuple[set[Slip], set[Slip]]:
        """The kinds that the tool took, or another did for a parameter that they share; and those that it refused."""
        calls = [call for _, run in self._runs for call in run.calls]
        taken, refused = set[Slip](), set[Slip]()
        for call in (*calls, *islice(self._nearest(range(len(self._world.calls))), _MOST_SEARCHED)):
            other = self._by_name.get(call.tool)
            if other and call.result is not None and not call.rejected and (other is tool or not call.error):
                shared = {name: each for name, each in call.arguments.items() if name in properties_of(tool.parameters)}
                (refused if call.error else taken).update(mend(shared, other.parameters)[1])
        return taken, refused

    def _find(self, tool: Tool, arguments: dict[str, Any]) -> Iterator[tuple[RunCall, Source]]:
        """The logged calls that ask for the same, the best first."""
        key = _key(tool, arguments)
        now, later = self._in_references(tool, key)
        # A call that was made twice may have had two results. The last one stays.
        now = [call for call in now if call.arguments == arguments] or [call for call in now if not call.error] or now
        for call in [call for call in now if id(call) not in self._given][:1] or now[-1:]:
            self._given.add(id(call))
            yield call, "reference"
        if tool.name not in self._world.same_calls:
            same = self._world.same_calls[tool.name] = {}
            for index in self._world.by_tool.get(tool.name, ()):
                same.setdefault(_key(tool, self._world.calls[index].arguments), []).append(index)
        indexes = self._world.same_calls[tool.name].get(key, [])
        # Another state of things may have let a write succeed or fail, so only its very own result is sure.
        own = [index for index in self._own if index in indexes]
        yield from ((call, "conversation") for call in self._nearest(own) if self._still_holds(call))
        others = (call for call in self._nearest(indexes) if call.conversation != self._logged.conversation)
        yield from ((call, "log") for call in others if self._still_holds(call))
        yield from ((call, "reference") for call in later if tool.effect)

    def _in_references(self, tool: Tool, key: str) -> tuple[list[RunCall], list[RunCall]]:
        """Those made after as many writes as this trial has made, or the most below that; and those after more."""
        for _, run in self._runs:
            by_writes: dict[int, list[RunCall]] = {}
            for at, call in enumerate(run.calls):
                if call.tool == tool.name and call.result is not None and _key(tool, call.arguments) == key:
                    writes = sum(self._changes(each, call) for each in run.calls[:at])
                    by_writes.setdefault(0 if tool.effect else writes, []).append(call)
            if by_writes:
                reached = [count for count in by_writes if count <= self._writes]
                return (by_writes[max(reached)], []) if reached else ([], by_writes[min(by_writes)])
        return [], []

    def _nearest(self, indexes: Sequence[int]) -> Iterator[Any]:
        """The world's calls, by their distance from where this scenario begins."""
        calls, before = self._world.calls, self._logged.calls_before
        earlier = [index for index in self._own if calls[index].number < before]
        here = earlier[-1] + 0.6 if earlier else self._own[0] - 0.4 if self._own else 0
        cut = bisect_left(indexes, here)
        for index in merge(reversed(indexes[:cut]), indexes[cut:], key=lambda index: abs(index - here)):
            yield calls[index]

    def _still_holds(self, call: Any) -> bool:
        """Whether no write to its record lies between it and this scenario, or before it in another conversation."""
        own = call.conversation == self._logged.conversation
        low, high = sorted((call.number, self._logged.calls_before if own else 0))
        beside = (self._world.calls[index] for index in self._world.by_conversation[call.conversation])
        between = (each for each in beside if low <= each.number < high and each is not call)
        return not call.rejected and not any(self._changes(each, call) for each in between)

    def _changes(self, write: RunCall, call: RunCall) -> bool:
        """A look-up with no arguments sees every write."""
        tool = self._by_name.get(write.tool)
        if not (tool and tool.effect) or write.error or write.rejected:
            return False
        named = {each for each in call.arguments.values() if isinstance(each, str)}
        return not call.arguments or bool(named.intersection(scalars(write.arguments)))

    def _compared(self, tool: Tool, arguments: dict[str, Any]) -> Iterator[tuple[RunCall, list[bool]]]:
        """Each successful write of the references to that tool, with whether each difference from it is plain."""
        for user_turn, run in self._runs:
            context = Context.of(self._scenario, user_turn, run)
            for call in run.calls:
                if call.tool == tool.name and call.result is not None and not (call.error or call.rejected):
                    found = Comparison(call, inline_refs(tool.parameters), context).differences(arguments)
                    yield call, [each.plain for each in found]

    def _same_write(self, tool: Tool, arguments: dict[str, Any]) -> ToolResult | None:
        """One that the grader takes for a reference's gets that one's result, whatever other conversations got."""
        if any(self._in_references(tool, _key(tool, arguments))):
            return None
        return next((_result(call, "reference") for call, plain in self._compared(tool, arguments) if not plain), None)

    def _similar_write(self, tool: Tool, arguments: dict[str, Any]) -> RunCall | None:
        """Its result may hold an id that the next step needs."""
        possible = [(len(plain), call) for call, plain in self._compared(tool, arguments) if not any(plain)]
        return min(possible, key=lambda each: each[0])[1] if possible else None

    def _similar(self, tool: Tool, arguments: dict[str, Any]) -> RunCall | None:
        """The look-up with the nearest query, which differs otherwise only by optional arguments."""
        ours = [call for _, run in self._runs for call in run.calls if call.tool == tool.name]
        others = islice(self._nearest(self._world.by_tool.get(tool.name, [])), _MOST_SEARCHED)
        calls = [call for call in (*ours, *filter(self._still_holds, others)) if call.result and not call.error]
        likeness, best = max(
            ((_likeness(tool, arguments, call), call) for call in calls), key=lambda each: each[0], default=(0, None)
        )
        return best if likeness else None


def _result(call: RunCall, source: Source) -> ToolResult:
    return ToolResult(content=call.result or "", error=call.error or call.rejected, source=source)


def _key(tool: Tool, arguments: dict[str, Any]) -> str:
    return signature(tool.name, arguments, tool.parameters)


def _searches(tool: Tool) -> bool:
    return bool({"search", "find", "query", "lookup", "retrieve"}.intersection(split_words(tool.name)))


def _likeness(tool: Tool, arguments: dict[str, Any], logged: RunCall) -> float:
    """From 0, for a call that asks for something else, to 1."""
    rules, required = properties_of(tool.parameters), list_under(tool.parameters, "required")
    ours, theirs = (
        {name: value for name, rule in rules.items() if (value := spelled(each.get(name), name, rule)) is not None}
        for each in (arguments, logged.arguments)
    )
    one_sided = ours.keys() ^ theirs.keys()
    if one_sided.intersection(required) or (ours and theirs and not ours.keys() & theirs.keys()):
        return 0
    likeness = 0.9 ** len(one_sided)
    for name in (name for name in ours.keys() & theirs.keys() if ours[name] != theirs[name]):
        if isinstance(theirs[name], list) and set(scalars(ours[name])) < set(scalars(theirs[name])):
            likeness *= 0.8
        elif _is_query(tool, name, ours[name]):
            likeness *= _overlap(str(ours[name]), str(theirs[name]), logged.result or "")
        else:
            return 0
    return likeness


def _is_query(tool: Tool, name: str, value: Any) -> bool:
    named = _searches(tool) and name.casefold().endswith(("name", "term", "pattern"))
    return is_free_text(name, value, properties_of(tool.parameters).get(name)) or (named and isinstance(value, str))


def _overlap(query: str, logged: str, result: str) -> float:
    """Two queries are related if they share half of their words, or if the one's result has the other's."""
    one, other = (values_in(re.sub(r"[_-](?=\D)", " ", each)) for each in (query, logged))
    ours, theirs = (
        {word for word in each.words if len(word) > 2 or not word.isascii()} | each.exact for each in (one, other)
    )
    if not ours or not theirs or (one.exact - other.exact and other.exact - one.exact):
        return 0
    found = len(ours & values_in(result).all) / len(ours)
    related = len(ours & theirs) > min(len(ours), len(theirs)) / 2 or found > 1 / 2
    return (len(ours & theirs) / len(ours | theirs) + found / 10) / 1.1 if related else 0
