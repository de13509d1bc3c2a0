"""What would help most when no model qualifies, or a smaller one still may. Each step is a whole command."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import floor, inf

from toolsoak.choose.verdict import NextStep, Ruling, SweepVerdict
from toolsoak.outcome import ERRORS, Outcome
from toolsoak.report.shapes import Cell, SweepReport
from toolsoak.search.remedies import NO_THINKING, remedies_for
from toolsoak.store.sweeps import Sweep
from toolsoak.variants.variant import BASELINE

_WITHIN_A_REMEDY = 0.15
"""A model that is further than this from the goal more likely needs a larger one than a remedy."""
_FEWEST_FAILURES = 3
"""Before a test that nothing has passed is suspected."""
_LARGER_MODELS = {"qwen3:4b": (4.0, 2.5), "qwen3:8b": (8.2, 5.2), "qwen3:14b": (14.8, 9.3), "qwen3:32b": (32.8, 20)}
"""In Ollama's library, with their parameters and bytes in thousands of millions. All support tools."""
_LARGER_BY = 1.3


@dataclass(frozen=True)
class Advisor:
    sweep: Sweep
    verdict: SweepVerdict
    report: SweepReport
    would_change: Callable[[str], bool]
    """Whether the remedy of that name changes anything in the sweep's scenarios."""

    def next_steps(self) -> list[NextStep]:
        verdict = self.verdict
        if verdict.search and verdict.search.state == "searching":
            return []
        on_course = [*self._answers(), *self._unfinished()]
        return [*on_course, *self._unmeasured(), *([] if verdict.choice or on_course else self._other_ways())]

    def _find(self, *options: object, reliability: float | None = None) -> list[object]:
        """A new search of the same scenarios, settings and servers, for the reader's goal."""
        goal, search = self.verdict.goal, self.verdict.search
        command = ["find", "--from", self.sweep.id, "--reliability", f"{reliability or goal.reliability:.10g}"]
        if goal.max_memory and not (search and search.goal.max_memory == goal.max_memory):
            command += ["--max-memory", f"{goal.max_memory}B"]
        return [*command, *options]

    def _answers(self) -> Iterator[NextStep]:
        if count := self.verdict.open_questions:
            yield NextStep("answer", ["review", self.sweep.id], self.verdict.in_doubt[0], figure=count)

    def _unfinished(self) -> Iterator[NextStep]:
        verdict, search, resume = self.verdict, self.verdict.search, ["resume", self.sweep.id]
        unproven = [each for each in verdict.smaller if each.status == "too_few_trials"]
        if search and search.goal != verdict.goal:
            if not verdict.choice:
                yield NextStep("find", self._find())
        elif search and search.state == "stopped":
            yield NextStep("resume", resume, search.leader)
        elif search and search.state == "out_of_budget":
            more = f"{search.trials + max(search.trials // 2, 2 * (search.trials_left or 0))}"
            if seconds := search.budget.seconds:
                more = f"{int((seconds + max(seconds / 2, 2 * (search.seconds_left or 0))) / 60) + 1}m"
            yield NextStep("budget", [*resume, "--budget", more], search.leader)
        elif search and unproven and search.goal.most_repetitions:
            yield NextStep("repetitions", [*resume, "-n", 4 * search.goal.most_repetitions], unproven[0])
        elif not search and unproven:
            ruling = next((each for each in unproven if each.repetitions_needed), None)
            if ruling and not self.sweep.decide:
                stands_in = any(each.variant == ruling.variant for each in self.report.skipped)
                only = ["-m", ruling.model, "--variant", ruling.variant, *["--variant", BASELINE] * stands_in]
                yield NextStep("repetitions", [*resume, "-n", ruling.repetitions_needed, *only], ruling)
            elif ruling or self.sweep.decide or any((each.rate or 0) >= verdict.goal.reliability for each in unproven):
                yield NextStep("find", self._find(), ruling)

    def _unmeasured(self) -> Iterator[NextStep]:
        """For the smallest model that something other than its own failures kept from a verdict."""
        for ruling in (each for each in self.verdict.smaller if each.status == "unmeasured"):
            outcome, only = ruling.gap.outcome, ["-m", ruling.model]
            if ruling.cause == "identical":
                yield NextStep("temperature", self._find("--temperature", 0.7), ruling)
            elif ruling.cause == "variant_not_run":
                command = self._find("--variant", ruling.variant, "--variant", BASELINE)
                yield NextStep("baseline", command, ruling, ruling.gap.scenarios)
            elif outcome is Outcome.CONTEXT_OVERFLOW:
                used = (cell.survival.context_available for cell in self.report.cells if cell.survival)
                context = 2 * max([self.sweep.spec.get("context") or 8_192, *filter(None, used)])
                yield NextStep("context", self._find(*only, "--context", context), ruling)
            elif outcome in ERRORS or ruling.cause == "unjudged" or (ruling.cause == "unscored" and not outcome):
                yield NextStep("retry_errors", ["resume", self.sweep.id, "--retry-errors"], ruling)
            else:
                continue
            return

    def _other_ways(self) -> list[NextStep]:
        nearest, goal = self.verdict.nearest, self.verdict.goal
        if nearest is None or nearest.rate is None or any(each.cause == "identical" for each in self.verdict.best):
            return []
        rate = nearest.rate if goal.overall or not nearest.worst else nearest.worst.passed / nearest.worst.scored
        tests, remedy, larger = self._tests(nearest), self._remedy(nearest), self._larger()
        ways = [remedy, larger] if goal.reliability - nearest.rate <= _WITHIN_A_REMEDY else [larger, remedy]
        ways.append(self._lower_goal(nearest, rate))
        # A wrong test comes first if it may be all that stands in the way.
        own = (cell for cell in self.report.cells if (cell.model, cell.variant) == (nearest.model, nearest.variant))
        rest = [cell for cell in own if tests and cell.scored and cell.scenario not in tests.names]
        explains = rest and sum(c.passed + c.undecided for c in rest) >= goal.reliability * sum(c.scored for c in rest)
        return [step for step in ([tests, *ways] if explains else [*ways, tests]) if step]

    def _tests(self, nearest: Ruling) -> NextStep | None:
        """Those that everything failed, with their share of the weights."""
        by_scenario: dict[str, list[Cell]] = defaultdict(list)
        for cell in self.report.cells:
            by_scenario[cell.scenario].append(cell)
        failed = [
            cells
            for cells in by_scenario.values()
            if sum(cell.scored for cell in cells) >= _FEWEST_FAILURES
            and not any(cell.passed or cell.undecided for cell in cells)
        ]
        if not failed:
            return None
        failed.sort(key=lambda cells: -cells[0].weight)
        share = sum(cells[0].weight for cells in failed) / sum(cells[0].weight for cells in by_scenario.values())
        shown = max((cell for cell in failed[0] if cell.scored), key=lambda cell: cell.model == nearest.model)
        return NextStep(
            "tests", ["show", shown.example_trial], names=[cells[0].scenario for cells in failed], figure=share
        )

    def _remedy(self, nearest: Ruling) -> NextStep | None:
        tried = {each.variant for each in self.verdict.rulings if each.model == nearest.model}
        votes: Counter[str] = Counter()
        for failure, count in nearest.failures.items():
            votes.update(dict.fromkeys(remedies_for(*failure), count))
        untried = (name for name, _ in votes.most_common() if name not in tried)
        useful = (name for name in untried if (name != NO_THINKING or nearest.facts.thinks) and self.would_change(name))
        name = next(useful, None)
        return NextStep("remedy", self._find("-m", nearest.model, "--variant", name), nearest, [name]) if name else None

    def _larger(self) -> NextStep | None:
        """One that a server has already, or else one to pull."""
        ran, search = [each for each in self.verdict.best if each.total.scored], self.sweep.search
        least = _LARGER_BY * max(each.size_bytes or 0 for each in ran)
        most = self.verdict.goal.max_memory or inf
        installed = [
            each
            for each in (search.other_models if search else ())
            if least and least <= (each.size_bytes or 0) <= most and each.supports_tools is not False
        ]
        if installed:
            name = min(installed, key=lambda each: each.size_bytes or 0).model
            return NextStep("larger", self._find("-m", name), names=[name])
        parameters = _LARGER_BY * max(each.parameters or 0 for each in ran)
        if not (self.sweep.server and least and all(each.subject.backend == "ollama" for each in ran)):
            return None
        for name, (count, size) in _LARGER_MODELS.items():
            if count * 1e9 >= parameters and least <= size * 1e9 <= most:
                return NextStep("larger", self._find("-m", name, "--pull"), names=[name])
        return None

    def _lower_goal(self, nearest: Ruling, rate: float) -> NextStep | None:
        """One that the stored trials prove, if that is near enough, or else one that a search is likely to."""
        likely = floor(20 * (rate - (1 - rate) / 3)) / 20
        proved = floor(100 * (nearest.lower_bound or 0)) / 100
        if 0.5 <= proved < self.verdict.goal.reliability and proved >= likely:
            return NextStep("lower_goal", ["recommend", self.sweep.id, "--reliability", proved], nearest, figure=proved)
        if 0.5 <= likely < self.verdict.goal.reliability:
            return NextStep("lower_goal", self._find("-m", nearest.model, reliability=likely), nearest, figure=likely)
        return None
