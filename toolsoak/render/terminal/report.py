"""A sweep's report in the terminal. The summary comes late, since the end is what stays on the screen."""

from collections import defaultdict

from rich.console import Console
from rich.text import Text

from toolsoak.outcome import Outcome
from toolsoak.render.arrangement import all_cells
from toolsoak.render.notes import notes_on
from toolsoak.render.terminal.chains import print_probes, print_survival
from toolsoak.render.terminal.comparison import print_contrasts
from toolsoak.render.terminal.layout import Row, print_notes, print_paragraph, print_table, rate_style
from toolsoak.render.wording import describe_pattern, duration, ranked_names, span
from toolsoak.report.names import describe_origin, subject_name
from toolsoak.report.shapes import Cell, ModelSummary, SweepReport
from toolsoak.text import percent, plural

_LONG = 60
"""Past this many cells, an overview stands in for the rows that have nothing to tell."""


def print_report(console: Console, report: SweepReport, *, every_cell: bool = False) -> None:
    brief = len(report.cells) > _LONG and not every_cell
    print_paragraph(console, _title(report), "bold")
    if report.cells:
        _print_cells(console, report, brief)
    if len(report.cells) > _LONG:
        _print_overview(console, report)
    print_survival(console, report.cells, every_cell)
    print_probes(console, report, every_cell)
    if report.variant_effects:
        print_contrasts(console, "Variants against baseline", report.variant_effects, brief=brief)
    if any(model.scored for model in report.models):
        _print_models(console, report.models)
    print_notes(console, [*notes_on(report), *_next_step(report)])


def _title(report: SweepReport) -> str:
    cells = all_cells(report)
    counts = [
        plural(len({cell.model for cell in cells}), "model"),
        plural(len({cell.scenario for cell in cells}), "scenario"),
        plural(sum(cell.trials for cell in cells), "probe" if report.probes else "trial"),
    ]
    name = f" ({report.sweep_name})" if report.sweep_name else ""
    return f"Sweep {report.sweep_id}{name}, {report.created_at.astimezone():%Y-%m-%d %H:%M}: {', '.join(counts)}"


def _own_cells(report: SweepReport, model: ModelSummary) -> list[Cell]:
    return [report.cells[index] for index in model.cell_indexes if report.cells[index].variant == model.variant]


def _print_cells(console: Console, report: SweepReport, brief: bool) -> None:
    rows: list[Row] = []
    for model in sorted(report.models, key=lambda model: model.cell_indexes[0]):
        rows.append(Text.assemble((subject_name(model), "bold"), "  ", (describe_origin(model), "dim")))
        alike = defaultdict(list)
        for cell in _own_cells(report, model):
            fold = brief and cell.commonest_failure is None
            alike[(cell.scored, _remarks(cell, report.decide).plain) if fold else id(cell)].append(cell)
        for cell, *others in sorted(alike.values(), key=lambda cells: len(cells) > 1):
            many = f"  each of {len(others) + 1} {'others' if len(alike) > 1 else 'scenarios'}"
            name = Text(many, "italic") if others else f"  {cell.scenario}"
            passed = f"{cell.passed}/{cell.scored}" if cell.scored else "–"
            rate = Text(percent(cell.rate), rate_style(cell.rate))
            rows.append([name, passed, rate, span(cell.low, cell.high), _remarks(cell, report.decide)])
    print_table(console, ["Cells", "passed", "rate", "95% CI", "commonest failure"], rows, remarks=22)


def _remarks(cell: Cell, decide: float | None) -> Text:
    remarks = []
    if cell.commonest_failure:
        remarks.append(Text(f"{cell.outcomes[cell.commonest_failure]} {cell.commonest_failure}"))
    if pattern := describe_pattern(cell):
        remarks.append(Text(pattern, "yellow"))
    if cell.unscored:
        causes = "" if cell.scored else f" ({', '.join(cell.outcomes)})"
        remarks.append(Text(f"{cell.unscored} unscored{causes}", "dim"))
    if cell.unjudged:
        remarks.append(Text(f"{cell.unjudged} not judged", "yellow"))
    if cell.not_run:
        remarks.append(Text(f"{cell.not_run} not run", "dim"))
    if cell.pending:
        remarks.append(Text(f"{cell.pending} to come", "dim"))
    if decide is not None and cell.scored:
        remarks.append(Text(f"{cell.decision} {100 * decide:g}%" if cell.decision else "undecided", "cyan"))
    if cell.calls_only and cell.scored:
        remarks.append(Text("calls only", "dim"))
    return Text(", ").join(remarks)


def _print_overview(console: Console, report: SweepReport) -> None:
    """Scenarios down and models across, by their numbers in the summary."""
    scenarios = list(dict.fromkeys(cell.scenario for cell in report.cells))
    columns = [{cell.scenario: cell.rate for cell in _own_cells(report, model)} for model in report.models]
    across = max(1, (console.width - 20) // 5)
    for start in range(0, len(columns), across):
        shown = columns[start : start + across]
        rows: list[Row] = [[name, *(_mark(column, name) for column in shown)] for name in scenarios]
        print_table(console, ["Pass rate, %", *(f"#{start + n + 1}" for n in range(len(shown)))], rows)


def _mark(column: dict[str, float | None], scenario: str) -> Text:
    if scenario not in column:
        return Text()
    return Text(percent(column[scenario]).removesuffix("%"), rate_style(column[scenario]))


def _print_models(console: Console, models: list[ModelSummary]) -> None:
    k = min((max(k for k in model.pass_hat_k if k <= 5) for model in models if model.scored), default=1)
    shared = any((model.slots or 1) > 1 for model in models)
    rows: list[Row] = [
        [
            f"#{number:<{len(str(len(models)))}} {name}",
            Text(percent(model.rate), rate_style(model.rate)),
            span(model.low, model.high),
            percent(model.worst_rate) if model.scored else "",
            percent(model.pass_hat_k[k]) if model.scored else "",
            duration(model.seconds_p50),
            duration(model.seconds_p90),
            f"{model.tokens_per_second:,.0f}" if model.tokens_per_second else "",
            *[str(model.slots or "")] * shared,
        ]
        for number, (name, model) in enumerate(zip(ranked_names(models), models, strict=True), 1)
    ]
    header = ["Across scenarios", "score", "95% CI", "worst", f"pass^{k}", "p50", "p90", "tok/s", *["slots"] * shared]
    print_table(console, header, rows)
    if any(model.scenarios > 1 for model in models):
        print_paragraph(
            console, "A score's interval is for other scenarios like these; more scenarios narrow it.", "dim"
        )


def _next_step(report: SweepReport) -> list[str]:
    failures: dict[Outcome, list[Cell]] = defaultdict(list)
    cells = all_cells(report)
    for cell in cells:
        if cell.commonest_failure:
            failures[cell.commonest_failure].append(cell)
    if not failures:
        return []
    outcome = max(failures, key=lambda each: sum(cell.outcomes.get(each, 0) for cell in cells))
    example = f"`toolsoak show {failures[outcome][0].example_trial}` shows one."
    remedy = "" if report.variant_effects else f" {outcome.remedy}"  # what was measured beats a guess
    return [f"The commonest failure is {outcome}. {outcome.meaning}{remedy} {example}"]
