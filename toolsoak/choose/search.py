"""The verdict on a search, so far or at its end."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from sqlalchemy import Engine

from toolsoak.choose.verdict import (
    STATUS_OF_EXCLUSION,
    Cause,
    Gap,
    Passes,
    Ruling,
    SearchStatus,
    Status,
    SweepVerdict,
    Traffic,
    choose_among,
    rule_out_harmful,
    traffic_bound,
)
from toolsoak.outcome import Outcome
from toolsoak.report.shapes import ModelSummary, Subject, SweepReport
from toolsoak.search.assessment import Assessment, Progress, State, progress_of
from toolsoak.search.by_weight import ByWeight
from toolsoak.search.models import ModelFacts, Sizes, exclusion
from toolsoak.search.results import Candidate, Series
from toolsoak.search.spec import Goal, ListedModel, Search
from toolsoak.store.searches import StoredSearch, read_search
from toolsoak.store.sweeps import Sweep
from toolsoak.store.tallies import tallies
from toolsoak.sweep.status import sweep_status

_RULINGS: dict[State, tuple[Status, Cause]] = {
    "proven": ("qualifies", "rate"),
    "undecided": ("undecided", "rate"),
    "open": ("too_few_trials", "rate"),
    "capped": ("too_few_trials", "capped"),
    "dropped": ("unreliable", "rate"),
    "harmful": ("harmful", "writes"),
    "unscored": ("unmeasured", "unscored"),
    "mixed": ("unmeasured", "mixed"),
    **{cause: (status, cause) for cause, status in STATUS_OF_EXCLUSION.items()},
}


def search_verdict(
    engine: Engine, sweep: Sweep, search: Search, asked: Goal, report: SweepReport | None, *, selected: bool = False
) -> SweepVerdict:
    """The `report` adds digests and latency, and shows if the search has stopped. A `selected` one narrows it."""
    with engine.connect() as connection:
        stored = read_search(connection, sweep.id, search)
    progress = progress_of(search, stored.results, stored.set_aside)
    by_size = sorted(report.models, key=lambda each: each.scored) if report else []
    summaries = {(each.model, each.target, each.variant): each for each in by_size}
    tried = {each.candidate: _rule_on(search, asked, each, summaries.get(each.candidate)) for each in progress.tried}
    leader = tried.get(progress.leader.candidate) if progress.leader else None
    for ruling in tried.values():
        if ruling.status == "too_few_trials" and ruling.cause == "rate" and ruling is not leader:
            only_sized = ruling.total.scored <= 1
            ruling.status, ruling.cause = ("untried", "rate") if only_sized else ("too_few_trials", "left")
    rule_out_harmful(list(tried.values()), tried.values())
    rulings = [ruling for candidate, ruling in tried.items() if not selected or candidate in summaries]
    if not selected:
        reached = {candidate[:2] for candidate in tried}
        rulings += [_untried(model) for model in progress.models if (model.model, model.target) not in reached]
    order = {(model.model, model.target): place for place, model in enumerate(progress.models)}
    rulings.sort(key=lambda each: order[each.model, each.target])
    left = progress.leader.needed if progress.leader else None
    return SweepVerdict(
        sweep.id,
        asked,
        rulings,
        *choose_among(rulings, Sizes.of(progress.models)),
        contenders=sum(bool(each.total.scored) for each in tried.values()),
        scenarios=len(search.scenarios) - len(stored.set_aside),
        selected=selected,
        set_aside=[search.scenarios[index] for index in sorted(stored.set_aside)],
        search=SearchStatus(
            state=_state(engine, sweep, stored, progress, running_here=report is None),
            goal=search.goal,
            budget=search.budget,
            trials=stored.finished,
            leader=leader,
            trials_left=left,
            seconds_left=_seconds_for(engine, sweep, leader, left) if leader and left else None,
            settles_all=search.settles_all,
            sizing=progress.sizing,
            had_another_rule=search.had_another_rule,
        ),
    )


def _subject(candidate: Candidate, summary: ModelSummary | None = None) -> Subject:
    known = summary.model_dump(include=set(Subject.model_fields)) if summary else {}
    return Subject(**dict.fromkeys(Subject.model_fields) | candidate._asdict() | known)


def _untried(model: ListedModel) -> Ruling:
    facts = ModelFacts(model.size_bytes, model.parameters, supports_tools=model.supports_tools)
    return Ruling(_subject(Candidate(model.model, model.target, model.variants[0])), "untried", facts=facts)


def _rule_on(search: Search, asked: Goal, assessed: Assessment, summary: ModelSummary | None) -> Ruling:
    """`asked` is the reader's goal, which may have another reliability or memory than the search's."""
    results, test = assessed.results, assessed.test
    ruling = Ruling(
        _subject(assessed.candidate, summary),
        *_RULINGS[assessed.state],
        facts=results.facts or ModelFacts(),
        total=_passes(None, results.series),
        failures=Counter((miss.outcome, miss.step) for miss in results.misses if miss.outcome),
        alpha=test.alpha,
        writes={search.scenarios[index]: each for index, each in results.writes.items()},
    )
    if summary:
        ruling.seconds_p50, ruling.slots = summary.seconds_p50, summary.slots
        ruling.identical_repeats = () if asked.overall else summary.identical_repeats
    if ruling.total.scored or assessed.state == "no_tools":
        ruling.facts = ruling.facts._replace(supports_tools=assessed.state != "no_tools")
    if scored := ruling.total.scored:
        ran = [_passes(name, [each]) for name, each in zip(search.scenarios, results.series, strict=True) if each[1]]
        ruling.worst = min((each for each in ran if each.scored), key=_strength)
        ruling.rate, ruling.lower_bound = ruling.total.passed / scored, test.lower_bound(results.series)
        ruling.rate_high = (ruling.total.passed + ruling.total.undecided) / scored
        ruling.closeness = ((ruling.total.passed + 1) / (scored + 2),)
        if isinstance(test, ByWeight) and search.from_a_log:
            ruling.traffic = traffic_bound(*test.first_of_each_turn(results.series), ruling, asked.reliability)
        elif summary and summary.low is not None and len(ran) > 1:
            ruling.traffic = Traffic(summary.low)
    if ruling.cause == "unscored":
        pairs = zip(search.scenarios, results.series, strict=True)
        causes = Counter((name, miss.outcome) for name, each in pairs for miss in each.misses if not miss.scored)
        name, outcome = causes.most_common(1)[0][0]
        ruling.gap = Gap([name], causes.total(), outcome)
    _hold_to(asked, search.goal, ruling)
    return ruling


def _hold_to(asked: Goal, searched: Goal, ruling: Ruling) -> None:
    if ruling.cause not in ("rate", "capped", "unscored"):
        return
    if ruling.total.scored and (excluded := exclusion(ruling.facts, asked.max_memory)):
        ruling.status, ruling.cause = STATUS_OF_EXCLUSION[excluded], excluded
    elif asked.reliability != searched.reliability:
        if (ruling.lower_bound or 0) >= asked.reliability:
            ruling.status, ruling.cause = "qualifies", "rate"
        elif ruling.status != "unreliable" or asked.reliability < searched.reliability:
            ruling.status, ruling.cause = "too_few_trials", "left"
    if ruling.status == "qualifies" and ruling.identical_repeats:
        ruling.status, ruling.cause = "unmeasured", "identical"


def _passes(scenario: str | None, series: Sequence[Series]) -> Passes:
    misses = [miss for each in series for miss in each.misses if miss.scored]
    passed, failures = sum(each.passed for each in series), Counter(miss.outcome for miss in misses)
    undecided = failures.pop(Outcome.UNDECIDED, 0)
    return Passes(
        scenario, passed, undecided, passed + len(misses), max(failures, key=failures.__getitem__, default=None)
    )


def _strength(of: Passes) -> tuple[bool, float]:
    return of.failure is None, (of.passed + 1) / (of.scored + 2)


def _seconds_for(engine: Engine, sweep: Sweep, leader: Ruling, trials: int) -> float | None:
    means = {(lane.model, lane.target): lane.mean_seconds for lane in tallies(engine, sweep.id)}
    each = means.get((leader.model, leader.target)) or max(filter(None, means.values()), default=None)
    return each and each * trials


def _state(
    engine: Engine, sweep: Sweep, stored: StoredSearch, progress: Progress, *, running_here: bool
) -> Literal["searching", "done", "out_of_budget", "stopped"]:
    if not progress.leader:
        return "done"
    if sweep.finished_at:
        return "out_of_budget" if stored.allowance == 0 else "stopped"
    interrupted = sweep.server and not running_here and any(wait.blocked for wait in sweep_status(engine, sweep).waits)
    return "stopped" if interrupted else "searching"
