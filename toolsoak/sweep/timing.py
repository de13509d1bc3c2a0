"""When a schedule is due, and when a run must end: --until, a time of day at which the machines are given back."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone_name

from toolsoak.errors import InputError
from toolsoak.mistake import closest
from toolsoak.text import excerpt

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}
_LONGEST_CRON = 400


@dataclass(frozen=True)
class Timing:
    cron: str
    timezone: str
    until: str | None = None

    @classmethod
    def parse(cls, cron: str, timezone: str | None = None, until: str | None = None) -> Self:
        """With no time zone, it is this machine's."""
        return cls(_parse_cron(cron), _parse_zone(timezone), None if until is None else f"{parse_until(until):%H:%M}")

    def next_due(self, after: datetime) -> datetime:
        """A set time that the clocks skip is due as they jump, and one that they repeat is due only once."""
        moments = (each.astimezone(UTC) for each in CronSim(self.cron, after.astimezone(ZoneInfo(self.timezone))))
        # Asked during a repeated hour, cronsim may answer with that hour's first pass, which is over.
        return next(moment for moment in moments if moment > after)

    def dues(self, first: datetime, last: datetime) -> Iterator[datetime]:
        """The due times from `first`, which is one, up to `last`."""
        while first <= last:
            yield first
            first = self.next_due(first)

    def end_of(self, due: datetime) -> datetime:
        following = self.next_due(due)
        return min(following, self._deadline(due, parse_until(self.until))) if self.until else following

    def _deadline(self, due: datetime, until: time) -> datetime:
        """A start that the clocks skip may land on its own end, or past it. That run gets its usual length."""
        zone = ZoneInfo(self.timezone)
        # On a clock that never jumps, which UTC stands in for.
        just_before, shown = (each.astimezone(zone).replace(tzinfo=UTC) for each in (due - timedelta(seconds=1), due))
        meant = next(CronSim(self.cron, just_before))
        if meant >= shown:
            return next_occurrence(until, due, zone)
        meant_end = next_occurrence(until, meant, UTC)
        return due + (meant_end - meant) if meant_end <= shown else meant_end.replace(tzinfo=zone).astimezone(UTC)


def _parse_cron(text: str) -> str:
    cron = _SHORTHANDS.get(text.strip().lower(), " ".join(text.split()))
    try:
        if len(cron) > _LONGEST_CRON:
            raise CronSimError(f"It is over {_LONGEST_CRON} characters")
        # Schedulers disagree on whether a sixth field is the second or the year.
        if len(cron.split()) != 5:
            raise CronSimError("It needs five fields")
        if next(CronSim(cron, datetime.now(UTC)), None) is None:
            raise CronSimError("It is never due")
    except (CronSimError, ValueError) as error:
        raise InputError(
            f"Cannot use the cron expression {excerpt(text)!r}. {error}. Give minute, hour, day, month and weekday in "
            "quotes, such as '0 1 * * *' for 01:00 every night.",
            "cron",
        ) from None
    return cron


def _parse_zone(text: str | None) -> str:
    zones = {zone.lower(): zone for zone in available_timezones() - {"localtime"}}
    name = _local_zone() if text is None else text.strip().replace(" ", "_")
    if name.lower() in zones:
        return zones[name.lower()]
    by_city = {key.rpartition("/")[2]: zone for key, zone in sorted(zones.items(), reverse=True)}
    meant = by_city.get(name.lower()) or closest(name, zones.values())
    hint = f"Did you mean {meant}?" if meant else "Use a name such as Europe/Berlin or UTC."
    raise InputError(f"There is no time zone {excerpt(name)!r}. {hint}", "timezone")


def _local_zone() -> str:
    try:
        return get_localzone_name() or "UTC"
    except (LookupError, ValueError):
        raise InputError("Cannot tell this machine's time zone. Name one with --timezone.", "timezone") from None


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
