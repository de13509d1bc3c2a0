"""The times of day in a text, on either clock."""

import re
from dataclasses import dataclass

from toolsoak.english.stance import Span

_TIME = re.compile(
    r"(?<![\d:.])(?<![a-su-z])(?P<hour>[01]?\d|2[0-3])(?::(?P<minute>[0-5]\d)(?::[0-5]\d)?|(?P<on_the_hour> o'clock))?"
    r"(?: ?(?:(?P<early>am|in the morning)|(?P<late>pm|in the (?:afternoon|evening)))\b)?(?!:?\d)|\bnoon\b"
)
_EARLIEST_MORNING = 7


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
