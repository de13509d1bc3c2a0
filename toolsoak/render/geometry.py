"""Where things go in a chart. Positions are percentages, so a chart fits any width while its text keeps its size."""

import math
from bisect import bisect_right
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from toolsoak.outcome import Family, Outcome


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    logarithmic: bool = False

    def at(self, value: float) -> float:
        scale = math.log if self.logarithmic else float
        span = scale(self.high) - scale(self.low)
        return round(100 * (scale(value) - scale(self.low)) / span, 2) if span else 50

    @classmethod
    def around(cls, sizes: Sequence[float]) -> "Axis":
        """Logarithmic, with room at both ends."""
        return cls(min(sizes) / 1.6, max(sizes) * 1.6, logarithmic=True)

    def round_values(self) -> list[float]:
        """The ticks of a logarithmic axis: the densest round series that leaves room for its labels."""
        powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
        for multiples in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
            ticks = [m * 10.0**p for p in powers for m in multiples if self.low <= m * 10.0**p <= self.high]
            if len(ticks) <= 6:
                break
        return ticks


def height(rate: float) -> float:
    """A rate's distance from the top."""
    return round(100 * (1 - rate), 2)


def line(points: Iterable[tuple[float, float]]) -> str:
    """SVG `points` through each (position, rate)."""
    return " ".join(f"{x:g},{height(rate):g}" for x, rate in points)


def band(lows: Sequence[tuple[float, float]], highs: Sequence[tuple[float, float]]) -> str:
    """SVG `points` around the area between two lines."""
    return line([*highs, *reversed(lows)])


def stairs(rates: Iterable[float | None], only: Container[int] | None = None) -> list[tuple[float, float]]:
    """Each known rate, or those at `only` these places, held level across its equal share of the width."""
    steps = list(rates)
    at = Axis(0, len(steps)).at
    known = ((index, rate) for index, rate in enumerate(steps) if rate is not None and (only is None or index in only))
    return [(at(index + side), rate) for index, rate in known for side in (0, 1)]


def stretches(rates: Iterable[float | None]) -> list[list[int]]:
    """The places of the known rates, in unbroken runs."""
    runs = groupby(enumerate(rates), lambda each: each[1] is not None)
    return [[index for index, _ in run] for known, run in runs if known]


def step_labels(calls: int) -> list[int]:
    """The calls to number under a survival curve, leaving the right end to the word "answer"."""
    every = 1 if calls <= 6 else 2 if calls <= 12 else 5 * math.ceil(calls / 30)
    return [call for call in range(every, calls + 1, every) if call - 0.5 <= 0.76 * (calls + 1)]


def apart(points: Iterable[tuple[float, float]]) -> list[float]:
    """A position for each (position, rate), nudged sideways where its pin would hide an earlier one."""
    placed: list[tuple[float, float]] = []
    for x, rate in points:
        beside = [other for other, its_rate in placed if abs(its_rate - rate) < 0.07]
        nearby = (x + shift for shift in sorted(range(-12, 13), key=abs))
        placed.append((next((at for at in nearby if all(abs(at - other) >= 3.5 for other in beside)), x), rate))
    return [x for x, _ in placed]


def shade(rate: float) -> int:
    """One of the heat map's six. The greenest is kept for rates that an agent can live with."""
    return bisect_right((0.2, 0.45, 0.65, 0.8, 0.95), rate)


@dataclass(frozen=True)
class Segment:
    family: Family
    start: float
    width: float
    outcomes: dict[Outcome, int]


def stack(outcomes: Mapping[Outcome, int]) -> list[Segment]:
    """One bar, split by family in the same order everywhere."""
    axis, done, segments = Axis(0, sum(outcomes.values())), 0, []
    for family in Family:
        members = {outcome: count for outcome, count in outcomes.items() if outcome.family is family and count}
        if members:
            count = sum(members.values())
            segments.append(Segment(family, axis.at(done), axis.at(count), members))
            done += count
    return segments
