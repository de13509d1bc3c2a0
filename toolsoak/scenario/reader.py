"""A file's scenarios, put together from what they share: an agent file, tool sets and the keys above `scenarios`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from toolsoak.mistake import Where
from toolsoak.scenario.agent_file import agent_path, agent_tree, with_agent, with_system_text
from toolsoak.scenario.fixtures import with_fixture
from toolsoak.scenario.log_files import LogFiles
from toolsoak.scenario.model import Scenario, Tool
from toolsoak.scenario.tool_sets import add_tools, list_at, with_includes
from toolsoak.scenario.tree import Items, Mapping, Place, read_trees
from toolsoak.scenario.validation import locate, validate

MAX_SCENARIOS = 1_000

_ADDED = ("tags", "suites", "include", "values", "settings")


@dataclass(frozen=True)
class Located:
    """A scenario that remembers where it was written."""

    scenario: Scenario
    tree: Mapping

    def place(self, where: Where = ("name",)) -> Place:
        return locate(self.tree, self.tree.place, where)[0]


class ScenarioReader:
    """What thousands of scenarios share is read and validated once, and they then hold the same objects.

    So a reader must not outlive one reading of a folder, or it would miss edits.
    """

    def __init__(self) -> None:
        self._logs = LogFiles()
        self._agents: dict[tuple[Path, str], Mapping] = {}
        self._shared: dict[object, tuple[object, Any]] = {}

    def read(self, path: Path) -> list[Located]:
        located: list[Located] = []
        for document, start in read_trees(path).entries():
            for tree, place in _entries(document, start):
                if len(located) == MAX_SCENARIOS:
                    raise place.error(f"over the limit of {MAX_SCENARIOS:,} scenarios in one file.")
                located.append(self._scenario(_need_mapping(tree, place), place))
        if not located:
            raise Place(path, 1).error("there is no scenario in this file.")
        return located

    def _scenario(self, tree: Mapping, place: Place) -> Located:
        if "include" in tree:
            tree = with_includes(tree, [place.path.resolve()], [])
        tree = _with_flat_calls(tree)
        if "agent" in tree:
            tree = with_agent(tree, self._agent(tree["agent"], tree.places["agent"]))
        tree = with_fixture(tree)
        ready = self._system(tree) | self._tools(tree, place.path)
        logged = self._logs.named_in(tree)
        scenario = validate(tree.without(*logged) if logged else tree, place, Scenario, ready)
        return Located(scenario.model_copy(update=logged) if logged else scenario, tree)

    def _agent(self, name: Any, place: Place) -> Mapping:
        if (key := (place.path.parent, str(name))) not in self._agents:
            self._agents[key] = agent_tree(agent_path(name, place))
        return self._agents[key]

    def _system(self, tree: Mapping) -> dict[str, Any]:
        if not isinstance(system := tree.get("system"), Mapping):
            return {}
        names = tuple(values) if isinstance(values := tree.get("values"), dict) else ()
        key = tree.places["system"].path.parent, repr(system), names
        return {"system": self._once(key, system, lambda: with_system_text(tree)["system"])}

    def _tools(self, tree: Mapping, path: Path) -> dict[str, Any]:
        if not isinstance(tools := tree.get("tools"), Items) or not tools or tools.places[0].path == path:
            return {}
        return {"tools": [self._tool(tool, place, path) for tool, place in tools.entries()]}

    def _tool(self, tool: Any, place: Place, path: Path) -> Any:
        if not isinstance(tool, Mapping) or place.path == path:
            return tool
        return self._once(id(tool), tool, lambda: _valid_tool(tool))

    def _once(self, key: object, node: object, make: Callable[[], Any]) -> Any:
        if key not in self._shared:
            self._shared[key] = node, make()  # the node is kept, so that no other gets its id
        return self._shared[key][1]


def _valid_tool(tool: Mapping) -> Tool | Mapping:
    """A scenario's own validation explains a broken one, and changes the `cases` of one that has any."""
    try:
        valid = Tool.model_validate(tool)
    except ValidationError:
        return tool
    return tool if valid.cases else valid


def _need_mapping(tree: Any, place: Place) -> Mapping:
    if not isinstance(tree, Mapping):
        raise place.error("expected a mapping of `key: value` lines here, such as name, prompt, tools and expect.")
    return tree


def _entries(document: Any, start: Place) -> list[tuple[Any, Place]]:
    if isinstance(document, Items):
        return list(document.entries())
    shared = _need_mapping(document, start).without("$schema")
    if "scenarios" not in shared:
        return [(shared, start)]
    return [
        (_inherit(_need_mapping(entry, place), shared.without("scenarios")), place)
        for entry, place in list_at(shared, "scenarios").entries()
    ]


def _inherit(entry: Mapping, shared: Mapping) -> Mapping:
    whole = entry.over(shared)
    for key in (key for key in _ADDED if key in entry and key in shared):
        if isinstance(entry[key], Mapping) and isinstance(shared[key], Mapping) and key != "include":
            whole[key] = entry[key].over(shared[key])
        else:
            whole[key] = list_at(shared, key).then(list_at(entry, key))
    if "tools" in entry and "tools" in shared:
        whole["tools"] = add_tools(list_at(shared, "tools"), list_at(entry, "tools"))
    return whole


def _with_flat_calls(tree: Mapping) -> Mapping:
    """A list inside `calls` stands for its items, so that a long chain can start with an alias of a shorter one."""
    expect = tree.get("expect")
    if not isinstance(expect, Mapping) or not isinstance(expect.get("calls"), Items):
        return tree
    tree, expect = tree.without(), expect.without()
    tree["expect"], expect["calls"] = expect, _flat(expect["calls"])
    return tree


def _flat(items: Items) -> Items:
    return Items(
        each
        for item, place in items.entries()
        for each in (_flat(item).entries() if isinstance(item, Items) else [(item, place)])
    )
