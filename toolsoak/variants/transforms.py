"""The remedies. Each changes what the model sees, never what counts as right.

To add one, subclass Transform, override the hook that it needs, and list it in `presets.py`.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from toolsoak.matching.schema import inline_refs
from toolsoak.scenario.model import Scenario, Tool
from toolsoak.scenario.text_files import fill_known
from toolsoak.transcript import Turn
from toolsoak.variants.direct_result import result_can_be_the_answer
from toolsoak.variants.mentions import rename_mentions
from toolsoak.variants.names import distinct_names

_DIRECTIVE = (
    "Act through the tools: when a request needs one, call it by its exact name instead of describing the call. "
    "Never say that something was done unless a tool's result confirms it."
)
_FIRST_SENTENCE = re.compile(r".+?(?:(?<!e\.g)(?<!i\.e)(?<!etc)[.!?](?=\s|$)|[。！？]|(?=\n\s*\n)|$)", re.DOTALL)


@dataclass(frozen=True)
class Stage:
    """What the model is told before the first turn. The tools keep their real names here."""

    system: str | None
    tools: list[Tool]
    shown_names: dict[str, str] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    """The scenario's generated values in this repetition."""

    def described(self, descriptions: list[str]) -> "Stage":
        pairs = zip(self.tools, descriptions, strict=True)
        return replace(self, tools=[tool.model_copy(update={"description": text}) for tool, text in pairs])


class Transform:
    unchanged = ""
    """Why it may leave a scenario's stage as it was."""
    in_your_loop: str | None = None
    """What an agent's own loop must do to get this change, where a prompt and tools cannot carry it."""

    def stage(self, stage: Stage) -> Stage:
        return stage

    def history(self, history: list[str | Turn]) -> list[str | Turn]:
        return history

    def offered(self, scenario: Scenario, calls_made: int) -> list[str] | None:
        """The real names of the tools on offer now. None is all of them."""
        return None

    def ends_at_result(self, scenario: Scenario) -> bool:
        return False

    def no_effect(self, scenario: Scenario) -> str | None:
        stage = Stage(scenario.system, scenario.tools)
        # An MCP server's tools are not known before it runs.
        return None if scenario.mcp or self.stage(stage) != stage else self.unchanged


@dataclass
class OwnTexts(Transform):
    """The system prompt and descriptions of a user's own variant."""

    system: str | None
    suffix: str | None
    descriptions: dict[str, str]
    fill: bool
    unchanged = "its prompt and descriptions are the scenario's already, or name none of its tools"

    def stage(self, stage: Stage) -> Stage:
        values = stage.values if self.fill else {}
        system = stage.system if self.system is None else fill_known(self.system, values) or None
        if self.suffix:
            system = _followed_by(system, fill_known(self.suffix, values))
        return replace(stage, system=system, tools=[self._described(tool, values) for tool in stage.tools])

    def _described(self, tool: Tool, values: dict[str, Any]) -> Tool:
        if (text := self.descriptions.get(tool.name)) in (None, tool.description):
            return tool
        return tool.model_copy(update={"description": fill_known(text or "", values), "short_description": None})


def _followed_by(system: str | None, text: str) -> str:
    return f"{system.rstrip()}\n\n{text}" if system else text


class ShortDescriptions(Transform):
    unchanged = "every description is one sentence already"

    def stage(self, stage: Stage) -> Stage:
        return stage.described([tool.short_description or _first_sentence(tool.description) for tool in stage.tools])


def _first_sentence(text: str) -> str:
    match = _FIRST_SENTENCE.match(text.strip())
    return text if match is None or match[0] == text.strip() else " ".join(match[0].split())


class ExplicitParameters(Transform):
    unchanged = "it offers no tools"

    def stage(self, stage: Stage) -> Stage:
        return stage.described([f"{tool.description.strip()} {_parameters(tool)}".strip() for tool in stage.tools])


def _parameters(tool: Tool) -> str:
    schema = inline_refs(tool.parameters)
    required = schema.get("required", [])
    listed = [
        f"{name} ({_type(declared)}{', required' if name in required else ''})"
        for name, declared in schema.get("properties", {}).items()
    ]
    return f"Parameters: {', '.join(listed)}." if listed else "It takes no parameters."


def _type(schema: Any) -> str:
    if not isinstance(schema, dict):
        return "any"
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(dict.fromkeys(map(_type, options)))
    kind = schema.get("type", "any")
    if kind == "array" and "items" in schema:
        return f"array of {_type(schema['items'])}"
    return " or ".join(kind) if isinstance(kind, list) else str(kind)


class DirectivePrompt(Transform):
    def stage(self, stage: Stage) -> Stage:
        return replace(stage, system=_followed_by(stage.system, _DIRECTIVE))


class DistinctNames(Transform):
    unchanged = "no tool has an alias, and no two names share a root"

    def stage(self, stage: Stage) -> Stage:
        names = distinct_names(stage.tools)
        stage = stage.described([rename_mentions(tool.description, names) for tool in stage.tools])
        return replace(stage, system=stage.system and rename_mentions(stage.system, names), shown_names=names)


class DirectResult(Transform):
    in_your_loop = "Show the tool's result to the user as the answer, and do not send it back to the model."

    def ends_at_result(self, scenario: Scenario) -> bool:
        return self.no_effect(scenario) is None

    def no_effect(self, scenario: Scenario) -> str | None:
        if scenario.first_reply_only:
            return "it ends at the first reply already"
        if scenario.followups or len(scenario.expect.groups) > 1:
            return "it has more than one round of calls"
        if not scenario.expect.groups:
            return "it expects no call"
        return None if result_can_be_the_answer(scenario) else "the tool's result cannot pass the answer's check"


class PhaseTools(Transform):
    in_your_loop = "Offer only the current phase's tools in each request, as the scenario's `phases` list them."

    def offered(self, scenario: Scenario, calls_made: int) -> list[str] | None:
        for phase in scenario.phases:
            calls_made -= phase.calls
            if calls_made < 0:
                return phase.tools
        return scenario.phases[-1].tools if scenario.phases else None

    def no_effect(self, scenario: Scenario) -> str | None:
        if not scenario.phases:
            return "it declares no phases"
        names = {tool.name for tool in scenario.tools}
        narrows = scenario.mcp or any(set(phase.tools) != names for phase in scenario.phases)
        return None if narrows else "each of its phases offers every tool"


@dataclass
class Window(Transform):
    size: int

    def __post_init__(self) -> None:
        self.in_your_loop = (
            f"Before each request, drop all but the last {self.size} of the assistant's messages with calls, along "
            "with their results. Keep the system prompt and the user's messages."
        )

    def history(self, history: list[str | Turn]) -> list[str | Turn]:
        groups = [place for place, item in enumerate(history) if isinstance(item, Turn) and item.reply.calls]
        dropped = set(groups[: -self.size])
        return [item for place, item in enumerate(history) if place not in dropped]

    def no_effect(self, scenario: Scenario) -> str | None:
        given = sum(bool(message.tool_calls) for message in scenario.history)
        fits = given + (0 if scenario.first_reply_only else scenario.most_calls) <= self.size
        return "all of its expected calls fit in the window" if fits else None
