"""The kinds of value that a scenario can have generated for each repetition."""

import string
from fractions import Fraction
from math import ceil, floor
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from toolsoak.scenario.mistake import Mistake
from toolsoak.scenario.scalars import plain

# No letter that passes for a digit, and no leading zero that a model might fairly drop.
_ALPHABETS = {"#": string.digits[1:], "?": "abcdefghjkmnpqrstuvwxyz", "^": "ABCDEFGHJKMNPQRSTUVWXYZ"}
_Pair = Field(min_length=2, max_length=2)


class Generator(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    id: Annotated[str, Field(min_length=1, max_length=100)] | None = None
    """Text in which each # becomes a digit, each ? a small letter and each ^ a capital."""
    integer: Annotated[list[int], _Pair] | None = None
    """The lowest and the highest."""
    number: Annotated[list[float], _Pair] | None = None
    """The lowest and the highest."""
    decimals: int = Field(default=2, ge=0, le=9)
    choice: Annotated[list[Any], BeforeValidator(plain), Field(min_length=1)] | None = None
    """One of these. If they are mappings, `{{name.key}}` gives a part of the chosen one."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(kind is not None for kind in (self.id, self.integer, self.number, self.choice)) != 1:
            raise Mistake("a value takes exactly one of id, integer, number and choice.")
        if self.id and not set(self.id) & _ALPHABETS.keys():
            raise Mistake("an id needs a #, ? or ^ to fill in. Quote it, since # can start a comment.", ("id",))
        if (self.integer or self.number) and (steps := self._steps()).start >= steps.stop:
            raise Mistake("no value lies in this range. Give the lowest, then the highest.")
        return self

    def _steps(self) -> range:
        scale = 1 if self.integer else 10**self.decimals
        low, high = (Fraction(str(end)) * scale for end in self.integer or self.number or ())
        return range(ceil(low), floor(high) + 1)

    def pick(self, entropy: int) -> Any:
        if self.choice:
            return self.choice[entropy % len(self.choice)]
        if self.id:
            text = ""
            for letter in self.id:
                alphabet = _ALPHABETS.get(letter, letter)
                entropy, index = divmod(entropy, len(alphabet))
                text += alphabet[index]
            return text
        steps = self._steps()
        step = steps.start + entropy % (steps.stop - steps.start)
        return step if self.integer else step / 10**self.decimals
