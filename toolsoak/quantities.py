"""Lengths of time and sizes, as people type them."""

from contextlib import suppress
from datetime import timedelta

import pytimeparse2  # type: ignore[import-untyped]
from pydantic import ByteSize, TypeAdapter, ValidationError

from toolsoak.errors import InputError
from toolsoak.text import excerpt

_LEAST_SIZE = 100_000
"""Less than this is a number whose unit was left out or not understood."""


def parse_duration(text: str) -> timedelta | None:
    """Such as `26h`, `1w` or `1 hour 30 minutes`. None for anything else, and for `26` or `1:30`, which lack a unit."""
    seconds = pytimeparse2.parse(text) if text.strip()[-1:].isalpha() else None
    return timedelta(seconds=seconds) if seconds and 0 < seconds < timedelta.max.total_seconds() else None


def parse_size(text: str) -> int:
    """`11GB` is 11 thousand million bytes, as Ollama counts; `11GiB` and `11Gi` are 11 times 2**30."""
    with suppress(ValidationError, OverflowError):
        count = TypeAdapter(ByteSize).validate_python(f"{text.strip()}B" if text.strip().endswith(("i", "I")) else text)
        if count >= _LEAST_SIZE:
            return int(count)
    raise InputError(f"{excerpt(text)!r} is not a size. Write it like 11GB, 7.5GiB or 800MB.", "max_memory")
