"""All that a page or an export can show of one sweep. Each part is worked out when it is first asked for."""

from collections.abc import Iterator
from functools import cached_property

from sqlalchemy import Engine

from toolsoak.choose.recommend import recommend
from toolsoak.choose.recommendation import Recommendation
from toolsoak.choose.search import search_report
from toolsoak.errors import InputError
from toolsoak.report.cells import sweep_report
from toolsoak.report.samples import EVERYTHING, Selection, require_whole_trials
from toolsoak.report.shapes import SweepReport
from toolsoak.search.goal import DEFAULT_RELIABILITY
from toolsoak.store.browse import Result, TrialFilter, list_results, results_by_id
from toolsoak.store.search_results import search_of
from toolsoak.store.sweeps import Sweep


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

    @cached_property
    def verdict(self) -> Recommendation | None:
        """At the reliability that the reader chose. None for probes, and for a grid with nothing scored."""
        has_one = search_of(self._sweep) or (not self.probed and any(each.scored for each in self.report.models))
        return self.recommendation(self._min_reliability) if has_one else None

    def recommendation(self, min_reliability: float | None = None, max_memory: int | None = None) -> Recommendation:
        """For the rate of the sweep's search or --decide, or the default one, unless a reliability is given."""
        if search_of(self._sweep):
            selected = self._only.narrows
            return search_report(self._engine, self._sweep, self.report, min_reliability, max_memory, selected=selected)
        require_whole_trials(self._sweep)
        if min_reliability is None:
            min_reliability = self._sweep.decide or DEFAULT_RELIABILITY
        whole = sweep_report(self._engine, self._sweep) if self._only.narrows else None
        return recommend(self.report, min_reliability, max_memory, whole)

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
