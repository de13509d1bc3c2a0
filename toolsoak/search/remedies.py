"""Which variant to try next on a model, from how its earlier ones failed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

from toolsoak.outcome import Outcome
from toolsoak.search.standing import Standing
from toolsoak.variants.presets import REMEDIES, read_presets

_NO_THINKING = "think=off"
BUILT_IN = (*REMEDIES, "window=4", _NO_THINKING)
# Read from the advice that reports give, so that the two cannot disagree.
_SUGGESTED = {
    outcome: sorted((name for name in BUILT_IN if name in outcome.remedy), key=outcome.remedy.index)
    for outcome in Outcome
}
_MOST_PAIRED = 3
_LEAST_GAIN = 0.5
"""In passes."""


def next_remedy(tried: Sequence[Standing], remedies: Mapping[str, frozenset[int]]) -> str | None:
    """Single remedies first, then pairs of those that helped. `tried` starts with the baseline."""
    names = {standing.candidate.variant for standing in tried}
    singles = [standing for standing in tried if "+" not in standing.candidate.variant]
    if untried := [name for name in _suggested(singles, remedies) if name not in names]:
        return untried[0]
    pairs = (read_presets("+".join(pair)).name for pair in combinations(_helped(singles)[:_MOST_PAIRED], 2))
    return next((name for name in pairs if name not in names), None)


def _suggested(singles: Sequence[Standing], remedies: Mapping[str, frozenset[int]]) -> list[str]:
    """For the commonest failures first."""
    thinks = any(standing.results.met and standing.results.met.thinks for standing in singles)
    votes = Counter(
        name
        for standing in singles
        for scenario, series in enumerate(standing.results.series)
        for miss in series.misses
        for name in _SUGGESTED[miss.outcome or Outcome.PASS]
        if scenario in remedies.get(name, ()) and (thinks or name != _NO_THINKING)
    )
    return [name for name, _ in votes.most_common()]


def _helped(singles: Sequence[Standing]) -> list[str]:
    """The remedies that did better in some scenario than the model's other variants, by most first."""
    gains = dict.fromkeys((standing.candidate.variant for standing in singles[1:]), 0.0)
    for of_scenario in zip(*(standing.results.series for standing in singles), strict=True):
        passed, finished = sum(each.passed for each in of_scenario), sum(each.finished for each in of_scenario)
        for name, own in zip(gains, of_scenario[1:], strict=True):
            if others := finished - own.finished:
                gains[name] = max(gains[name], own.passed - own.finished * (passed - own.passed) / others)
    return sorted((name for name in gains if gains[name] >= _LEAST_GAIN), key=lambda name: -gains[name])
