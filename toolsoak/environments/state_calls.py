"""The calls that `state` has toolsoak make, once the model has finished."""

import asyncio
from collections.abc import Sequence
from typing import Any

from toolsoak.environments.mcp.launch import with_trial_dir
from toolsoak.environments.protocol import Environment, MisfitError
from toolsoak.environments.workspace import Workspace
from toolsoak.matching.schema import violation
from toolsoak.mistake import suggest
from toolsoak.scenario.model import Scenario, state_calls
from toolsoak.servers.protocol import FaultError
from toolsoak.text import excerpt
from toolsoak.transcript import Fault

SECONDS = 30


class StateCalls(Environment):
    def __init__(self, scenario: Scenario, others: Sequence[Environment], workspace: Workspace) -> None:
        self._calls, self._others, self._workspace = list(state_calls(scenario)), others, workspace

    async def reset(self) -> None:
        self._owners = {tool.name: (other, tool) for other in self._others for tool in other.tools}
        for call, where in self._calls:
            if call.tool not in self._owners:
                raise MisfitError(
                    f"No tool is called {excerpt(call.tool)!r}. {suggest(call.tool, self._owners)}", where
                )
            tool = self._owners[call.tool][1]
            if not tool.read_only:
                fix = "If its server gives no hints and it changes nothing, mark it `read_only: true`."
                raise MisfitError(f"`state` may call only read-only tools, and {tool.name} is not one. {fix}", where)
            if broken := violation(tool.parameters, call.arguments):
                raise MisfitError(f"`state` calls {tool.name} wrongly: {broken}.", where)

    async def observe(self) -> dict[str, Any]:
        seen = []
        for call, _ in self._calls:
            arguments = call.arguments
            if self._workspace.in_use:
                arguments = with_trial_dir(arguments, self._workspace.folder)
            try:
                result = await asyncio.wait_for(self._owners[call.tool][0].call(call.tool, arguments), SECONDS)
            except TimeoutError:
                message = f"{call.tool} did not tell the end state within {SECONDS} s"
                raise FaultError(Fault(kind="transient", message=message)) from None
            answer = {"error" if result.error else "result": result.content}
            seen.append({"tool": call.tool, "arguments": call.arguments, **answer})
        return {"state": seen} if seen else {}
