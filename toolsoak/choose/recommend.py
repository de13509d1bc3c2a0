"""The smallest model that is reliable enough, and why each other one is not the answer."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from math import ceil, inf, log

from toolsoak.choose.ranking import Ranking
from toolsoak.choose.recommend_summary import summarize
from toolsoak.choose.recommendation import (
    Candidate,
    Recommendation,
    Status,
    rivals,
    scenarios_left_out,
    times_compare,
)
from toolsoak.errors import InputError
from toolsoak.outcome import ERRORS, Outcome
from toolsoak.render.notes import how_checked
from toolsoak.report.shapes import Cell, ModelSummary, Subject, SweepReport
from toolsoak.search.goal import DEFAULT_RELIABILITY
from toolsoak.search.sizes import best_known
from toolsoak.stats.distributions import ALPHA, binomial_tail
from toolsoak.stats.intervals import Interval, exact_bounds
from toolsoak.stats.sequential import anytime_interval
from toolsoak.text import listed, percent, printable, size
from toolsoak.variants.variant import BASELINE

_MOST_UNSCORED = 0.2
"""The share of a cell that may be unscored, however low the reliability asked for."""
_PREFERENCE: list[Status] = ["qualifies", "too_few_trials", "unmeasured", "unreliable", "too_large", "no_tools"]


def recommend(
    report: SweepReport,
    min_reliability: float = DEFAULT_RELIABILITY,
    max_memory: int | None = None,
    whole: SweepReport | None = None,
) -> Recommendation:
    """A model qualifies when every scenario's lower bound does, which needs no correction across scenarios.

    If `report` is of a selection, `whole` is of its whole sweep. Whoever selects has seen all the results, so the
    correction stays that of the whole.
    """
    if not 0 < min_reliability < 1:
        raise InputError("The reliability must lie between 0 and 1, such as 0.9.", "min_reliability")
    barred = [_barred(model, max_memory) for model in report.models]
    contenders = _contenders(whole or report, max_memory)
    tail = ALPHA / max(1, contenders)

    @cache
    def bounds(passed: int, scored: int) -> Interval:
        if report.decide is None:
            return exact_bounds(passed, scored, tail)
        return anytime_interval(passed, scored, report.decide, tail)

    by_model: dict[Hashable, list[Candidate]] = defaultdict(list)
    for model, bar in zip(report.models, barred, strict=True):
        candidate = _candidate(report, model, min_reliability, tail, bounds)
        if bar:
            candidate.status, candidate.reason, candidate.repetitions_needed = *bar, None
        by_model[tuple(getattr(model, name) for name in Subject.model_fields if name != "variant")].append(candidate)
    best = [min(variants, key=_variant_rank) for variants in by_model.values()]
    ranking = _ranking(best)
    candidates = _smallest_first(best, ranking)

    choice = next((each for each in candidates if each.status == "qualifies"), None)
    if choice:
        choice.status, choice.reason = "recommended", f"{ranking.title(choice, rivals(candidates))} that qualifies"
        for each in candidates:
            if each.status == "qualifies" and not ranking.compares(choice, each):
                each.reason = "qualifies too, and its size is unknown"
    thin = any(each.status in ("too_few_trials", "unmeasured") for each in candidates)
    return Recommendation(
        sweep_id=report.sweep_id,
        min_reliability=min_reliability,
        max_memory=max_memory,
        verdict="recommended" if choice else "too_few_trials" if thin else "none_qualifies",
        summary=printable(summarize(candidates, ranking, min_reliability, max_memory, report)),
        choice=choice,
        candidates=candidates,
        contenders=contenders,
        notes=[
            *_selection_notes(report, whole or report, max_memory),
            *map(printable, ranking.notes()),
            *how_checked(report),
        ],
    )


def _contenders(report: SweepReport, max_memory: int | None) -> int:
    return sum(bool(model.scored) and not _barred(model, max_memory) for model in report.models)


def _selection_notes(report: SweepReport, whole: SweepReport, max_memory: int | None) -> Iterator[str]:
    if _contenders(report, max_memory) < (contenders := _contenders(whole, max_memory)):
        yield (
            f"The bounds are still corrected for all {contenders:,} models and variants of the sweep: picking one "
            "after seeing the results adds no evidence. A new sweep of that one alone needs no correction."
        )
    if left_out := {cell.scenario for cell in whole.cells} - {cell.scenario for cell in report.cells}:
        yield printable(f"This says nothing of {listed(sorted(left_out))}, which the selection leaves out.")


def _barred(model: ModelSummary, max_memory: int | None) -> tuple[Status, str] | None:
    """The reasons that do not depend on how its trials went, and so cost the others no correction."""
    if model.supports_tools is False:
        return "no_tools", "the model or its server does not support tools"
    needs = model.memory_bytes or model.size_bytes
    if max_memory and needs and needs > max_memory:
        return "too_large", f"needs {size(needs)}, over the limit of {size(max_memory)}"
    if max_memory and not needs and model.scored:
        return "unmeasured", "its server does not tell its size; leave out --max-memory to consider it"
    return None


def _candidate(
    report: SweepReport, model: ModelSummary, floor: float, tail: float, bounds: Callable[[int, int], Interval]
) -> Candidate:
    cells = [report.cells[index] for index in model.cell_indexes if report.cells[index].scored]
    missing = {c.scenario for c in report.cells} | {c.scenario for c in report.skipped}
    missing -= {cell.scenario for cell in cells}
    worst = min(cells, key=lambda cell: (bounds(cell.passed, cell.scored).low, cell.rate), default=None)
    proven = [
        cell for cell in cells if bounds(cell.passed, cell.scored).high < floor or _decided_under(cell, report, floor)
    ]
    # The trials that were not scored may be just those that would have failed.
    patchy = [cell for cell in cells if cell.unscored > min(1 - floor, _MOST_UNSCORED) * cell.trials]
    # The judge might take away every pass that it has not read.
    unjudged = [
        cell for cell in cells if cell.unjudged and bounds(cell.passed - cell.unjudged, cell.scored).low < floor
    ]
    needed = None
    status: Status
    if proven:
        status, reason = (
            "unreliable",
            f"{_shortfall(min(proven, key=lambda c: c.rate or 0))}, clearly under {100 * floor:g}%",
        )
    elif missing and missing == scenarios_left_out(report, model):
        status, reason = "unmeasured", f"its variant was not run in {listed(sorted(missing))}"
    elif missing or worst is None:
        status, reason = "unmeasured", f"nothing scored in {listed(sorted(missing))}"
    elif patchy:
        status, reason = "unmeasured", _why_unscored(max(patchy, key=lambda cell: cell.unscored / cell.trials))
    elif len(report.judges) > 1:
        status, reason = "unmeasured", "its passes were read by different judges"
    elif unjudged:
        status, reason = "unmeasured", f"{unjudged[0].unjudged} of its passes in {unjudged[0].scenario} are not judged"
    elif bounds(worst.passed, worst.scored).low >= floor:
        status, reason = "qualifies", "qualifies too, but is no smaller"
    else:
        weakest = min(cells, key=lambda cell: (cell.rate, cell.scored))
        needed = _repetitions_needed(weakest.passed / weakest.scored, max(c.scored for c in cells), floor, tail)
        outlook = f"about {needed:,} repetitions would prove it" if needed else "too few trials to rule it out"
        status, reason = "too_few_trials", f"{_shortfall(weakest)}; {outlook}"
    return Candidate(
        **{name: value for name, value in model if name in Candidate.model_fields and name != "worst_scenario"},
        status=status,
        reason=printable(reason),
        worst_scenario=worst and worst.scenario,
        worst_passed=worst and worst.passed,
        worst_scored=worst and worst.scored,
        lower_bound=worst and bounds(worst.passed, worst.scored).low,
        repetitions_needed=needed,
    )


def _decided_under(cell: Cell, report: SweepReport, floor: float) -> bool:
    return cell.decision == "below" and report.decide is not None and report.decide <= floor


def _why_unscored(cell: Cell) -> str:
    cause = next(outcome for outcome in cell.outcomes if not outcome.scored)
    if cause is Outcome.CONTEXT_OVERFLOW:
        return f"often outgrew its context in {cell.scenario}; raise --context"
    remedy = "; `toolsoak resume --retry-errors` runs them again" if cause in ERRORS else ""
    return f"{cell.unscored} of {cell.trials} trials unscored in {cell.scenario} ({cause}){remedy}"


def _shortfall(cell: Cell) -> str:
    mostly = f" ({cell.commonest_failure})" if cell.commonest_failure else ""
    if cell.commonest_failure is Outcome.SERVER_BROKE_CALL:
        mostly = f" (the server's fault: up to {percent(cell.rate_with_sound_server)} without server_broke_call)"
    return f"passed {cell.passed}/{cell.scored} in {cell.scenario}{mostly}"


def _repetitions_needed(rate: float, scored: int, floor: float, tail: float) -> int | None:
    """How many trials at this rate lift the exact bound to the floor. None past what anybody would run."""
    if rate == 1:
        return ceil(log(tail) / log(floor))
    trials = scored
    while rate > floor and trials < 10_000:
        if binomial_tail(int(rate * trials), trials, floor) <= tail:
            return ceil(trials / 10) * 10
        trials = ceil(trials * 1.05)
    return None


def _variant_rank(candidate: Candidate) -> tuple[bool, int, int, float]:
    """Of the variants that qualify, the one that asks least of the user; otherwise the one that came closest."""
    changes = 0 if candidate.variant == BASELINE else 1 + candidate.variant.count("+")
    bound = candidate.lower_bound or 0
    return (
        candidate.worst_scored is None,
        _PREFERENCE.index(candidate.status),
        changes if candidate.status == "qualifies" else 0,
        changes * 1e-9 - bound,
    )


def _ranking(candidates: list[Candidate]) -> Ranking:
    scored = [each for each in candidates if each.worst_scored]
    return Ranking(candidates, best_known(("memory_bytes", "size_bytes", "parameters"), scored, candidates))


def _smallest_first(candidates: list[Candidate], ranking: Ranking) -> list[Candidate]:
    by_time = times_compare(candidates)

    def rank(each: Candidate) -> tuple[float, float]:
        stand_in = each.size_bytes if ranking.measure == "memory_bytes" and not each.worst_scored else None
        return ranking.size(each) or stand_in or inf, (by_time and each.seconds_p50) or inf

    return sorted(candidates, key=rank)
