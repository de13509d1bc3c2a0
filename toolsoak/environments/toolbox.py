"""The environments of one trial, put together into one set of tools."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from toolsoak.config import Config
from toolsoak.environments.files import TrialFiles, lay_out
from toolsoak.environments.fit import require_fit
from toolsoak.environments.logged import scripted_tools
from toolsoak.environments.mail import MailSink
from toolsoak.environments.mcp.launch import find_launch
from toolsoak.environments.mcp.server import McpTools
from toolsoak.environments.protocol import Environment, failure
from toolsoak.environments.scripted import ScriptedTools
from toolsoak.environments.state_calls import StateCalls
from toolsoak.environments.workspace import Workspace
from toolsoak.scenario.model import McpServer, Scenario, Tool, state_calls
from toolsoak.servers.protocol import FaultError
from toolsoak.text import excerpt
from toolsoak.transcript import ToolResult

BUILT_IN: dict[str, Callable[[McpServer, Workspace], Environment]] = {
    "email": MailSink,
}
"""The environments that a scenario can name under `mcp` with no configuration."""


class Toolbox:
    def __init__(self, scripted: Sequence[Tool] = (), others: Sequence[Environment] = ()) -> None:
        """With only `scripted`, it needs no opening or closing."""
        self._environments = [ScriptedTools(scripted), *others]
        self._owners = {tool.name: each for each in self._environments for tool in each.tools}
        self.tools = [tool for each in self._environments for tool in each.tools]
        self.instructions = [each.instructions for each in self._environments if each.instructions]

    @classmethod
    def of(cls, scenario: Scenario) -> "Toolbox":
        """Its scripted and logged tools alone, which need no opening or closing."""
        return cls(others=[scripted_tools(scenario)])

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        if name not in self._owners:
            return failure(f"there is no tool named {excerpt(name)}")
        return await self._owners[name].call(name, arguments)

    async def observe(self) -> dict[str, Any]:
        """What the environments hold now, for `Transcript.observations`."""
        observations: dict[str, Any] = {}
        for environment in self._environments:
            observations |= await environment.observe()
        return observations


def shares_state(scenario: Scenario) -> bool:
    """Whether two trials at once might see each other's doings, through a server that is not given a trial's folder."""
    names = [each.server for each in scenario.mcp if each.server not in BUILT_IN]
    with suppress(FaultError):  # the trial itself reports a bad configuration
        return not all(find_launch(name, Config().mcp_config).uses_trial_dir for name in names)
    return False


class Environments:
    """Keep it across trials, and close it. Trials that are open at once share no folder and no server."""

    def __init__(self) -> None:
        self._free: list[Workspace] = []
        self._once_undone: defaultdict[tuple[str, str], set[int]] = defaultdict(set)

    @asynccontextmanager
    async def open(self, scenario: Scenario, *, require_undone: bool = False) -> AsyncIterator[Toolbox]:
        """This trial's tools, in a fresh state. `require_undone` looks whether the tool servers agree."""
        workspace = self._free.pop() if self._free else Workspace()
        environments: list[Environment] = [scripted_tools(scenario)]
        environments += [BUILT_IN.get(server.server, McpTools)(server, workspace) for server in scenario.mcp]
        files, state = TrialFiles(scenario, workspace), StateCalls(scenario, list(environments), workspace)
        environments += [files, state]  # the files are read before `state` calls a tool, which might touch them
        async with AsyncExitStack() as closing:
            closing.callback(self._free.append, workspace)
            closing.push_async_callback(workspace.clear)
            lay_out(scenario, workspace)
            for environment in environments:
                closing.push_async_callback(environment.aclose)
                await environment.reset()
            toolbox = Toolbox(others=environments)
            if scenario.mcp:
                require_fit(scenario, toolbox.tools)
            if require_undone and any(state_calls(scenario)):
                await state.require_job_undone(self._once_undone[scenario.name, repr(scenario.state)])
                await files.reset()
            yield toolbox

    async def aclose(self) -> None:
        """Stop whatever outlives a trial."""
        async with AsyncExitStack() as closing:
            for workspace in self._free:
                closing.push_async_callback(workspace.aclose)
