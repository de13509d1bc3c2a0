"""What the loop needs of anything that a model acts in."""

from collections.abc import Sequence
from typing import Any, Protocol

from toolsoak.mistake import Where
from toolsoak.scenario.model import Tool
from toolsoak.servers.protocol import FaultError
from toolsoak.transcript import Fault, ToolResult


class Environment(Protocol):
    """One is made for each trial. Subclass this to inherit the methods that have nothing to do."""

    tools: Sequence[Tool] = ()
    """What it offers, once it has been reset."""
    instructions: str = ""
    """What it adds to the system prompt."""

    async def reset(self) -> None:
        """Bring it to the state in which every trial starts."""
        return

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        """Answer a call to one of `tools`."""
        return failure(f"there is no tool named {name}")

    async def observe(self) -> dict[str, Any]:
        """What it holds when the model has finished, as JSON under names of its own."""
        return {}

    async def aclose(self) -> None:
        """The trial is over. This also follows a reset that failed."""
        return


class MisfitError(FaultError):
    """The scenario does not fit its real tools. `where` leads to the key at fault."""

    def __init__(self, message: str, where: Where) -> None:
        super().__init__(Fault(kind="scenario", message=message))
        self.where = where


def failure(message: str) -> ToolResult:
    return ToolResult(content=f"Error: {message}", error=True)
