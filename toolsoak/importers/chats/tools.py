"""What a log does not say of its tools: which ones write and, where it offers none, what they take."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from toolsoak.importers.chats.conversation import LoggedCall
from toolsoak.matching.matchers import TYPES
from toolsoak.matching.schema import without_mistakes

_WORKS_ALONE = frozenset({"calculate", "calculator", "calc", "compute", "math", "think"})
_READING = re.compile(
    "get|list|search|read|find|check|view|look|lookup|show|fetch|query|count|describe|inspect|track|retrieve|browse|"
    "grep|glob|ls|cat|diff|status|info|details|convert|estimate"
)
_WRITING = re.compile(
    "add|append|apply|archive|assign|book|cancel|change|clear|close|create|delete|edit|execute|insert|mark|modify|move|"
    "post|put|remove|replace|reset|run|save|send|set|start|stop|submit|update|write|checkin|checkout"
)
_ONLY_A_VERB = frozenset({"get", "read", "find", "lookup", "show", "fetch", "describe", "inspect", "retrieve"})
_OFTEN_A_NOUN = frozenset({"archive", "book", "change", "post", "run", "start", "stop"})
_NO_RESULT = "No result is available for these arguments."


@dataclass(frozen=True)
class Effects:
    """`writes` and `reads` are the user's corrections."""

    writes: Collection[str] = ()
    reads: Collection[str] = ()

    def is_write(self, tool: dict[str, Any]) -> bool:
        """In doubt it is one: an expected look-up fails a right route, but an allowed write passes a wrong one."""
        if (name := tool["name"]) in self.writes or name in self.reads:
            return name in self.writes
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()
        words = re.sub(r"\bcheck (?=in\b|out\b)", "check", spaced).split()
        named = _verbs(words)
        if named and named[0] not in _ONLY_A_VERB and any(map(_WRITING.fullmatch, {*named} - _OFTEN_A_NOUN)):
            return True  # search_replace, shopping_list_remove
        words += [word.lower().removesuffix("s") for word in tool.get("description", "").split()[:1]]
        counted = _verbs(words) if {"and", "or"} & {*words} else _verbs(words)[:1]  # get_or_create_user
        return not works_alone(name) and (not counted or any(map(_WRITING.fullmatch, counted)))

    def as_agent_tool(self, tool: dict[str, Any]) -> dict[str, Any]:
        mended = tool | ({"parameters": without_mistakes(tool["parameters"])} if "parameters" in tool else {})
        if self.is_write(tool):
            return mended | {"effect": True}
        return mended | {"read_only": True} | ({} if tool["name"] == "think" else {"error": _NO_RESULT})


def _verbs(words: list[str]) -> list[str]:
    return [word for word in words if _READING.fullmatch(word) or _WRITING.fullmatch(word)]


def works_alone(name: str) -> bool:
    """A calculator or a scratch pad, which a model may do without."""
    return name.lower() in _WORKS_ALONE


def type_of(value: Any) -> str:
    return next(name for name, types in TYPES.items() if type(value) in types and name != "integer")


class GuessedTools:
    """Schemas that fit every call seen so far."""

    def __init__(self) -> None:
        self._types: dict[str, dict[str, set[str]]] = {}
        self._required: dict[str, set[str]] = {}

    def learn(self, call: LoggedCall) -> None:
        types = self._types.setdefault(call.tool, {})
        for name, value in call.arguments.items():
            types.setdefault(name, set()).add(type_of(value))
        self._required.setdefault(call.tool, set(call.arguments)).intersection_update(call.arguments)

    def definitions(self) -> list[dict[str, Any]]:
        return [{"name": tool, "parameters": self._schema(tool)} for tool in sorted(self._types)]

    def _schema(self, tool: str) -> dict[str, Any]:
        types = {name: min(each) if len(each) == 1 else sorted(each) for name, each in self._types[tool].items()}
        properties = {name: {"type": kind} for name, kind in types.items()}
        return {"type": "object", "properties": properties, "required": sorted(self._required[tool])}
