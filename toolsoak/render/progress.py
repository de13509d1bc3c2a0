"""How far a sweep is, in words, for the terminal and the dashboard."""

from toolsoak.choose.search import SearchReport
from toolsoak.render.wording import roughly
from toolsoak.report.names import subject_name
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
    if "search" in status.sweep.spec:
        return describe_search_progress(status.progress)
    text = describe_progress(status.progress)
    if status.progress.left and status.seconds_left is not None:
        text += f", {'at most' if status.sweep.decide else 'about'} {roughly(status.seconds_left)} left"
    return text


def describe_searched(found: SearchReport) -> str:
    out = len(found.tried) - bool(found.leader or found.choice)
    return f"{plural(found.trials, 'trial')} done, {plural(out, 'candidate')} out"


def describe_search(found: SearchReport) -> str:
    leader, text = found.leader, describe_searched(found)
    if leader is None:
        return text
    time = f", about {roughly(found.seconds_left)}" if found.seconds_left else ""
    rest = f"{found.trials_left:,} more to prove it{time}"
    return f"{text}. Leader: {subject_name(leader)}, {leader.passed:,}/{leader.scored:,} passed; {rest}"
