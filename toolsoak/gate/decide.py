"""Whether a sweep is good enough: on time, whole, scored, over a floor, and no worse than before."""

from datetime import timedelta

from sqlalchemy import Engine

from toolsoak.errors import InputError
from toolsoak.gate.absences import came_too_late, missing_cells, problems_of, shrinkage, stalls
from toolsoak.gate.checks import (
    floor_checks,
    missing_checks,
    never_passing,
    regressions,
    scored_checks,
    undecided_drops,
)
from toolsoak.gate.references import DEFAULT_HISTORY, Past, References, cell_key
from toolsoak.gate.result import Check, GateResult, Limits, Reference, State, SweepProblem
from toolsoak.outcome import ERRORS
from toolsoak.report.caveats import Grading, calls_only_scenarios
from toolsoak.report.changes import judge_changes, read_conditions
from toolsoak.report.samples import EVERYTHING, Sample, Selection, load_samples, require_whole_trials, stopped_by
from toolsoak.store.results import CellRow, read_cells, read_reasons
from toolsoak.store.sweeps import Sweep

DEFAULT_MIN_SCORED = 0.8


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
    """`history` is a number of earlier sweeps. Given no reference and no floor, a night is held to the last seven
    that were not worse, and to the accepted level. A floor that was stored with the sweep holds beside those.

    Without `min_scored` every trial must have run, and the default share of each cell been scored.
    """
    require_whole_trials(sweep, baseline)
    if baseline and baseline.id == sweep.id:
        raise InputError(f"Sweep {sweep.id} cannot be its own baseline. Name an earlier one by its id.", "baseline")
    samples, lacking = _load(engine, sweep, missing_cells(engine, sweep, baseline, history), only)
    as_night = bool(sweep.name) and history is None and floor is None and baseline is None
    if history is None:
        history = DEFAULT_HISTORY if floor is None and baseline is None else 0
    if floor is None:
        floor = sweep.spec.get("floor")
    past = Past(engine)
    if as_night:
        past.judge_nights(sweep.name, before=sweep.id)
    references = past.of_night(sweep, samples) if as_night else past.given(sweep, samples, baseline, history)

    share = DEFAULT_MIN_SCORED if min_scored is None else min_scored
    drops = list(regressions(references.pairs, read_conditions(engine, references.cells)))
    dropped = {(check.model, check.variant, check.target) for check in drops if check.failed}
    steady = [sample for sample in samples if as_night and sample.subject_key[:3] not in dropped]
    checks = [
        *scored_checks(samples, share, is_open=sweep.state == "open", in_full=min_scored is None),
        *missing_checks(lacking, samples),
        *floor_checks(samples, floor),
        *never_passing(
            [] if sweep.state == "open" and any(s.pending for s in samples) else steady, references.accepted
        ),
        *drops,
        *(each for each in undecided_drops(references.pairs) if (each.model, each.variant, each.target) not in dropped),
    ]
    problems = [*problems_of(engine, sweep, max_age), *shrinkage(engine, sweep, references.recent)]
    if came_too_late(sweep):  # it is the record of a missed night, and was never to be run
        checks = []
    elif any(check.may_yet_pass for check in checks):
        problems += stalls(engine, sweep)
    _add_example_reasons(engine, checks)
    return GateResult(
        sweep=sweep,
        states=["missed"] if came_too_late(sweep) else _states(checks, problems),
        floor=floor,
        min_scored=share,
        baseline_sweep_id=baseline.id if baseline else None,
        history_sweep_ids=[each.id for each in references.recent],
        accepted_sweep_ids=sorted({each.cell.sweep_id for each in references.past.get("accepted", ())}),
        problems=problems,
        checks=checks,
        limits=_limits(engine, samples, references),
        has_errors=any(each.unjudged or any(t.outcome in ERRORS for t in each.trials) for each in samples),
        drop_can_be_accepted=as_night,
    )


def _load(engine: Engine, sweep: Sweep, lacking: list[CellRow], only: Selection) -> tuple[list[Sample], list[CellRow]]:
    """The sweep's samples and the cells that it lacks. A selection may name either."""
    cells = [] if sweep.start_error else only.of(engine, [*read_cells(engine, [sweep.id]), *lacking])
    samples = load_samples(engine, sweep, [cell for cell in cells if cell.sweep_id == sweep.id], measures=False)
    return samples, [cell for cell in cells if cell.sweep_id != sweep.id]


def _add_example_reasons(engine: Engine, checks: list[Check]) -> None:
    reasons = read_reasons(engine, {check.example_trial for check in checks if check.example_trial})
    for check in checks:
        check.example_reason = reasons.get(check.example_trial or 0)


def _states(checks: list[Check], problems: list[SweepProblem]) -> list[State]:
    kinds = {each.kind for each in problems} | {each.kind for each in checks if each.failed and not each.may_yet_pass}
    applies: dict[State, object] = {
        "missed": kinds & {"missed_runs", "too_old"},
        "broken": kinds & {"failed_start", "stalled", "too_small", "scored", "missing"} or not checks,
        "worse": kinds & {"floor", "never_passes", "undecided", "baseline", "history", "accepted"},
        "running": "stalled" not in kinds and any(check.may_yet_pass for check in checks),
    }
    return [state for state, holds in applies.items() if holds] or ["good"]


def _limits(engine: Engine, samples: list[Sample], references: References) -> Limits:
    now = {cell_key(sample): sample for sample in samples if sample.scored}
    earlier = [each for before in references.past.values() for each in before if each.scored and cell_key(each) in now]
    held = [(each, now[cell_key(each)]) for each in earlier]
    pairs = {kind: [pair for group in groups for pair in group] for kind, groups in references.pairs.items()}
    untested: dict[Reference, list[CellRow]] = {}
    for kind in pairs.keys() - {"accepted"}:  # which is left out wherever it is the history itself
        tested = {pair.b.cell.id for pair in pairs[kind]}
        untested[kind] = [sample.cell for sample in samples if sample.scored and sample.cell.id not in tested]
    return Limits(
        untested={kind: cells for kind, cells in sorted(untested.items()) if cells},
        stopped_by=stopped_by(each for own in pairs.values() for pair in own for each in (*pair.a, pair.b)),
        other_variants=[a.cell for a, b in held if a.cell.variant_hash != b.cell.variant_hash],
        other_judges=[a.cell.sweep_id for a, b in held if judge_changes(a.judge, b.judge)],
        other_graders=any(a.grader_versions != b.grader_versions for a, b in held),
        calls_only=calls_only_scenarios(engine, samples),
        grading=Grading.of(samples, earlier) if samples else None,
    )
