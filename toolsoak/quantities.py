"""Lengths of time and sizes, as people type them."""

from datetime import timedelta

import pytimeparse2  # type: ignore[import-untyped]


def parse_duration(text: str) -> timedelta | None:
    """Such as `26h`, `1w` or `1 hour 30 minutes`. None for anything else, and for `26` or `1:30`, which lack a unit."""
    seconds = pytimeparse2.parse(text) if text.strip()[-1:].isalpha() else None
    return timedelta(seconds=seconds) if seconds and seconds > 0 else None
