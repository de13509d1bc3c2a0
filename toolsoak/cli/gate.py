"""toolsoak gate"""

from collections import defaultdict
from pathlib import Path

import click
from rich.console import Console
from rich.text import Text

from toolsoak.analysis.gate import DEFAULT_HISTORY, DEFAULT_MIN_SCORED, Check, GateResult, gate
from toolsoak.analysis.samples import Selection
from toolsoak.analysis.wording import describe_change, describe_p, describe_smallest_drop, listed, points, subject_names
from toolsoak.cli.result_options import as_document, format_option, rate, selection_options, write
from toolsoak.cli.terminal import console
from toolsoak.render.junit import to_junit
from toolsoak.render.layout import Row, print_notes, print_paragraph, print_table
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep
from toolsoak.text import excerpt, plural


@click.command()
@click.argument("reference", metavar="[SWEEP]", required=False)
@click.option("--floor", type=rate, help="Fail a cell whose pass rate is under this.")
@click.option("--baseline", metavar="SWEEP", help="Fail what is significantly worse than in this sweep.")
@click.option(
    "--history",
    type=click.IntRange(0, 1000),
    metavar="N",
    help="Fail what is significantly worse than in the last N sweeps of the same schedule or name.  "
    f"[default: {DEFAULT_HISTORY}, without --floor and --baseline]",
)
@click.option(
    "--min-scored",
    type=rate,
    default=DEFAULT_MIN_SCORED,
    show_default=True,
    help="Fail a cell with a smaller share of its trials scored.",
)
@selection_options
@format_option("junit")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML to this file.")
def command(
    reference: str | None,
    floor: float | None,
    baseline: str | None,
    history: int | None,
    min_scored: float,
    only: Selection,
    form: str,
    junit: Path | None,
) -> None:
    """Exit with status 1 when a sweep is under a floor, has got worse, or has too little scored."""
    engine = open_database()
    sweep, earlier = find_sweep(engine, reference), None if baseline is None else find_sweep(engine, baseline)
    result = gate(engine, sweep, floor=floor, baseline=earlier, history=history, min_scored=min_scored, only=only)
    if form == "table":
        _print_gate(console(), result)
    else:
        click.echo(as_document(result) if form == "json" else to_junit(result), nl=False)
    if junit:
        write(junit, [to_junit(result)])
    click.get_current_context().exit(0 if result.passed else 1)


def _print_gate(screen: Console, result: GateResult) -> None:
    named = list(zip(subject_names(result.checks), result.checks, strict=True))
    print_paragraph(screen, f"Sweep {result.sweep_id} is held to: {'; '.join(_terms(result))}.")
    for kind in ("baseline", "history"):
        tested: dict[str, list[Check]] = defaultdict(list)
        for name, check in named:
            if check.kind == kind:
                tested[name].append(check)
        if tested:
            header = [f"Against the {kind}", "before", "now", "points", "p", "model", "cell"]
            print_table(screen, header, [row for name, checks in tested.items() for row in _rows(name, checks)])
            legend = (
                "model, cell: the smallest drop, in points, that this many trials could have shown across a model's "
                "scenarios, and in a typical one of its cells."
            )
            print_paragraph(screen, legend, "dim")
    failures: dict[tuple[str, str], list[Check]] = defaultdict(list)
    for name, check in sorted(named, key=lambda each: (each[0], each[1].scenario is not None)):
        if check.failed:
            failures[name, check.message].append(check)
    for (name, message), checks in failures.items():
        where = listed(f"in {check.scenario}" if check.scenario else "across scenarios" for check in checks)
        screen.print()
        print_paragraph(screen, f"FAILED {name} {where.replace(', in ', ', ')}", "bold red")
        print_paragraph(screen, message, indent=2)
        if checks[0].example_trial:
            example = f"toolsoak show {checks[0].example_trial}: {excerpt(checks[0].example_reason or '', 200)}"
            print_paragraph(screen, example, "dim", indent=2)
    print_notes(screen, result.notes)
    screen.print()
    print_paragraph(screen, result.summary, "bold green" if result.passed else "bold red")


def _terms(result: GateResult) -> list[str]:
    terms = [f"{100 * result.min_scored:g}% of each cell scored"]
    if result.floor is not None:
        terms.append(f"a floor of {100 * result.floor:g}%")
    if result.baseline_sweep_id:
        terms.append(f"no worse than sweep {result.baseline_sweep_id}")
    if ids := result.history_sweep_ids:
        terms.append(f"no worse than {plural(len(ids), 'earlier sweep')} ({listed(map(str, reversed(ids)), 7)})")
    return terms


def _rows(name: str, checks: list[Check]) -> list[Row]:
    """The model's own test where it has one; otherwise its cells', one a row."""
    across = [check for check in checks if check.scenario is None]
    drops = sorted((check.smallest_drop for check in checks if check.scenario), key=lambda drop: drop or 2)
    rows: list[Row] = []
    for check in across or checks:
        found = check.difference
        assert found is not None
        model, cell = (check.smallest_drop, drops[len(drops) // 2]) if across else (None, check.smallest_drop)
        rows.append(
            [
                Text(name if across else f"{name} in {excerpt(check.scenario or '')}", "red" if check.failed else ""),
                f"{found.a_passed}/{found.a_scored}",
                f"{found.b_passed}/{found.b_scored}",
                points(found.difference),
                describe_p(found.p_adjusted),
                describe_smallest_drop(model).removesuffix(" points") if across else "",
                describe_smallest_drop(cell).removesuffix(" points"),
            ]
        )
    changes = dict.fromkeys(describe_change(change) for check in checks for change in check.changes)
    if changes:
        rows.append(Text(f"  changed: {listed(changes, 6)}", "yellow"))
    elif any(check.failed for check in checks):
        rows.append(Text("  changed: nothing in digest, server, scenarios or settings", "dim"))
    return rows
