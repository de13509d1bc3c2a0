"""The remedies that rewrite a request, and what all remedies share. None changes what counts as right.

To add one, subclass Transform, override `apply` or `review`, and list it in `presets.py`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from toolsoak.english.sentences import first_sentence
from toolsoak.matching.schema import inline_refs
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.text_files import fill_known
from toolsoak.transcript import Offer, Turn
from toolsoak.variants.hints import Hints, hints_of
from toolsoak.wire.model import Message, Request

_DIRECTIVE = (
    "Act through the tools: when a request needs one, call it by its exact name instead of describing the call. "
    "Never say that something was done unless a tool's result confirms it."
)


class Transform:
    deployable = True
    """It needs nothing but the request, so the proxy can do it for an unchanged agent."""
    reviews = False
    """It may take a call out of a reply's text, so the proxy must hold back text that may be one."""
    unchanged = ""
    """Why it may leave a scenario's prompt and tools as they were."""
    in_your_loop: str | None = None
    """What an agent's own loop must do to get this change, where a prompt and tools cannot carry it."""

    def apply(self, request: Request, hints: Hints) -> Request:
        return request

    def review(self, turn: Turn, sent: Request) -> Request | None:
        """May change the reply that has just come. Returns a request, to ask the model again."""
        return None

    def no_effect(self, scenario: Scenario) -> str | None:
        tools = [
            Offer(name=each.name, description=each.description, parameters=each.parameters) for each in scenario.tools
        ]
        request = Request("", scenario.system, [], tools)
        # An MCP server's tools are not known before it runs.
        changes = scenario.mcp or self.apply(request, hints_of(scenario, scenario.tools, {})) != request
        return None if changes else self.unchanged


def _described(request: Request, descriptions: Iterable[str]) -> Request:
    pairs = zip(request.tools, descriptions, strict=True)
    return replace(request, tools=[tool.model_copy(update={"description": text}) for tool, text in pairs])


@dataclass
class OwnTexts(Transform):
    """The system prompt and descriptions of a user's own variant."""

    system: str | None
    suffix: str | None
    descriptions: dict[str, str]
    fill: bool
    unchanged = "its prompt and descriptions are the scenario's already, or name none of its tools"

    def apply(self, request: Request, hints: Hints) -> Request:
        values = hints.values if self.fill else {}
        system = request.system if self.system is None else fill_known(self.system, values) or None
        if self.suffix:
            system = _followed_by(system, fill_known(self.suffix, values))
        descriptions = (
            fill_known(self.descriptions[tool.name], values) if tool.name in self.descriptions else tool.description
            for tool in request.tools
        )
        return _described(replace(request, system=system), descriptions)


def _followed_by(system: str | None, text: str) -> str:
    return f"{system.rstrip()}\n\n{text}" if system else text


class ShortDescriptions(Transform):
    unchanged = "every description is one sentence already"

    def apply(self, request: Request, hints: Hints) -> Request:
        short = hints.short_descriptions
        return _described(request, (short.get(tool.name) or first_sentence(tool.description) for tool in request.tools))


class ExplicitParameters(Transform):
    unchanged = "it offers no tools"

    def apply(self, request: Request, hints: Hints) -> Request:
        return _described(
            request, (f"{tool.description.strip()} {_parameters(tool)}".strip() for tool in request.tools)
        )


def _parameters(tool: Offer) -> str:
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
    def apply(self, request: Request, hints: Hints) -> Request:
        return replace(request, system=_followed_by(request.system, _DIRECTIVE))


@dataclass
class Window(Transform):
    size: int

    def __post_init__(self) -> None:
        self.in_your_loop = (
            f"Before each request, drop all but the last {self.size} of the assistant's messages with calls, along "
            "with their results. Keep the system prompt and the user's messages."
        )

    def apply(self, request: Request, hints: Hints) -> Request:
        excess = sum(bool(message.calls) for message in request.messages) - self.size
        kept: list[Message] = []
        dropping = False
        for message in request.messages:
            if message.role != "tool":
                dropping = bool(message.calls) and excess > 0
                excess -= dropping
            if not dropping:
                kept.append(message)
        return replace(request, messages=kept)

    def no_effect(self, scenario: Scenario) -> str | None:
        given = sum(bool(message.tool_calls) for message in scenario.history)
        fits = given + (0 if scenario.first_reply_only else scenario.most_calls) <= self.size
        return "all of its expected calls fit in the window" if fits else None
