"""Tool sets that other programs write: an MCP server's answer to `tools/list`, and what FastMCP exports."""

from typing import Any

from toolsoak.matching.scalars import plain
from toolsoak.matching.schema import without_mistakes
from toolsoak.scenario.tree import Items, Mapping, Place

OPENAPI_KEYS = frozenset({"openapi", "swagger"})
_SCHEMA_KEYS = ("inputSchema", "input_schema")
# What MCP and FastMCP say of a tool, and no model is shown.
_NOT_SHOWN = ("title", "key", "icons", "tags", "enabled", "execution", "meta", "_meta", "annotations")
_OUTPUT_KEYS = ("outputSchema", "output_schema")


def exported_tools(tree: Any) -> Items | None:
    """The tools, if the file is such an export. Whatever else it holds describes the server."""
    listing = tree.get("result", tree) if isinstance(tree, Mapping) else tree  # the whole JSON-RPC response
    tools = listing.get("tools") if isinstance(listing, Mapping) else listing
    if not isinstance(tools, Items) or not any(map(_schema_key, tools)):
        return None
    return Items((_as_tool(tool, key) if (key := _schema_key(tool)) else tool, at) for tool, at in tools.entries())


def refuse_openapi(tree: Any, place: Place) -> None:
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
