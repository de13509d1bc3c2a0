"""Tools whose answers the scenario gives."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from toolsoak.environments.protocol import Environment, failure
from toolsoak.matching.matchers import mismatch
from toolsoak.matching.schema import violation
from toolsoak.scenario.model import Response, Tool
from toolsoak.text import as_json
from toolsoak.transcript import ToolResult


class ScriptedTools(Environment):
    def __init__(self, tools: Sequence[Tool]) -> None:
        self.tools = tools
        self._by_name = {tool.name: tool for tool in tools}
        self._answered: Counter[tuple[str, int]] = Counter()

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        tool = self._by_name[name]
        # A real tool would refuse these, and saying "Sent." to them would hide a fabricated success.
        if broken := violation(tool.parameters, arguments):
            return failure(f"invalid arguments: {broken}")
        return self._case(tool, arguments) or result_of(tool)

    def _case(self, tool: Tool, arguments: dict[str, Any]) -> ToolResult | None:
        for place, case in enumerate(tool.cases):
            spent = case.times is not None and self._answered[tool.name, place] >= case.times
            if not spent and mismatch(case.when, arguments) is None:
                self._answered[tool.name, place] += 1
                return result_of(case)
        return None


def result_of(response: Response) -> ToolResult:
    if response.error is not None:
        return failure(response.error)
    if response.returns is None:
        return ToolResult(content="OK")
    return ToolResult(content=response.returns if isinstance(response.returns, str) else as_json(response.returns))
