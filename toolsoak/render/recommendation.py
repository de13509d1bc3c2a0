"""A sweep's verdict in words. These are the fields of `recommend --format json`, of `find` and of the API."""

import shlex
from collections.abc import Iterator
from math import floor
from typing import Literal

from pydantic import Field

from toolsoak.choose.findings import SweepFindings
from toolsoak.choose.verdict import PROVEN, UNSETTLED, NextStep, Passes, Ruling, SearchStatus, Status, SweepVerdict
from toolsoak.outcome import Outcome
from toolsoak.render.notes import describe_repeats, describe_set_aside, how_checked
from toolsoak.render.review import describe_checked
from toolsoak.render.wording import passed_of, roughly
from toolsoak.report.names import subject_name, subject_names
from toolsoak.report.shapes import Document, Subject
from toolsoak.search.models import Measure
from toolsoak.search.spec import Budget, Goal
from toolsoak.text import listed, percent, plural, printable, size
from toolsoak.variants.variant import BASELINE

_USUAL_SERVERS = {
    "ollama": "http://localhost:11434",
    "llama.cpp": "http://localhost:8080/v1",
    "mlx": "http://localhost:8080/v1",
    "vllm": "http://localhost:8000/v1",
    "lmstudio": "http://localhost:1234/v1",
    "sglang": "http://localhost:30000/v1",
}
_PROXY_PORT = 11435
_MEASURES: dict[Measure, str] = {
    "memory_bytes": "Size here is the memory in use when loaded.",
    "size_bytes": "Size here is that of the weights, and not the memory in use.",
    "parameters": "Size here is the number of parameters.",
    "name": "The server tells no sizes, so they were read from the models' names.",
}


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
    passed: int
    undecided: int
    scored: int
    unwanted_write_trials: int
    """How many of its trials made a write that the task did not want."""
    worst_scenario: str | None
    worst_passed: int | None
    worst_scored: int | None
    lower_bound: float | None
    """On these tests, corrected for the number of contenders."""
    traffic_bound: float | None
    """The lower bound on other tasks like them."""
    alpha: float
    """Its share of the 5%."""
    repetitions_needed: int | None
    """About how many repetitions would prove it reliable, if it goes on as it has."""
    identical_repeats: list[str] = Field(default_factory=list)
    """The scenarios whose repetitions were one trial repeated, at temperature 0, which proves no rate."""


class Advice(Document):
    text: str
    command: str


class Recommendation(Document):
    sweep_id: int
    min_reliability: float
    max_memory: int | None
    overall: bool
    """The reliability and the bounds are of the scenarios' mean by weight, and not of the weakest."""
    verdict: Literal["recommended", "too_few_trials", "none_qualifies"]
    summary: str
    choice: Candidate | None
    nearest: Candidate | None
    """The candidate that came closest, when there is no choice."""
    candidates: list[Candidate]
    """Each model with its best variant, smallest first."""
    tried: list[Candidate]
    """Every model and variant that ran, or was ruled out unseen."""
    contenders: int
    """How many combinations of model and variant the bounds are corrected for."""
    open_questions: int
    next_steps: list[Advice]
    """The most helpful first. That one is in `summary` too."""
    export_command: str | None
    proxy_command: str | None
    """It serves the choice to an unchanged agent."""
    notes: list[str]


class SearchReport(Recommendation):
    state: Literal["searching", "done", "out_of_budget", "stopped"]
    """`stopped` is by Ctrl-C, `cancel` or --until, or by answers that leave more to run."""
    budget: Budget
    trials: int
    leader: Candidate | None
    """The candidate under trial. Beside a `choice`, it is a smaller one that may still do."""
    trials_left: int | None
    """What the leader's proof still takes if no trial fails."""
    seconds_left: float | None


def recommendation(
    findings: SweepFindings, min_reliability: float | None = None, max_memory: int | None = None
) -> Recommendation:
    """A SearchReport, if the sweep is a search."""
    return describe(findings.decide(min_reliability, max_memory), findings)


def search_report(findings: SweepFindings) -> SearchReport:
    findings.require_search()
    found = recommendation(findings)
    assert isinstance(found, SearchReport)
    return found


def describe(verdict: SweepVerdict, findings: SweepFindings) -> Recommendation:
    said = {ruling: _candidate(ruling, verdict) for ruling in verdict.rulings}
    search, steps = verdict.search, [_advice(step, verdict) for step in verdict.next_steps]
    unsettled = any(each.status in UNSETTLED for each in verdict.rulings)
    nearest = None if verdict.choice else verdict.nearest
    notes = [*_notes(verdict), *map(describe_checked, findings.checked_passes), *how_checked(findings.report)]
    found = Recommendation(
        sweep_id=verdict.sweep_id,
        min_reliability=verdict.goal.reliability,
        max_memory=verdict.goal.max_memory,
        overall=verdict.goal.overall,
        verdict="recommended" if verdict.choice else "too_few_trials" if unsettled else "none_qualifies",
        summary=printable(" ".join([*_summary(verdict), *_harmful(verdict), *map(advice_in_words, steps[:1])])),
        choice=said[verdict.choice] if verdict.choice else None,
        nearest=said[nearest] if nearest else None,
        candidates=[_with_other_variants(said[ruling], ruling, verdict) for ruling in verdict.best],
        tried=[each for each in said.values() if each.status != "untried"],
        contenders=verdict.contenders,
        open_questions=verdict.open_questions,
        next_steps=steps,
        export_command=_command_for_choice("export", verdict, findings.goal),
        proxy_command=_proxy_command(verdict, findings.goal),
        notes=[*map(printable, notes)],
    )
    if not search:
        return found
    return SearchReport(
        **dict(found),
        state=search.state,
        budget=search.budget,
        trials=search.trials,
        leader=search.leader and _candidate(search.leader, verdict),
        trials_left=search.trials_left,
        seconds_left=search.seconds_left,
    )


def bound(rate: float | None) -> str:
    """Rounded down, since it is a promise."""
    return percent(None if rate is None else floor(round(100 * rate, 6)) / 100)


def _exactly(rate: float) -> str:
    return f"{100 * rate:.10g}%"


def describe_goal(goal: Goal) -> str:
    within = f" within {size(goal.max_memory)}" if goal.max_memory else ""
    return (
        f"at least {_exactly(goal.reliability)} reliable {'overall' if goal.overall else 'in every scenario'}{within}"
    )


def _candidate(ruling: Ruling, verdict: SweepVerdict) -> Candidate:
    worst, facts = ruling.worst, ruling.facts
    return Candidate(
        **dict(ruling.subject),
        status=ruling.status,
        reason=printable(describe_ruling(ruling, verdict)),
        parameters=facts.parameters,
        size_bytes=facts.size_bytes,
        memory_bytes=facts.memory_bytes,
        supports_tools=facts.supports_tools,
        seconds_p50=ruling.seconds_p50,
        slots=ruling.slots,
        passed=ruling.total.passed,
        undecided=ruling.total.undecided,
        scored=ruling.total.scored,
        unwanted_write_trials=sum(each.unwanted for each in ruling.writes.values()),
        worst_scenario=worst.scenario if worst else None,
        worst_passed=worst.passed if worst else None,
        worst_scored=worst.scored if worst else None,
        lower_bound=ruling.lower_bound,
        traffic_bound=ruling.traffic.low if ruling.traffic else None,
        alpha=ruling.alpha,
        repetitions_needed=ruling.repetitions_needed,
        identical_repeats=list(ruling.identical_repeats),
    )


def _with_other_variants(candidate: Candidate, ruling: Ruling, verdict: SweepVerdict) -> Candidate:
    own = (each for each in verdict.rulings if (each.model, each.target) == (ruling.model, ruling.target))
    others = sum(each.variant != ruling.variant and each.total.scored > 0 for each in own)
    if ruling.status in PROVEN or not others:
        return candidate
    return candidate.model_copy(update={"reason": f"{candidate.reason}; {plural(others, 'other variant')} tried"})


def describe_ruling(ruling: Ruling, verdict: SweepVerdict) -> str:
    gap, goal, where = ruling.gap, verdict.goal, listed(ruling.gap.scenarios)
    needs = size(ruling.memory_bytes or ruling.size_bytes)
    reasons = {
        "no_tools": "the model or its server does not support tools",
        "too_large": f"needs {needs}, over the limit of {size(goal.max_memory)}",
        "no_size": "its server does not tell its size; leave out --max-memory to consider it",
        "mixed": "its trials met different weights, servers or judges",
        "identical": "passed, but its repetitions were identical",
        "unjudged": f"{gap.trials:,} of its passes in {where} are not judged",
        "not_scored": f"nothing scored in {where}" + f" ({gap.outcome})" * bool(gap.outcome),
        "variant_not_run": f"its variant was not run in {where}",
        "unscored": f"{plural(gap.trials, 'trial')} unscored ({gap.outcome or 'the judge failed'} in {where})",
    }
    if harm := ruling.harm:
        own, baseline = (f"{each.unwanted:,} of {each.trials:,}" for each in harm)
        return f"it made unwanted writes in {own} trials, and the baseline in {baseline}"
    if ruling.cause in reasons:
        return reasons[ruling.cause]
    if ruling.status == "untried":
        return _why_untried(ruling, verdict)
    if not ruling.total.scored:
        return "no trial scored yet"
    score = _score(ruling, overall=goal.overall)
    if ruling.status == "qualifies" and verdict.choice and ruling in verdict.best:
        known = verdict.sizes.size(ruling) and verdict.sizes.size(verdict.choice)
        return f"{score}, but {'is no smaller' if known else 'its size is unknown'}"
    if ruling.status == "undecided":
        return f"{score}; {plural(ruling.total.undecided, 'undecided trial')} may prove it"
    if ruling.cause in ("left", "capped"):
        return f"{score}, when the search left it" if ruling.cause == "left" else f"{score}, and -n allows no proof"
    if verdict.search or ruling.status in PROVEN:
        return score
    if ruling.status == "unreliable":
        return f"{score}, clearly under {_exactly(goal.reliability)}"
    needed = ruling.repetitions_needed
    return f"{score}; {f'about {needed:,} repetitions would prove it' if needed else 'too few trials to tell'}"


def _why_untried(ruling: Ruling, verdict: SweepVerdict) -> str:
    if not verdict.choice or ruling in verdict.smaller:
        return "not reached yet" if verdict.search and verdict.search.leader else "the search ended before it"
    own, chosen = verdict.sizes.size(ruling), verdict.sizes.size(verdict.choice)
    if not (own and chosen):
        return "its size is unknown, and an earlier one will do"
    return "one of the same size will do" if own == chosen else "a smaller one will do"


def _score(ruling: Ruling, *, overall: bool) -> str:
    total, worst = ruling.total, ruling.worst
    text = f"passed {passed_of(total.passed, total.undecided, total.scored)}"
    if overall or not worst or not worst.failure:
        return text + _mostly(total)
    there = "" if worst.scored == total.scored else f", and {passed_of(worst.passed, worst.undecided, worst.scored)}"
    return f"{text}{there} in {worst.scenario}{_mostly(worst)}"


def _mostly(passes: Passes) -> str:
    if passes.failure is Outcome.SERVER_BROKE_CALL and passes.rate_with_sound_server:
        return f" (the server's fault: up to {percent(passes.rate_with_sound_server)} without server_broke_call)"
    return f" ({passes.failure})" if passes.failure else ""


def _name(ruling: Ruling, verdict: SweepVerdict) -> str:
    rulings = verdict.rulings if ruling in verdict.rulings else [ruling]
    return subject_names([each.subject for each in rulings])[rulings.index(ruling)]


def _summary(verdict: SweepVerdict) -> Iterator[str]:
    goal, search, nearest = describe_goal(verdict.goal), verdict.search, verdict.nearest
    if verdict.choice:
        yield from _describe_choice(verdict.choice, verdict)
    elif search and search.goal != verdict.goal:
        yield f"This search had another goal, and shows no model to be {goal}."
    elif search and search.had_another_rule and search.state != "searching" and verdict.next_steps:
        yield "An earlier version of toolsoak began this search, with another rule for --overall."
        yield f"Its trials still count, but today's rule needs more of them to show which model is {goal}."
    elif search and search.leader:
        yield f"{'The budget is spent. ' * (search.state == 'out_of_budget')}No model has yet proved {goal}."
        yield f"The leader is {_name(search.leader, verdict)}: {describe_ruling(search.leader, verdict)}."
        yield _outlook(search)
    elif repeated := next((each for each in verdict.best if each.cause == "identical"), None):
        yield f"{_name(repeated, verdict)} passed, but is not proved {goal}."
        yield describe_repeats(repeated.identical_repeats)
    else:
        if verdict.rulings and all(each.status == "too_large" for each in verdict.rulings):
            yield f"No model fits in {size(verdict.goal.max_memory)}."
        elif any(each.status == "undecided" for each in verdict.rulings):
            yield f"Whether a model is {goal} hangs on undecided trials."
        elif any(each.repetitions_needed for each in verdict.best):
            yield f"The evidence is too thin to say which model is {goal}."
        else:
            yield f"No model was shown to be {goal}."
        if nearest:
            yield f"The nearest is {_name(nearest, verdict)}: {describe_ruling(nearest, verdict)}."


def _harmful(verdict: SweepVerdict) -> Iterator[str]:
    """Of the variants that might have been chosen instead."""
    last = verdict.best[: len(verdict.smaller) + 1]
    models = {(each.model, each.target) for each in last}
    harmful = [each for each in verdict.rulings if each.harm and (each.model, each.target) in models]
    for ruling in sorted(harmful, key=lambda each: -(each.rate or 0))[:3]:
        yield f"{_name(ruling, verdict)} is not chosen: {describe_ruling(ruling, verdict)}."


def _outlook(search: SearchStatus) -> str:
    if not search.trials_left:
        return "The judge has the rest."
    time = f" (about {roughly(search.seconds_left)})" if search.seconds_left else ""
    trials = "about " * search.goal.overall + plural(search.trials_left, "more trial")
    return f"Its proof takes {trials}{time} if none fails."


def _describe_choice(choice: Ruling, verdict: SweepVerdict) -> Iterator[str]:
    sizes, goal = verdict.sizes, verdict.goal
    unsized = [subject_name(each.subject, variant=False) for each in verdict.rivals if not sizes.size(each)]
    title = "the smallest"
    if verdict.rivals and (unsized or not sizes.size(choice)):
        title = "the smallest of known size" if sizes.size(choice) else "one"
    yield f"Use {_name(choice, verdict)}: {title} that proved {describe_goal(goal)}."
    yield from describe_bounds(choice, verdict)
    if len(verdict.best) > 1 and sizes.size(choice):
        yield _MEASURES[sizes.measure]
    if unsized:
        yield f"No size is known for {listed(unsized)}, which may be smaller."
    if not sizes.size(choice) and not verdict.search and verdict.rivals:
        yield (
            "Its server tells no sizes, so it was chosen as the fastest."
            if verdict.times_compare
            else "Its server tells no sizes, and times at different slots do not compare, so another that qualifies "
            "may be faster. --slots 1 would tell."
        )
    if goal.max_memory and not choice.memory_bytes:
        yield "Only its weights were checked against the limit: its server does not tell the memory in use."
    if doubtful := next((each for each in verdict.smaller if each.status in UNSETTLED), None):
        yield f"{_name(doubtful, verdict)} was not ruled out: {describe_ruling(doubtful, verdict)}."


def describe_bounds(ruling: Ruling, verdict: SweepVerdict) -> Iterator[str]:
    tests = f"these {verdict.scenarios:,} tests" if verdict.scenarios > 1 else "this test"
    each = "each of " * (verdict.scenarios > 1 and not verdict.goal.overall)
    yield f"On {each}{tests} it passes at least {bound(ruling.lower_bound)} of the time."
    if not (traffic := ruling.traffic):
        return
    if traffic.turns is None:
        only = "only " * (traffic.low < verdict.goal.reliability)
        yield f"Of other tasks like them, {verdict.scenarios:,} tests show {only}{bound(traffic.low)}."
        return
    yield f"On traffic like them, at least {bound(traffic.low)}, going by {plural(traffic.turns, 'logged turn')}."
    if traffic.turns_needed:
        goal = _exactly(verdict.goal.reliability)
        yield f"To show {goal} there too, you need a log of about {traffic.turns_needed:,} turns, and a trial of each."


def _advice(step: NextStep, verdict: SweepVerdict) -> Advice:
    who = _name(step.ruling, verdict) if step.ruling else ""
    about, count = listed(step.names), int(step.figure)
    models = len({each.model for each in verdict.rulings if each.total.scored})
    others = " and others" * (len(verdict.in_doubt) > 1)
    texts = {
        "answer": f"Answer {f'these {count:,} questions' if count > 1 else 'this question'}, which may settle {who}"
        f"{others} with no more trials",
        "resume": "Run the rest" if verdict.search and verdict.search.had_another_rule else f"Go on with {who}",
        "budget": f"Raise the budget, to go on with {who}",
        "repetitions": f"Add the trials that {who} lacks",
        "find": "Run just the trials that settle it",
        "retry_errors": f"Run the trials of {who} that ended in errors again",
        "context": f"Give {who} a larger context",
        "temperature": "Search at a temperature that varies the replies",
        "baseline": f"{step.ruling and step.ruling.variant} changes nothing in {about}, so add the baseline",
        "tests": f"Look at {about}, which nothing passed ({percent(step.figure)} of the tests by weight)"
        + f". If a test is wrong, `toolsoak review {verdict.sweep_id}` sets it aside" * (models > 1),
        "remedy": f"Try {about} on {step.ruling and step.ruling.model}, as its failures suggest",
        "larger": f"Try a larger model, {about}",
        "lower_goal": f"Settle for {percent(step.figure)}, which {who} "
        + ("has proved" if step.command[0] == "recommend" else "is likely to prove"),
    }
    return Advice(
        text=printable(texts[step.kind]), command=printable(shlex.join(["toolsoak", *map(str, step.command)]))
    )


def advice_in_words(advice: Advice) -> str:
    return f"{advice.text}: `{advice.command}`"


def commands_for_choice(found: Recommendation) -> list[Advice]:
    """How to take the choice away."""
    commands = {
        "For its configuration": found.export_command,
        "Or serve it to your agent, and change only the agent's base URL": found.proxy_command,
    }
    return [Advice(text=text, command=command) for text, command in commands.items() if command]


def _proxy_command(verdict: SweepVerdict, usual: Goal) -> str | None:
    if not (verdict.choice and verdict.deployable):
        return None
    # Only the workers know their servers' addresses.
    server = verdict.server or _USUAL_SERVERS.get(verdict.choice.subject.backend or "", "URL")
    port = _PROXY_PORT + (f":{_PROXY_PORT}" in server)
    return _command_for_choice("proxy", verdict, usual, "--server", server, "--port", str(port))


def _command_for_choice(name: str, verdict: SweepVerdict, usual: Goal, *options: str) -> str | None:
    goal, choice = verdict.goal, verdict.choice
    if not choice:
        return None
    command = ["toolsoak", name, str(verdict.sweep_id)]
    command += ["--reliability", f"{goal.reliability:.10g}"] * (goal.reliability != usual.reliability)
    command += ["--max-memory", f"{goal.max_memory}B"] * (goal.max_memory != usual.max_memory)
    command += ["-m", choice.model, "--variant", choice.variant] * verdict.selected
    return None if verdict.left_out else printable(shlex.join([*command, *options]))


def _notes_on_choice(choice: Ruling, verdict: SweepVerdict) -> Iterator[str]:
    if not verdict.deployable:
        yield f"{choice.variant} reads the scenario's expected calls, so the proxy cannot serve it."
    if count := sum(each.unwanted for each in choice.writes.values()):
        ran = (each for each in verdict.rulings if each.model == choice.model and each.writes)
        compared = verdict.selected or any(each.variant == BASELINE for each in ran)
        doubt = "" if compared else " Its baseline did not run, so the variant may be the cause."
        yield f"{_name(choice, verdict)} made an unwanted write in {plural(count, 'trial')}.{doubt}"


def _notes(verdict: SweepVerdict) -> Iterator[str]:
    search, sizes = verdict.search, verdict.sizes
    if verdict.hidden_contenders:
        yield (
            f"The bounds are still corrected for all {verdict.contenders:,} models and variants of the sweep: picking "
            "one after seeing the results adds no evidence. A new sweep of that one alone needs no correction."
        )
    if choice := verdict.choice:
        yield from _notes_on_choice(choice, verdict)
    if verdict.set_aside:
        yield describe_set_aside(verdict.set_aside)
    if verdict.left_out:
        yield f"This says nothing of {listed(verdict.left_out)}, which the selection leaves out."
    if search and any(each.status == "unreliable" for each in verdict.rulings):
        yield (
            "A rate just above the goal takes thousands of trials to prove. So the search drops a candidate that "
            f"looks no better than the goal and is unlikely to reach {_exactly(search.goal.halfway)}."
        )
    unsized = dict.fromkeys(each.model for each in verdict.best if not sizes.size(each) and each.status != "no_tools")
    if search and unsized and len(verdict.best) > 1 and not search.sizing:
        place = "keep their place" if sizes.measure == "name" else "go last,"
        yield f"No size is known for {listed(unsized)}. Such models {place} in the order that -m gives."
    if borrowed := [f"{each.model} on {each.target}" for each in verdict.best if sizes.is_borrowed(each)]:
        yield f"Ranked by the size that another server gives for the same model: {listed(borrowed)}."
