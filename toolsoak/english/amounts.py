"""The amounts of a text: numbers with their units, and times of day."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from toolsoak.english.sentences import Span


@dataclass(frozen=True)
class Unit:
    kind: str
    size: float | None = None
    """In the kind's smallest unit. Currencies have none."""
    zero: float = 0
    name: str = ""


_DAY = 86_400
_UNIT_SIZES: dict[str, dict[str, float | None]] = {
    "time": {
        "milliseconds|millisecond|ms": 0.001,
        "seconds|second|secs|sec|s": 1,
        "minutes|minute|mins|min": 60,
        "hours|hour|hrs|hr|h": 3_600,
        "days|day": _DAY,
        "weeks|week": 7 * _DAY,
        "months|month": 30.44 * _DAY,
        "years|year": 365.25 * _DAY,
    },
    "length": {
        "mm|millimetres|millimeters": 1,
        "cm|centimetres|centimeters": 10,
        "metres|meters": 1e3,
        "km|kilometres|kilometers|kilometre|kilometer": 1e6,
        "inches|inch": 25.4,
        "feet|ft": 304.8,
        "miles|mile|mi": 1_609_344,
    },
    "weight": {"grams|g": 1, "kg|kilograms|kilogram|kilos": 1e3, "tonnes|tons": 1e6, "lbs|lb": 453.6},
    "data": {
        "bytes": 1,
        "kb|kib": 2**10,
        "mb|mib|megabytes": 2**20,
        "gb|gib|gigabytes": 2**30,
        "tb|tib|terabytes": 2**40,
    },
    "money": dict.fromkeys(["$|dollars|dollar|usd", "€|euros|euro|eur", "£|pounds|gbp", "¥|yen|jpy", "cents", "chf"]),
    "share": {"%|percent|per cent": 1},
    "count": {"units|unit|pieces|pcs": 1},
}
_CELSIUS, _FAHRENHEIT = Unit("temperature", 1, name="°c"), Unit("temperature", 5 / 9, 32, "°f")
_DEGREES = Unit("temperature", 1, name="°")
_UNITS = {
    name: Unit(kind, size, name=names)
    for kind, sizes in _UNIT_SIZES.items()
    for names, size in sizes.items()
    for name in names.split("|")
}
for _scale, _names in ((_CELSIUS, ("c", "celsius")), (_FAHRENHEIT, ("f", "fahrenheit"))):
    _UNITS |= {degrees + name: _scale for degrees in ("", "°", "° ", "degrees ") for name in _names}
_UNITS |= dict.fromkeys(("°", "degrees", "degree"), _DEGREES)

_AFTER = "|".join(re.escape(name) for name in sorted(_UNITS.keys() - {"$"}, key=len, reverse=True))
_AMOUNT = re.compile(
    r"(?P<minus>(?<![\w%°)])-)?(?:(?P<before>[$€£¥]|\b(?:usd|eur|gbp|chf)) ?(?P<sign>-)?|(?<![\w.])(?<![^\W\d]-))"
    rf"(?P<number>[0-9]{{1,30}}(?:\.[0-9]{{1,30}})?)(?![0-9])(?:[ -]?(?P<after>{_AFTER})(?:(?!\w)|(?<=h)(?=\d)))?"
)
_RELATIVE_BEFORE = re.compile(
    r"(?:\b(?:above|below|over|under|than|least|most|up to|beyond|past|exceed\w*|threshold|limit|by|every|"
    r"another|extra|additional|difference|spread|gap|leaving|leaves|free|free space)\b|[<>≤≥±])"
    r"(?:[ :|(]+(?:of|is|the|your|my|only|about|just))*[ :|(]*$"
)
_RELATIVE_AFTER = re.compile(
    r"\+(?! ?[$€£\d])|(?<=%) (?:\w+ ){0,4}(?:free|headroom|spare|remain\w*|left|available)\b|"
    r" (?:\w+ )?(?:threshold|limit|mark)\b|"
    r" (?:warmer|hotter|colder|cooler|higher|lower|more|less|fewer|apart|difference|spread|below|above|under|over|"
    r"short|before|ahead|increase|gap|or more|or less)\b"
)
_ROUGHLY = re.compile(r"(?:\b(?:about|around|roughly|approx\w*|nearly|almost|close to|over|under|than) |[~≈] ?)$")

_TIME = re.compile(
    r"(?<![\d:.])(?<![a-su-z])(?P<hour>[01]?\d|2[0-3])(?::(?P<minute>[0-5]\d)(?::[0-5]\d)?|(?P<on_the_hour> o'clock))?"
    r"(?: ?(?:(?P<early>am|in the morning)|(?P<late>pm|in the (?:afternoon|evening)))\b)?(?!:?\d)|\bnoon\b"
)
_EARLIEST_MORNING = 7


@dataclass(frozen=True)
class Amount:
    number: float
    unit: Unit | None
    span: Span
    relative: bool = False
    """A bound, a difference or a remainder, as in "over 90%" and "2 degrees warmer"."""
    rough: bool = False

    def is_written_as(self, wanted: "Amount") -> bool:
        """The same number, with no unit that says otherwise."""
        open_scale = self.unit == _DEGREES and wanted.unit in (_CELSIUS, _FAHRENHEIT)
        return self.number == wanted.number and (
            not self.unit or not wanted.unit or self.unit == wanted.unit or open_scale
        )

    def is_comparable(self, other: "Amount") -> bool:
        if not self.unit or not other.unit:
            return False
        return self.unit == other.unit or (self.unit.kind == other.unit.kind and self.unit.size is not None)

    def agrees_with(self, wanted: "Amount") -> bool:
        """The same amount, perhaps converted and rounded."""
        if self.is_written_as(wanted):
            return True
        if self.rough and self.unit == wanted.unit and abs(self.number - wanted.number) <= 0.01 * abs(wanted.number):
            return True
        if not (self.unit and wanted.unit and self.unit.size and wanted.unit.size and self.is_comparable(wanted)):
            return False
        exact = (wanted.number - wanted.unit.zero) * wanted.unit.size / self.unit.size + self.unit.zero
        if self.unit.size == wanted.unit.size:
            return self.rough and abs(self.number - exact) <= 0.1 * abs(exact)
        rounding = 1 if self.rough or self.unit.zero or exact > 5 else 0.05
        return abs(self.number - exact) <= max(rounding, (0.1 if self.rough else 0.025) * abs(exact))


@lru_cache(maxsize=512)
def amounts_in(text: str) -> list[Amount]:
    """In a text that `plain_text` has read. "1 hour 30 minutes" is one amount."""
    amounts: list[Amount] = []
    for found in _AMOUNT.finditer(text):
        before = text[max(0, found.start() - 40) : found.start()]
        amount = Amount(
            float(found["number"]) * (-1 if found["minus"] or found["sign"] else 1),
            _UNITS.get(found["after"] or found["before"]),
            found.span(),
            relative=bool(_RELATIVE_BEFORE.search(before) or _RELATIVE_AFTER.match(text, found.end())),
            rough=bool(_ROUGHLY.search(before)),
        )
        if amounts and (whole := _added(amounts[-1], amount, text)):
            amounts[-1] = whole
        else:
            amounts.append(amount)
    return amounts


def as_amount(text: str) -> Amount | None:
    """The amount, if the text is that and nothing more."""
    return next((amount for amount in amounts_in(text) if amount.span == (0, len(text))), None)


def _added(first: Amount, second: Amount, text: str) -> Amount | None:
    if not (first.unit and second.unit and first.unit.kind == second.unit.kind == "time"):
        return None
    part = second.number * (second.unit.size or 1) / (first.unit.size or 1)
    adjoins = text[first.span[1] : second.span[0]] in ("", " ", ", ", " and ", ", and ")
    if not adjoins or part >= 1 or first.unit == second.unit:
        return None
    return replace(first, number=first.number + part, span=(first.span[0], second.span[1]))


@dataclass(frozen=True)
class Time:
    readings: frozenset[tuple[int, int]]
    """Hours and minutes. "9:30" has two readings, and "09:30" has one."""
    span: Span


def times_in(text: str) -> list[Time]:
    """In a text that `plain_text` has read."""
    return [Time(readings, found.span()) for found in _TIME.finditer(text) if (readings := _readings(found))]


def as_time(text: str) -> Time | None:
    """The time, if a scenario's wording is just that. Its "11:00" is not at night, but its "3:00" may be 15:00."""
    for time in times_in(text):
        if time.span == (0, len(text)) and text.count(":") < 2:
            first = min(time.readings)
            return time if 0 < first[0] < _EARLIEST_MORNING else Time(frozenset({first}), time.span)
    return None


def _readings(found: re.Match[str]) -> frozenset[tuple[int, int]]:
    if found[0] == "noon":
        return frozenset({(12, 0)})
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    if (found["early"] or found["late"]) and hour <= 12:
        return frozenset({(hour % 12 + 12 * bool(found["late"]), minute)})
    if not (found["minute"] or found["on_the_hour"]):
        return frozenset()
    either_half = hour < 12 and not found["hour"].startswith("0")
    return frozenset({(hour, minute), (hour + 12 * either_half, minute)})
