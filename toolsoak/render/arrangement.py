"""A sweep's report, arranged as its page and its Markdown show it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from toolsoak.choose.recommendation import Candidate
from toolsoak.render.geometry import Axis, apart
from toolsoak.render.wording import ranked_names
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
        return any(cell.calls_only for cells in self.cells.values() for cell in cells)


def heat_columns(report: SweepReport) -> list[str]:
    """The models, most reliable first."""
    return list(dict.fromkeys([each.model for each in report.models] + [each.model for each in report.skipped]))


def heat_rows(report: SweepReport) -> list[HeatRow]:
    """In the sweep's own order, with a scenario's variants and targets together."""
    by_scenario: dict[str, dict[tuple[str, str | None], HeatRow]] = defaultdict(dict)

    def row(scenario: str, variant: str, target: str | None) -> HeatRow:
        return by_scenario[scenario].setdefault((variant, target), HeatRow(scenario, variant, target))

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
    """What `recommend` says of it. Only a model's best variant is a candidate."""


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
    scored = [each for each in ranked if each.candidate and each.summary.rate is not None]
    parameters = [(each.summary.parameters, each) for each in scored if each.summary.parameters]
    weights = [(each.summary.size_bytes, each) for each in scored if each.summary.size_bytes]
    known = max(parameters, weights, key=len)
    sizes = [size for size, _ in known]
    if len(set(sizes)) < 2:
        return None
    axis = Axis.around(sizes)
    places = apart((axis.at(size), each.summary.rate or 0) for size, each in known)
    return SizeChart(known is parameters, axis, [(x, each) for x, (_, each) in zip(places, known, strict=True)])
