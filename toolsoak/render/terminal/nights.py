"""A gate's checks, and reliability from sweep to sweep, in the terminal."""

from collections import defaultdict

from rich.console import Console
from rich.text import Text

from toolsoak.gate.history import Gap, Point
from toolsoak.gate.result import State
from toolsoak.render.gate import REFERENCES, GateCheck, GateDocument
from toolsoak.render.history import History, apart
from toolsoak.render.terminal.layout import Row, print_notes, print_paragraph, print_table, range_style, sparkline
from toolsoak.render.wording import (
    before_and_after,
    count_of,
    describe_changes,
    describe_p,
    describe_smallest_drop,
    points,
    rate_of,
    span,
)
from toolsoak.report.names import subject_names
from toolsoak.text import excerpt, listed, plural


def print_gate(screen: Console, result: GateDocument) -> None:
    named = list(zip(subject_names(result.checks), result.checks, strict=True))
    print_paragraph(screen, f"Sweep {result.sweep_id} is held to: {'; '.join(_terms(result))}.")
    for kind, reference in REFERENCES.items():
        tested: dict[str, list[GateCheck]] = defaultdict(list)
        for name, check in named:
            if check.kind == kind:
                tested[name].append(check)
        if tested:
            header = [f"Against the {reference}", "before", "now", "points", "p", "model", "cell"]
            print_table(screen, header, [row for name, checks in tested.items() for row in _rows(name, checks)])
            legend = (
                "model, cell: the smallest drop, in points, that this many trials could have shown across a model's "
                "scenarios, and in a typical one of its cells."
            )
            print_paragraph(screen, legend, "dim")
    failures: dict[tuple[str, str], list[GateCheck]] = defaultdict(list)
    for name, check in sorted(named, key=lambda each: (each[0], each[1].scenario is not None)):
        if check.failed:
            failures[name, check.message].append(check)
    for (name, message), checks in failures.items():
        where = listed(f"in {check.scenario}" if check.scenario else "across scenarios" for check in checks)
        screen.print()
        word, style = ("Not finished:", "bold") if all(each.may_yet_pass for each in checks) else ("FAILED", "bold red")
        print_paragraph(screen, f"{word} {name} {where.replace(', in ', ', ')}", style)
        print_paragraph(screen, message, indent=2)
        if checks[0].example_trial:
            example = f"toolsoak show {checks[0].example_trial}: {excerpt(checks[0].example_reason or '', 200)}"
            print_paragraph(screen, example, "dim", indent=2)
    print_notes(screen, result.notes)
    screen.print()
    for problem in result.problems:
        print_paragraph(screen, f"FAILED {problem.message}", "bold red")
    for step in result.next_steps:
        print_paragraph(screen, step)
    print_paragraph(screen, f"State: {', '.join(result.states)}.")
    print_paragraph(screen, result.summary, _style(result.states))


def _style(states: list[State]) -> str:
    return {"good": "bold green", "running": "bold"}.get(states[0], "bold red")


def _terms(result: GateDocument) -> list[str]:
    terms = [f"{100 * result.min_scored:g}% of each cell scored"]
    if result.floor is not None:
        terms.append(f"a floor of {100 * result.floor:g}%")
    if result.baseline_sweep_id:
        terms.append(f"no worse than sweep {result.baseline_sweep_id}")
    if ids := result.history_sweep_ids:
        terms.append(f"no worse than {plural(len(ids), 'earlier sweep')} ({listed(map(str, reversed(ids)), 7)})")
    if ids := result.accepted_sweep_ids:
        terms.append(f"no worse than the accepted level (sweep {listed(map(str, ids), 7)})")
    return terms


def _rows(name: str, checks: list[GateCheck]) -> list[Row]:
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
                *before_and_after(found),
                points(found.difference),
                describe_p(found.p_adjusted),
                describe_smallest_drop(model).removesuffix(" points") if across else "",
                describe_smallest_drop(cell).removesuffix(" points"),
            ]
        )
    changes = describe_changes(change for check in checks for change in check.changes)
    if changes:
        rows.append(Text(f"  changed: {listed(changes, 6)}", "yellow"))
    elif any(check.failed for check in checks):
        rows.append(Text("  changed: nothing in digest, server, scenarios, variant, settings or grading", "dim"))
    return rows


def print_history(screen: Console, found: History) -> None:
    if found.series:
        _print_series(screen, found)
    else:
        print_paragraph(screen, "No sweep has a scored trial of this yet.")
    if night := found.latest:
        screen.print()
        for reason in night.reasons:
            print_paragraph(screen, reason)
        print_paragraph(screen, night.summary, _style(night.states))


def _print_series(screen: Console, found: History) -> None:
    rows: list[Row] = []
    for name, series in apart(found.series):
        rows.append(Text.assemble((name, "bold"), "  ", sparkline(p.rate for p in series.points)))
        entries: list[Point | Gap] = [*series.points, *series.gaps]
        rows += map(_row, sorted(entries, key=lambda entry: entry.sweep_id))
    print_table(screen, ["History", "sweep", "passed", "score", "95% CI", "what changed"], rows, remarks=26)
    print_paragraph(screen, "These intervals are for the very scenarios that ran.", "dim")
    print_notes(screen, found.notes)


def _row(entry: Point | Gap) -> Row:
    when = [f"  {entry.created_at.astimezone():%Y-%m-%d %H:%M}", str(entry.sweep_id)]
    if isinstance(entry, Gap):
        return [*when, "", Text("none", "red"), "", Text(entry.reason, "red")]
    return [
        *when,
        count_of(entry),
        Text(rate_of(entry), range_style(entry.rate, entry.rate_high)),
        span(entry.low, entry.high),
        Text(listed(describe_changes(entry.changes)), "yellow"),
    ]
