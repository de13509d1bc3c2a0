"""What differs between two measurements, besides their results."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Engine

from toolsoak.analysis.edits import edits_between
from toolsoak.analysis.samples import Origin
from toolsoak.analysis.shapes import Change
from toolsoak.analysis.wording import server_name, short_digest
from toolsoak.store.results import CellRow, read_settings, read_snapshots


@dataclass(frozen=True)
class Conditions:
    """What is stored about how some cells ran, as far as it takes to say how they differ."""

    settings: Mapping[int, list[dict[str, Any]]] = field(default_factory=dict)
    """By cell."""
    scenarios: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    """By hash."""


def read_conditions(engine: Engine, cells: Collection[CellRow], *, settings: bool = True) -> Conditions:
    hashes = defaultdict(set)
    for cell in cells:
        hashes[cell.scenario].add(cell.scenario_hash)
    edited = [each for versions in hashes.values() if len(versions) > 1 for each in versions]
    return Conditions(
        settings=read_settings(engine, {cell.id for cell in cells}) if settings else {},
        scenarios=read_snapshots(engine, edited),
    )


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
            edits = edits_between(conditions.scenarios[a[name]], conditions.scenarios[b[name]])
        else:
            edits = ["newly scored" if name in b else "no longer scored"]
        return Change(what="scenario", before=before, after=after, name=name, edits=edits)

    return [change(name) for name in {**a, **b} if a.get(name) != b.get(name)]


def grader_changes(a: Sequence[int], b: Sequence[int]) -> list[Change]:
    before, after = (f"version {' and '.join(map(str, side))}" for side in (a, b))
    return [Change(what="grader", before=before, after=after)] if before != after else []


def settings_changes(a: Sequence[Mapping[str, Any]], b: Sequence[Mapping[str, Any]]) -> list[Change]:
    """From the settings in effect in each side's trials."""

    def in_effect(side: Sequence[Mapping[str, Any]], name: str) -> str:
        values = {"default" if settings.get(name) is None else str(settings[name]).lower() for settings in side}
        return f"{name}={'/'.join(sorted(value.removesuffix('.0') for value in values))}"

    if a == b or not a or not b:
        return []
    names = sorted({name for settings in (*a, *b) for name in settings} - {"max_bytes"})  # it follows max_tokens
    changes = (Change(what="settings", before=in_effect(a, name), after=in_effect(b, name)) for name in names)
    return [change for change in changes if change.before != change.after]
