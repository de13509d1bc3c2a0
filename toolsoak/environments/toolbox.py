"""The tools of one trial: the scenario's scripted ones, and real ones behind MCP."""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, Protocol

from toolsoak.inference.protocol import FaultError
from toolsoak.scenario.matchers import mismatch
from toolsoak.scenario.model import Response, Scenario, Tool
from toolsoak.scenario.schema import violation
from toolsoak.text import as_json
from toolsoak.transcript import Fault, Mail, ToolResult


class RealTools(Protocol):
    @property
    def tools(self) -> list[Tool]: ...

    @property
    def mail(self) -> list[Mail]: ...

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult: ...


class Toolbox:
    def __init__(self, scripted: list[Tool], real: RealTools | None = None) -> None:
        self._scripted = {tool.name: tool for tool in scripted}
        self._real = real
        self._answered: Counter[tuple[str, int]] = Counter()
        self.tools = [*scripted, *(real.tools if real else [])]

    async def observe(self) -> dict[str, Any]:
        """What the environments hold now, for `Transcript.observations`."""
        return {"mail": [mail.model_dump() for mail in self._real.mail]} if self._real and self._real.mail else {}

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        if self._real and name not in self._scripted:
            return await self._real.call(name, arguments)
        return self._call_scripted(name, arguments)

    def _call_scripted(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        tool = self._scripted[name]
        # A real tool would refuse these, and saying "Sent." to them would hide a fabricated success.
        if broken := violation(tool.parameters, arguments):
            return failure(f"invalid arguments: {broken}")
        for place, case in enumerate(tool.cases):
            spent = case.times is not None and self._answered[name, place] >= case.times
            if not spent and mismatch(case.when, arguments) is None:
                self._answered[name, place] += 1
                return _result(case)
        return _result(tool)


def failure(message: str) -> ToolResult:
    return ToolResult(content=f"Error: {message}", error=True)


def _result(response: Response) -> ToolResult:
    if response.error is not None:
        return failure(response.error)
    if response.returns is None:
        return ToolResult(content="OK")
    return ToolResult(content=response.returns if isinstance(response.returns, str) else as_json(response.returns))


class Environments:
    """The environments of one slot. Keep it across trials, and close it."""

    def open(self, scenario: Scenario) -> AbstractAsyncContextManager[Toolbox]:
        """This trial's tools, in a fresh state."""
        return open_toolbox(scenario)

    async def aclose(self) -> None:
        """Stop whatever outlives a trial."""


@asynccontextmanager
async def open_toolbox(scenario: Scenario) -> AsyncIterator[Toolbox]:
    if not scenario.mcp:
        yield Toolbox(scenario.tools)
        return
    from toolsoak.environments.mcp.toolbox import open_mcp  # the SDK takes most of a second to import

    async with open_mcp(scenario.mcp) as real:
        toolbox = Toolbox(scenario.tools, real)
        _require_expected_tools(scenario, toolbox.tools)
        yield toolbox


def _require_expected_tools(scenario: Scenario, tools: list[Tool]) -> None:
    """A tool server's names are known only now, and a model must not fail for a tool that it never had."""
    offered = Counter(tool.name for tool in tools)
    missing = [call.tool for call in scenario.expected_calls if not any(map(call.names, offered))]
    doubled = [name for name, count in offered.items() if count > 1]
    if missing or doubled:
        problem = f"no tool server offers {missing[0]}" if missing else f"two tools are named {doubled[0]}"
        raise FaultError(Fault(kind="permanent", message=f"{problem}; check the scenario's mcp allow-list"))
