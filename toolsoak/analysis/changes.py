"""What differs between two measurements, besides their results."""

from collections.abc import Mapping, Sequence
from typing import Any

from toolsoak.analysis.samples import Origin
from toolsoak.analysis.shapes import Change
from toolsoak.analysis.wording import server_name, short_digest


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


def scenario_changes(a: Mapping[str, str], b: Mapping[str, str]) -> list[Change]:
    """From each side's hashes by scenario name."""

    def version(side: Mapping[str, str], name: str) -> str:
        return f"{name}@{side[name][:8]}" if name in side else "not scored"

    names = [name for name in {**a, **b} if a.get(name) != b.get(name)]
    return [Change(what="scenario", before=version(a, name), after=version(b, name)) for name in names]


def settings_changes(a: Sequence[Mapping[str, Any]], b: Sequence[Mapping[str, Any]]) -> list[Change]:
    """From the settings in effect in each side's trials."""

    def spelled(side: Sequence[Mapping[str, Any]], name: str) -> str:
        values = {"default" if settings.get(name) is None else str(settings[name]).lower() for settings in side}
        return f"{name}={'/'.join(sorted(value.removesuffix('.0') for value in values))}"

    if a == b or not a or not b:
        return []
    names = sorted({name for settings in (*a, *b) for name in settings} - {"max_bytes"})  # it follows max_tokens
    changes = (Change(what="settings", before=spelled(a, name), after=spelled(b, name)) for name in names)
    return [change for change in changes if change.before != change.after]
