"""The verdict on a grid, whose cells each ran their own repetitions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import floor

from toolsoak.choose.verdict import (
    STATUS_OF_EXCLUSION,
    Cause,
    Gap,
    Passes,
    Ruling,
    Status,
    SweepVerdict,
    Traffic,
    choose_among,
    rule_out_harmful,
    traffic_bound,
    trials_needed,
)
from toolsoak.outcome import Outcome
from toolsoak.report.shapes import Cell, ModelSummary, Subject, SweepReport
from toolsoak.search.harm import Writes
from toolsoak.search.models import ModelFacts, exclusion
from toolsoak.search.spec import Goal
from toolsoak.stats.distributions import ALPHA
from toolsoak.stats.intervals import Interval, exact_bounds
from toolsoak.stats.sequential import anytime_interval
from toolsoak.variants.variant import BASELINE

_MOST_UNSCORED = 0.2
"""The share of trials that may be unscored, however low the reliability asked for."""

_exact_bounds = lru_cache(maxsize=4096)(exact_bounds)


def grid_verdict(report: SweepReport, whole: SweepReport, goal: Goal, changes: Mapping[str, int]) -> SweepVerdict:
    """`report` may be of a selection from `whole`. `changes` says how much each variant asks, by its name.

    Whoever selects has seen all the results, so the bounds stay corrected for the whole sweep.
    """
    contenders = _contenders(whole, goal)
    aside = {cell.scenario for cell in whole.cells if Outcome.SET_ASIDE in cell.outcomes}
    scenarios = {each.scenario for each in report.cells} | {each.scenario for each in report.skipped}
    rule = _GridRule(report, goal, ALPHA / max(1, contenders), scenarios - aside)
    rulings = [rule.ruling_of(model, changes.get(model.variant, 0)) for model in report.models]
    # A selection cannot hide the baseline that shows the harm.
    of_whole = _GridRule(whole, goal, rule.alpha, rule.scenarios)
    rule_out_harmful(rulings, rulings if report is whole else (of_whole.ruling_of(model, 0) for model in whole.models))
    return SweepVerdict(
        report.sweep_id,
        goal,
        rulings,
        *choose_among(rulings),
        contenders=contenders,
        scenarios=len(rule.scenarios),
        selected=report is not whole,
        hidden_contenders=contenders - _contenders(report, goal),
        left_out=sorted({cell.scenario for cell in whole.cells} - {cell.scenario for cell in report.cells}),
    )


def _facts(model: ModelSummary) -> ModelFacts:
    return ModelFacts(model.size_bytes, model.parameters, model.memory_bytes, model.supports_tools)


def _contenders(report: SweepReport, goal: Goal) -> int:
    """One that is excluded whatever its trials show costs the others no correction."""
    return sum(bool(model.scored) and not exclusion(_facts(model), goal.max_memory) for model in report.models)


def _passes(of: Cell | ModelSummary) -> Passes:
    scenario = of.scenario if isinstance(of, Cell) else None
    return Passes(scenario, of.passed, of.undecided, of.scored, of.commonest_failure, of.rate_with_sound_server)


def _writes(cell: Cell) -> Writes:
    return Writes(cell.unwanted_write_trials, cell.scored - cell.scored_overflows - cell.writes_unknown)


@dataclass(frozen=True)
class _GridRule:
    report: SweepReport
    goal: Goal
    alpha: float
    scenarios: set[str]

    def ruling_of(self, model: ModelSummary, changes: int) -> Ruling:
        own = (self.report.cells[index] for index in model.cell_indexes)
        ran = [cell for cell in own if cell.scenario in self.scenarios]
        cells = [cell for cell in ran if cell.scored]
        ruling = Ruling(
            Subject(**model.model_dump(include=set(Subject.model_fields))),
            "unmeasured",
            facts=_facts(model),
            changes=changes,
            total=_passes(model),
            rate=model.rate,
            rate_high=model.rate_high,
            failures=_failures(ran),
            writes={cell.scenario: _writes(cell) for cell in cells},
            alpha=self.alpha,
            identical_repeats=() if self.goal.overall else model.identical_repeats,
            seconds_p50=model.seconds_p50,
            slots=model.slots,
        )
        if cells:
            ruling.worst = _passes(min(cells, key=lambda cell: (cell.rate_high, cell.rate, cell.scored)))
            ruling.lower_bound = self._bounds(cells, [cell.passed for cell in cells]).low
            ruling.closeness = ruling.lower_bound, model.rate or 0
            ruling.traffic = self._traffic(ruling, model, cells)
        excluded = exclusion(ruling.facts, self.goal.max_memory)
        if excluded and (cells or excluded != "no_size"):
            ruling.status, ruling.cause = STATUS_OF_EXCLUSION[excluded], excluded
        else:
            ruling.status, ruling.cause, ruling.gap = self._status(ruling, cells, ran)
        if ruling.status == "too_few_trials" and ruling.worst and not self.goal.overall:
            rate = min(cell.rate or 0 for cell in cells)
            most = max(cell.scored for cell in cells)
            ruling.repetitions_needed = trials_needed(rate, most, self.goal.reliability, self.alpha)
        return ruling

    def _status(self, ruling: Ruling, cells: Sequence[Cell], ran: Sequence[Cell]) -> tuple[Status, Cause, Gap]:
        """A proof goes by the low end of undecided trials, and only the high end rules a model out."""
        goal, decide = self.goal.reliability, self.report.decide
        missing = self.scenarios - {cell.scenario for cell in cells}
        at_best = [cell.passed + cell.undecided for cell in cells]
        stopped_under = decide and decide <= goal and any(cell.decision == "below" for cell in cells)
        has_bounds = cells and not (missing and self.goal.overall)
        if has_bounds and (stopped_under or self._bounds(cells, at_best).high < goal):
            return "unreliable", "rate", Gap()
        if missing or not cells:
            cause: Cause = "variant_not_run" if missing and missing == self._left_out(ruling.subject) else "not_scored"
            unscored = (each for cell in ran if not cell.scored for each in cell.outcomes)
            return "unmeasured", cause, Gap(sorted(missing), outcome=next(unscored, None))
        # The trials that were not scored may be just those that would have failed.
        patchiest = max(cells, key=lambda cell: cell.unscored / cell.trials)
        counted = cells if self.goal.overall else [patchiest]
        unscored_share = sum(cell.weight * cell.unscored / cell.trials for cell in counted)
        if unscored_share > min(1 - goal, _MOST_UNSCORED) * sum(cell.weight for cell in counted):
            outcome = next(each for each in patchiest.outcomes if not each.scored)
            return "unmeasured", "unscored", Gap([patchiest.scenario], sum(c.unscored for c in counted), outcome)
        if len(self.report.judges) > 1:
            return "unmeasured", "mixed", Gap()
        # The judge might take away every pass that it has not read.
        if self._bounds(cells, [cell.passed - cell.unjudged for cell in cells]).low >= goal:
            return ("unmeasured", "identical", Gap()) if ruling.identical_repeats else ("qualifies", "rate", Gap())
        if unjudged := next((cell for cell in cells if cell.unjudged), None):
            return "unmeasured", "unjudged", Gap([unjudged.scenario], unjudged.unjudged)
        return "undecided" if self._bounds(cells, at_best).low >= goal else "too_few_trials", "rate", Gap()

    def _bounds(self, cells: Sequence[Cell], passes: Sequence[int]) -> Interval:
        """Of the weakest scenario's rate, which needs no correction across scenarios, or of the mean by weight."""
        pairs = list(zip(passes, cells, strict=True))
        if self.goal.overall:
            # As if each trial weighed as much as the heaviest. A failure that was not scored must not flatter it.
            total = sum(cell.weight for cell in cells)
            trials = floor(round(total / max(cell.weight / cell.trials for cell in cells), 6))
            low = sum(cell.weight * passed / cell.trials for passed, cell in pairs) / total
            high = low + sum(cell.weight * cell.unscored / cell.trials for cell in cells) / total
            fewest, most = floor(round(low * trials, 6)), trials - floor(round((1 - high) * trials, 6))
            return Interval(_exact_bounds(fewest, trials, self.alpha).low, _exact_bounds(most, trials, self.alpha).high)
        if decide := self.report.decide:
            each = [anytime_interval(passed, cell.scored, decide, self.alpha) for passed, cell in pairs]
        else:
            each = [_exact_bounds(passed, cell.scored, self.alpha) for passed, cell in pairs]
        return Interval(*map(min, zip(*each, strict=True)))

    def _traffic(self, ruling: Ruling, model: ModelSummary, cells: Sequence[Cell]) -> Traffic | None:
        if not self.goal.overall:
            return Traffic(model.low) if model.low is not None and len(cells) > 1 else None
        # Each logged turn counts once. A test that ran less often than it was logged leaves fewer.
        total = sum(cell.weight for cell in cells)
        turns = max(1, floor(round(total / max(max(1, cell.weight / cell.trials) for cell in cells), 6)))
        return traffic_bound(floor(round((model.rate or 0) * turns, 6)), turns, ruling, self.goal.reliability)

    def _left_out(self, subject: Subject) -> set[str]:
        """The scenarios in which its variant changes nothing, and no baseline ran to stand in."""
        with_baseline = {cell.scenario for cell in self.report.cells if cell.variant == BASELINE}
        own = (each for each in self.report.skipped if (each.variant, each.target) == (subject.variant, subject.target))
        return {each.scenario for each in own} - with_baseline


def _failures(cells: Sequence[Cell]) -> Counter[tuple[Outcome, int | None]]:
    found: Counter[tuple[Outcome, int | None]] = Counter()
    for cell in cells:
        step = cell.survival.break_step if cell.survival else None
        found.update({(outcome, step): count for outcome, count in cell.outcomes.items() if outcome != Outcome.PASS})
    return found
