"""What a log does not say of its tools: which ones write and, where it offers none, what they take."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from toolsoak.importers.chats.conversation import LoggedCall
from toolsoak.matching.matchers import TYPES
from toolsoak.matching.schema import without_mistakes
from toolsoak.scenario.model import Tool
from toolsoak.tool_kind import is_write

_ENDS_THE_TURN = re.compile(r"final_(?:answer|result)(?:_\w+)?")
"""What smolagents and pydantic-ai call such a tool."""
_MOST_RESULTS = 20


class ToolKinds:
    """`writes` and `reads` are the user's corrections, as are the marks of the `given` tools."""

    def __init__(self, writes: Collection[str], reads: Collection[str], given: Sequence[Tool]) -> None:
        self._writes = {tool.name: tool.effect for tool in given if tool.effect or tool.read_only}
        self._writes |= dict.fromkeys(reads, False) | dict.fromkeys(writes, True)
        self._final = {tool.name for tool in given if tool.final}
        self._results: defaultdict[str, list[str]] = defaultdict(list)

    def learn(self, calls: Iterable[LoggedCall], final: Iterable[str]) -> None:
        self._final.update(final)
        for call in calls:
            if call.result is not None and len(self._results[call.tool]) < _MOST_RESULTS:
                self._results[call.tool].append(call.result)

    def as_agent_tool(self, tool: dict[str, Any]) -> dict[str, Any]:
        name, description = tool["name"], tool.get("description", "")
        mended = tool | ({"parameters": without_mistakes(tool["parameters"])} if "parameters" in tool else {})
        if name not in self._writes and (name in self._final or _ENDS_THE_TURN.fullmatch(name)):
            return mended | {"final": True}
        if self._writes[name] if name in self._writes else is_write(name, description, self._results[name]):
            return mended | {"effect": True}
        return mended | {"read_only": True} | ({"returns": "OK"} if name == "think" else {})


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
