"""Which earlier trials each of a sweep's cells is held to."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from statistics import fmean

from sqlalchemy import Engine

from toolsoak.errors import InputError
from toolsoak.gate.checks import drop_tests, undecided_drops
from toolsoak.gate.result import Reference
from toolsoak.report.contrasts import Pair
from toolsoak.report.samples import Origin, Sample, load_samples, spellings
from toolsoak.servers.names import canonical
from toolsoak.stats.differences import p_worse
from toolsoak.store.nights import HistoryRole, last_accepted, night_roles, scored_cells
from toolsoak.store.results import CellRow, read_cells, recent_sweep_ids
from toolsoak.store.sweeps import Sweep, find_sweep

DEFAULT_HISTORY = 7
_MOST_NIGHTS_TO_JUDGE = 30
_RISE_ALPHA = 0.001
"""Strict, since a level that luck had raised would turn steady nights red."""

CellKey = tuple[str, str, str | None, str]

_WAYS: list[Callable[[Sample], object]] = [
    lambda sample: sample.cell.variant_hash,
    lambda sample: sample.grader_versions,
    lambda sample: sample.judge.name,
    lambda sample: sample.judge.identities,
]
"""What a rate depends on, besides the model and its server, and what is never pooled."""


def cell_key(sample: Sample) -> CellKey:
    return sample.model, sample.cell.variant, sample.cell.target, sample.cell.scenario


@dataclass(frozen=True)
class References:
    recent: list[Sweep]
    """The sweeps of the history, oldest first."""
    past: dict[Reference, list[Sample]]
    pairs: dict[Reference, list[list[Pair]]]
    """Grouped by subject."""
    accepted: list[Sample]
    """Those of the night whose drop was last accepted."""

    @property
    def cells(self) -> set[CellRow]:
        pairs = (pair for groups in self.pairs.values() for group in groups for pair in group)
        return {sample.cell for pair in pairs for sample in (*pair.a, pair.b)}


class Past:
    """Earlier sweeps, each read once for the several nights that are held to it.

    It must not outlive one gate, since a sweep can be resumed or graded again.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._samples_of = lru_cache(maxsize=32)(partial(_read_samples, engine))
        self._roles: dict[int, HistoryRole | None] = {}

    def judge_nights(
        self, name: str | None, before: int | None = None, most: int = _MOST_NIGHTS_TO_JUDGE
    ) -> dict[int, HistoryRole]:
        """Learn the role of each night of a name, and return those that had to be worked out, not being stored."""
        self._roles, found = night_roles(self._engine, name, before), dict[int, HistoryRole]()
        for night_id in list(self._roles)[-most:]:
            if self._roles[night_id] is None and (night := find_sweep(self._engine, night_id)).finished_at:
                self._roles[night_id] = found[night_id] = self._role_of(night)
        return found

    def _role_of(self, night: Sweep) -> HistoryRole:
        references = self.of_night(night, _read_samples(self._engine, night.id, ()))
        dropped = any(test.verdict == "worse" for _, test, _ in drop_tests(references.pairs))
        if dropped or any(undecided_drops(references.pairs)):
            return "worse"
        groups = references.pairs.get("accepted") or references.pairs["history"]
        fixed = ([pair.at_worst.swapped() for pair in group if pair.counts.centre is None] for group in groups)
        return "better" if any(p_worse(strata) * len(groups) <= _RISE_ALPHA for strata in fixed if strata) else "usual"

    def given(self, sweep: Sweep, samples: list[Sample], baseline: Sweep | None, history: int) -> References:
        """The baseline, and that many of the latest sweeps of its name, whatever they were like."""
        models = _all_spellings(sample.model for sample in samples)
        ids = recent_sweep_ids(self._engine, history, name=sweep.schedule or sweep.name, before=sweep.id, models=models)
        past: dict[Reference, list[Sample]] = {}
        if baseline:
            past["baseline"] = self._load([baseline.id], models)
        if history:
            past["history"] = self._load(ids, models)
        references = self._references(samples, ids, past, [])
        if baseline and not references.pairs["baseline"] and any(sample.scored for sample in samples):
            raise InputError(
                f"Sweeps {sweep.id} and {baseline.id} have no scored model and scenario in common.", "baseline"
            )
        return references

    def of_night(self, sweep: Sweep, samples: list[Sample]) -> References:
        """The latest nights that were not worse, and the accepted level. Neither reaches behind an accepted drop.

        The first shows a sudden drop, also from a recent high. The second shows a slide, which the first follows.
        """
        models, first = _all_spellings(sample.model for sample in samples), last_accepted(self._engine, sweep, "drop")
        usual = [each for each, role in self._roles.items() if first <= each < sweep.id and role != "worse"]
        ids = recent_sweep_ids(self._engine, DEFAULT_HISTORY, models=models, among=usual)
        past: dict[Reference, list[Sample]] = {"history": self._load(ids, models)}
        if len(ids) == DEFAULT_HISTORY:
            past["history"][:0] = self._last_scored(samples, past["history"], [each for each in usual if each < ids[0]])
        if usual and ids != usual and (level := self._level(samples, usual, models, past["history"])):
            past["accepted"] = level
        return self._references(samples, ids, past, self._load([first], models) if first else [])

    def _references(
        self, samples: list[Sample], ids: list[int], past: dict[Reference, list[Sample]], accepted: list[Sample]
    ) -> References:
        pairs = {kind: against(samples, before) for kind, before in past.items()}
        return References([find_sweep(self._engine, each) for each in ids], past, pairs, accepted)

    def _load(self, sweep_ids: list[int], models: tuple[str, ...]) -> list[Sample]:
        return [sample for sweep_id in sweep_ids for sample in self._samples_of(sweep_id, models)]

    def _last_scored(self, samples: list[Sample], known: list[Sample], older: list[int]) -> list[Sample]:
        """For each cell that the recent sweeps did not score, the last that did, so that partial runs hide no drop."""
        without = {cell_key(each) for each in samples} - {cell_key(each) for each in known if each.scored}
        if not without:
            return []
        seen = scored_cells(self._engine, older, list({key[-1] for key in without}))
        last = {(canonical(row.model), *row[1:4]): row.last for row in sorted(seen, key=lambda row: row.last)}
        found = self._load(sorted({last[key] for key in without if key in last}), _all_spellings(k[0] for k in without))
        return [each for each in found if cell_key(each) in without and last.get(cell_key(each)) == each.cell.sweep_id]

    def _first_scored(self, keys: set[CellKey], nights: list[int]) -> dict[CellKey, int]:
        """Most cells are there from the start, so the long rest of the history is searched only for the others."""
        found: dict[CellKey, int] = {}
        for part in (nights[:DEFAULT_HISTORY], nights[DEFAULT_HISTORY:]):
            if part and (left := keys - found.keys()):
                rows = sorted(scored_cells(self._engine, part), key=lambda row: -row.first)
                found |= {key: row.first for row in rows if (key := (canonical(row.model), *row[1:4])) in left}
        return found

    def _level(
        self, samples: list[Sample], usual: list[int], models: tuple[str, ...], recent: list[Sample]
    ) -> list[Sample]:
        """Each cell's first seven nights or, if its model did better in them, the seven from a night that rose.

        Empty if that is the recent history itself.
        """
        starts = self._first_scored({cell_key(sample) for sample in samples if sample.scored}, usual)
        wanted = starts.keys()

        def window(start: int) -> list[Sample]:
            nights = [each for each in usual if each >= start]
            ids = recent_sweep_ids(self._engine, DEFAULT_HISTORY, models=models, among=nights, earliest=True)
            return [each for each in self._load(ids, models) if each.scored and cell_key(each) in wanted]

        level = _by_cell(
            each
            for start in {starts[key] for key in wanted}
            for each in window(start)
            if starts[cell_key(each)] == start
        )
        for night in (each for each in usual if self._roles[each] == "better"):
            later, gains = _by_cell(window(night)), defaultdict(list)
            for key in later.keys() & level.keys():
                gains[key[:3]].append(_rate(later[key]) - _rate(level[key]))
            risen = {subject for subject, own in gains.items() if fmean(own) > 0}
            level |= {key: own for key, own in later.items() if key[:3] in risen}
        found = [each for own in level.values() for each in own]
        same = {each.cell.id for each in found} == {e.cell.id for e in recent if e.scored and cell_key(e) in wanted}
        return [] if same else found


def _by_cell(samples: Iterable[Sample]) -> dict[CellKey, list[Sample]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[cell_key(sample)].append(sample)
    return groups


def _rate(samples: list[Sample]) -> float:
    return sum(sample.passed for sample in samples) / sum(len(sample.scored) for sample in samples)


def _read_samples(engine: Engine, sweep_id: int, models: tuple[str, ...]) -> list[Sample]:
    return load_samples(engine, find_sweep(engine, sweep_id), read_cells(engine, [sweep_id], models), measures=False)


def _all_spellings(models: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({spelling for model in models for spelling in spellings(model)}))


def against(samples: list[Sample], earlier: list[Sample]) -> list[list[Pair]]:
    """Each sample with all that was scored in its cell before, on whatever digest: a new digest is what we look for."""
    before = _by_cell(sample for sample in earlier if sample.scored)
    serving: dict[tuple[str, str | None], set[Origin]] = defaultdict(set)
    for sample in samples:
        serving[sample.model, sample.cell.target].add(sample.origin)
    groups = defaultdict(list)
    for sample in samples:
        # In a mixed fleet, the other hosts' digests and servers are not this one's past.
        elsewhere = serving[sample.model, sample.cell.target] - {sample.origin}
        past = _most_alike(sample, before[cell_key(sample)])
        past = [each for each in past if each.decide is None] or past  # one stopped cell would blunt the whole test
        if sample.scored and past:
            groups[sample.subject_key].append(Pair([s for s in past if s.origin not in elsewhere] or past, sample))
    return list(groups.values())


def _most_alike(sample: Sample, past: list[Sample]) -> list[Sample]:
    """Those that were measured as this one was or, if none was, as the latest of them was. Never a mixture."""
    for way in _WAYS:
        past = [each for each in past if way(each) == way(sample)] or [e for e in past if way(e) == way(past[-1])]
    return past
