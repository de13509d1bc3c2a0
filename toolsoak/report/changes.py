"""What differs between two measurements, besides their results."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Engine

from toolsoak.report.edits import edits_between
from toolsoak.report.samples import JudgeUsed, Origin
from toolsoak.report.shapes import Change
from toolsoak.report.wording import server_name, short_digest
from toolsoak.store.results import CellRow, read_settings, read_snapshots, read_variant_definitions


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
        scenarios=read_snapshots(engine, _edited((cell.scenario, cell.scenario_hash) for cell in cells)),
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
            edits = edits_between(conditions.scenarios[a[name]], conditions.scenarios[b[name]])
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
    names = sorted({name for settings in (*a, *b) for name in settings} - {"max_bytes"})  # it follows max_tokens
    changes = (Change(what="settings", before=in_effect(a, name), after=in_effect(b, name)) for name in names)
    return [change for change in changes if change.before != change.after]
