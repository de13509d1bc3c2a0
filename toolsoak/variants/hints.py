"""What a scenario tells a variant that no request can carry. `export` hands it on, so that the proxy knows it too."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel

from toolsoak.scenario.model import Scenario, Tool


class Hints(BaseModel, frozen=True, extra="forbid"):
    """Tools go by their real names here."""

    short_descriptions: dict[str, str] = {}
    aliases: dict[str, str] = {}
    names_in_data: list[str] = []
    """The tools whose names are also values that the model may have to copy."""
    results_are_data: list[str] = []
    """The tools whose results, such as a file's text, are never rewritten."""
    values: dict[str, Any] = {}
    """What the placeholders of a user's own texts stand for."""


def hints_of(scenario: Scenario, tools: Sequence[Tool], values: dict[str, Any]) -> Hints:
    """`tools` are the scenario's own and those of its MCP servers."""
    expected = [turn.expect.model_dump(exclude={"like", "unlike"}) for turn in scenario.user_turns]
    data = set(re.findall(r"[\w-]+", " ".join(_expected_texts(expected))))
    scripted = {tool.name for tool in scenario.tools}
    return Hints(
        short_descriptions={tool.name: tool.short_description for tool in tools if tool.short_description},
        aliases={tool.name: tool.alias for tool in tools if tool.alias},
        names_in_data=[tool.name for tool in tools if tool.name in data],
        results_are_data=[tool.name for tool in tools if tool.name not in scripted],
        values=values,
    )


def _expected_texts(part: Any) -> Iterator[str]:
    """All that a scenario wants in arguments, answers and the end state."""
    if isinstance(part, str):
        yield part
    elif isinstance(part, list):
        for item in part:
            yield from _expected_texts(item)
    elif isinstance(part, dict):
        for key, item in part.items():
            if key == "arguments":
                yield repr(item)
            elif key not in ("tool", "allow", "never"):
                yield from _expected_texts([key, item])
