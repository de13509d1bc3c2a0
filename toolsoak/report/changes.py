"""What differs between two measurements, besides their results."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Engine

from toolsoak.report.names import server_name, short_digest
from toolsoak.report.samples import JudgeUsed, Origin
from toolsoak.report.shapes import Change
from toolsoak.store.results import CellRow, read_settings, read_variant_definitions
from toolsoak.store.scenarios import read_snapshots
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


@dataclass(frozen=True)
class Conditions:
    """What is stored about how some cells ran, as far as it takes to say how they differ."""

    settings: Mapping[int, list[dict[str, Any]]] = field(default_factory=dict)
    """By cell."""
    scenarios: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    """By hash, as `variants` are."""
    variants: Mapping[str, dict[str, Any]] = field(default_factory=dict)


def read_conditions(engine: Engine, cells: Collection[CellRow], *, settings: bool = True) -> Conditions:
    return Conditions(
        settings=read_settings(engine, {cell.id for cell in cells}) if settings else {},
        scenarios=read_snapshots(engine, _edited((cell.scenario, cell.scenario_hash) for cell in cells), whole=True),
        variants=read_variant_definitions(engine, _edited((cell.variant, cell.variant_hash) for cell in cells)),
    )


def _edited(named_hashes: Iterable[tuple[str, str]]) -> list[str]:
    """The hashes that share their name with another."""
    distinct = set(named_hashes)
    versions = Counter(name for name, _ in distinct)
    return [each for name, each in distinct if versions[name] > 1]


def origin_changes(a: Origin, b: Origin, *, same_model: bool = True) -> list[Change]:
    changes = [Change(what="server", before=server_name(a), after=server_name(b))] if a != b else []
    if same_model and a != b:
        if a.model_digest != b.model_digest:
            before, after = short_digest(a.model_digest), short_digest(b.model_digest)
            changes.append(Change(what="digest", before=before, after=after))
        changes.append(
            Change(what="quantization", before=a.quantization or "unknown", after=b.quantization or "unknown")
        )
        if a.served_model and b.served_model:
            changes.append(Change(what="served_model", before=a.served_model, after=b.served_model))
    return [change for change in changes if change.before != change.after or change.what == "digest"]


def scenario_changes(a: Mapping[str, str], b: Mapping[str, str], conditions: Conditions) -> list[Change]:
    """From each side's hashes by scenario name."""

    def change(name: str) -> Change:
        before, after = (f"{name}@{side[name][:8]}" if name in side else "not scored" for side in (a, b))
        if name in a and name in b:
            old, new = conditions.scenarios.get(a[name]), conditions.scenarios.get(b[name])
            edits = edits_between(old, new) if old and new else ["edited, and since pruned"]
        else:
            edits = ["newly scored" if name in b else "no longer scored"]
        return Change(what="scenario", before=before, after=after, name=name, edits=edits)

    return [change(name) for name in {**a, **b} if a.get(name) != b.get(name)]


def variant_changes(a: CellRow, b: CellRow, conditions: Conditions) -> list[Change]:
    """Where one name has stood for two definitions."""
    if a.variant != b.variant or a.variant_hash == b.variant_hash:
        return []
    before, after = (f"{cell.variant}@{cell.variant_hash[:8]}" for cell in (a, b))
    edits = edits_between(conditions.variants[a.variant_hash], conditions.variants[b.variant_hash])
    return [Change(what="variant", before=before, after=after, name=b.variant, edits=edits)]


def grader_changes(a: Sequence[int], b: Sequence[int]) -> list[Change]:
    before, after = (f"version {' and '.join(map(str, side))}" for side in (a, b))
    return [Change(what="grader", before=before, after=after)] if before != after else []


def judge_changes(a: JudgeUsed, b: JudgeUsed) -> list[Change]:
    same = a.identities == b.identities if a.identities and b.identities else a.name == b.name
    return [] if same else [Change(what="judge", before=str(a), after=str(b))]


def settings_changes(a: Sequence[Mapping[str, Any]], b: Sequence[Mapping[str, Any]]) -> list[Change]:
    """From the settings in effect in each side's trials."""

    def in_effect(side: Sequence[Mapping[str, Any]], name: str) -> str:
        values = {"default" if settings.get(name) is None else str(settings[name]).lower() for settings in side}
        return f"{name}={'/'.join(sorted(value.removesuffix('.0') for value in values))}"

    if a == b or not a or not b:
        return []
    # max_bytes follows max_tokens, and a value is the same whoever chose it.
    names = sorted({name for settings in (*a, *b) for name in settings} - {"max_bytes", "not_sent"})
    changes = (Change(what="settings", before=in_effect(a, name), after=in_effect(b, name)) for name in names)
    return [change for change in changes if change.before != change.after]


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
