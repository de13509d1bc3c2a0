"""Real MCP servers for tests."""

from contextlib import aclosing, asynccontextmanager

from toolsoak.environments.toolbox import Environments
from toolsoak.scenario.model import Scenario


@asynccontextmanager
async def open_mcp(servers, **keys):
    """The toolbox of one trial."""
    scenario = Scenario(**{"name": "a", "prompt": "b", "mcp": servers, "expect": {}} | keys)
    async with aclosing(Environments()) as environments, environments.open(scenario) as toolbox:
        yield toolbox
