"""Variants by name: remedies and settings, joined with `+`."""

from dataclasses import dataclass
from functools import cache

from pydantic import ValidationError

from toolsoak.errors import InputError
from toolsoak.scenario.limits import resolve_settings
from toolsoak.scenario.model import Scenario
from toolsoak.settings import Overrides
from toolsoak.text import excerpt
from toolsoak.variants import transforms

BASELINE = "baseline"
# In the order in which they apply, which is also their order in a joined name.
_REMEDIES: dict[str, transforms.Transform] = {
    "short-descriptions": transforms.ShortDescriptions(),
    "explicit-parameters": transforms.ExplicitParameters(),
    "directive-prompt": transforms.DirectivePrompt(),
    "direct-result": transforms.DirectResult(),
    "phase-tools": transforms.PhaseTools(),
    "distinct-names": transforms.DistinctNames(),
}
_SETTINGS = {field.replace("_", "-"): field for field in Overrides.model_fields}
_SWITCHES = {key for key, field in _SETTINGS.items() if Overrides.model_fields[field].annotation == bool | None}
_VALID = [BASELINE, *_REMEDIES, "window=N", *(f"{key}={'on|off' if key in _SWITCHES else 'N'}" for key in _SETTINGS)]


@dataclass(frozen=True)
class Variant:
    name: str
    """The same however the user ordered and spelled its parts."""
    transforms: tuple[transforms.Transform, ...]
    overrides: Overrides

    def choose(self, scenario: Scenario, options: Overrides) -> Overrides:
        """A variant beats the sweep's options, which beat the scenario's own values."""
        return self.overrides.over(options.over(scenario.settings))

    def no_effect(self, scenario: Scenario, overrides: Overrides) -> str | None:
        """Why this variant would only repeat the baseline in this scenario, if it would."""
        reasons = [transform.no_effect(scenario) for transform in self.transforms]
        if changed := self.overrides.model_dump(exclude_none=True):
            chosen = overrides.over(scenario.settings)
            # The defaults for the token cap and the context depend on the model, so only a chosen value is known.
            known = resolve_settings(scenario, chosen, None).model_dump() | {"max_tokens": chosen.max_tokens}
            same = all(known[field] == value for field, value in changed.items())
            reasons.append("that setting is in effect already" if same else None)
        return None if None in reasons else "; ".join(filter(None, reasons)) or None


@cache
def parse_variant(text: str) -> Variant:
    parts: dict[str, str | None] = {}
    for part in text.lower().split("+"):
        key, equals, value = (piece.strip() for piece in part.partition("="))
        key = key.replace("_", "-")
        if key in parts:
            raise _invalid(text, f"it names {key} twice")
        if key not in ((*_SETTINGS, "window") if equals else (*_REMEDIES, BASELINE)):
            needs_value = key in (*_SETTINGS, "window")
            repeat = "; give --variant once for each" if "," in part else ""
            raise _invalid(text, f"{key} needs a value" if needs_value else f"there is no {excerpt(part)!r}{repeat}")
        parts[key] = value if equals else None

    chosen = {name: remedy for name, remedy in _REMEDIES.items() if name in parts}
    if (size := parts.get("window")) is not None:
        if not (size.isdecimal() and len(size) < 5 and int(size) > 0):
            raise _invalid(text, "a window is a whole number of calls, from 1 to 9999")
        chosen[f"window={int(size)}"] = transforms.Window(int(size))
    try:
        overrides = Overrides.model_validate({field: parts[key] for key, field in _SETTINGS.items() if key in parts})
    except ValidationError as error:
        problem = error.errors()[0]
        raise _invalid(text, f"{problem['loc'][0]}: {problem['msg'].lower()}") from None
    settings = [_spell(field, value) for field, value in overrides.model_dump(exclude_none=True).items()]
    return Variant("+".join([*chosen, *settings]) or BASELINE, tuple(chosen.values()), overrides)


def _spell(field: str, value: float) -> str:
    return f"{field.replace('_', '-')}={('on' if value else 'off') if isinstance(value, bool) else f'{value:.10g}'}"


def _invalid(text: str, why: str) -> InputError:
    return InputError(
        f"{excerpt(text)!r} is not a variant: {why}. Valid ones, which + joins: {', '.join(_VALID)}.", field="variants"
    )
