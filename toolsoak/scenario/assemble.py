"""A file's scenarios, put together from what they share: an agent file, tool sets and the keys above `scenarios`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toolsoak.mistake import Where
from toolsoak.scenario.agent_file import with_agent, with_system_text
from toolsoak.scenario.files import locate, validate
from toolsoak.scenario.fixtures import with_fixture
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.tool_sets import add_tools, list_at, with_includes
from toolsoak.scenario.tree import Items, Mapping, Place, read_trees

MAX_SCENARIOS = 1_000

_ADDED = ("tags", "suites", "include", "values", "settings")


@dataclass(frozen=True)
class Located:
    """A scenario that remembers where it was written."""

    scenario: Scenario
    tree: Mapping

    def place(self, where: Where = ("name",)) -> Place:
        return locate(self.tree, self.tree.place, where)[0]


def read_scenarios(path: Path) -> list[Located]:
    located: list[Located] = []
    for document, start in read_trees(path).entries():
        for tree, place in _entries(document, start):
            if len(located) == MAX_SCENARIOS:
                raise place.error(f"over the limit of {MAX_SCENARIOS:,} scenarios in one file.")
            whole = _with_flat_calls(with_includes(_need_mapping(tree, place), [path.resolve()], []))
            whole = with_fixture(with_system_text(with_agent(whole)))
            located.append(Located(validate(whole, place, Scenario), whole))
    if not located:
        raise Place(path, 1).error("there is no scenario in this file.")
    return located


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
