"""All that a page or an export can show of one sweep. Each part is worked out when it is first asked for."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from sqlalchemy import Engine

from toolsoak.choose.grid import grid_verdict
from toolsoak.choose.next_steps import Advisor
from toolsoak.choose.search import search_verdict
from toolsoak.choose.verdict import Ruling, SweepVerdict
from toolsoak.errors import InputError, NotFoundError
from toolsoak.report.cells import sweep_report
from toolsoak.report.checked_passes import CheckedPasses, checked_passes
from toolsoak.report.samples import EVERYTHING, Selection, require_whole_trials
from toolsoak.report.shapes import SweepReport
from toolsoak.search.models import count_changes
from toolsoak.search.spec import Goal
from toolsoak.store.browse import Result, TrialFilter, list_results, results_by_id
from toolsoak.store.questions import linked_trials, scored_trials
from toolsoak.store.results import read_variant_definitions
from toolsoak.store.scenarios import load_scenario, pruned_in
from toolsoak.store.sweeps import Sweep
from toolsoak.store.variants import variant_of_cell
from toolsoak.sweep.placement import Placement
from toolsoak.sweep.spec import SweepSpec
from toolsoak.variants.variant import parse_variant


class SweepFindings:
    def __init__(
        self, engine: Engine, sweep: Sweep, only: Selection = EVERYTHING, min_reliability: float | None = None
    ) -> None:
        self._engine, self._sweep, self._only, self._min_reliability = engine, sweep, only, min_reliability

    @property
    def probed(self) -> bool:
        return self._sweep.probes

    @cached_property
    def report(self) -> SweepReport:
        return sweep_report(self._engine, self._sweep, self._only)

    @property
    def goal(self) -> Goal:
        return self._sweep.goal

    @cached_property
    def checked_passes(self) -> list[CheckedPasses]:
        return checked_passes(self._engine, self._sweep.id)

    @cached_property
    def verdict(self) -> SweepVerdict | None:
        """At the reliability that the reader chose. None for probes, and for a grid with nothing scored."""
        has_one = self._sweep.search or (not self.probed and any(each.scored for each in self.report.models))
        return self.decide(self._min_reliability) if has_one else None

    def decide(self, min_reliability: float | None = None, max_memory: int | None = None) -> SweepVerdict:
        """For the sweep's own goal, except in what is given."""
        engine, sweep, selected = self._engine, self._sweep, self._only.narrows
        require_whole_trials(sweep)
        if min_reliability is not None and not 0 < min_reliability < 1:
            raise InputError("The reliability must lie between 0 and 1, such as 0.9.", "min_reliability")
        goal = self.goal
        goal = replace(goal, reliability=min_reliability or goal.reliability, max_memory=max_memory or goal.max_memory)
        if sweep.search:
            verdict = search_verdict(engine, sweep, sweep.search, goal, self.report, selected=selected)
        else:
            names = {cell.variant_hash: cell.variant for cell in self.report.cells}
            changes = {names[key]: count_changes(each) for key, each in read_variant_definitions(engine, names).items()}
            verdict = grid_verdict(self.report, sweep_report(engine, sweep) if selected else self.report, goal, changes)
        if choice := verdict.choice:
            cell = next(cell for cell in self.report.cells if cell.variant == choice.variant)
            verdict.deployable = variant_of_cell(engine, cell.cell_id).deployable
            urls = {each.name: each.url for each in Placement.of(sweep).addresses}
            verdict.server = sweep.server and urls.get(choice.target, sweep.server)
        if verdict.in_doubt:
            verdict.open_questions = len(self._questions_of(verdict.in_doubt))
        verdict.next_steps = Advisor(sweep, verdict, self.report, self._would_change).next_steps()
        return verdict

    def require_search(self) -> None:
        if not self._sweep.search:
            raise NotFoundError(f"Sweep {self._sweep.id} is not a search. `toolsoak find` starts one.", "sweep")

    def _questions_of(self, rulings: list[Ruling]) -> list[str]:
        """The open ones that those candidates' trials hang on."""
        wanted = {(each.model, each.target, each.variant) for each in rulings}
        with self._engine.connect() as connection:
            scored = scored_trials(connection, self._sweep.id)
            waiting = linked_trials(connection, self._sweep.id, only_open=True)
        own = {key for key, trial in scored.items() if (trial.model, trial.target, trial.variant) in wanted}
        return [key for key, trial_ids in waiting.items() if not own.isdisjoint(trial_ids)]

    def _would_change(self, remedy: str) -> bool:
        """Whether it changes anything in a scenario that was failed."""
        failed = {cell.scenario_hash for cell in self.report.cells if cell.passed < cell.trials}
        overrides = SweepSpec.from_stored(self._sweep.spec).overrides
        with self._engine.connect() as connection:
            hashes = sorted(failed - pruned_in(self._engine, self._sweep.id))
            return any(not parse_variant(remedy).no_effect(load_scenario(connection, key), overrides) for key in hashes)

    def examples(self, trial_ids: list[int]) -> dict[int, Result]:
        return results_by_id(self._engine, trial_ids)

    def trials(self, batch: int = 1000) -> Iterator[list[Result]]:
        """Every finished trial, a batch at a time. No connection is held while the reader is busy."""
        if self._only.narrows:
            raise InputError(
                "This format holds the whole sweep. Leave out -m, -s and --variant, or use `toolsoak sql`."
            )
        return self._batches(batch)

    def _batches(self, size: int) -> Iterator[list[Result]]:
        after = None
        while results := list_results(self._engine, TrialFilter(sweep_id=self._sweep.id), size, after=after):
            yield results
            after = results[-1].trial_id
