"""Many tests at once, with a bounded chance that any of them is wrong."""

from collections.abc import Sequence
from typing import NamedTuple

from toolsoak.stats.distributions import ALPHA


class Corrected(NamedTuple):
    p_adjusted: float
    alpha: float
    """A raw p-value at or under this is significant whatever the other tests show."""


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def correct(*families: Sequence[float]) -> list[list[Corrected]]:
    """Holm's method within each family, the families sharing the 5% equally.

    Thus a few tests across scenarios keep their power beside hundreds of tests of single cells.
    """
    shares = sum(map(bool, families))
    return [
        [Corrected(min(1.0, shares * p), ALPHA / shares / len(family)) for p in holm(family)] for family in families
    ]
