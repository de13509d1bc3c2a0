"""--until: a time of day at which the machines are given back."""

import re
from datetime import UTC, datetime, time, timedelta, tzinfo

from toolsoak.errors import InputError
from toolsoak.text import excerpt


def parse_until(text: str) -> time:
    match = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", text.strip())
    if not match:
        raise InputError(f"--until takes a 24-hour time such as 07:00, not {excerpt(text)!r}.", "until")
    return time(int(match[1]), int(match[2]))


def next_occurrence(until: time, after: datetime, zone: tzinfo | None = None) -> datetime:
    """The first moment past `after` at which the clocks show that time, in `zone` or else on this machine."""
    start = after.astimezone(zone)
    until = until.replace(fold=start.fold)  # in the second pass of a repeated hour, the first is over
    moments = (datetime.combine(start.date() + timedelta(days), until, zone).astimezone(UTC) for days in range(3))
    return next(moment for moment in moments if moment > after)
