"""The built-in variants: remedies and settings, joined with `+`."""

from dataclasses import dataclass

from pydantic import ValidationError

from toolsoak.errors import InputError
from toolsoak.settings import TYPES, Overrides, dashed
from toolsoak.text import excerpt
from toolsoak.variants import by_route, renaming, repair, retry, transforms

BASELINE = "baseline"
# In the order in which they apply, which is also their order in a joined name.
REMEDIES: dict[str, transforms.Transform] = {
    "short-descriptions": transforms.ShortDescriptions(),
    "explicit-parameters": transforms.ExplicitParameters(),
    "directive-prompt": transforms.DirectivePrompt(),
    "direct-result": by_route.DirectResult(),
    "phase-tools": by_route.PhaseTools(),
    "distinct-names": renaming.DistinctNames(),
    "repair": repair.Repair(),
    "retry": retry.Retry(),
}
_SETTINGS = {dashed(field): field for field in TYPES}
_VALID = [
    BASELINE,
    *REMEDIES,
    "window=N",
    *(f"{key}={'on|off' if TYPES[field] is bool else 'N'}" for key, field in _SETTINGS.items()),
]


@dataclass(frozen=True)
class Presets:
    remedies: dict[str, transforms.Transform]
    overrides: Overrides

    @property
    def parts(self) -> list[str]:
        """The same however the user ordered and spelled them."""
        chosen = self.overrides.model_dump(exclude_none=True)
        return [*self.remedies, *(_spell(field, value) for field, value in chosen.items())]

    @property
    def name(self) -> str:
        return "+".join(self.parts) or BASELINE


def read_presets(text: str) -> Presets:
    parts: dict[str, str | None] = {}
    for part in text.lower().split("+"):
        key, equals, value = (piece.strip() for piece in part.partition("="))
        key = dashed(key)
        if key in parts:
            raise _invalid(text, f"it names {key} twice")
        if key not in ((*_SETTINGS, "window") if equals else (*REMEDIES, BASELINE)):
            needs_value = key in (*_SETTINGS, "window")
            repeat = "; give --variant once for each" if "," in part else ""
            raise _invalid(text, f"{key} needs a value" if needs_value else f"there is no {excerpt(part)!r}{repeat}")
        parts[key] = value if equals else None

    chosen = {name: remedy for name, remedy in REMEDIES.items() if name in parts}
    if (size := parts.get("window")) is not None:
        if not (size.isdecimal() and len(size) < 5 and int(size) > 0):
            raise _invalid(text, "a window is a whole number of calls, from 1 to 9999")
        chosen[f"window={int(size)}"] = transforms.Window(int(size))
    try:
        overrides = Overrides.model_validate({field: parts[key] for key, field in _SETTINGS.items() if key in parts})
    except ValidationError as error:
        problem = error.errors()[0]
        raise _invalid(text, f"{problem['loc'][0]}: {problem['msg'].lower()}") from None
    return Presets(chosen, overrides)


def preset_name(text: str) -> str | None:
    """The one spelling of a built-in variant. None for any other text."""
    try:
        return read_presets(text).name
    except InputError:
        return None


def _spell(field: str, value: float) -> str:
    return f"{dashed(field)}={('on' if value else 'off') if isinstance(value, bool) else f'{value:.10g}'}"


def _invalid(text: str, why: str) -> InputError:
    return InputError(
        f"{excerpt(text)!r} is not a variant: {why}. Valid ones, which + joins: {', '.join(_VALID)}. "
        "Give one of your own as a file, such as ./v2.yaml.",
        field="variants",
    )
