"""Stored trials, sorted into the groups that may be pooled: one cell, on one digest and one server."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import Engine

from toolsoak.errors import InputError
from toolsoak.outcome import ERRORS, Outcome
from toolsoak.report.shapes import Subject
from toolsoak.servers.names import canonical
from toolsoak.store.results import CellRow, TrialRow, read_cells, read_identities, read_trials
from toolsoak.store.scenarios import read_snapshots
from toolsoak.store.sweeps import Sweep
from toolsoak.text import excerpt
from toolsoak.transcript import Identity
from toolsoak.variants.presets import preset_name

_OUTCOMES = {outcome.value: outcome for outcome in Outcome}
_FAILURES = {each for each in Outcome if each.scored} - {Outcome.PASS, Outcome.UNDECIDED}


class Origin(NamedTuple):
    """The part of an identity that decides results. Memory use, which differs between hosts, does not."""

    model_digest: str | None = None
    quantization: str | None = None
    backend: str | None = None
    server_version: str | None = None
    served_model: str | None = None

    @classmethod
    def of(cls, identity: Identity | None) -> "Origin":
        if identity is None:
            return cls()
        served = None if identity.model_digest else identity.served_model
        return cls(identity.model_digest, identity.quantization, identity.backend, identity.server_version, served)

    def within(self, other: "Origin") -> bool:
        """Whether this could be `other`, of which less had been learned."""
        return all(mine in (None, theirs) for mine, theirs in zip(self[:-1], other[:-1], strict=True)) and (
            self.served_model is None or other.served_model in (None, self.served_model)
        )


class JudgeUsed(NamedTuple):
    """What read a sweep's passes. It reads no failure, so it belongs to the sweep and not to each trial."""

    name: str | None = None
    identities: tuple[str, ...] = ()
    """What really answered. Empty until it has read a pass."""

    @classmethod
    def of(cls, sweep: Sweep, identities: Iterable[str | None]) -> "JudgeUsed":
        return cls(sweep.judge, tuple(sorted(filter(None, set(identities)))))

    def __str__(self) -> str:
        return " and ".join(self.identities) or self.name or "none"


@dataclass
class Sample:
    """The finished trials of one cell that met one origin."""

    cell: CellRow
    decide: float | None
    origin: Origin
    trials: list[TrialRow]
    identities: dict[str, Identity] = field(default_factory=dict)
    not_run: int = 0
    pending: int = 0
    judge: JudgeUsed = field(default_factory=JudgeUsed)
    searched: bool = False
    """`find` ran it, so that `decide` is the search's reliability."""

    def __post_init__(self) -> None:
        self.scored = [trial for trial in self.trials if trial.scored]
        self.outcomes = count_outcomes(self.trials)
        self.passed, self.undecided = self.outcomes.get(Outcome.PASS, 0), self.outcomes.get(Outcome.UNDECIDED, 0)
        # Several, if the sweep was resumed after an upgrade or only partly graded again.
        self.grader_versions = sorted({trial.grader_version for trial in self.scored})

    @property
    def unjudged(self) -> int:
        """The passes that the sweep's judge has not read, and might yet take away."""
        return sum(trial.passed and not trial.judge for trial in self.scored) if self.judge.name else 0

    @property
    def reviewed(self) -> bool:
        """A person's answer decided some of its trials."""
        return any(trial.decided_by == "person" for trial in self.scored)

    @property
    def model(self) -> str:
        """The same for `NAME` and `NAME:latest`."""
        return canonical(self.cell.model)

    @property
    def subject_key(self) -> tuple[str, str, str | None, Origin]:
        return self.cell.model, self.cell.variant, self.cell.target, self.origin

    @property
    def subject_fields(self) -> dict[str, Any]:
        cell = self.cell
        return {"model": cell.model, "variant": cell.variant, "target": cell.target, **self.origin._asdict()}

    @property
    def subject(self) -> Subject:
        return Subject(**self.subject_fields)


@dataclass(frozen=True)
class Selection:
    """Which cells to look at. Each name may be a pattern with `*`, and a scenario's name may be a suite's."""

    models: Sequence[str] = ()
    scenarios: Sequence[str] = ()
    variants: Sequence[str] = ()

    @property
    def narrows(self) -> bool:
        return bool(self.models or self.scenarios or self.variants)

    def of(self, engine: Engine, cells: list[CellRow]) -> list[CellRow]:
        snapshots = read_snapshots(engine, {cell.scenario_hash for cell in cells}) if self.scenarios else {}
        suites = {key: snapshot.get("suites", []) for key, snapshot in snapshots.items()}
        variants = [name if "*" in name else preset_name(name) or name for name in self.variants]
        kept = (
            _matching(cells, "model", self.models, lambda cell: [cell.model, *spellings(cell.model)])
            & _matching(cells, "scenario", self.scenarios, lambda cell: [cell.scenario, *suites[cell.scenario_hash]])
            & _matching(cells, "variant", variants, lambda cell: [cell.variant])
        )
        return [cell for cell in cells if cell.id in kept]


EVERYTHING = Selection()


def is_failure(outcome: Outcome) -> bool:
    return outcome in _FAILURES


def count_failures(scored: Iterable[TrialRow]) -> dict[Outcome, int]:
    """Commonest first."""
    return count_outcomes(trial for trial in scored if not may_pass(trial))


def may_pass(trial: TrialRow) -> bool:
    """Whether it counts in the high end of a rate."""
    return trial.passed or trial.outcome == Outcome.UNDECIDED


def stopped_by(samples: Iterable[Sample]) -> str:
    """What stopped cells by their results."""
    causes = {"`find`" if sample.searched else "--decide" for sample in samples if sample.decide is not None}
    return " and ".join(sorted(causes))


def spellings(model: str) -> list[str]:
    return [canonical(model), f"{canonical(model)}:latest"]


def _matching(
    cells: list[CellRow], kind: str, patterns: Sequence[str], names: Callable[[CellRow], list[str]]
) -> set[int]:
    if not patterns:
        return {cell.id for cell in cells}
    by_name = defaultdict(set)
    for cell in cells:
        for name in names(cell):
            by_name[name].add(cell.id)
    kept: set[int] = set()
    for pattern in patterns:
        found = [ids for name, ids in by_name.items() if name == pattern or fnmatchcase(name, pattern)]
        if not found:
            known = choices(names(cell)[0] for cell in cells)
            raise InputError(f"These results have no {kind} {excerpt(pattern)!r}. They have: {known}.", kind)
        kept.update(*found)
    return kept


def choices(names: Iterable[str]) -> str:
    """A list for an error message."""
    return excerpt(", ".join(dict.fromkeys(names)), 400) or "none"


def select_cells(engine: Engine, sweep: Sweep, only: Selection = EVERYTHING) -> list[CellRow]:
    """Those of whole trials, or of a sweep of --probe."""
    return [] if sweep.start_error else only.of(engine, read_cells(engine, [sweep.id], probes=sweep.probes))


def require_whole_trials(*sweeps: Sweep | None) -> None:
    for sweep in sweeps:
        if sweep and sweep.probes:
            raise InputError(
                f"Sweep {sweep.id} probed single steps, which do not say how often a whole job gets done. "
                f"`toolsoak report {sweep.id}` shows them. Name another sweep, or run it without --probe.",
                "sweep",
            )


def load_samples(engine: Engine, sweep: Sweep, cells: Collection[CellRow], *, measures: bool = True) -> list[Sample]:
    """At least one for each of the sweep's cells given, but for the skipped ones."""
    rows = read_trials(engine, [cell.id for cell in cells], measures=measures)
    identities = read_identities(engine, {row.identity_hash for row in rows})
    origins = {key: Origin.of(identity) for key, identity in identities.items()}
    by_cell = {cell_id: list(group) for cell_id, group in groupby(rows, key=lambda row: row.cell_id)}
    judge, samples = JudgeUsed.of(sweep, (row.judge for row in rows)), []
    for cell in cells:
        if not cell.skipped:
            counted, not_run, pending = _counted(by_cell.get(cell.id, []), cell)
            parts = [Sample(cell, sweep.decide, *part, judge=judge) for part in _split(counted, origins)]
            parts[0].not_run, parts[0].pending = not_run, pending
            samples += parts
    for sample in samples:
        sample.searched = sweep.kind == "search"
        met = {trial.identity_hash for trial in sample.trials}
        sample.identities = {key: identities[key] for key in sorted(filter(None, met))}
    _adopt_unknown_origins(samples)
    return samples


def _counted(rows: list[TrialRow], cell: CellRow) -> tuple[list[TrialRow], int, int]:
    """The trials inside the cell's statistics, and how many others were not run, or are still to come."""
    if cell.decided_at_repetition is not None:  # the rest are not needed, so not missing
        rows = [row for row in rows if row.repetition <= cell.counted_through]
    counted = [row for row in rows if row.state == "finished" and row.repetition <= cell.counted_through]
    if len(counted) == len(rows):
        return counted, 0, 0
    states = Counter(row.state for row in rows)
    pending = states["queued"] + states["running"]
    left = len(rows) - len(counted) - states["unneeded"]
    not_run = states["cancelled"] + states["expired"] if pending else left
    return counted, not_run, left - not_run


def _split(trials: list[TrialRow], origins: dict[str | None, Origin]) -> list[tuple[Origin, list[TrialRow]]]:
    """Largest first. Trials that failed before they learned what they had met join a part that they could be of."""
    parts: dict[Origin, list[TrialRow]] = defaultdict(list)
    unknown = Origin()
    for trial in trials:
        parts[origins.get(trial.identity_hash, unknown)].append(trial)
    if len(parts) == 1:
        return list(parts.items())
    for origin in list(parts):
        hosts = [other for other in parts if other != origin and origin.within(other)]
        if hosts and not any(trial.scored for trial in parts[origin]):
            orphans = parts.pop(origin)
            parts[max(hosts, key=lambda host: len(parts[host]))] += orphans
    return sorted(parts.items(), key=lambda part: -len(part[1])) or [(unknown, [])]


def _adopt_unknown_origins(samples: list[Sample]) -> None:
    """A cell that never met its model is listed with the model's other cells, not as a model of its own."""
    if all(sample.scored for sample in samples):
        return
    known: dict[tuple[str, str | None], Counter[Origin]] = defaultdict(Counter)
    for sample in samples:
        if sample.scored or any(trial.outcome not in ERRORS for trial in sample.trials):
            known[sample.cell.model, sample.cell.target][sample.origin] += len(sample.trials)
    for sample in samples:
        if not sample.scored:
            hosts = known[sample.cell.model, sample.cell.target]
            if sample.origin not in hosts or sample.origin == Origin():
                fitting = [host for host, _ in hosts.most_common() if host != Origin() and sample.origin.within(host)]
                sample.origin = next(iter(fitting), sample.origin)


def count_outcomes(trials: Iterable[TrialRow]) -> dict[Outcome, int]:
    """Commonest first."""
    counts: dict[Outcome, int] = {}
    for trial in trials:  # a Counter costs more to set up than most cells take to count
        outcome = _OUTCOMES[trial.outcome]
        counts[outcome] = counts.get(outcome, 0) + 1
    return counts if len(counts) < 2 else dict(sorted(counts.items(), key=lambda each: -each[1]))
