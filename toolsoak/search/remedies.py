"""Which variant to try next on a model, from how its earlier ones failed."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import combinations

from toolsoak.outcome import Outcome
from toolsoak.search.results import Results
from toolsoak.settings import MOST_TOKENS
from toolsoak.variants.presets import read_presets

_WINDOW, _WINDOW_SIZE = "window=4", 4
NO_THINKING = "think=off"
# Only remedies that an agent can use: `phase-tools` and `direct-result` read the expected route.
_FOR_OUTCOME = {
    Outcome.NEVER_FINISHED: (NO_THINKING,),
    Outcome.FABRICATED_SUCCESS: ("directive-prompt",),
    Outcome.INVENTED_FACT: ("directive-prompt",),
    Outcome.WRONG_TOOL: ("distinct-names", "short-descriptions"),
    Outcome.UNKNOWN_TOOL: ("directive-prompt", "distinct-names", "retry"),
    Outcome.BAD_ARGUMENTS: ("explicit-parameters", "short-descriptions", "repair", "retry"),
    Outcome.CROSSED_ARGUMENTS: (_WINDOW, "distinct-names"),
    Outcome.WRONG_STATE: ("explicit-parameters", "directive-prompt"),
    Outcome.MALFORMED_CALL: ("repair", "retry"),
    Outcome.LEAKED_CALL: ("repair", "retry"),
    Outcome.SERVER_BROKE_CALL: ("repair", "retry"),
    Outcome.SCHEMA_ECHO: ("explicit-parameters",),
    Outcome.NO_CALL: ("directive-prompt",),
    Outcome.INCOMPLETE: ("directive-prompt",),
    Outcome.GAVE_UP: ("directive-prompt", "short-descriptions"),
    Outcome.EMPTY_REPLY: (NO_THINKING, "retry"),
    Outcome.CONTEXT_OVERFLOW: (_WINDOW, "short-descriptions"),
}
BUILT_IN = tuple(dict.fromkeys(name for names in _FOR_OUTCOME.values() for name in names))
_CONTEXT = "context="
_RARE = 0.1
"""Overflows up to this share of the misses are not worth the memory."""
_MOST_PAIRED = 3
_LEAST_GAIN = 0.5
"""In passes."""


def remedies_for(outcome: Outcome | None, step: int | None = None) -> Iterator[str]:
    """The likeliest first. Whatever went wrong late in a chain may come from the length of its history."""
    if outcome is None or outcome is Outcome.UNDECIDED:
        return
    late = outcome.scored and (step or 0) > _WINDOW_SIZE + 1
    yield from dict.fromkeys([*[_WINDOW] * late, *_FOR_OUTCOME.get(outcome, ())])


def next_remedy(
    tried: Mapping[str, Results], useful: Mapping[str, frozenset[int]], too_large: Collection[str] = ()
) -> str | None:
    """The context doubles while it overflows, and the other remedies build on it. `tried` starts with the baseline."""
    base = next(iter(tried))
    while (larger := _larger_context(tried[base])) and larger not in too_large:
        if larger not in tried:
            return larger
        if _context(tried[larger]) <= _context(tried[base]):  # the model takes no more
            break
        base = larger
    if base == next(iter(tried)):
        return _next_in_one_context(
            {name: each for name, each in tried.items() if _CONTEXT not in name or name == base}, useful
        )
    # A setting comes last in a joined name.
    on_base = {name.removesuffix(f"+{base}"): each for name, each in tried.items() if name.endswith(f"+{base}")}
    name = _next_in_one_context({base: tried[base]} | on_base, useful)
    return name and f"{name}+{base}"


def _context(results: Results) -> int:
    return (results.facts and results.facts.context) or 0


def _larger_context(results: Results) -> str | None:
    overflows = sum(miss.outcome is Outcome.CONTEXT_OVERFLOW for miss in results.misses)
    if _context(results) and overflows > _RARE * len(results.misses):
        return f"{_CONTEXT}{min(2 * _context(results), MOST_TOKENS)}"
    return None


def _next_in_one_context(tried: Mapping[str, Results], useful: Mapping[str, frozenset[int]]) -> str | None:
    """Single remedies first, then pairs of those that helped."""
    singles = {name: results for name, results in tried.items() if "+" not in name}
    if untried := [name for name in _suggested(singles, useful) if name not in tried]:
        return untried[0]
    pairs = (read_presets("+".join(pair)).name for pair in combinations(_helped(singles)[:_MOST_PAIRED], 2))
    return next((name for name in pairs if name not in tried), None)


def _suggested(singles: Mapping[str, Results], useful: Mapping[str, frozenset[int]]) -> list[str]:
    """For the commonest failures first."""
    thinks = any(results.facts and results.facts.thinks for results in singles.values())
    votes = Counter(
        name
        for results in singles.values()
        for scenario, series in enumerate(results.series)
        for miss in series.misses
        for name in remedies_for(miss.outcome, miss.step)
        if scenario in useful.get(name, ()) and (thinks or name != NO_THINKING)
    )
    return [name for name, _ in votes.most_common()]


def _helped(singles: Mapping[str, Results]) -> list[str]:
    """The remedies that did better in some scenario than the model's other variants, by most first."""
    gains = dict.fromkeys(list(singles)[1:], 0.0)
    for of_scenario in zip(*(results.series for results in singles.values()), strict=True):
        passed, finished = sum(each.passed for each in of_scenario), sum(each.finished for each in of_scenario)
        for name, own in zip(gains, of_scenario[1:], strict=True):
            if others := finished - own.finished:
                gains[name] = max(gains[name], own.passed - own.finished * (passed - own.passed) / others)
    return sorted((name for name in gains if gains[name] >= _LEAST_GAIN), key=lambda name: -gains[name])
