"""The calls of a whole log with their results, which all the scenarios from that log share."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from pydantic import Field

from toolsoak.scenario.expect import RunCall
from toolsoak.scenario.part import Part


class WorldCall(RunCall):
    conversation: str
    number: int = Field(ge=0)
    """How many calls its conversation had made before it."""


class World(Part):
    calls: list[WorldCall]
    """In the log's order."""

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for call in self.calls:
            digest.update(json.dumps(call.__dict__).encode())
        return digest.hexdigest()

    @cached_property
    def by_tool(self) -> dict[str, list[int]]:
        """Indexes in `calls`."""
        return _indexes(call.tool for call in self.calls)

    @cached_property
    def by_conversation(self) -> dict[str, list[int]]:
        """Indexes in `calls`."""
        return _indexes(call.conversation for call in self.calls)

    @cached_property
    def same_calls(self) -> dict[str, dict[str, list[int]]]:
        """For each tool, its calls' indexes by what they ask for. Trials fill it in as they need it."""
        return {}


def _indexes(keys: Iterable[str]) -> dict[str, list[int]]:
    found = defaultdict(list)
    for index, key in enumerate(keys):
        found[key].append(index)
    return dict(found)


class Logged(Part):
    """Where in the log a scenario begins."""

    conversation: str
    calls_before: int = Field(default=0, ge=0)
    """How many calls that conversation had made by then."""
