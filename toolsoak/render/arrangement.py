"""A sweep's report, arranged as its page and its Markdown show it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from toolsoak.render.geometry import Axis, apart
from toolsoak.render.recommendation import Candidate
from toolsoak.render.wording import ranked_names
from toolsoak.report.kinds import UNTAGGED
from toolsoak.report.names import subject_names
from toolsoak.report.shapes import Cell, ModelSummary, ProbeCurve, Subject, SweepReport


@dataclass
class HeatRow:
    """One scenario under one variant on one target. A model has several cells if it met several digests or servers."""

    scenario: str
    variant: str
    target: str | None
    cells: dict[str, list[Cell]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """By model, why the variant changes nothing here."""

    @property
    def calls_only(self) -> bool:
        return any(cell.calls_only for cell in self.cells_of())

    @property
    def fails(self) -> bool:
        return any(cell.commonest_failure for cell in self.cells_of())

    @property
    def tags(self) -> list[str]:
        return next((cell.tags for cell in self.cells_of()), [])

    @property
    def weight(self) -> float:
        return next((cell.weight for cell in self.cells_of()), 1)

    def cells_of(self, model: str | None = None) -> list[Cell]:
        """One model's, or everyone's."""
        return self.cells.get(model, []) if model else [cell for cells in self.cells.values() for cell in cells]


Order = Literal["worst", "weight", "name", "sweep"]
ORDERS: dict[Order, str] = {
    "worst": "Worst first",
    "weight": "Most frequent first",
    "name": "By name",
    "sweep": "As run",
}
LONG_GRID = 12
"""A grid with more rows is folded, and starts with its worst."""


@dataclass(frozen=True)
class GridView:
    """Which rows of the grid a reader asked for, and in which order."""

    sort: Order | None = None
    model: str | None = None
    """The one whose failures count. None is every model."""
    tag: str | None = None
    failures: bool = False

    def order(self, rows: int) -> Order:
        return self.sort or ("worst" if rows > LONG_GRID else "sweep")

    def of(self, rows: list[HeatRow]) -> list[HeatRow]:
        order = self.order(len(rows))
        if self.tag:
            rows = [row for row in rows if self.tag in (row.tags or [UNTAGGED])]
        if self.failures:
            rows = [row for row in rows if any(cell.commonest_failure for cell in row.cells_of(self.model))]
        match order:
            case "worst":
                return sorted(rows, key=lambda row: (*_rates(row.cells_of(self.model)), -row.weight))
            case "weight":
                return sorted(rows, key=lambda row: -row.weight)
            case "name":
                return sorted(rows, key=lambda row: row.scenario)
        return rows


def _rates(cells: list[Cell]) -> tuple[float, float]:
    """The high end first, so that failures come before undecided trials. With nothing scored, it sorts last."""
    if not (scored := sum(cell.scored for cell in cells)):
        return 2, 2
    passed = sum(cell.passed for cell in cells)
    return (passed + sum(cell.undecided for cell in cells)) / scored, passed / scored


def heat_columns(report: SweepReport) -> list[str]:
    """The models, most reliable first."""
    return list(dict.fromkeys([each.model for each in report.models] + [each.model for each in report.skipped]))


def heat_rows(report: SweepReport) -> list[HeatRow]:
    """In the sweep's own order, with a scenario's variants and targets together."""
    by_scenario: dict[str, dict[tuple[str, str | None], HeatRow]] = defaultdict(dict)

    def row(scenario: str, variant: str, target: str | None) -> HeatRow:
        if (variant, target) not in (own := by_scenario[scenario]):
            own[variant, target] = HeatRow(scenario, variant, target)
        return own[variant, target]

    for cell in report.cells:
        row(cell.scenario, cell.variant, cell.target).cells.setdefault(cell.model, []).append(cell)
    for skipped in report.skipped:
        row(skipped.scenario, skipped.variant, skipped.target).skipped[skipped.model] = skipped.reason
    return [each for rows in by_scenario.values() for each in rows.values()]


def all_cells(report: SweepReport) -> list[Cell]:
    """Those of whole trials, or in a sweep of --probe those of its steps."""
    return [*report.cells, *(step for curve in report.probes for step in curve.steps)]


def probes_by_scenario(report: SweepReport) -> dict[str, list[tuple[str, ProbeCurve]]]:
    found = defaultdict(list)
    for name, curve in zip(subject_names(report.probes), report.probes, strict=True):
        found[curve.scenario].append((name, curve))
    return found


def curves(rows: list[HeatRow], models: list[str]) -> dict[str, list[tuple[str, Cell]]]:
    """By scenario, the named cells that have a survival curve. The longest chain comes first."""
    found = defaultdict(list)
    lengths = {}
    for model in models:
        for cell in (cell for row in rows for cell in row.cells.get(model, [])):
            if cell.survival and cell.survival.steps[0].rate is not None:
                found[cell.scenario].append(cell)
                lengths[cell.scenario] = cell.survival.expected_calls
    longest_first = sorted(found, key=lambda scenario: -lengths[scenario])
    return {name: list(zip(subject_names(found[name]), found[name], strict=True)) for name in longest_first}


@dataclass(frozen=True)
class RankedModel:
    rank: int
    name: str
    summary: ModelSummary
    weakest: Cell | None
    """The cell that best shows why not to trust it."""
    candidate: Candidate | None
    """What `recommend` says of it."""


def standings(report: SweepReport, candidates: Sequence[Candidate] = ()) -> list[RankedModel]:
    judged = {_subject(candidate): candidate for candidate in candidates}
    named = zip(ranked_names(report.models), report.models, strict=True)
    return [
        RankedModel(rank, name, model, _weakest(report, model), judged.get(_subject(model)))
        for rank, (name, model) in enumerate(named, 1)
    ]


def _subject(subject: Subject) -> tuple[str | None, ...]:
    return tuple(getattr(subject, name) for name in Subject.model_fields)


def _weakest(report: SweepReport, model: ModelSummary) -> Cell | None:
    shown = [cell for index in model.cell_indexes if (cell := report.cells[index]).example_trial]
    return next((cell for cell in shown if cell.scenario == model.worst_scenario), shown[0] if shown else None)


@dataclass(frozen=True)
class SizeChart:
    by_parameters: bool
    """Otherwise by the weights' bytes, which more servers tell."""
    axis: Axis
    points: list[tuple[float, RankedModel]]


def size_chart(ranked: list[RankedModel]) -> SizeChart | None:
    """Each model with its best variant. None unless two of the scored ones differ in size."""
    best: dict[tuple[str | None, ...], RankedModel] = {}
    for each in ranked:  # most reliable first
        if each.summary.rate is not None:
            best.setdefault((each.summary.model, each.summary.target, each.summary.model_digest), each)
    scored = list(best.values())
    parameters = [(each.summary.parameters, each) for each in scored if each.summary.parameters]
    weights = [(each.summary.size_bytes, each) for each in scored if each.summary.size_bytes]
    known = max(parameters, weights, key=len)
    sizes = [size for size, _ in known]
    if len(set(sizes)) < 2:
        return None
    axis = Axis.around(sizes)
    places = apart((axis.at(size), each.summary.rate or 0) for size, each in known)
    return SizeChart(known is parameters, axis, [(x, each) for x, (_, each) in zip(places, known, strict=True)])
