"""What bears on a rate besides the model: what graded its trials, and what kept trials from being scored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from sqlalchemy import Engine

from toolsoak.outcome import Outcome
from toolsoak.report.samples import JudgeUsed, Sample
from toolsoak.report.shapes import Caveats, Cell
from toolsoak.store.judging import why_not_judged
from toolsoak.store.questions import judge_agreement
from toolsoak.store.results import read_judge_error, read_reasons, read_settings
from toolsoak.store.scenarios import load_scenario, read_snapshots
from toolsoak.store.sweeps import Sweep, progress
from toolsoak.store.tallies import spoiled_cells
from toolsoak.text import printable


@dataclass(frozen=True)
class Grading:
    """What graded some trials. Rates from two graders differ even where the model has not changed."""

    versions: set[tuple[int, int]]
    """Each sweep's id with each version of the grader that scored some of its trials."""
    checked_by: str
    unjudged: int
    undecided: dict[int, int]
    """By sweep, where it has any."""

    @classmethod
    def of(cls, samples: Sequence[Sample], earlier: Sequence[Sample] = ()) -> Self:
        """`earlier` are those that the samples are held to."""
        every, undecided = [*samples, *earlier], dict[int, int]()
        for sample in every:
            if sample.undecided:
                undecided[sample.cell.sweep_id] = undecided.get(sample.cell.sweep_id, 0) + sample.undecided
        return cls(
            {(sample.cell.sweep_id, version) for sample in every for version in sample.grader_versions},
            checked_by((sample.judge for sample in samples), reviewed=any(sample.reviewed for sample in samples)),
            sum(sample.unjudged for sample in samples),
            undecided,
        )


def checked_by(judges: Iterable[JudgeUsed], *, reviewed: bool) -> str:
    """A judge that has read nothing has checked nothing."""
    ways = (f"rules and the judge {judge}" if judge.identities else "rules only" for judge in judges)
    way = printable(", or by ".join(dict.fromkeys(ways))) or "rules only"
    if not reviewed:
        return way
    return "rules and a person" if way == "rules only" else f"{way}, and by a person"


def caveats_of(engine: Engine, sweep: Sweep, cells: Sequence[Cell]) -> Caveats:
    examples: dict[Outcome, int] = {}
    for cell in cells:
        if cell.example_trial and not cell.scored and len(cell.outcomes) == 1:
            examples.setdefault(next(iter(cell.outcomes)), cell.example_trial)
    reasons = read_reasons(engine, examples.values())
    empty = [cell.cell_id for cell in cells if cell.backend == "ollama" and Outcome.EMPTY_REPLY in cell.outcomes]
    settings = (each for used in read_settings(engine, empty).values() for each in used)
    with engine.connect() as connection:
        agreement = judge_agreement(connection) if sweep.judge else {}
    return Caveats(
        judge_agreement=agreement,
        start_error=sweep.start_error,
        schedule=sweep.schedule,
        searched=sweep.kind == "search",
        unscored_reasons={outcome: reasons.get(trial, "") for outcome, trial in examples.items()},
        judge_error=read_judge_error(engine, [cell.cell_id for cell in cells if cell.unjudged]),
        calls_may_be_dropped=any(each.get("raw_tokens") is False for each in settings),
    )


def identical_cells(engine: Engine, samples: Sequence[Sample]) -> set[int]:
    """The ids of those that ran at temperature 0, in a scenario that never varies."""
    cells = [sample.cell for sample in samples if len(sample.scored) > 1]
    settings = read_settings(engine, {cell.id for cell in cells})  # a model may have a temperature of its own
    greedy = [
        cell
        for cell in cells
        if any((each | each.get("options", {})).get("temperature") == 0 for each in settings.get(cell.id, ()))
    ]
    with engine.connect() as connection:
        hashes = {cell.scenario_hash for cell in greedy}
        fixed = {key for key in hashes if not load_scenario(connection, key, or_outline=True).varies}
    return {cell.id for cell in greedy if cell.scenario_hash in fixed}


def calls_only_scenarios(engine: Engine, samples: Sequence[Sample]) -> list[str]:
    snapshots = read_snapshots(engine, {sample.cell.scenario_hash for sample in samples})
    unchecked = (s for s in samples if checks_calls_only(snapshots[s.cell.scenario_hash], judged=bool(s.judge.name)))
    return [sample.cell.scenario for sample in unchecked]


def checks_calls_only(snapshot: dict[str, Any], *, judged: bool) -> bool:
    expected = (turn.get("expect", {}) for turn in (snapshot, *snapshot.get("followups", ())))
    beyond_calls = ["answer", "like", "state", "mail", *["facts"] * judged]
    return all(expect.get(key) is None for expect in expected for key in beyond_calls)


@dataclass(frozen=True)
class Shortfall:
    """Why a sweep that has ended did not do its job, whatever its models' rates. It decides `run`'s exit status."""

    sweep: Sweep
    cancelled: int
    spoiled: list[str]
    """For each cell that errors left with no scored trial, the reason of one of them."""
    not_judged: Sequence[str] = ()
    """For each cell in which the judge answered nothing, why."""


def shortfall_of(engine: Engine, sweep: Sweep) -> Shortfall | None:
    if sweep.cancelled_at:
        return Shortfall(sweep, progress(engine, sweep.id).cancelled, [])
    spoiled, not_judged = spoiled_cells(engine, sweep.id), why_not_judged(engine, sweep.id) if sweep.judge else []
    return Shortfall(sweep, 0, spoiled, not_judged) if spoiled or not_judged else None
