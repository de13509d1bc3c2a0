"""The size by which a model is ranked."""

from collections.abc import Sequence
from typing import Literal, Protocol

Measure = Literal["memory_bytes", "size_bytes", "parameters"]


class Served(Protocol):
    @property
    def model(self) -> str: ...
    @property
    def target(self) -> str | None: ...


def size_of(one: Served, every: Sequence[Served], measure: Measure) -> int | None:
    """What its server tells, or else the most that another tells of the same model."""
    elsewhere = (getattr(each, measure) or 0 for each in every if each.model == one.model and each.target != one.target)
    return getattr(one, measure) or max(elsewhere, default=0) or None


def best_known(measures: Sequence[Measure], of: Sequence[Served], every: Sequence[Served]) -> Measure:
    """The first measure that is known for most, since bytes and parameters do not compare."""

    def known(measure: Measure) -> tuple[int, int]:
        told = sum(bool(getattr(each, measure)) for each in of)
        return sum(bool(size_of(each, every, measure)) for each in of), told

    return max(measures, key=known)
