"""Whether a sweep is good enough: on time, whole, scored, over a floor, and no worse than before."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from toolsoak.analysis.absences import missing_cells, problems_of, shrinkage, stalls
from toolsoak.analysis.cell_checks import floor_checks, missing_checks, scored_checks
from toolsoak.analysis.cells import calls_only_notes
from toolsoak.analysis.changes import Conditions, judge_changes, read_conditions
from toolsoak.analysis.contrasts import Pair, Test, changes_of, difference_of, run_tests
from toolsoak.analysis.gate_references import against, cell_key, last_scored, load_past
from toolsoak.analysis.gate_result import GateCheck, GateResult, Kind, Problem, State
from toolsoak.analysis.grading import grader_notes, grading_caveat, how_samples_were_checked, versions_of
from toolsoak.analysis.samples import (
    EVERYTHING,
    Sample,
    Selection,
    load_samples,
    require_whole_trials,
    spellings,
)
from toolsoak.analysis.wording import describe_p, list_outcomes, points
from toolsoak.errors import InputError, ToolsoakError
from toolsoak.outcome import ERRORS
from toolsoak.stats.differences import p_worse, smallest_drop
from toolsoak.store.nights import give_role, history_start, nights_without_role
from toolsoak.store.results import read_cells, read_reasons, recent_sweep_ids
from toolsoak.store.sweeps import Sweep, find_sweep
from toolsoak.text import listed, moment, plural, printable

DEFAULT_HISTORY = 7
DEFAULT_MIN_SCORED = 0.8
_MOST_NIGHTS_TO_JUDGE = 30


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
    if sweep.name and history is None and floor is None and baseline is None:
        _judge_earlier_nights(engine, sweep)
    return _judge(engine, sweep, floor, baseline, history, min_scored, max_age, only)


def _judge_earlier_nights(engine: Engine, sweep: Sweep) -> None:
    """Once for each, to keep the worse ones out of the history. A lasting drop would soon look usual there."""
    with suppress(ToolsoakError, DBAPIError):  # a reader who may not write has the roles that others have stored
        for earlier in nights_without_role(engine, sweep, _MOST_NIGHTS_TO_JUDGE):
            is_worse = "worse" in _judge(engine, find_sweep(engine, earlier)).states
            give_role(engine, earlier, "worse" if is_worse else "usual")


def _judge(
    engine: Engine,
    sweep: Sweep,
    floor: float | None = None,
    baseline: Sweep | None = None,
    history: int | None = None,
    min_scored: float | None = None,
    max_age: timedelta | None = None,
    only: Selection = EVERYTHING,
) -> GateResult:
    require_whole_trials(sweep, baseline)
    if baseline and baseline.id == sweep.id:
        raise InputError(f"Sweep {sweep.id} cannot be its own baseline. Name an earlier one by its id.", "baseline")
    lacking = missing_cells(engine, sweep, baseline, history)
    in_full, usual_nights = min_scored is None, history is None and bool(sweep.name)
    min_scored = DEFAULT_MIN_SCORED if min_scored is None else min_scored
    if history is None:
        history = DEFAULT_HISTORY if floor is None and baseline is None else 0
    cells = [] if sweep.start_error else only.of(engine, [*read_cells(engine, [sweep.id]), *lacking])
    lacking = [cell for cell in cells if cell.sweep_id != sweep.id]
    samples = load_samples(engine, sweep, [cell for cell in cells if cell.sweep_id == sweep.id])
    models = list({spelling for sample in samples for spelling in spellings(sample.model)})
    name, first = sweep.schedule or sweep.name, history_start(engine, sweep) if usual_nights else 0
    earlier = recent_sweep_ids(engine, history, name=name, before=sweep.id, models=models, skip_worse=usual_nights)
    earlier = [each for each in earlier if each >= first]

    past: dict[Kind, list[Sample]] = {}
    if baseline:
        past["baseline"] = load_past(engine, [baseline], models)
    recent = [find_sweep(engine, each) for each in earlier]
    if history:
        past["history"] = load_past(engine, recent, models)
    if history and usual_nights and len(recent) == history:
        past["history"][:0] = last_scored(engine, sweep, samples, past["history"], first, earlier[0])
    references = {kind: against(samples, before) for kind, before in past.items()}
    if baseline and not references["baseline"] and any(sample.scored for sample in samples):
        raise InputError(
            f"Sweeps {sweep.id} and {baseline.id} have no scored model and scenario in common.", "baseline"
        )
    pairs = [pair for groups in references.values() for group in groups for pair in group]
    conditions = read_conditions(engine, {sample.cell for pair in pairs for sample in (*pair.a, pair.b)})

    checks = [
        *scored_checks(samples, min_scored, is_open=sweep.state == "open", in_full=in_full),
        *missing_checks(lacking, samples),
        *floor_checks(samples, floor),
        *regressions(references, conditions),
    ]
    reasons = read_reasons(engine, {check.example_trial for check in checks if check.example_trial})
    for check in checks:
        check.example_reason = reasons.get(check.example_trial or 0)
    problems = [*problems_of(engine, sweep, max_age), *shrinkage(engine, sweep, recent)]
    if any(check.may_yet_pass for check in checks):
        problems += stalls(engine, sweep)
    states = _states(checks, problems)
    notes = [*_notes(sweep, samples, references), *_unlike_notes(samples, past), *calls_only_notes(engine, samples)]
    return GateResult(
        sweep_id=sweep.id,
        sweep_name=sweep.name,
        created_at=sweep.created_at,
        passed=states == ["good"],
        states=states,
        summary=_summary(sweep, checks, states),
        floor=floor,
        min_scored=min_scored,
        baseline_sweep_id=baseline.id if baseline else None,
        history_sweep_ids=earlier,
        problems=problems,
        checks=checks,
        next_steps=[*_next_steps(sweep, samples, checks)],
        notes=[*notes, how_samples_were_checked(samples)] if samples else notes,
    )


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


def _next_steps(sweep: Sweep, samples: list[Sample], checks: list[GateCheck]) -> Iterator[str]:
    kinds = {check.kind for check in checks if check.failed and not check.may_yet_pass}
    errors = any(trial.outcome in ERRORS for sample in samples for trial in sample.trials)
    errors = errors or any(sample.unjudged for sample in samples)
    if "scored" in kinds and (errors or any(sample.not_run for sample in samples)):
        yield f"Once the cause is mended, `toolsoak resume {sweep.id}{' --retry-errors' * errors}` runs the rest."
    if "history" in kinds and sweep.name:
        yield f"Nights stay red until that is mended, or accepted with `toolsoak gate {sweep.id} --accept-drop`."
    if "missing" in kinds:
        yield (
            "Run the whole sweep again or, if those cells were removed on purpose, "
            f"`toolsoak gate {sweep.id} --accept-removed`."
        )


def regressions(references: dict[Kind, list[list[Pair]]], conditions: Conditions) -> Iterator[GateCheck]:
    """All tests are corrected together, so an unchanged sweep fails any of them at most 5% of the time."""
    kinds = [kind for kind, groups in references.items() for _ in groups]
    results = run_tests([group for groups in references.values() for group in groups], p_worse)
    for kind, (overall, cells) in zip(kinds, results, strict=True):
        if overall:
            yield _regression(kind, overall, None, conditions)
        for test in cells:
            yield _regression(kind, test, test.pairs[0].b.cell.scenario, conditions)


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
        smallest_drop=smallest_drop(test.strata, test.corrected.alpha),
        changes=changes,
        example_trial=added[0].id if failed and added else None,
    )


def _notes(sweep: Sweep, samples: list[Sample], references: dict[Kind, list[list[Pair]]]) -> Iterator[str]:
    if sweep.missed_runs:
        yield f"The schedule missed {plural(sweep.missed_runs, 'run')} before this one: no worker was up."
    for kind, groups in references.items():
        tested = {pair.b.cell.id for group in groups for pair in group}
        if new := [sample for sample in samples if sample.scored and sample.cell.id not in tested]:
            names = printable(listed(f"{sample.cell.model} in {sample.cell.scenario}" for sample in new))
            yield f"Not tested for a drop, because the {kind} has no scored trial of them: {names}."
    if any(pair.counts.centre is not None for groups in references.values() for group in groups for pair in group):
        yield (
            "--decide stopped some cells by their results. They have an anytime-valid test, which sees only large "
            "drops, and no test across scenarios. Gate on sweeps that ran without it."
        )


def _unlike_notes(samples: list[Sample], past: dict[Kind, list[Sample]]) -> Iterator[str]:
    now = {cell_key(sample): sample for sample in samples if sample.scored}
    earlier = [each for before in past.values() for each in before if each.scored and cell_key(each) in now]
    held = "A cell is held to earlier trials of its own {} or, where there are none, of the one before."
    if edited := [each for each in earlier if each.cell.variant_hash != now[cell_key(each)].cell.variant_hash]:
        names = printable(listed(dict.fromkeys(each.cell.variant for each in edited)))
        yield f"The variant {names} had another definition in sweep {_sweeps_of(edited)}. {held.format('definition')}"
    if others := [each for each in earlier if judge_changes(each.judge, now[cell_key(each)].judge)]:
        yield f"The judge was not the same in sweep {_sweeps_of(others)}. {held.format('judge')}"
    unlike = any(each.grader_versions != now[cell_key(each)].grader_versions for each in earlier)
    for note in grader_notes(versions_of([*samples, *earlier])):
        yield (
            note + " Until then, a cell is held to earlier trials of its own version alone, where it has any." * unlike
        )


def _sweeps_of(samples: list[Sample]) -> str:
    return listed(dict.fromkeys(str(sample.cell.sweep_id) for sample in samples), 5)
