"""An agent file: the prompt, tools and house rules that many scenarios share."""

# ruff: noqa: RUF012 (it cannot see that Part is a pydantic model)

import os
from pathlib import Path
from typing import Any

from pydantic import ValidationInfo, field_validator

from toolsoak.matching.scalars import escape_placeholders
from toolsoak.scenario.expect import Allowed, ExpectedCall, read_tool_names
from toolsoak.scenario.generators import Values
from toolsoak.scenario.log_files import WorldFile
from toolsoak.scenario.model import McpServer, Tool
from toolsoak.scenario.part import Part
from toolsoak.scenario.text_files import read_text_at
from toolsoak.scenario.tool_sets import add_tools, exported_tools, list_at, with_includes
from toolsoak.scenario.tree import Items, Mapping, Place
from toolsoak.scenario.validation import read_tree, validate
from toolsoak.settings import Overrides
from toolsoak.text import excerpt


class AgentFile(Part):
    description: str = ""
    system: str | None = None
    world: WorldFile | None = None
    tools: list[Tool] = []
    include: Any = None
    mcp: list[McpServer] = []
    values: Values = {}
    settings: Overrides = Overrides()
    allow: list[Allowed] = []
    """Harmless calls, in every turn of every scenario."""
    never: list[ExpectedCall] = []
    """Calls that fail the trial, in every turn of every scenario."""

    @field_validator("allow", "never", mode="before")
    @classmethod
    def _read_names(cls, calls: Any, info: ValidationInfo) -> Any:
        return read_tool_names(calls, keep_read_only=info.field_name == "allow")


def read_agent(path: Path) -> tuple[AgentFile, Mapping]:
    """On its own, with the tree that knows its lines."""
    tree = with_system_text(agent_tree(path))
    return validate(tree, tree.place, AgentFile), tree


def with_agent(tree: Mapping, agent: Mapping) -> Mapping:
    """The scenario, with what its agent file gives. Its own includes are among its tools already."""
    whole = tree.without("agent").over(agent.without("description", "allow", "never"))
    for key in ("values", "settings"):
        if isinstance(tree.get(key), Mapping) and isinstance(agent.get(key), Mapping):
            whole[key] = tree[key].over(agent[key])
    for key, add in (("tools", add_tools), ("mcp", _add_servers)):
        if key in tree and key in agent:
            whole[key] = add(list_at(agent, key), list_at(tree, key))
    if isinstance(followups := whole.get("followups"), Items):
        # A follow-up that allows a call lifts an earlier turn's `never`, but must not lift the agent's.
        whole["followups"] = Items(
            (_with_rules(turn, agent, "never") if isinstance(turn, Mapping) else turn, place)
            for turn, place in followups.entries()
        )
    return _with_rules(whole, agent, "allow", "never")


def with_system_text(tree: Mapping) -> Mapping:
    """The text of `system: {file: ...}` in its place, with every placeholder escaped that is not to be filled."""
    if not isinstance(tree.get("system"), Mapping):
        return tree
    file, text = read_text_at(tree, "system")
    values, whole = tree.get("values"), tree.without()
    whole["system"] = escape_placeholders(text, but=values if file.fill and isinstance(values, dict) else ())
    return whole


def agent_path(name: Any, place: Place) -> Path:
    if not isinstance(name, str):
        raise place.error("'agent' must be the path of an agent file, such as agent.yaml.")
    path = place.path.parent / name.replace("\\", "/")
    if not os.path.isfile(path):  # noqa: PTH113 (this one never raises)
        raise place.error(f"there is no agent file {excerpt(name, 200)!r}. Its path starts at this file's folder.")
    return path


def agent_tree(path: Path) -> Mapping:
    tree, place = read_tree(path)
    if not isinstance(tree, Mapping):
        raise place.error("an agent file is a mapping of `key: value` lines, such as system and tools.")
    validate(tree.without(*AgentFile.model_fields), place, AgentFile)  # only for the keys that it must not have
    if pasted := exported_tools(tree.get("tools")):
        tree["tools"] = pasted
    return with_includes(tree, [path.resolve()], [])


def _add_servers(shared: Items, own: Items) -> Items:
    """A scenario's entry for a server replaces the agent's."""

    def name(entry: Any) -> str:
        return str(entry.get("server")) if isinstance(entry, dict) else ""

    replaced = set(map(name, own))
    return Items(entry for entry in shared.entries() if name(entry[0]) not in replaced).then(own)


def _with_rules(turn: Mapping, agent: Mapping, *keys: str) -> Mapping:
    if not isinstance(turn.get("expect"), Mapping):
        return turn
    turn, expect = turn.without(), turn["expect"].without()
    turn["expect"] = expect
    for key in (key for key in keys if key in agent):
        expect.put(key, list_at(expect, key).then(list_at(agent, key)), expect.places.get(key, agent.places[key]))
    return turn
