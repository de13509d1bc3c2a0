"""Dates as a scenario writes them: `tomorrow`, `today + 2 weeks`, `now - 90 minutes`, `2026-03-01 + 1 day`."""

import re
from datetime import datetime, time, timedelta

from toolsoak.mistake import Mistake
from toolsoak.text import excerpt

_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_UNITS = {"w": "weeks", "d": "days", "h": "hours", "m": "minutes"}
# A lone m could as well be months.
_OFFSET = r"([+-]\d{1,6})(weeks?|w|days?|d|hours?|h|minutes?|min|)"
_DATE = re.compile(rf"(now|{'|'.join(_DAYS)}|\d{{4}}-\d\d-\d\d|)((?:{_OFFSET})*)")


def date_text(written: str, style: str | None, now: datetime) -> str:
    """Offsets go by the wall clock, so a day later is the same hour when the clocks change."""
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
