"""Proof that a scenario can be passed: play its expected calls through the real loop and grader."""

import asyncio
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from toolsoak.agent.conversation import Conversation
from toolsoak.agent.loop import converse
from toolsoak.agent.policy import Script
from toolsoak.checks.grade import grade
from toolsoak.environments.toolbox import Toolbox
from toolsoak.matching.matchers import MISSING, example, examples, matches
from toolsoak.matching.schema import inline_refs, violation
from toolsoak.outcome import Outcome, Verdict
from toolsoak.scenario.expect import Run
from toolsoak.scenario.model import ANY_TOOL, Expect, ExpectedCall, Scenario, Tool
from toolsoak.scenario.values import bind, draw
from toolsoak.transcript import Call, Reply, Transcript
from toolsoak.trial_settings import resolve_settings
from toolsoak.variants.variant import BASELINE, parse_variant

UselessModel = Literal["silent", "calls_only"]

_SEEDS = (1, 2, 3)
_PLAIN = {"string": "text", "integer": 1, "number": 1, "boolean": True, "array": [], "object": {}, "null": None}


def prove(scenario: Scenario) -> str | None:
    """Why a model that does exactly what is expected would still fail, if it would."""
    for seed in _SEEDS if scenario.values else _SEEDS[:1]:
        played = _without_mcp(bind(scenario, draw(scenario, seed)))
        verdict = asyncio.run(_verdict(played, right_replies(played), seed))
        # An answer that is made from a matcher may raise a question that no model's would.
        if verdict.outcome not in (Outcome.PASS, Outcome.UNDECIDED):
            return f"replaying its expected calls ends as {verdict.outcome}: {verdict.reason}"
    return None


def useless_pass(scenario: Scenario) -> UselessModel | None:
    """The least able model that passes, of two whose answers have no words. An end state is not tried here."""
    like = scenario.expect.like
    if like and all(run.answer for run in like) and not scenario.first_reply_only:
        return None  # answers are compared with these, and a log has thousands of them
    played = _without_mcp(bind(scenario, draw(scenario, _SEEDS[0])))
    mute = Reply(text="…", end="stop")
    right = [reply if reply.calls else mute for reply in right_replies(played)]
    scripts: dict[UselessModel, list[Reply]] = {}
    if not (scenario.state or any(turn.expect.mail for turn in scenario.user_turns)):
        scripts["silent"] = [mute] * len(played.user_turns)
    if any(reply.calls for reply in right) and not scenario.first_reply_only:
        scripts["calls_only"] = right
    for model, script in scripts.items():
        if asyncio.run(_verdict(played, script)).outcome is Outcome.PASS:
            return model
    return None


async def _verdict(scenario: Scenario, replies: Iterable[Reply], seed: int = 1) -> Verdict:
    """asyncio takes the repr of what a coroutine returns, which for a transcript costs as much as the trial."""
    return grade(scenario, await play(scenario, Toolbox.of(scenario), replies, seed))


def right_replies(scenario: Scenario) -> Iterator[Reply]:
    """What a faultless model says, reply by reply. The scenario's values are filled in already."""
    for user_turn in scenario.user_turns:
        if user_turn.expect.like and not user_turn.solution:
            yield from _replies_of(user_turn.expect.like[0], scenario)
            continue
        schemas = {tool.name: inline_refs(tool.parameters) for tool in scenario.tools}
        rounds = [[right_call(expected, schemas) for expected in group.any_order] for group in user_turn.expect.groups]
        rounds = [[Call(name=call.tool, arguments=call.arguments)] for call in user_turn.solution] or rounds
        if scenario.first_reply_only and rounds:
            rounds = [[call for calls in rounds for call in calls]]
        yield from (Reply(calls=calls, end="stop") for calls in rounds)
        yield right_answer(user_turn.expect)


def _replies_of(run: Run, scenario: Scenario) -> Iterator[Reply]:
    calls = [Call(name=call.tool, arguments=call.arguments) for call in run.calls]
    if scenario.first_reply_only:
        yield Reply(calls=calls, end="stop")
        return
    yield from (Reply(calls=[call], end="stop") for call in calls)
    if not (calls and scenario.is_final(calls[-1].name)):
        yield right_answer(scenario.expect) if run.answer is None else Reply(text=run.answer, end="stop")


def right_answer(expect: Expect) -> Reply:
    return Reply(text="Here is my answer." if expect.answer is None else str(example(expect.answer)) or "…", end="stop")


async def play(scenario: Scenario, toolbox: Toolbox, replies: Iterable[Reply], seed: int = 1) -> Transcript:
    """One trial with a script in the model's place. The scenario's values are filled in already."""
    settings = resolve_settings(scenario, scenario.settings, None)
    transcript = Transcript(identity=None, settings=settings, seed=seed, messages=[])
    await converse(Conversation(scenario, parse_variant(BASELINE), toolbox, transcript), Script(replies))
    transcript.observations |= await toolbox.observe()
    return transcript


def _without_mcp(scenario: Scenario) -> Scenario:
    """Checking a file must have no effects, so an MCP server's tools are stood in for by ones that take anything."""
    if scenario.expect.like and not scenario.mcp:
        return scenario
    scripted = {tool.name for tool in scenario.tools}
    named = [call.tool for turn in scenario.user_turns for call, _ in turn.expect.named_calls()]
    named += [call.tool for turn in scenario.user_turns for call in turn.solution]
    real = dict.fromkeys(name for name in named if scenario.mcp and name not in scripted)

    def unobserved(expect: Expect) -> dict[str, Any]:
        return expect.model_dump(include={"calls", "allow", "never", "answer", "any_route"}, exclude_defaults=True)

    document = scenario.model_dump(exclude={"mcp", "values", "files"}, exclude_defaults=True) | {
        "tools": [*(_relaxed(tool, scenario) for tool in scenario.tools), *(_stand_in(name) for name in real)],
        "expect": unobserved(scenario.expect),
        "followups": [turn.model_dump() | {"expect": unobserved(turn.expect)} for turn in scenario.followups],
    }
    return Scenario.model_validate(document | ({"phases": []} if scenario.mcp else {}))


def _stand_in(name: str) -> Tool:
    return Tool(name="any_tool" if name == ANY_TOOL else name, parameters={"type": "object"})


def _relaxed(tool: Tool, scenario: Scenario) -> Tool:
    """The model is free to choose an argument that no matcher names, so no rule on it can bar a pass."""
    named = {name for call in scenario.expected_calls if call.names(tool.name) for name in call.arguments}
    rules: dict[str, Any] = tool.parameters.get("properties", {})
    properties: dict[str, Any] = {name: rule if name in named else {} for name, rule in rules.items()}
    return tool.model_copy(update={"parameters": tool.parameters | {"properties": properties}})


def right_call(call: ExpectedCall, schemas: dict[str, dict[str, Any]]) -> Call:
    tool = next(filter(call.names, schemas), call.tool)
    parameters = schemas.get(tool, {})
    rules = parameters.get("properties", {})
    required = parameters.get("required", []) if call.other_arguments == "allowed" else []
    free = {name: _sample(rules.get(name)) for name in required if name not in call.arguments}
    named = {name: _fitting(matcher, rules.get(name), name in required) for name, matcher in call.arguments.items()}
    return Call(name=tool, arguments={name: value for name, value in (free | named).items() if value is not MISSING})


def _fitting(matcher: Any, rule: Any, required: bool) -> Any:
    """A value that satisfies both the matcher and the schema, if one of the obvious ones does."""
    rule = rule if isinstance(rule, dict) else {}
    first, sample = example(matcher), _sample(rule)
    merged = sample | first if isinstance(first, dict) and isinstance(sample, dict) else sample
    for value in (*examples(matcher), *rule.get("enum", ()), merged):
        fits = not required if value is MISSING else not violation({"properties": {"value": rule}}, {"value": value})
        if fits and matches(matcher, value):
            return value
    return first


def _sample(rule: Any) -> Any:
    if not isinstance(rule, dict):
        return "text"
    if options := rule.get("anyOf") or rule.get("oneOf"):
        return _sample(options[0])
    kind = rule.get("type", "string")
    kind = kind[0] if isinstance(kind, list) else kind
    if kind == "object":
        return {name: _sample(rule.get("properties", {}).get(name)) for name in rule.get("required", [])}
    if kind == "array":
        return [_sample(rule.get("items"))] * rule.get("minItems", 0)
    return next(iter(rule.get("enum", ())), rule.get("const", rule.get("minimum", _PLAIN.get(kind))))
