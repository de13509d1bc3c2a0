"""How two versions of a scenario or of a variant differ, in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from toolsoak.text import excerpt

_Data = Mapping[str, Any]

_NO_EFFECT = {"name", "description", "tags", "suites"}
# A key that is in none of these tables is called by its own name.
_PARTS = {
    "system": "system prompt",
    "system_suffix": "system prompt's suffix",
    "mcp": "MCP servers",
    "values": "generated values",
    "followups": "follow-ups",
    "with": "built-in remedies",
}
_ENTRIES = {"settings": "setting {}", "options": "option {}", "descriptions": "description of {}", "files": "file {}"}
_EXPECTED = {"allow": "allowed calls", "never": "forbidden calls", "may_change": "files that may change"}
_OF_TOOL = {"returns": "result", "error": "result", "cases": "result", "short_description": "short description"}


def edits_between(before: _Data, after: _Data) -> list[str]:
    """Both are as stored, so a key that has its default is absent."""
    edits = dict.fromkeys(excerpt(edit, 120) for edit in _edits(before, after))
    return list(edits) or ["order of its keys changed"]


def _edits(before: _Data, after: _Data) -> Iterator[str]:
    for key, verb in _differences(before, after):
        old, new = before.get(key) or {}, after.get(key) or {}
        if key in _NO_EFFECT:
            continue
        if key == "tools":
            yield from _tool_edits(*({tool["name"]: tool for tool in side} for side in (old, new)))
        elif key == "expect":
            yield from (f"{_EXPECTED.get(part, f'expected {part}')} changed" for part, _ in _differences(old, new))
        elif key in _ENTRIES and isinstance(old, dict) and isinstance(new, dict):
            yield from (f"{_ENTRIES[key].format(entry)} {how}" for entry, how in _differences(old, new))
        else:
            yield f"{_PARTS.get(key, key)} {verb}"


def _tool_edits(before: _Data, after: _Data) -> Iterator[str]:
    if before == after:
        yield "order of the tools changed"
    for name, verb in _differences(before, after):
        if verb == "changed":
            parts = _differences(before[name], after[name])
            yield from (f"{_OF_TOOL.get(part, part)} of {name} changed" for part, _ in parts)
        else:
            yield f"tool {name} {verb}"


def _differences(before: _Data, after: _Data) -> list[tuple[str, str]]:
    return [
        (key, "added" if before.get(key) is None else "removed" if after.get(key) is None else "changed")
        for key in {**before, **after}
        if before.get(key) != after.get(key)
    ]
