"""What a log does not say of its tools: which ones write and, where it offers none, what they take."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from toolsoak.importers.chats.conversation import LoggedCall
from toolsoak.matching.matchers import TYPES
from toolsoak.matching.schema import without_mistakes
from toolsoak.tool_kind import is_write

_NO_RESULT = "No result is available for these arguments."


@dataclass(frozen=True)
class Effects:
    """`writes` and `reads` are the user's corrections."""

    writes: Collection[str] = ()
    reads: Collection[str] = ()

    def is_write(self, tool: dict[str, Any], results: Iterable[str] = ()) -> bool:
        if (name := tool["name"]) in self.writes or name in self.reads:
            return name in self.writes
        return is_write(name, tool.get("description", ""), results)

    def as_agent_tool(self, tool: dict[str, Any], results: Iterable[str] = ()) -> dict[str, Any]:
        mended = tool | ({"parameters": without_mistakes(tool["parameters"])} if "parameters" in tool else {})
        if self.is_write(tool, results):
            return mended | {"effect": True}
        return mended | {"read_only": True} | ({} if tool["name"] == "think" else {"error": _NO_RESULT})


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
