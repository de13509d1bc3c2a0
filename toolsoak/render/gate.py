"""What the gate found, in words: in full for `gate`, and in a few lines for the webhook and the pages."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from toolsoak.gate import result as found
from toolsoak.gate.absences import MOST_MISSED
from toolsoak.gate.nights import LatestNight
from toolsoak.gate.result import Check, GateResult, MissedRuns, ProblemKind, Reference, State, TrialCounts
from toolsoak.render.notes import (
    checked_note,
    describe_calls_only,
    describe_failed_start,
    describe_undecided,
    grader_notes,
    grading_caveat,
)
from toolsoak.render.wording import (
    before_and_after,
    describe_changes,
    describe_p,
    list_outcomes,
    passed_of,
    points,
    rate_range,
)
from toolsoak.report.names import subject_name
from toolsoak.report.shapes import Difference, Document
from toolsoak.store.sweeps import Sweep
from toolsoak.text import excerpt, listed, moment, plural, printable

REFERENCES: dict[Reference, str] = {"baseline": "baseline", "history": "history", "accepted": "accepted level"}
_MOST_REASONS = 8
_HEADLINES: dict[State, str] = {
    "missed": "a run was missed",
    "broken": "it did not run in full",
    "worse": "it got worse",
    "running": "it is under way",
    "good": "it passed the gate",
}


class DescribedProblem(Document):
    """What is wrong with a sweep as a whole."""

    kind: ProblemKind
    message: str


class GateCheck(Check):
    message: str


class GateDocument(Document):
    """The fields of `gate --format json`, so they only grow."""

    sweep_id: int
    sweep_name: str | None
    created_at: datetime
    passed: bool
    states: list[State]
    """All that apply, the gravest first. `good` stands alone, and means that it passed."""
    summary: str
    floor: float | None
    min_scored: float
    baseline_sweep_id: int | None
    history_sweep_ids: list[int]
    accepted_sweep_ids: list[int]
    """The nights that give the accepted level. Empty while those are the history."""
    problems: list[DescribedProblem]
    checks: list[GateCheck]
    next_steps: list[str]
    notes: list[str]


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


def describe_gate(result: GateResult) -> GateDocument:
    sweep = result.sweep
    return GateDocument(
        sweep_id=sweep.id,
        sweep_name=sweep.name,
        created_at=sweep.created_at,
        passed=result.passed,
        states=result.states,
        summary=_summary(result),
        floor=result.floor,
        min_scored=result.min_scored,
        baseline_sweep_id=result.baseline_sweep_id,
        history_sweep_ids=result.history_sweep_ids,
        accepted_sweep_ids=result.accepted_sweep_ids,
        problems=[DescribedProblem(kind=each.kind, message=_describe_problem(each, sweep)) for each in result.problems],
        checks=[GateCheck(**dict(check), message=_describe_check(check, result.floor)) for check in result.checks],
        next_steps=list(_next_steps(result)),
        notes=list(_notes(result)),
    )


def describe_night(night: LatestNight) -> Night:
    if isinstance(night, MissedRuns):
        return Night(
            sweep_id=None,
            created_at=None,
            passed=False,
            states=["missed"],
            headline=_HEADLINES["missed"].capitalize(),
            summary=f"The schedule {night.schedule} has never run.",
            reasons=[describe_missed_runs(night)],
        )
    alike: dict[tuple[str, str], list[Check]] = {}
    for check in sorted((check for check in night.checks if check.failed), key=gravity):
        alike.setdefault((subject_name(check), _describe_check(check, night.floor)), []).append(check)
    reasons = [_describe_problem(problem, night.sweep) for problem in night.problems]
    reasons += [_describe_failures(*said, checks) for said, checks in alike.items()]
    if (more := len(reasons) - _MOST_REASONS) > 0:
        reasons[_MOST_REASONS:] = [f"And {more:,} more: `toolsoak gate {night.sweep.id}` lists them."]
    return Night(
        sweep_id=night.sweep.id,
        created_at=night.sweep.created_at,
        passed=night.passed,
        states=night.states,
        headline=_headline(night),
        summary=_summary(night),
        reasons=[*reasons, *_next_steps(night)],
    )


def gravity(check: Check) -> bool:
    """A key to sort by: a drop matters more than a cell that was not scored."""
    return check.kind == "scored"


def describe_never_run(missed: MissedRuns) -> str:
    night = describe_night(missed)
    return " ".join([night.summary, *night.reasons])


def describe_missed_runs(missed: MissedRuns) -> str:
    count = f"{'at least ' * (missed.count == MOST_MISSED)}{plural(missed.count, 'run')}"
    when = f", {'the last ' * (missed.count > len(missed.dues))}due at {listed(map(moment, missed.dues))}" * bool(
        missed.dues
    )
    if missed.worker_is_back:
        return f"The schedule {missed.schedule} missed {count}{when}: no worker was up. No night has run since."
    return (
        f"The schedule {missed.schedule} has missed {count}{when}. "
        "`toolsoak workers` shows whether a worker is up, and `toolsoak worker` starts one."
    )


def _describe_problem(problem: found.SweepProblem, sweep: Sweep) -> str:
    match problem:
        case MissedRuns():
            return describe_missed_runs(problem)
        case found.TooOld(age, max_age):
            return f"It is {_hours(age)} old, and --max-age is {_hours(max_age)}. See why no later one was started."
        case found.FailedStart(error):
            return describe_failed_start(sweep.id, error, sweep.schedule)
        case found.Blocked(reason):
            return printable(f"It cannot finish as things stand: {reason}.")
        case found.FollowsExpired(before, not_run):
            return f"It has not finished, and sweep {before} before it ran out of time with {not_run:,} not run."
        case found.TooSmall(has, usual):
            return (
                f"It has {plural(has, 'repetition')} where earlier sweeps had {usual:,}, so a drop could go unseen. "
                f"`toolsoak resume {sweep.id} -n {usual}` runs the rest. If fewer are meant, "
                f"`toolsoak gate {sweep.id} --accept-removed`."
            )
        case found.OutOfTime(obstacle, late_by):
            late = [f"It started {_hours(late_by)} late, since no worker was up."] if late_by else []
            return printable(" ".join(late + [f"When its time ran out, {obstacle}."] * bool(obstacle)))


def _hours(length: timedelta) -> str:
    minutes = length.total_seconds() / 60
    return f"{round(minutes / 60, 1):,g} h" if minutes >= 60 else f"{round(minutes, 2):g} min"


def _describe_check(check: Check, floor: float | None) -> str:
    if check.difference:
        return _describe_drop(check, check.difference)
    if not (counts := check.counts):
        return f"not in this sweep, though sweep {check.last_seen_in} had it"
    if check.kind == "scored":
        return _describe_scored(counts)
    if check.kind == "never_passes":
        return f"none of {plural(counts.scored, 'trial')} passed: {list_outcomes(counts.outcomes)}"
    if check.kind == "undecided":
        passed = f"{counts.passed:,} of {plural(counts.scored, 'trial')} passed"
        return f"{passed}, clearly fewer than before, and {counts.undecided:,} undecided"
    rates = counts.passed / counts.scored, (counts.passed + counts.undecided) / counts.scored
    side = "not under the floor"
    if check.failed and floor is not None:
        verb = "under" if rates[1] < floor else "not shown to reach"
        side = f"{verb} the floor of {100 * floor:g}%: {list_outcomes(counts.outcomes)}"
    return f"{passed_of(counts.passed, counts.undecided, counts.scored)} passed ({rate_range(*rates)}), {side}"


def _describe_scored(counts: TrialCounts) -> str:
    waiting = {"not judged": counts.unjudged, "not run": counts.not_run, "still to come": counts.pending}
    why = ", ".join(f"{count:,} {cause}" for cause, count in (*counts.outcomes.items(), *waiting.items()) if count)
    undecided = f", {counts.undecided:,} of them undecided" * bool(counts.undecided)
    return f"{counts.scored:,} of {plural(counts.planned, 'trial')} scored{undecided}{f': {why}' if why else ''}"


def _describe_drop(check: Check, drop: Difference) -> str:
    before, now = before_and_after(drop)
    reference = next(name for kind, name in REFERENCES.items() if kind == check.kind)
    figures = f"{points(drop.difference)} points, p {describe_p(drop.p_adjusted)}"
    message = f"{now} passed against {before} in the {reference}: {figures}"
    if check.failed and drop.added:
        message += f"; added {list_outcomes(drop.added)}"
    if check.failed and (caveat := grading_caveat(check.changes)):
        message += f"; but {caveat}"
    return message


def _describe_failures(name: str, message: str, checks: list[Check]) -> str:
    first = checks[0]
    where = f"in {listed(check.scenario or 'all' for check in checks)}" if first.scenario else "across scenarios"
    changes = f"; changed: {', '.join(describe_changes(first.changes))}" if first.changes else ""
    example = f". `toolsoak show {first.example_trial}`: {first.example_reason}" if first.example_trial else ""
    word = "Not finished:" if all(check.may_yet_pass for check in checks) else "FAILED"
    return excerpt(f"{word} {name} {where}: {message}{changes}{example}", 400)


def _headline(result: GateResult) -> str:
    failed, words = [check for check in result.checks if check.failed], dict(_HEADLINES)
    gaps = [check for check in failed if check.kind in ("scored", "missing")]
    if gaps and all(check.unscorable for check in gaps) and not any(p.kind == "too_small" for p in result.problems):
        words["broken"] = "it ran, but too little could be scored"
    if not any(check.difference for check in failed):
        below = "it is not shown to reach its floor" if _only_undecided(result) else "it is under its floor"
        if any(check.kind == "undecided" for check in failed) and _only_undecided(result):
            below = "it may have got worse"
        words["worse"] = "a model passed nothing" if any(check.kind == "never_passes" for check in failed) else below
    return ", and ".join(words[state] for state in result.states).capitalize()


def _only_undecided(result: GateResult) -> bool:
    """Whether answers alone could lift every cell that is under the floor."""
    under = [check.counts for check in result.checks if check.failed and check.kind == "floor" and check.counts]
    return all((each.passed + each.undecided) / each.scored >= (result.floor or 0) for each in under)


def _summary(result: GateResult) -> str:
    sweep, checks = result.sweep, result.checks
    failed, total = sum(check.failed and not check.may_yet_pass for check in checks), plural(len(checks), "check")
    if sweep.start_error:
        return f"Sweep {sweep.id} failed to start on {moment(sweep.created_at)}."
    if not checks:
        outcome = "ran no cell"
    elif failed:
        outcome = f"failed {failed:,} of {total}"
    elif any(check.failed for check in checks):
        outcome = "has failed no check so far"
    else:
        outcome = {"missed": "is out of date", "broken": "has too few trials"}.get(
            result.states[0], f"passed all {total}"
        )
    unfinished = ", and is not finished" if sweep.state == "open" else ""
    return f"Sweep {sweep.id} {outcome}. It started on {moment(sweep.created_at)}{unfinished}."


def _next_steps(result: GateResult) -> Iterator[str]:
    sweep_id, checks = result.sweep.id, result.checks
    kinds = {check.kind for check in checks if check.failed and not check.may_yet_pass}
    if "scored" in kinds and (result.has_errors or any(check.counts and check.counts.not_run for check in checks)):
        option = " --retry-errors" * result.has_errors
        yield f"Once the cause is mended, `toolsoak resume {sweep_id}{option}` runs the rest."
    if any(check.unscorable for check in checks):
        yield (
            "Some trials ran but cannot be scored. `toolsoak resume` leaves them as they are: "
            "change what their reason names, or leave those cells out, and start a new sweep."
        )
    if "undecided" in kinds:
        yield f"Whether it got worse hangs on undecided trials. `toolsoak review {sweep_id}` asks about them."
    if kinds & {"history", "accepted", "never_passes", "undecided"} and result.drop_can_be_accepted:
        yield f"Nights stay red until that is mended, or accepted with `toolsoak gate {sweep_id} --accept-drop`."
    if "missing" in kinds:
        yield (
            "Run the whole sweep again or, if those cells were removed on purpose, "
            f"`toolsoak gate {sweep_id} --accept-removed`."
        )
    if any(check.failed and check.kind == "floor" and check.counts and check.counts.undecided for check in checks):
        yield f"An undecided trial has not passed the floor. `toolsoak review {sweep_id}` asks about them."


def _notes(result: GateResult) -> Iterator[str]:
    limits = result.limits
    if result.sweep.missed_runs and "missed" not in result.states:
        yield f"The schedule missed {plural(result.sweep.missed_runs, 'run')} before this one: no worker was up."
    if limits.grading and limits.grading.undecided:
        effect = "They can hide a small drop. The gate fails if they have clearly taken the place of passes."
        yield describe_undecided(limits.grading.undecided, effect)
    for kind, cells in limits.untested.items():
        names = printable(listed(f"{cell.model} in {cell.scenario}" for cell in cells))
        yield f"Not tested for a drop, because the {kind} has no scored trial of them: {names}."
    if limits.stopped_by:
        yield (
            f"{limits.stopped_by} stopped some cells by their results. They have an anytime-valid test, which sees "
            "only large drops, and no test across scenarios. Gate on sweeps that ran without it."
        )
    held = "A cell is held to earlier trials of its own {} or, where there are none, of the one before."
    if edited := limits.other_variants:
        names = printable(listed(dict.fromkeys(cell.variant for cell in edited)))
        sweeps = _sweeps_of(cell.sweep_id for cell in edited)
        yield f"The variant {names} had another definition in sweep {sweeps}. {held.format('definition')}"
    if limits.other_judges:
        yield f"The judge was not the same in sweep {_sweeps_of(limits.other_judges)}. {held.format('judge')}"
    if grading := limits.grading:
        until = " Until then, a cell is held to earlier trials of its own version alone, where it has any."
        yield from (note + until * limits.other_graders for note in grader_notes(grading.versions))
        yield from describe_calls_only(limits.calls_only)
        yield checked_note(grading.checked_by, grading.unjudged)


def _sweeps_of(ids: Iterable[int]) -> str:
    return listed(dict.fromkeys(map(str, ids)), 5)
