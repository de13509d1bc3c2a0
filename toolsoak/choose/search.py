"""What a search has found so far. `find`, `recommend`, the API and the dashboard all show this."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Literal

from sqlalchemy import Engine

from toolsoak.choose.ranking import Ranking
from toolsoak.choose.recommend_summary import describe_choice
from toolsoak.choose.recommendation import Candidate, Recommendation
from toolsoak.choose.search_candidates import Tried, passed_over, tried
from toolsoak.errors import InputError, NotFoundError
from toolsoak.render.notes import how_checked
from toolsoak.render.wording import roughly
from toolsoak.report.names import subject_name
from toolsoak.report.shapes import SweepReport
from toolsoak.search.course import Course, measure_of
from toolsoak.search.goal import DEFAULT_RELIABILITY, Budget, Goal
from toolsoak.store.search_results import SearchState, read_search, search_of
from toolsoak.store.sweeps import Sweep
from toolsoak.store.tallies import tallies
from toolsoak.text import listed, plural, printable, size

State = Literal["searching", "done", "out_of_budget", "stopped"]
_UNSETTLED = ("too_few_trials", "unmeasured", "untried")


class SearchReport(Recommendation):
    state: State
    """`stopped` is by `cancel` or --until."""
    overall: bool
    """The reliability and the bounds are of the scenarios' mean, and not of the weakest."""
    budget: Budget
    trials: int
    leader: Tried | None
    """The candidate under trial. All before it are out."""
    trials_left: int | None
    """What the leader's proof still takes if no trial fails."""
    seconds_left: float | None
    nearest: Tried | None
    """The candidate that came closest, when all are out."""
    tried: list[Tried]
    """Every model and variant so far, in the search's order."""
    export_command: str | None


def default_reliability(sweep: Sweep) -> float:
    """What `recommend` asks of that sweep."""
    search = search_of(sweep)
    return search.goal.reliability if search else DEFAULT_RELIABILITY


def search_report(
    engine: Engine,
    sweep: Sweep,
    report: SweepReport | None = None,
    min_reliability: float | None = None,
    max_memory: int | None = None,
    *,
    selected: bool = False,
) -> SearchReport:
    """The sweep's `report` adds digests, latency and notes. If it is `selected`, only its candidates are shown."""
    search = search_of(sweep)
    if search is None:
        raise NotFoundError(f"Sweep {sweep.id} is not a search. `toolsoak find` starts one.", "sweep")
    goal = search.goal
    if min_reliability is not None and not 0 < min_reliability < 1:
        raise InputError("The reliability must lie between 0 and 1, such as 0.9.", "min_reliability")
    asked = replace(goal, reliability=min_reliability or goal.reliability, max_memory=max_memory or goal.max_memory)
    stored = read_search(engine, sweep.id, search)
    course, every = stored.course, _all_tried(stored, asked, report)
    ranking = Ranking(course.entrants, measure_of(course.entrants))
    leader = every[-1] if course.leader and not course.choice else None
    if selected and report:
        shown = {(each.model, each.target, each.variant) for each in report.models}
        every = [each for each in every if (each.model, each.target, each.variant) in shown]
    choice = next((each for each in every if each.status == "qualifies"), None)
    if choice:
        choice.status = "recommended"
    candidates = _best_of_each_model(stored, ranking, every, selected=selected)
    unsettled = any(each.status in _UNSETTLED for each in [*every, *candidates])
    left = _trials_left(course)
    found = SearchReport(
        sweep_id=sweep.id,
        min_reliability=asked.reliability,
        max_memory=asked.max_memory,
        verdict="recommended" if choice else "too_few_trials" if unsettled else "none_qualifies",
        summary="",
        choice=choice,
        candidates=candidates,
        contenders=sum(bool(each.results.scored) for each in (*course.out, course.leader) if each),
        notes=[*_notes(goal, course, ranking, every), *(how_checked(report) if report else ())],
        state=_state(sweep, stored),
        overall=goal.overall,
        budget=search.budget,
        trials=stored.finished,
        leader=leader,
        trials_left=left,
        seconds_left=_seconds_for(engine, sweep, leader, left) if leader and left else None,
        nearest=None if choice or leader else _nearest(every),
        tried=every,
        export_command=choice and _export_command(sweep.id, goal, asked, selected=selected),
    )
    found.summary = printable(_summary(found, ranking, goal if asked != goal else None))
    return found


def _all_tried(stored: SearchState, asked: Goal, report: SweepReport | None) -> list[Tried]:
    course, scenarios = stored.course, stored.search.scenarios
    by_size = sorted(report.models, key=lambda each: each.scored) if report else []
    summaries = {(each.model, each.target, each.variant): each for each in by_size}
    standings = [each for each in (*course.out, course.leader) if each]
    return [tried(stored.search.goal, asked, each, scenarios, summaries.get(each.candidate)) for each in standings]


def _best_of_each_model(
    stored: SearchState, ranking: Ranking, every: Sequence[Tried], *, selected: bool
) -> list[Candidate]:
    course = stored.course
    candidates: list[Candidate] = []
    for entrant in course.entrants:
        if own := [each for each in every if (each.model, each.target) == (entrant.model, entrant.target)]:
            best = next((each for each in own if each.status in ("recommended", "qualifies")), None)
            if best is None:
                best = own[-1] if own[-1].status == "too_few_trials" else _nearest(own) or own[0]
                if others := sum(bool(each.scored) for each in own if each is not best):
                    best = best.model_copy(update={"reason": f"{best.reason}; {plural(others, 'other variant')} tried"})
            candidates.append(best)
        elif not selected:
            reason = "not reached yet"
            if choice := course.choice:
                known = ranking.compares(choice.candidate, entrant)
                reason = "a smaller one will do" if known else "its size is unknown, and an earlier one will do"
                if known and ranking.size(choice.candidate) == ranking.size(entrant):
                    reason = "one of the same size will do"
            candidates.append(passed_over(stored.search, entrant, stored.results, reason))
    return candidates


def _nearest(among: Sequence[Tried]) -> Tried | None:
    if scored := [each for each in among if each.scored and each.status != "too_large"]:
        return max(scored, key=lambda each: (each.passed + 1) / (each.scored + 2))
    large = [each for each in among if each.status == "too_large" and each.supports_tools is not False]
    return min(large, key=lambda each: each.memory_bytes or each.size_bytes or 0, default=None)


def _trials_left(course: Course) -> int | None:
    if course.leader is None or course.choice:
        return None
    pairs = zip(course.leader.wanted, course.leader.results.series, strict=True)
    return sum(max(0, wanted - series.finished) for wanted, series in pairs)


def _seconds_for(engine: Engine, sweep: Sweep, leader: Tried, trials: int) -> float | None:
    means = {(lane.model, lane.target): lane.mean_seconds for lane in tallies(engine, sweep.id)}
    each = means.get((leader.model, leader.target)) or max(filter(None, means.values()), default=None)
    return each and each * trials


def _state(sweep: Sweep, stored: SearchState) -> State:
    if stored.course.choice or not stored.course.leader:
        return "done"
    if not sweep.finished_at:
        return "searching"
    return "out_of_budget" if stored.allowance == 0 else "stopped"


def _export_command(sweep_id: int, goal: Goal, asked: Goal, *, selected: bool) -> str | None:
    reliability = f" --reliability {asked.reliability:.10g}" * (asked.reliability != goal.reliability)
    memory = f" --max-memory {asked.max_memory}B" * (asked.max_memory != goal.max_memory)
    return None if selected else f"toolsoak export {sweep_id}{reliability}{memory}"


def _notes(goal: Goal, course: Course, ranking: Ranking, every: Sequence[Tried]) -> Iterator[str]:
    if any(each.status == "unreliable" for each in every):
        yield (
            f"A candidate is dropped once it is shown to be under {100 * goal.good:.10g}%. Between "
            f"{100 * goal.reliability:.10g}% and that, a proof would take many times the trials."
        )
    without_tools = {each.model for each in every if each.status == "no_tools"}
    unsized = [each.model for each in course.entrants if not ranking.size(each)]
    unsized = [model for model in dict.fromkeys(unsized) if model not in without_tools]
    if unsized and len(course.entrants) > 1 and not course.sizing:
        yield printable(f"No size is known for {listed(unsized)}. Such models are tried last, in the order given.")
    yield from map(printable, ranking.notes())
    if goal.max_memory and (choice := course.choice) and choice.results.met and not choice.results.met.memory_bytes:
        yield "Only its weights were checked against the limit: its server does not tell the memory in use."


def _summary(found: SearchReport, ranking: Ranking, searched_for: Goal | None) -> str:
    where = "across the scenarios" if found.overall else "in every scenario"
    within = f" within {size(found.max_memory)}" if found.max_memory else ""
    goal = f"at least {100 * found.min_reliability:.10g}% reliable {where}{within}"
    if choice := found.choice:
        text = describe_choice(subject_name(choice), found.candidates, ranking, goal, "proved")
        before = takewhile(lambda each: each.status != "recommended", found.tried)
        if doubtful := next((each for each in before if each.status in _UNSETTLED), None):
            text += f" {subject_name(doubtful)} was not ruled out: {doubtful.reason}."
        return text
    if searched_for:
        return f"This search had another goal, and shows no model to be {goal}. Run `toolsoak find` for this one."
    if found.leader:
        return _outlook(found, found.leader, goal)
    nearest = f" The nearest is {subject_name(found.nearest)}: {found.nearest.reason}." if found.nearest else ""
    if all(each.status == "too_large" for each in found.tried):
        return f"No model fits in {size(found.max_memory)}.{nearest}"
    return f"No model proved {goal}.{nearest}"


def _outlook(found: SearchReport, leader: Tried, goal: str) -> str:
    left, budget = found.trials_left or 0, found.budget
    time = f" (about {roughly(found.seconds_left)})" if found.seconds_left else ""
    rest = f"Its proof takes {plural(left, 'more trial')}{time} if none fails." if left else "The judge has the rest."
    text = f"No model has yet proved {goal}. The leader is {subject_name(leader)}: {leader.reason}. {rest}"
    if found.state == "out_of_budget":
        more = f"{found.trials + 2 * left}"
        if budget.seconds:
            more = f"{int((budget.seconds + 2 * (found.seconds_left or budget.seconds)) / 60) + 1}m"
        return f"The budget is spent. {text} `toolsoak resume {found.sweep_id} --budget {more}` allows twice that."
    return f"{text} `toolsoak resume {found.sweep_id}` goes on." if found.state == "stopped" else text
