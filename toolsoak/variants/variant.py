"""A variant as a value: its name, its definition and hash, and the changes that follow from them."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

from toolsoak.scenario.limits import resolve_settings
from toolsoak.scenario.model import Scenario
from toolsoak.settings import Overrides, VariantOverrides
from toolsoak.variants.own import OwnVariant
from toolsoak.variants.presets import BASELINE as BASELINE
from toolsoak.variants.presets import read_presets
from toolsoak.variants.transforms import OwnTexts, Transform


@dataclass(frozen=True)
class Variant:
    definition: dict[str, Any]
    """In the format of a variant's file. A built-in one has only `name`, and its parts under `with`."""
    transforms: tuple[Transform, ...]
    overrides: VariantOverrides

    @classmethod
    def of(cls, definition: dict[str, Any]) -> Self:
        """The definition has been checked, and no later rule may refuse a stored one."""
        presets = read_presets("+".join(definition["with"]) or BASELINE)
        transforms = list(presets.remedies.values())
        if definition.keys() & {"system", "system_suffix", "descriptions"}:
            texts = definition.get("system"), definition.get("system_suffix"), definition.get("descriptions", {})
            transforms.insert(0, OwnTexts(*texts, fill=definition.get("fill", False)))
        overrides = VariantOverrides(options=definition.get("options")).over(presets.overrides)
        return cls(definition, tuple(transforms), overrides)

    @property
    def name(self) -> str:
        return str(self.definition["name"])

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()[:16]

    def to_json(self) -> str:
        return json.dumps(self.definition, sort_keys=True)

    def choose(self, scenario: Scenario, options: Overrides) -> VariantOverrides:
        """A variant beats the sweep's options, which beat the scenario's own values."""
        return self.overrides.over(options.over(scenario.settings))

    def no_effect(self, scenario: Scenario, overrides: Overrides) -> str | None:
        """Why this variant would only repeat the baseline in this scenario, if it would."""
        reasons = [transform.no_effect(scenario) for transform in self.transforms]
        if changed := self.overrides.model_dump(exclude_none=True):
            chosen = overrides.over(scenario.settings)
            # The defaults for the token cap and the context depend on the model, so only a chosen value is known.
            known = resolve_settings(scenario, chosen, None).model_dump() | {"max_tokens": chosen.max_tokens}
            same = all(known.get(field) == value for field, value in changed.items())
            reasons.append("that setting is in effect already" if same else None)
        return None if None in reasons else "; ".join(filter(None, reasons)) or None


def parse_variant(given: str | OwnVariant) -> Variant:
    """From a built-in one's name, or a user's own."""
    return _preset(given) if isinstance(given, str) else Variant.of(given.definition())


@lru_cache
def _preset(text: str) -> Variant:
    presets = read_presets(text)
    return Variant.of({"name": presets.name, "with": presets.parts})
