"""Whether a sweep is good enough: on time, whole, scored, over a floor, and no worse than before."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from toolsoak.errors import InputError, ToolsoakError
from toolsoak.gate.cell_checks import floor_checks, missing_checks, scored_checks
from toolsoak.gate.notes import gate_notes
from toolsoak.gate.references import Past
from toolsoak.gate.result import GateCheck, GateResult, Kind, Problem, State
from toolsoak.outcome import ERRORS
from toolsoak.report.absences import missing_cells, problems_of, shrinkage, stalls
from toolsoak.report.changes import Conditions, read_conditions
from toolsoak.report.contrasts import Pair, Test, changes_of, difference_of, run_tests
from toolsoak.report.grading import grading_caveat
from toolsoak.report.samples import EVERYTHING, Sample, Selection, load_samples, require_whole_trials
from toolsoak.report.wording import describe_p, list_outcomes, points
from toolsoak.stats.differences import p_worse, smallest_drop
from toolsoak.store.nights import give_role, nights_without_role
from toolsoak.store.results import CellRow, read_cells, read_reasons
from toolsoak.store.sweeps import Sweep, find_sweep
from toolsoak.text import moment, plural

DEFAULT_HISTORY = 7
DEFAULT_MIN_SCORED = 0.8
_MOST_NIGHTS_TO_JUDGE = 30

# The same few counts come up in cell after cell.
_p_worse = lru_cache(maxsize=4096)(p_worse)
_smallest_drop = lru_cache(maxsize=4096)(smallest_drop)


def gate(
    engine: Engine,
    sweep: Sweep,
    *,
    floor: float | None = None,
    baseline: Sweep | None = None,
    history: int | None = None,
    min_scored: float | None = None,
    max_age: timedelta | None = None,
    only: Selection = EVERYTHING,
) -> GateResult:
    """`history` is a number of earlier sweeps. Given nothing else, it is the last seven that were not worse.

    Without `min_scored` every trial must have run, and the default share of each cell been scored.
    """
    require_whole_trials(sweep, baseline)
    if baseline and baseline.id == sweep.id:
        raise InputError(f"Sweep {sweep.id} cannot be its own baseline. Name an earlier one by its id.", "baseline")
    samples, lacking = _load(engine, sweep, missing_cells(engine, sweep, baseline, history), only)
    past, usual_nights = Past(engine), history is None and bool(sweep.name)
    if history is None:
        history = DEFAULT_HISTORY if floor is None and baseline is None else 0
    if usual_nights and history:
        _judge_earlier_nights(engine, past, sweep)
    references = past.references(sweep, samples, baseline, history, usual_nights=usual_nights)

    share = DEFAULT_MIN_SCORED if min_scored is None else min_scored
    checks = [
        *scored_checks(samples, share, is_open=sweep.state == "open", in_full=min_scored is None),
        *missing_checks(lacking, samples),
        *floor_checks(samples, floor),
        *regressions(references.pairs, read_conditions(engine, references.cells)),
    ]
    _add_example_reasons(engine, checks)
    problems = [*problems_of(engine, sweep, max_age), *shrinkage(engine, sweep, references.recent)]
    if any(check.may_yet_pass for check in checks):
        problems += stalls(engine, sweep)
    states = _states(checks, problems)
    return GateResult(
        sweep_id=sweep.id,
        sweep_name=sweep.name,
        created_at=sweep.created_at,
        passed=states == ["good"],
        states=states,
        summary=_summary(sweep, checks, states),
        floor=floor,
        min_scored=share,
        baseline_sweep_id=baseline.id if baseline else None,
        history_sweep_ids=[each.id for each in references.recent],
        problems=problems,
        checks=checks,
        next_steps=[*_next_steps(sweep, samples, checks, usual_nights=usual_nights)],
        notes=[*gate_notes(engine, sweep, samples, references)],
    )


def _load(engine: Engine, sweep: Sweep, lacking: list[CellRow], only: Selection) -> tuple[list[Sample], list[CellRow]]:
    """The sweep's samples and the cells that it lacks. A selection may name either."""
    cells = [] if sweep.start_error else only.of(engine, [*read_cells(engine, [sweep.id]), *lacking])
    samples = load_samples(engine, sweep, [cell for cell in cells if cell.sweep_id == sweep.id], measures=False)
    return samples, [cell for cell in cells if cell.sweep_id != sweep.id]


def _judge_earlier_nights(engine: Engine, past: Past, sweep: Sweep) -> None:
    """Once for each, to keep the worse ones out of the history. A lasting drop would soon look usual there."""
    with suppress(ToolsoakError, DBAPIError):  # a reader who may not write has the roles that others have stored
        for night_id in nights_without_role(engine, sweep, _MOST_NIGHTS_TO_JUDGE):
            night = find_sweep(engine, night_id)
            samples, _ = _load(engine, night, [], EVERYTHING)
            references = past.references(night, samples, None, DEFAULT_HISTORY, usual_nights=True)
            is_worse = any(test.verdict == "worse" for _, test, _ in _tests(references.pairs))
            give_role(engine, night_id, "worse" if is_worse else "usual")


def _add_example_reasons(engine: Engine, checks: list[GateCheck]) -> None:
    reasons = read_reasons(engine, {check.example_trial for check in checks if check.example_trial})
    for check in checks:
        check.example_reason = reasons.get(check.example_trial or 0)


def _states(checks: list[GateCheck], problems: list[Problem]) -> list[State]:
    kinds = {each.kind for each in problems} | {each.kind for each in checks if each.failed and not each.may_yet_pass}
    applies: dict[State, object] = {
        "missed": kinds & {"missed_runs", "too_old"},
        "broken": kinds & {"failed_start", "stalled", "too_small", "scored", "missing"} or not checks,
        "worse": kinds & {"floor", "baseline", "history"},
        "running": "stalled" not in kinds and any(check.may_yet_pass for check in checks),
    }
    return [state for state, holds in applies.items() if holds] or ["good"]


def _summary(sweep: Sweep, checks: list[GateCheck], states: list[State]) -> str:
    failed, total = sum(check.failed for check in checks), plural(len(checks), "check")
    if sweep.start_error:
        return f"Sweep {sweep.id} failed to start on {moment(sweep.created_at)}."
    if not checks:
        outcome = "ran no cell"
    elif failed:
        outcome = f"failed {failed:,} of {total}"
    else:
        outcome = {"missed": "is out of date", "broken": "has too few trials"}.get(states[0], f"passed all {total}")
    unfinished = ", and is not finished" if sweep.state == "open" else ""
    return f"Sweep {sweep.id} {outcome}. It started on {moment(sweep.created_at)}{unfinished}."


def _next_steps(sweep: Sweep, samples: list[Sample], checks: list[GateCheck], *, usual_nights: bool) -> Iterator[str]:
    kinds = {check.kind for check in checks if check.failed and not check.may_yet_pass}
    errors = any(trial.outcome in ERRORS for sample in samples for trial in sample.trials)
    errors = errors or any(sample.unjudged for sample in samples)
    if "scored" in kinds and (errors or any(sample.not_run for sample in samples)):
        yield f"Once the cause is mended, `toolsoak resume {sweep.id}{' --retry-errors' * errors}` runs the rest."
    if any(check.unscorable for check in checks):
        yield (
            "Some trials ran but cannot be scored. `toolsoak resume` leaves them as they are: "
            "change what their reason names, or leave those cells out, and start a new sweep."
        )
    if "history" in kinds and usual_nights:  # a history of a given length takes no notice of an accepted drop
        yield f"Nights stay red until that is mended, or accepted with `toolsoak gate {sweep.id} --accept-drop`."
    if "missing" in kinds:
        yield (
            "Run the whole sweep again or, if those cells were removed on purpose, "
            f"`toolsoak gate {sweep.id} --accept-removed`."
        )


def regressions(references: dict[Kind, list[list[Pair]]], conditions: Conditions) -> Iterator[GateCheck]:
    return (_regression(kind, test, scenario, conditions) for kind, test, scenario in _tests(references))


def _tests(references: dict[Kind, list[list[Pair]]]) -> Iterator[tuple[Kind, Test, str | None]]:
    """All tests are corrected together, so an unchanged sweep fails any of them at most 5% of the time."""
    kinds = [kind for kind, groups in references.items() for _ in groups]
    results = run_tests([group for groups in references.values() for group in groups], _p_worse)
    for kind, (overall, cells) in zip(kinds, results, strict=True):
        if overall:
            yield kind, overall, None
        for test in cells:
            yield kind, test, test.pairs[0].b.cell.scenario


def _regression(kind: Kind, test: Test, scenario: str | None, conditions: Conditions) -> GateCheck:
    found = difference_of(test, scenario)
    failed = found.verdict == "worse"
    message = (
        f"{found.b_passed:,}/{found.b_scored:,} passed against {found.a_passed:,}/{found.a_scored:,} in the {kind}: "
        f"{points(found.difference)} points, p {describe_p(found.p_adjusted)}"
    )
    added = [t for pair in test.pairs for t in pair.b.scored if t.outcome == next(iter(found.added), None)]
    changes = changes_of(test.pairs, conditions)
    if failed and found.added:
        message += f"; added {list_outcomes(found.added)}"
    if failed and (caveat := grading_caveat(changes)):
        message += f"; but {caveat}"
    return GateCheck(
        **dict(test.pairs[0].b.subject),
        kind=kind,
        scenario=scenario,
        failed=failed,
        message=message,
        difference=found,
        smallest_drop=_smallest_drop(test.strata, test.corrected.alpha),
        changes=changes,
        example_trial=added[0].id if failed and added else None,
    )
