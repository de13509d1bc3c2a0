"""The Kaplan-Meier estimate of the share of trials that are still right after each step."""

from collections.abc import Mapping
from typing import NamedTuple


class Survivors(NamedTuple):
    at_risk: int
    share: float | None
    """None once every remaining trial has been lost to something unscored."""
    effective_trials: float
    """The number of fully observed trials that would be as informative (Peto). Intervals are taken over it."""


def kaplan_meier(trials: int, steps: int, failed: Mapping[int, int], lost: Mapping[int, int]) -> list[Survivors]:
    """`failed` counts the trials that went wrong at each step, `lost` those that could not attempt it."""
    curve = []
    at_risk, share, effective = trials, 1.0, 0.0
    for step in range(1, steps + 1):
        at_risk -= lost.get(step, 0)
        if at_risk:
            effective = at_risk / share
            share *= 1 - failed.get(step, 0) / at_risk
        curve.append(Survivors(at_risk, share if at_risk or share == 0 else None, effective))
        at_risk -= failed.get(step, 0)
    return curve
