"""A file's scenarios, put together from what they share: included tool sets and the keys above `scenarios`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from toolsoak.package_data import SCENARIOS
from toolsoak.scenario.files import locate, validate
from toolsoak.scenario.fixtures import with_fixture
from toolsoak.scenario.mistake import Where, closest, suggest
from toolsoak.scenario.model import Part, Scenario, Tool
from toolsoak.scenario.tool_exports import OPENAPI_KEYS, exported_tools, refuse_openapi
from toolsoak.scenario.tree import Items, Mapping, Place, read_trees

MAX_INCLUDES = 100
MAX_SCENARIOS = 1_000

Kind = Literal["scenarios", "tools", "sweep"]
_ADDED = ("tags", "suites", "include", "values", "settings")
_SCENARIO_KEYS = frozenset({"prompt", "expect", "system", "mcp", "followups"})


class Include(Part):
    file: str
    """A path from this file's folder, or the name of a built-in tool set."""
    only: list[str] | None = Field(default=None, min_length=1)
    """The tools to take, in this order; all of them if left out."""


class ToolSet(Part):
    description: str = ""
    include: Any = None
    tools: list[Tool] = Field(default=[])


@dataclass(frozen=True)
class Located:
    """A scenario that remembers where it was written."""

    scenario: Scenario
    tree: Mapping

    def place(self, where: Where = ("name",)) -> Place:
        return locate(self.tree, self.tree.place, where)[0]


def kind_of(path: Path) -> Kind:
    """Anything unclear counts as scenarios, so that a broken one is reported and not passed over."""
    first = next(iter(read_trees(path)), None)
    if isinstance(first, list):
        tools = all(isinstance(item, dict) and not item.keys() & _SCENARIO_KEYS for item in first)
        return "tools" if tools else "scenarios"
    if isinstance(first, dict) and not first.keys() & {*_SCENARIO_KEYS, "scenarios"} and exported_tools(first):
        return "tools"
    if not isinstance(first, dict) or not first or any(closest(key, _SCENARIO_KEYS, 0.8) for key in first):
        return "scenarios"
    if first.keys() <= ToolSet.model_fields.keys() or first.keys() & OPENAPI_KEYS:
        return "tools"
    entries = first.get("scenarios")
    written_out = isinstance(entries, list) and any(isinstance(entry, dict) for entry in entries)
    foreign = first.keys() - Scenario.model_fields.keys()
    return "sweep" if foreign and not written_out and not first.keys() & {"tools", "include"} else "scenarios"


def read_scenarios(path: Path) -> list[Located]:
    located: list[Located] = []
    for document, start in read_trees(path).entries():
        for tree, place in _entries(document, start):
            if len(located) == MAX_SCENARIOS:
                raise place.error(f"over the limit of {MAX_SCENARIOS:,} scenarios in one file.")
            whole = _with_flat_calls(_with_includes(_need_mapping(tree, place), [path.resolve()], []))
            whole = with_fixture(whole)
            located.append(Located(validate(whole, place, Scenario), whole))
    if not located:
        raise Place(path, 1).error("there is no scenario in this file.")
    return located


def read_tool_set(path: Path) -> list[Tool]:
    tree = _tool_set(path, [], [])
    return validate(tree, tree.place, ToolSet).tools


def _need_mapping(tree: Any, place: Place) -> Mapping:
    if not isinstance(tree, Mapping):
        raise place.error("expected a mapping of `key: value` lines here, such as name, prompt, tools and expect.")
    return tree


def _list_at(tree: Mapping, key: str) -> Items:
    value = tree.get(key, Items())
    if key == "include" and isinstance(value, str | dict):
        return Items([(value, tree.places[key])])
    if not isinstance(value, Items):
        raise tree.places[key].error(f"{key!r} must be a list, with a dash before each entry.")
    return value


def _entries(document: Any, start: Place) -> list[tuple[Any, Place]]:
    if isinstance(document, Items):
        return list(document.entries())
    shared = _need_mapping(document, start).without("$schema")
    if "scenarios" not in shared:
        return [(shared, start)]
    return [
        (_inherit(_need_mapping(entry, place), shared.without("scenarios")), place)
        for entry, place in _list_at(shared, "scenarios").entries()
    ]


def _inherit(entry: Mapping, shared: Mapping) -> Mapping:
    whole = entry.over(shared)
    for key in (key for key in _ADDED if key in entry and key in shared):
        if isinstance(entry[key], Mapping) and isinstance(shared[key], Mapping) and key != "include":
            whole[key] = entry[key].over(shared[key])
        else:
            whole[key] = _list_at(shared, key).then(_list_at(entry, key))
    if "tools" in entry and "tools" in shared:
        whole["tools"] = _add_tools(_list_at(shared, "tools"), _list_at(entry, "tools"))
    return whole


def _name(tool: Any) -> str | None:
    function = tool.get("function") if isinstance(tool, dict) else None
    name = (function if isinstance(function, dict) else tool).get("name") if isinstance(tool, dict) else None
    return name if isinstance(name, str) else None


def _add_tools(shared: Items, own: Items) -> Items:
    """A tool that has a shared one's name changes it in place, key by key."""
    tools = list(shared.entries())
    positions = {_name(tool): index for index, tool in enumerate(shared) if _name(tool)}
    for tool, place in own.entries():
        if (index := positions.pop(_name(tool), None)) is None:
            tools.append((tool, place))
        else:
            replaced = ("returns", "error") if tool.keys() & {"returns", "error"} else ()
            tools[index] = tool.over(shared[index].without(*replaced)), place
    return Items(tools)


def _with_includes(tree: Mapping, chain: list[Path], opened: list[Path]) -> Mapping:
    if "include" not in tree:
        return tree
    tools = Items()
    for entry, place in _list_at(tree, "include").entries():
        include = Include(file=entry) if isinstance(entry, str) else validate(entry, place, Include)
        path = _included_path(include.file, place)
        if path.resolve() in chain:
            raise place.error(f"{include.file} includes this file in turn. Break the circle.")
        if len(opened) == MAX_INCLUDES:
            raise place.error(f"over the limit of {MAX_INCLUDES} included files.")
        opened.append(path)
        tools = tools.then(_only(_list_at(_tool_set(path, chain, opened), "tools"), include, place))
    whole = tree.without("include")
    whole.put("tools", _add_tools(tools, _list_at(tree, "tools")), tree.places.get("tools", tree.places["include"]))
    return whole


def _included_path(name: str, place: Place) -> Path:
    built_in = {path.stem: path for path in sorted(SCENARIOS.glob("tools/*.yaml"))}
    path = built_in.get(name) or place.path.parent / name.replace("\\", "/")
    if len(name) > 255 or not path.is_file():
        beside = [each.name for each in place.path.parent.iterdir() if each != place.path]
        raise place.error(f"there is no tool set {name[:255]!r}. {suggest(name, [*built_in, *beside])}")
    return path


def _tool_set(path: Path, chain: list[Path], opened: list[Path]) -> Mapping:
    documents, start = read_trees(path), Place(path, 1)
    if len(documents) != 1 or not isinstance(documents[0], Mapping | Items):
        raise start.error("a tool set is one list of tools, bare or under the key `tools`.")
    refuse_openapi(documents[0], start)
    tree: Any = exported_tools(documents[0]) or documents[0]
    if isinstance(tree, Items):
        tools, tree = tree, Mapping(start)
        tree.put("tools", tools, start)
    validate(tree.without("tools"), start, ToolSet)
    return _with_includes(tree, [*chain, path.resolve()], opened)


def _only(tools: Items, include: Include, place: Place) -> Items:
    if include.only is None:
        return tools
    by_name = {_name(tool) or "": (tool, at) for tool, at in tools.entries()}
    for name in include.only:
        if name not in by_name:
            raise place.error(f"{include.file} has no tool {name!r}. {suggest(name, by_name)}")
    return Items(by_name[name] for name in include.only)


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
