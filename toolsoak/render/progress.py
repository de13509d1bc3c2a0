"""How far a sweep is, in words, for the terminal and the dashboard."""

from toolsoak.store.sweeps import Progress
from toolsoak.sweep.status import Status
from toolsoak.text import plural


def describe_progress(counts: Progress) -> str:
    others = {"cancelled": counts.cancelled, "not run in time": counts.expired, "saved by --decide": counts.unneeded}
    done = f"{counts.finished:,} of {plural(counts.total - counts.unneeded, 'trial')} done"
    return ", ".join([done, *(f"{count:,} {what}" for what, count in others.items() if count)])


def describe_status(status: Status) -> str:
    text = describe_progress(status.progress)
    if status.progress.left and status.seconds_left is not None:
        text += f", {'at most' if status.sweep.decide else 'about'} {roughly(status.seconds_left)} left"
    return text


def roughly(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
