"""Tool sets: files of tools for scenarios and agent files to include, ours or as MCP and FastMCP export them."""

from pathlib import Path
from typing import Any

from pydantic import Field

from toolsoak.installation import SCENARIOS
from toolsoak.matching.scalars import plain
from toolsoak.matching.schema import without_mistakes
from toolsoak.mistake import suggest
from toolsoak.scenario.model import Tool
from toolsoak.scenario.part import Part
from toolsoak.scenario.tree import Items, Mapping, Place, read_trees
from toolsoak.scenario.validation import validate

MAX_INCLUDES = 100
OPENAPI_KEYS = frozenset({"openapi", "swagger"})
_SCHEMA_KEYS = ("inputSchema", "input_schema")
# What MCP and FastMCP say of a tool, and no model is shown.
_NOT_SHOWN = ("title", "key", "icons", "tags", "enabled", "execution", "meta", "_meta", "annotations")
_OUTPUT_KEYS = ("outputSchema", "output_schema")


class Include(Part):
    file: str
    """A path from this file's folder, or the name of a built-in tool set."""
    only: list[str] | None = Field(default=None, min_length=1)
    """The tools to take, in this order; all of them if left out."""


class ToolSet(Part):
    description: str = ""
    include: Any = None
    tools: list[Tool] = Field(default=[])


def read_tool_set(path: Path) -> list[Tool]:
    tree = _tool_set(path, [], [])
    return validate(tree, tree.place, ToolSet).tools


def list_at(tree: Mapping, key: str) -> Items:
    """Some keys take one entry in place of a list."""
    value = tree.get(key, Items())
    if (key == "include" and isinstance(value, str | dict)) or (key in ("allow", "never") and isinstance(value, str)):
        return Items([(value, tree.places[key])])
    if not isinstance(value, Items):
        raise tree.places[key].error(f"{key!r} must be a list, with a dash before each entry.")
    return value


def _name(tool: Any) -> str | None:
    function = tool.get("function") if isinstance(tool, dict) else None
    name = (function if isinstance(function, dict) else tool).get("name") if isinstance(tool, dict) else None
    return name if isinstance(name, str) else None


def add_tools(shared: Items, own: Items) -> Items:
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


def with_includes(tree: Mapping, chain: list[Path], opened: list[Path]) -> Mapping:
    if "include" not in tree:
        return tree
    tools = Items()
    for entry, place in list_at(tree, "include").entries():
        include = Include(file=entry) if isinstance(entry, str) else validate(entry, place, Include)
        path = _included_path(include.file, place)
        if path.resolve() in chain:
            raise place.error(f"{include.file} includes this file in turn. Break the circle.")
        if len(opened) == MAX_INCLUDES:
            raise place.error(f"over the limit of {MAX_INCLUDES} included files.")
        opened.append(path)
        tools = tools.then(_only(list_at(_tool_set(path, chain, opened), "tools"), include, place))
    whole = tree.without("include")
    whole.put("tools", add_tools(tools, list_at(tree, "tools")), tree.places.get("tools", tree.places["include"]))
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
    _refuse_openapi(documents[0], start)
    tree: Any = exported_tools(documents[0]) or documents[0]
    if isinstance(tree, Items):
        tools, tree = tree, Mapping(start)
        tree.put("tools", tools, start)
    validate(tree.without("tools"), start, ToolSet)
    return with_includes(tree, [*chain, path.resolve()], opened)


def _only(tools: Items, include: Include, place: Place) -> Items:
    if include.only is None:
        return tools
    by_name = {_name(tool) or "": (tool, at) for tool, at in tools.entries()}
    for name in include.only:
        if name not in by_name:
            raise place.error(f"{include.file} has no tool {name!r}. {suggest(name, by_name)}")
    return Items(by_name[name] for name in include.only)


def exported_tools(tree: Any) -> Items | None:
    """The tools, if the file is such an export. Whatever else it holds describes the server."""
    listing = tree.get("result", tree) if isinstance(tree, Mapping) else tree  # the whole JSON-RPC response
    tools = listing.get("tools") if isinstance(listing, Mapping) else listing
    if not isinstance(tools, Items) or not any(map(_schema_key, tools)):
        return None
    return Items((_as_tool(tool, key) if (key := _schema_key(tool)) else tool, at) for tool, at in tools.entries())


def _refuse_openapi(tree: Any, place: Place) -> None:
    if isinstance(tree, Mapping) and tree.keys() & OPENAPI_KEYS:
        raise place.error(
            "this is an OpenAPI document, and a model never sees one: your agent turns it into tools. Save the `tools` "
            "array that the agent sends, or the `tools/list` answer of the MCP server that wraps this API, and "
            "include that file."
        )


def read_hints(annotations: Any) -> dict[str, bool]:
    """What MCP's hints say of a tool, under toolsoak's keys. Without hints, nothing is said either way."""
    hints = annotations if isinstance(annotations, dict) else {}
    if hints.get("readOnlyHint") is True:
        return {"read_only": True}
    # A tool that is said not to destroy is still said to write.
    return {"effect": True} if hints.get("readOnlyHint") is False or hints.get("destructiveHint") is not None else {}


def _schema_key(tool: Any) -> str | None:
    return next((key for key in _SCHEMA_KEYS if key in tool), None) if isinstance(tool, Mapping) else None


def _as_tool(exported: Mapping, schema_key: str) -> Mapping:
    empty = (key for key, value in exported.items() if value is None)
    tool = exported.without(schema_key, *_NOT_SHOWN, *_OUTPUT_KEYS, *empty)
    if isinstance(schema := exported[schema_key], dict):
        tool.put("parameters", without_mistakes(schema), exported.places[schema_key])
    if not exported.keys() & {"effect", "read_only"}:
        for key, value in read_hints(plain(exported.get("annotations"))).items():
            tool.put(key, value, exported.places["annotations"])
    return tool
