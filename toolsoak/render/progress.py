"""How far a sweep is, in words, for the terminal and the dashboard."""

from toolsoak.choose.verdict import SearchStatus
from toolsoak.render.recommendation import SearchReport, describe_goal
from toolsoak.render.wording import passed_of, roughly
from toolsoak.report.names import subject_name
from toolsoak.search.assessment import fewest_trials, likely_trials
from toolsoak.search.spec import Search
from toolsoak.store.sweeps import Progress
from toolsoak.sweep.status import Status
from toolsoak.text import plural


def describe_progress(counts: Progress) -> str:
    others = {"cancelled": counts.cancelled, "not run in time": counts.expired, "saved by --decide": counts.unneeded}
    done = f"{counts.finished:,} of {plural(counts.total - counts.unneeded, 'trial')} done"
    return ", ".join([done, *(f"{count:,} {what}" for what, count in others.items() if count)])


def describe_search_progress(counts: Progress) -> str:
    """How many trials it takes is not known ahead."""
    return f"a search, {plural(counts.finished, 'trial')} done"


def describe_status(status: Status) -> str:
    if status.sweep.kind == "search":
        return describe_search_progress(status.progress)
    text = describe_progress(status.progress)
    if status.progress.left and status.seconds_left is not None:
        text += f", {'at most' if status.sweep.decide else 'about'} {roughly(status.seconds_left)} left"
    return text


def describe_searched(found: SearchReport) -> str:
    out = sum(each.status in ("unreliable", "harmful", "too_large", "no_tools") for each in found.tried)
    return f"{plural(found.trials, 'trial')} done, {plural(out, 'candidate')} out"


def describe_search(status: SearchStatus, proven: str | None) -> str:
    """While it runs. `proven` names the answer so far."""
    text = f"{plural(status.trials, 'trial')} done." + f" {proven} will do." * bool(proven)
    if not (leader := status.leader):
        return text
    time = f", about {roughly(status.seconds_left)}" if status.seconds_left else ""
    passed = passed_of(leader.total.passed, leader.total.undecided, leader.total.scored)
    return (
        f"{text} Trying {subject_name(leader.subject)}, {passed} passed; {status.trials_left:,} more to prove it{time}"
    )


def describe_cost(search: Search) -> str:
    """Before it starts."""
    budget, fewest = search.budget, fewest_trials(search)
    limit = f"it stops at {plural(budget.trials, 'trial')}" if budget.trials else "--budget sets a limit"
    limit = f"it stops after {roughly(budget.seconds)}" if budget.seconds else limit
    return (
        f"Looking for a model that is {describe_goal(search.goal)}. A proof takes {fewest:,} trials if none fails. "
        f"The whole search will probably take under {likely_trials(search):,}, and {limit}."
    )
