"""The course of a search: the candidates in order, up to the first that is not out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf

from toolsoak.search.goal import Entrant, Search
from toolsoak.search.remedies import next_remedy
from toolsoak.search.results import Candidate, Met, Results, Series
from toolsoak.search.sizes import Measure, best_known, size_of
from toolsoak.search.standing import Standing, assess, took_a_large_share

Stored = Mapping[Candidate, Results]


@dataclass(frozen=True)
class Course:
    entrants: list[Entrant]
    """Smallest first, with the sizes that are known by now."""
    out: list[Standing]
    leader: Standing | None
    """Proven, or under trial. None when every candidate is out."""
    sizing: bool = False
    """The leader runs only so that its server tells its size, and the order is not settled yet."""

    @property
    def choice(self) -> Standing | None:
        return self.leader if self.leader and self.leader.state == "proven" else None


def course_of(search: Search, stored: Stored) -> Course:
    """A candidate's share of the error depends only on those before it, which are out and get no more trials."""
    blank = Results((Series(),) * len(search.scenarios))
    entrants = _smallest_first([_with_size(entrant, stored) for entrant in search.entrants])
    for entrant in entrants if len(entrants) > 1 else ():
        first = _first_candidate(entrant)
        if not (entrant.size_bytes or entrant.parameters or stored.get(first, blank).met):
            standing = assess(search.goal, first, stored.get(first, blank), 0, 0)
            if standing.state == "open" and not standing.results.scored:
                return Course(entrants, [], standing, sizing=True)

    out: list[Standing] = []
    promising = 0
    for entrant in entrants:
        tried: list[Standing] = []
        while variant := _next_variant(search, entrant, tried):
            candidate = Candidate(entrant.model, entrant.target, variant)
            results = stored.get(candidate, blank)
            if _weighs_too_much(search, entrant) and not results.met:
                listed = Met(entrant.size_bytes, entrant.parameters, supports_tools=entrant.supports_tools)
                results = results._replace(met=listed)
            standing = assess(search.goal, candidate, results, len(out), promising)
            if standing.state in ("open", "proven"):
                return Course(entrants, out, standing)
            tried.append(standing)
            out.append(standing)
            promising += took_a_large_share(search.goal, standing)
    return Course(entrants, out, None)


def _next_variant(search: Search, entrant: Entrant, tried: Sequence[Standing]) -> str | None:
    if tried and (tried[-1].state in ("no_tools", "no_size", "mixed") or _weighs_too_much(search, entrant)):
        return None
    if len(tried) < len(entrant.variants):
        return entrant.variants[len(tried)]
    return next_remedy(tried, search.remedies) if search.remedies and tried[0].state != "too_large" else None


def _weighs_too_much(search: Search, entrant: Entrant) -> bool:
    return (entrant.size_bytes or 0) > (search.goal.max_memory or inf)


def _first_candidate(entrant: Entrant) -> Candidate:
    return Candidate(entrant.model, entrant.target, entrant.variants[0])


def _with_size(entrant: Entrant, stored: Stored) -> Entrant:
    results = stored.get(_first_candidate(entrant))
    if entrant.size_bytes or entrant.parameters or not (results and results.met):
        return entrant
    return entrant.model_copy(update={"size_bytes": results.met.size_bytes, "parameters": results.met.parameters})


def measure_of(entrants: Sequence[Entrant]) -> Measure:
    """Never the memory in use, which is not known before a load."""
    return best_known(("size_bytes", "parameters"), entrants, entrants)


def _smallest_first(entrants: list[Entrant]) -> list[Entrant]:
    """Those of unknown size come last, and keep their order."""
    measure = measure_of(entrants)
    return sorted(entrants, key=lambda entrant: size_of(entrant, entrants, measure) or inf)
