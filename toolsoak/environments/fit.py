"""Whether a scenario fits its real tools, which are known only once their servers run."""

from collections import Counter
from collections.abc import Sequence

from toolsoak.environments.protocol import MisfitError
from toolsoak.matching.matchers import MISSING, matches
from toolsoak.mistake import Where, suggest
from toolsoak.scenario.model import ExpectedCall, Scenario, Tool, expectations
from toolsoak.text import excerpt

_MORE_PROPERTIES = ("additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf", "if", "$ref")


def require_fit(scenario: Scenario, tools: Sequence[Tool]) -> None:
    """A model must not fail for a call that it could never make, nor pass because `never` is misspelt."""
    offered = Counter(tool.name for tool in tools)
    if doubled := [name for name, count in offered.items() if count > 1]:
        raise MisfitError(f"Two tools are named {excerpt(doubled[0])}. Leave one out with `allow`.", ("mcp",))
    for expect, where in expectations(scenario):
        for call, keys in expect.named_calls():
            if keys[0] == "allow":  # allowing a tool that is not there harms nobody
                continue
            if not any(map(call.names, offered)):
                message = f"No tool is called {excerpt(call.tool)!r}. {suggest(call.tool, offered)}"
                raise MisfitError(message, (*where, *keys, "tool"))
            for tool in tools:
                if tool.name == call.tool and call.check_schema:
                    _require_parameters(call, tool, (*where, *keys, "arguments"))


def _require_parameters(call: ExpectedCall, tool: Tool, where: Where) -> None:
    declared = tool.parameters.get("properties")
    if not (declared and isinstance(declared, dict)) or any(map(tool.parameters.get, _MORE_PROPERTIES)):
        return
    for name, matcher in call.arguments.items():
        if name not in declared and not matches(matcher, MISSING):
            message = f"{tool.name} has no parameter {excerpt(name)!r}. {suggest(name, declared)}"
            raise MisfitError(message, (*where, name))
