"""The smallest model that is reliable enough, and why each other one is not the answer."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import dropwhile
from math import ceil, inf, log
from typing import Literal

from pydantic import ByteSize, Field, TypeAdapter, ValidationError

from toolsoak.analysis.notes import how_checked
from toolsoak.analysis.ranking import Ranking
from toolsoak.analysis.repeats import describe_repeats
from toolsoak.analysis.shapes import Cell, Document, ModelSummary, Subject, SweepReport
from toolsoak.analysis.wording import subject_names
from toolsoak.errors import InputError
from toolsoak.outcome import ERRORS, Outcome
from toolsoak.search.goal import DEFAULT_RELIABILITY as DEFAULT_RELIABILITY
from toolsoak.search.sizes import best_known
from toolsoak.stats.distributions import ALPHA, binomial_tail
from toolsoak.stats.intervals import Interval, exact_bounds
from toolsoak.stats.sequential import anytime_interval
from toolsoak.text import excerpt, listed, percent, printable, size
from toolsoak.variants.variant import BASELINE

_MOST_UNSCORED = 0.2
"""The share of a cell that may be unscored, however low the reliability asked for."""
_MOST_NAMED = 8
"""Scenarios in a command that is still fit to read."""
_LEAST_SIZE = 100_000
"""Less than this is a number whose unit was left out or not understood."""

Status = Literal[
    "recommended", "qualifies", "too_few_trials", "unmeasured", "unreliable", "too_large", "no_tools", "untried"
]
_PREFERENCE: list[Status] = ["qualifies", "too_few_trials", "unmeasured", "unreliable", "too_large", "no_tools"]


class Candidate(Subject):
    """A model with one variant."""

    status: Status
    reason: str
    parameters: int | None
    size_bytes: int | None
    memory_bytes: int | None
    supports_tools: bool | None
    seconds_p50: float | None
    slots: int | None
    """How many trials shared the server while that was measured."""
    worst_scenario: str | None
    """The one with the lowest bound."""
    worst_passed: int | None
    worst_scored: int | None
    lower_bound: float | None
    """Corrected for the number of contenders."""
    repetitions_needed: int | None
    """About how many repetitions would prove it reliable, if it goes on as it has."""
    identical_repeats: list[str] = Field(default_factory=list)
    """The scenarios whose repetitions were one trial repeated, at temperature 0. The bound proves no rate in them."""


class Recommendation(Document):
    sweep_id: int
    min_reliability: float
    max_memory: int | None
    verdict: Literal["recommended", "too_few_trials", "none_qualifies"]
    summary: str
    choice: Candidate | None
    candidates: list[Candidate]
    """Each model with its best variant, smallest first."""
    contenders: int
    """How many combinations of model and variant the bounds are corrected for."""
    notes: list[str]


def parse_size(text: str) -> int:
    """`11GB` is 11 thousand million bytes, as Ollama counts; `11GiB` and `11Gi` are 11 times 2**30."""
    with suppress(ValidationError, OverflowError):
        count = TypeAdapter(ByteSize).validate_python(f"{text.strip()}B" if text.strip().endswith(("i", "I")) else text)
        if count >= _LEAST_SIZE:
            return int(count)
    raise InputError(f"{excerpt(text)!r} is not a size. Write it like 11GB, 7.5GiB or 800MB.", "max_memory")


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
        choice.status, choice.reason = "recommended", f"{ranking.title(choice, _rivals(candidates))} that qualifies"
        for each in candidates:
            if each.status == "qualifies" and not ranking.compares(choice, each):
                each.reason = "qualifies too, and its size is unknown"
    thin = any(each.status in ("too_few_trials", "unmeasured") for each in candidates)
    return Recommendation(
        sweep_id=report.sweep_id,
        min_reliability=min_reliability,
        max_memory=max_memory,
        verdict="recommended" if choice else "too_few_trials" if thin else "none_qualifies",
        summary=printable(_summary(candidates, ranking, min_reliability, max_memory, report)),
        choice=choice,
        candidates=candidates,
        contenders=contenders,
        notes=[
            *_selection_notes(report, whole or report, max_memory),
            *map(printable, ranking.notes()),
            *how_checked(report),
        ],
    )


def _rivals(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those after the choice that are not ruled out."""
    after = dropwhile(lambda each: each.status != "recommended", candidates)
    return [each for each in after if each.status in ("qualifies", "too_few_trials", "unmeasured", "untried")]


def describe_choice(name: str, candidates: Sequence[Candidate], ranking: Ranking, goal: str, verb: str) -> str:
    choice, others = next(each for each in candidates if each.status == "recommended"), _rivals(candidates)
    title, bound = ranking.title(choice, others), f"(lower bound {percent(choice.lower_bound)})"
    text = f"Use {name}: {title} that {verb} {goal} {bound}."
    if choice.identical_repeats:
        text = f"{name} is {title} that passed, but is not proved {goal} {bound}."
        text += f" {describe_repeats(choice.identical_repeats)}"
    return " ".join([text, *ranking.caveats(choice, others)])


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
    elif missing and missing == _left_out(report, model):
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


def _left_out(report: SweepReport, subject: Subject) -> set[str]:
    """The scenarios in which its variant changes nothing, and no baseline ran to stand in."""
    with_baseline = {cell.scenario for cell in report.cells if cell.variant == BASELINE}
    own = (each for each in report.skipped if (each.variant, each.target) == (subject.variant, subject.target))
    return {each.scenario for each in own} - with_baseline


def _way_on(report: SweepReport, variant: str, left_out: set[str], floor: float) -> str:
    text = (
        f"{variant} changes nothing in {listed(sorted(left_out))}, so it was not run there. "
        "Run the sweep again with `--variant baseline` too, whose trials count there."
    )
    ran = sorted({cell.scenario for cell in report.cells} - left_out)
    command = ["toolsoak", "recommend", str(report.sweep_id), "--reliability", f"{floor:g}"]
    command += [part for name in ran for part in ("-s", name)]
    return f"{text} `{shlex.join(command)}` answers for the rest." if 0 < len(ran) <= _MOST_NAMED else text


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
    by_time = _times_compare(candidates)

    def rank(each: Candidate) -> tuple[float, float]:
        stand_in = each.size_bytes if ranking.measure == "memory_bytes" and not each.worst_scored else None
        return ranking.size(each) or stand_in or inf, (by_time and each.seconds_p50) or inf

    return sorted(candidates, key=rank)


def _times_compare(candidates: list[Candidate]) -> bool:
    return len({each.slots for each in candidates if each.slots}) <= 1


def _use_find(floor: float) -> str:
    """--decide stops each cell before there is enough evidence to choose among them."""
    return f"`toolsoak find --reliability {floor:g}` runs just the trials that settle it"


def _summary(
    candidates: list[Candidate], ranking: Ranking, floor: float, max_memory: int | None, report: SweepReport
) -> str:
    goal = f"at least {100 * floor:g}% reliable in every scenario{f' within {size(max_memory)}' if max_memory else ''}"
    names = dict(zip(map(id, candidates), subject_names(candidates), strict=True))
    choice = next((each for each in candidates if each.status == "recommended"), None)
    smaller = candidates[: candidates.index(choice)] if choice else candidates
    hopeful = next((each for each in smaller if each.repetitions_needed), None)
    more = hopeful and f"`toolsoak resume {report.sweep_id} -n {hopeful.repetitions_needed}` adds the trials"
    again = _use_find(floor) if report.decide else more
    if choice:
        text = describe_choice(names[id(choice)], candidates, ranking, goal, "is")
        if not ranking.size(choice):
            text += (
                " Its server tells no sizes, so it was chosen as the fastest."
                if _times_compare(candidates)
                else " Its server tells no sizes, and times at different slots do not compare, so another that "
                "qualifies may be faster. --slots 1 would tell."
            )
        elif max_memory and not choice.memory_bytes:
            text += " Only its weights were checked against the limit: its server does not tell the memory in use."
        if hopeful:
            text += f" {'The smaller ' * ranking.compares(choice, hopeful)}{names[id(hopeful)]} may do too: {again}."
        return text
    if hopeful:
        return (
            f"The evidence is too thin to say which model is {goal}. "
            f"The {'smallest' if ranking.size(hopeful) else 'first'} on course is {names[id(hopeful)]}: {again}."
        )
    for each in candidates:
        if each.status == "unmeasured" and each.worst_scored and (left_out := _left_out(report, each)):
            return f"No model was shown to be {goal}. {_way_on(report, each.variant, left_out, floor)}"
    if any(each.status in ("too_few_trials", "unmeasured") for each in candidates):
        text = f"No model was shown to be {goal}. The evidence is too thin to rule them all out, but none is on course."
        return f"{text} {_use_find(floor)}." if report.decide else text
    return f"No model is {goal}."
