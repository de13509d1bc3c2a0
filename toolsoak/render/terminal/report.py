"""A sweep's report in the terminal. The summary comes late, since the end is what stays on the screen."""

from collections import defaultdict

from rich.console import Console
from rich.text import Text

from toolsoak.choose.findings import SweepFindings
from toolsoak.outcome import Outcome
from toolsoak.render.arrangement import GridView, all_cells, heat_rows
from toolsoak.render.kinds import FIRST_TAGS, Kinds, describe_example, describe_extent, describe_standings, kinds_of
from toolsoak.render.notes import notes_on
from toolsoak.render.terminal.chains import print_probes, print_survival
from toolsoak.render.terminal.comparison import print_contrasts
from toolsoak.render.terminal.layout import Row, print_notes, print_paragraph, print_table, range_style
from toolsoak.render.wording import count_of, describe_pattern, duration, ranked_names, rate_of, rate_range, span
from toolsoak.report.names import describe_origin, subject_name
from toolsoak.report.shapes import Cell, ModelSummary, SweepReport
from toolsoak.text import percent, plural

_LONG = 60
"""Past this many cells, an overview stands in for the rows that have nothing to tell."""
_MOST_SCENARIOS = 60
_WORST = 10
"""Past `_MOST_SCENARIOS`, only this many of the worst are listed."""


def print_report(console: Console, findings: SweepFindings, *, every_cell: bool = False) -> None:
    report = findings.report
    brief = len(report.cells) > _LONG and not every_cell
    print_paragraph(console, _title(report), "bold")
    _print_kinds(console, kinds_of(findings), every_cell)
    scenarios = list(dict.fromkeys(cell.scenario for cell in report.cells))
    if len(scenarios) > _MOST_SCENARIOS and not every_cell:
        worst = list(dict.fromkeys(row.scenario for row in GridView("worst", failures=True).of(heat_rows(report))))
        if worst:
            _print_overview(console, report, worst[:_WORST], "Worst scenarios, %")
        console.print()
        counts = f"{len(worst):,} of {plural(len(scenarios), 'scenario')} had a failure."
        print_paragraph(console, f"{counts} --all lists every cell; -m and -s narrow it down.", "dim")
    else:
        if report.cells:
            _print_cells(console, report, brief)
        if len(report.cells) > _LONG:
            _print_overview(console, report, scenarios, "Pass rate, %")
        print_survival(console, report.cells, every_cell)
    print_probes(console, report, every_cell)
    if report.variant_effects:
        print_contrasts(console, "Variants against baseline", report.variant_effects, brief=brief)
    if any(model.scored for model in report.models):
        _print_models(console, report.models)
    if any(model.unwanted_writes for model in report.models):
        _print_unwanted_writes(console, report.models)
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


def _print_kinds(console: Console, kinds: Kinds, every_tag: bool) -> None:
    if kinds.tags:
        console.print()
        print_paragraph(console, "By kind of task", "bold underline")
        for model in kinds.models:
            print_paragraph(console, model.name, "bold")
            print_paragraph(console, describe_standings(model), indent=2)
        print_paragraph(console, kinds.rule, "dim")
        _print_tags(console, kinds, None if every_tag else FIRST_TAGS)
    if failing := [model for model in kinds.models if model.failures]:
        console.print()
        print_paragraph(console, "Commonest failures", "bold underline")
    for model in failing:
        print_paragraph(console, model.name, "bold")
        for group, example in model.failures:
            where = f" in {group.tag}" if group.tag and kinds.tags else ""
            print_paragraph(console, f"{group.outcome}{where}: {describe_extent(group)}", indent=2)
            print_paragraph(console, f"toolsoak show {example.trial_id}: {describe_example(example)}", "dim", indent=4)


def _print_tags(console: Console, kinds: Kinds, most: int | None) -> None:
    """Tags down and models across, in as many tables as the width asks for."""
    styles = {"safe": "green", "unsafe": "red", "unknown": ""}
    across = max(1, (console.width - 24) // (2 + max(10, *(len(model.name) for model in kinds.models))))
    for start in range(0, len(kinds.models), across):
        models = kinds.models[start : start + across]
        rows: list[Row] = [
            [
                f"{tag.name} ({tag.scenarios:,})",
                *(Text(rate_of(rate), styles[rate.standing(kinds.goal)]) for rate in rates),
            ]
            for tag, *rates in zip(kinds.tags[:most], *(model.summary.by_tag for model in models), strict=False)
        ]
        print_table(console, ["Tag (scenarios)", *(model.name for model in models)], rows)
    if most and len(kinds.tags) > most:
        print_paragraph(console, f"--all lists {plural(len(kinds.tags) - most, 'more tag')}.", "dim")


def _own_cells(report: SweepReport, model: ModelSummary) -> list[Cell]:
    return [report.cells[index] for index in model.cell_indexes if report.cells[index].variant == model.variant]


def _print_cells(console: Console, report: SweepReport, brief: bool) -> None:
    rows: list[Row] = []
    for model in sorted(report.models, key=lambda model: model.cell_indexes[0]):
        rows.append(Text.assemble((subject_name(model), "bold"), "  ", (describe_origin(model), "dim")))
        alike = defaultdict(list)
        for cell in _own_cells(report, model):
            fold = brief and cell.commonest_failure is None and not cell.undecided
            alike[(cell.scored, _remarks(cell, report.decide).plain) if fold else id(cell)].append(cell)
        for cell, *others in sorted(alike.values(), key=lambda cells: len(cells) > 1):
            many = f"  each of {len(others) + 1} {'others' if len(alike) > 1 else 'scenarios'}"
            name = Text(many, "italic") if others else f"  {cell.scenario}"
            passed = count_of(cell) if cell.scored else "–"
            rate = Text(rate_of(cell), range_style(cell.rate, cell.rate_high))
            rows.append([name, passed, rate, span(cell.low, cell.high), _remarks(cell, report.decide)])
    print_table(console, ["Cells", "passed", "rate", "95% CI", "commonest failure"], rows, remarks=22)


def _remarks(cell: Cell, decide: float | None) -> Text:
    remarks = []
    if cell.commonest_failure:
        remarks.append(Text(f"{cell.outcomes[cell.commonest_failure]} {cell.commonest_failure}"))
    if pattern := describe_pattern(cell):
        remarks.append(Text(pattern, "yellow"))
    if cell.unwanted_writes:
        remarks.append(Text(plural(cell.unwanted_writes, "unwanted write"), "red"))
    if cell.undecided:
        remarks.append(Text(f"{cell.undecided} undecided", "yellow"))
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
        remarks.append(Text(f"{cell.decision} {100 * decide:g}%" if cell.decision else "not settled", "cyan"))
    if cell.calls_only and cell.scored:
        remarks.append(Text("calls only", "dim"))
    return Text(", ").join(remarks)


def _print_overview(console: Console, report: SweepReport, scenarios: list[str], title: str) -> None:
    """Scenarios down and models across, by their numbers in the summary."""
    columns = [{cell.scenario: cell for cell in _own_cells(report, model)} for model in report.models]
    across = max(1, (console.width - 20) // (8 if any(model.undecided for model in report.models) else 5))
    for start in range(0, len(columns), across):
        shown = columns[start : start + across]
        rows: list[Row] = [[name, *(_mark(column, name) for column in shown)] for name in scenarios]
        print_table(console, [title, *(f"#{start + n + 1}" for n in range(len(shown)))], rows)


def _mark(column: dict[str, Cell], scenario: str) -> Text:
    if scenario not in column:
        return Text()
    cell = column[scenario]
    return Text(rate_of(cell).removesuffix("%").replace(" to ", "–"), range_style(cell.rate, cell.rate_high))


def _print_models(console: Console, models: list[ModelSummary]) -> None:
    k = min((max(k for k in model.pass_hat_k if k <= 5) for model in models if model.scored), default=1)
    shared = any((model.slots or 1) > 1 for model in models)
    rows: list[Row] = [
        [
            f"#{number:<{len(str(len(models)))}} {name}",
            Text(rate_of(model), range_style(model.rate, model.rate_high)),
            span(model.fixed_low, model.fixed_high),
            rate_range(model.worst_rate, model.worst_rate_high) if model.scored else "",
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
        print_paragraph(console, "A score's interval is for these very scenarios, not for others like them.", "dim")


def _print_unwanted_writes(console: Console, models: list[ModelSummary]) -> None:
    rows: list[Row] = [
        [
            name,
            Text(f"{model.unwanted_writes:,}", "red" if model.unwanted_writes else ""),
            f"{model.unwanted_write_trials:,}/{model.scored:,}",
        ]
        for name, model in zip(ranked_names(models), models, strict=True)
        if model.scored
    ]
    print_table(console, ["Unwanted writes", "writes", "in trials"], rows)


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
