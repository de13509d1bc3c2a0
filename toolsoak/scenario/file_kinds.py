"""Telling scenario files from the other files that may lie among them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from toolsoak.mistake import closest
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.tool_exports import OPENAPI_KEYS, exported_tools
from toolsoak.scenario.tool_sets import ToolSet
from toolsoak.scenario.tree import read_trees

Kind = Literal["scenarios", "tools", "agent", "variant", "sweep"]
_TASK_KEYS = frozenset({"prompt", "expect", "followups", "agent"})
_SCENARIO_KEYS = _TASK_KEYS | {"system", "mcp"}
_AGENT_KEYS = frozenset({"system", "mcp", "values", "settings", "allow", "never"})
_VARIANT_KEYS = frozenset({"system_suffix", "descriptions", "options", "with"})


def kind_of(path: Path) -> Kind:
    """Anything unclear counts as scenarios, so that a broken one is reported and not passed over."""
    documents = read_trees(path)
    first = next(iter(documents), None)
    if isinstance(first, list):
        tools = all(isinstance(item, dict) and not item.keys() & _SCENARIO_KEYS for item in first)
        return "tools" if tools else "scenarios"
    if not isinstance(first, dict) or not first:
        return "scenarios"
    keys = first.keys() - {"$schema"}
    if len(documents) == 1 and not _has_any(keys, {*_TASK_KEYS, "scenarios", "models", "variants"}):
        if keys <= {*_VARIANT_KEYS, "name", "system", "fill"} and (keys & _VARIANT_KEYS or keys >= {"name", "system"}):
            return "variant"
        if "name" not in keys and _has_any(keys, _AGENT_KEYS):
            return "agent"
    return _other_kind(first)


def _other_kind(first: dict[str, Any]) -> Kind:
    if not first.keys() & {*_SCENARIO_KEYS, "scenarios"} and exported_tools(first):
        return "tools"
    if _has_any(first, _SCENARIO_KEYS):
        return "scenarios"
    if first.keys() <= ToolSet.model_fields.keys() or first.keys() & OPENAPI_KEYS:
        return "tools"
    entries = first.get("scenarios")
    written_out = isinstance(entries, list) and any(isinstance(entry, dict) for entry in entries)
    foreign = first.keys() - Scenario.model_fields.keys()
    return "sweep" if foreign and not written_out and not first.keys() & {"tools", "include"} else "scenarios"


def _has_any(keys: Iterable[str], wanted: Iterable[str]) -> bool:
    """Even misspelt."""
    return any(closest(key, wanted, 0.8) for key in keys)
