"""A variant: a value with a name and a hash, which a trial and the proxy apply alike."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

from toolsoak.scenario.model import Scenario, Tool
from toolsoak.settings import Overrides, VariantOverrides
from toolsoak.transcript import Reply, Turn
from toolsoak.trial_settings import resolve_settings
from toolsoak.variants.by_route import DirectResult, PhaseTools
from toolsoak.variants.hints import Hints, hints_of
from toolsoak.variants.own import OwnVariant
from toolsoak.variants.presets import BASELINE as BASELINE
from toolsoak.variants.presets import read_presets
from toolsoak.variants.renaming import as_permutation, rename_calls
from toolsoak.variants.transforms import OwnTexts, Transform
from toolsoak.wire.model import Request


@dataclass(frozen=True)
class Variant:
    definition: dict[str, Any]
    """In the format of a variant's file. A built-in one has only `name`, and its parts under `with`."""
    transforms: tuple[Transform, ...]
    overrides: VariantOverrides
    hints: Hints = field(default_factory=Hints)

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

    @cached_property
    def request_key(self) -> str:
        """Equal for variants that send the same first request, and so can share the server's prompt cache."""
        parts = [part for part in self.definition["with"] if part not in ("repair", "retry")]
        return json.dumps(self.definition | {"name": "", "with": parts}, sort_keys=True)

    def to_json(self) -> str:
        return json.dumps(self.definition, sort_keys=True)

    def apply(self, request: Request) -> Request:
        """What the model is sent, for what the agent asks."""
        for transform in self.transforms:
            request = transform.apply(request, self.hints)
        return request

    def review(self, turn: Turn, sent: Request) -> Request | None:
        """Call it after each reply to `sent`. It may mend `turn.reply`, or return a request that asks again."""
        for transform in self.transforms:
            if again := transform.review(turn, sent):
                return again
        return None

    def restore(self, reply: Reply, asked: Request, sent: Request) -> Reply:
        """What the agent gets, for what the model answered."""
        names = real_names(asked, sent)
        return reply.model_copy(update={"calls": rename_calls(reply.calls, as_permutation(names))}) if names else reply

    @property
    def deployable(self) -> bool:
        return all(transform.deployable for transform in self.transforms)

    def for_scenario(self, scenario: Scenario, tools: Sequence[Tool], values: dict[str, Any]) -> Self:
        """With the scenario's hints."""
        if not self.transforms:
            return self
        hints, own = hints_of(scenario, tools, values), self.definition.get("descriptions", {})
        # A short description stands for the scenario's own long one.
        replaced = {tool.name for tool in tools if own.get(tool.name, tool.description) != tool.description}
        short = {name: text for name, text in hints.short_descriptions.items() if name not in replaced}
        return replace(self, hints=hints.model_copy(update={"short_descriptions": short}))

    def ends_at_result(self, scenario: Scenario) -> bool:
        return any(isinstance(each, DirectResult) and not each.no_effect(scenario) for each in self.transforms)

    def offered(self, scenario: Scenario, calls_made: int) -> list[str] | None:
        """The real names of the tools on offer now. None is all of them."""
        phases = (each.offered(scenario, calls_made) for each in self.transforms if isinstance(each, PhaseTools))
        return next(phases, None)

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
            same = all(known.get(name) == value for name, value in changed.items())
            reasons.append("that setting is in effect already" if same else None)
        return None if None in reasons else "; ".join(filter(None, reasons)) or None


def real_names(asked: Request, sent: Request) -> dict[str, str]:
    """The real name of each tool that `apply` renamed."""
    return {
        shown.name: real.name for real, shown in zip(asked.tools, sent.tools, strict=True) if shown.name != real.name
    }


def parse_variant(given: str | OwnVariant) -> Variant:
    """From a built-in one's name, or a user's own."""
    return _preset(given) if isinstance(given, str) else Variant.of(given.definition())


@lru_cache
def _preset(text: str) -> Variant:
    presets = read_presets(text)
    return Variant.of({"name": presets.name, "with": presets.parts})
