"""The calls that `state` has toolsoak make, before the model starts and once it has finished."""

import asyncio
from collections.abc import Sequence
from typing import Any

from toolsoak.checks.state import holds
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
_RESET = "Give the server a `before_trial` command in mcp.json that resets it, or keep its data under ${TRIAL_DIR}."


class LeftoverStateError(MisfitError):
    """The job is done before the model has started, so a trial would prove nothing."""


class StateCalls(Environment):
    def __init__(self, scenario: Scenario, others: Sequence[Environment], workspace: Workspace) -> None:
        self._calls, self._others, self._workspace = list(state_calls(scenario)), others, workspace
        self._scenario = scenario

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

    async def require_job_undone(self, once_undone: set[int]) -> None:
        """`once_undone` holds the entries of `state` that did not hold before some earlier trial. It is added to."""
        scenario = self._scenario
        if not (self._calls and scenario.mcp and self._state_is_the_job()):
            return
        seen: dict[str, Any] = {"files": {}} | await self.observe()
        holding = [index for index, state in enumerate(scenario.state) if holds(state, scenario, seen)]
        once_undone.update(set(range(len(scenario.state))) - set(holding))
        if once_undone.intersection(holding):
            message = f"The `state` of an earlier trial still holds. {_RESET}"
        elif len(holding) == len(scenario.state):
            hint = "If the job must change nothing, give it a `solution` that only reads."
            message = f"Its `state` holds before the model has done anything. {_RESET} {hint}"
        else:
            return
        raise LeftoverStateError(message, ("expect", "state"))

    def _state_is_the_job(self) -> bool:
        """Otherwise it only says what must stay as it is."""
        turns = self._scenario.user_turns
        route = [call for turn in turns for call in turn.solution] or self._scenario.expected_calls
        if any(turn.expect.mail for turn in turns):
            return False
        if not route:
            return any(turn.expect.any_route for turn in turns)
        return not all(call.tool in self._owners and self._owners[call.tool][1].read_only for call in route)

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
