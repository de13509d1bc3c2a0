"""The kinds of value that a scenario can have generated for each repetition."""

import re
import string
from datetime import datetime, time, timedelta
from fractions import Fraction
from math import ceil, floor
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from toolsoak.field_docs import describe_fields
from toolsoak.matching.scalars import Unquoted, as_text, plain
from toolsoak.mistake import Mistake
from toolsoak.text import excerpt

# No letter that passes for a digit, and no leading zero that a model might fairly drop.
_ALPHABETS = {"#": string.digits[1:], "?": "abcdefghjkmnpqrstuvwxyz", "^": "ABCDEFGHJKMNPQRSTUVWXYZ"}
_Pair = Field(min_length=2, max_length=2)
_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_UNITS = {"w": "weeks", "d": "days", "h": "hours", "m": "minutes"}
# A lone m could as well be months.
_OFFSET = r"([+-]\d{1,6})(weeks?|w|days?|d|hours?|h|minutes?|min|)"
_DATE = re.compile(rf"(now|{'|'.join(_DAYS)}|\d{{4}}-\d\d-\d\d|)((?:{_OFFSET})*)")


def _as_written(constant: Any) -> Any:
    """A version such as 1.10 stays text, since as a number it would be spelled otherwise."""
    value = plain(constant)
    return str(constant) if isinstance(constant, Unquoted) and as_text(value) != constant else value


class Generator(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, json_schema_extra=describe_fields, allow_inf_nan=False)

    id: Annotated[str, Field(min_length=1, max_length=100)] | None = None
    """Text in which each # becomes a digit, each ? a small letter and each ^ a capital."""
    integer: Annotated[list[int], _Pair] | None = None
    """The lowest and the highest."""
    number: Annotated[list[float], _Pair] | None = None
    """The lowest and the highest."""
    decimals: int = Field(default=2, ge=0, le=9)
    choice: Annotated[list[Any], BeforeValidator(plain), Field(min_length=1)] | None = None
    """One of these. If they are mappings, `{{name.key}}` gives a part of the chosen one."""
    constant: Annotated[Any, BeforeValidator(_as_written)] = None
    """The same in every repetition. A text or a number can also stand alone, without this key."""
    date: Annotated[str, Field(min_length=1, max_length=100)] | None = None
    """Such as `tomorrow`, `today + 2 weeks`, `now - 1 hour` or `2026-03-01 + 1 day`, by the clock at the trial."""
    format: Annotated[str, Field(max_length=100)] | None = None
    """How to write the date, in strftime's codes."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = self.id, self.integer, self.number, self.choice, self.constant, self.date
        if sum(kind is not None for kind in kinds) != 1:
            raise Mistake("a value takes exactly one of id, integer, number, choice, constant and date.")
        if self.format is not None and not (self.date and "%" in self.format):
            raise Mistake('format is for a date, and takes strftime\'s codes, as in "%d %B %Y".', ("format",))
        if self.date:
            self.pick(0, datetime.now().astimezone())
        if self.id and not set(self.id) & _ALPHABETS.keys():
            raise Mistake("an id needs a #, ? or ^ to fill in. Quote it, since # can start a comment.", ("id",))
        if (self.integer or self.number) and (steps := self._steps()).start >= steps.stop:
            raise Mistake("no value lies in this range. Give the lowest, then the highest.")
        return self

    @property
    def varies(self) -> bool:
        """With the seed."""
        return self.constant is None and self.date is None

    def _steps(self) -> range:
        scale = 1 if self.integer else 10**self.decimals
        low, high = (Fraction(str(end)) * scale for end in self.integer or self.number or ())
        return range(ceil(low), floor(high) + 1)

    def pick(self, entropy: int, now: datetime) -> Any:
        if not self.varies:
            return _date_text(self.date, self.format, now) if self.date else self.constant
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


def _bare_constant(value: Any) -> Any:
    return {"constant": value} if isinstance(value, str | int | float) else value


Values = dict[
    Annotated[str, Field(pattern=r"^[A-Za-z_][\w-]*$")],
    Annotated[Generator, BeforeValidator(_bare_constant, json_schema_input_type=Generator | str | float | bool)],
]


def _date_text(written: str, style: str | None, now: datetime) -> str:
    """Of `tomorrow`, `today + 2 weeks`, `now - 90 minutes` or `2026-03-01 + 1 day`.

    Offsets go by the wall clock, so a day later is the same hour when the clocks change.
    """
    if not (found := _DATE.fullmatch("".join(written.lower().split()))):
        fix = "Write today, tomorrow, yesterday, now or 2026-03-01, then any offsets in weeks, days, hours or minutes"
        raise Mistake(f"{excerpt(written)!r} is not a date. {fix}: today + 3 days.", ("date",))
    start = found[1] or "today"
    offsets = [(_UNITS[unit[:1] or "d"], int(count)) for count, unit in re.findall(_OFFSET, found[2])]
    has_time = start == "now" or any(unit in ("hours", "minutes") for unit, _ in offsets)
    try:
        moment = sum((timedelta(**{unit: count}) for unit, count in offsets), timedelta()) + _moment(start, now)
        return moment.astimezone().strftime(style or ("%Y-%m-%dT%H:%M" if has_time else "%Y-%m-%d"))
    except (ValueError, OverflowError) as error:
        raise Mistake(f"{excerpt(written)!r} is not a date: {error}.", ("date",)) from None


def _moment(start: str, now: datetime) -> datetime:
    if start in _DAYS:
        return datetime.combine(now.date(), time()) + timedelta(days=_DAYS[start])
    return now.replace(tzinfo=None) if start == "now" else datetime.fromisoformat(start)
