"""The gate's judgement in a few lines. The webhook, the metrics and the pages all show this, so they always agree."""

from contextlib import suppress
from datetime import datetime

from sqlalchemy import Engine

from toolsoak.errors import NotFoundError, ToolsoakError
from toolsoak.gate.decide import gate
from toolsoak.gate.result import GateCheck, GateResult, State
from toolsoak.report.absences import missed_runs
from toolsoak.report.shapes import Document
from toolsoak.report.wording import describe_changes, subject_name
from toolsoak.store.search_results import search_of
from toolsoak.store.sweeps import Sweep, find_sweep, list_sweeps
from toolsoak.text import excerpt, listed, printable

_MOST_REASONS = 8
_WORDS: dict[State, str] = {
    "missed": "a run was missed",
    "broken": "it did not run in full",
    "worse": "it got worse",
    "running": "it is under way",
    "good": "it passed the gate",
}


class Night(Document):
    """What `toolsoak gate`, with no options, says."""

    sweep_id: int | None
    """Null, like `created_at`, for a schedule that has missed its first run."""
    created_at: datetime | None
    passed: bool
    states: list[State]
    headline: str
    summary: str
    reasons: list[str]
    """The gravest first, each with what to do next."""


def night_of(result: GateResult) -> Night:
    alike: dict[tuple[str, str], list[GateCheck]] = {}
    for check in gravest_failures(result):
        alike.setdefault((subject_name(check), check.message), []).append(check)
    reasons = [*(problem.message for problem in result.problems), *map(_describe, alike.values())]
    if (more := len(reasons) - _MOST_REASONS) > 0:
        reasons[_MOST_REASONS:] = [f"And {more:,} more: `toolsoak gate {result.sweep_id}` lists them."]
    return Night(
        sweep_id=result.sweep_id,
        created_at=result.created_at,
        passed=result.passed,
        states=result.states,
        headline=_headline(result),
        summary=result.summary,
        reasons=[*reasons, *result.next_steps],
    )


def _headline(result: GateResult) -> str:
    gaps = [check for check in result.checks if check.failed and check.kind in ("scored", "missing")]
    words = _WORDS
    if gaps and all(check.unscorable for check in gaps) and not any(p.kind == "too_small" for p in result.problems):
        words = words | {"broken": "it ran, but too little could be scored"}
    return ", and ".join(words[state] for state in result.states).capitalize()


def watched_night(engine: Engine, sweep: Sweep) -> Night | None:
    """For a sweep that somebody may come back to: one that could not start, or has a name and is no search."""
    is_watched = sweep.start_error or (sweep.name and not search_of(sweep))
    return night_of(gate(engine, sweep)) if is_watched and not sweep.probes else None


def latest_night(engine: Engine, name: str) -> Night | None:
    """None if nothing of that name has run, or been due."""
    latest = list_sweeps(engine, limit=1, name=name)
    return night_of(gate(engine, latest[0])) if latest else missed_first_night(engine, name)


def sweep_to_gate(engine: Engine, reference: str | None) -> Sweep:
    if reference and not _is_id(engine, reference):
        if latest := list_sweeps(engine, limit=1, name=printable(reference)):  # not a later probe or search
            return latest[0]
        _raise_if_first_night_missed(engine, reference)
    return find_sweep(engine, reference)


def sweep_to_follow(engine: Engine, reference: str) -> Sweep:
    try:
        return find_sweep(engine, reference)
    except NotFoundError:
        _raise_if_first_night_missed(engine, reference)
        raise


def _is_id(engine: Engine, reference: str) -> bool:
    """A number is an id first, and a name if no sweep has that id."""
    with suppress(NotFoundError):
        return reference.isdecimal() and find_sweep(engine, reference).id == int(reference)
    return False


def _raise_if_first_night_missed(engine: Engine, name: str) -> None:
    """Such a schedule has failed. It is not a mistyped name."""
    if night := missed_first_night(engine, name):
        raise ToolsoakError(" ".join([night.summary, *night.reasons]))


def missed_first_night(engine: Engine, name: str) -> Night | None:
    if not (reasons := [problem.message for problem in missed_runs(engine, name)]):
        return None
    return Night(
        sweep_id=None,
        created_at=None,
        passed=False,
        states=["missed"],
        headline=_WORDS["missed"].capitalize(),
        summary=f"The schedule {name} has never run.",
        reasons=reasons,
    )


def gravest_failures(result: GateResult) -> list[GateCheck]:
    """A drop matters more than a cell that was not scored."""
    return sorted((check for check in result.checks if check.failed), key=lambda check: check.kind == "scored")


def _describe(checks: list[GateCheck]) -> str:
    first = checks[0]
    where = f"in {listed(check.scenario or 'all' for check in checks)}" if first.scenario else "across scenarios"
    changes = f"; changed: {', '.join(describe_changes(first.changes))}" if first.changes else ""
    example = f". `toolsoak show {first.example_trial}`: {first.example_reason}" if first.example_trial else ""
    return excerpt(f"FAILED {subject_name(first)} {where}: {first.message}{changes}{example}", 400)
