"""Chains of calls in the terminal: survival curves, and the rate at each probed step."""

from collections import defaultdict
from itertools import chain, groupby
from typing import NamedTuple, TypeVar

from rich.console import Console
from rich.text import Text

from toolsoak.outcome import Outcome
from toolsoak.render import wording as say
from toolsoak.render.arrangement import probes_by_scenario
from toolsoak.render.terminal.layout import (
    Row,
    print_lines,
    print_paragraph,
    print_table,
    range_style,
    rate_style,
    sparkline,
)
from toolsoak.render.wording import describe_break, list_outcomes, span, step_name
from toolsoak.report.names import subject_names
from toolsoak.report.shapes import Cell, ProbeCurve, Survival, SweepReport
from toolsoak.text import percent

_CHAIN = 4
"""Fewer calls than this make no curve worth drawing."""
FEW = 4
"""Up to this many curves are drawn in full."""
_HEIGHT = 4
_SPARK = 21
T = TypeVar("T")


class Bar(NamedTuple):
    step: int
    rate: float | None
    high: float | None


def print_survival(console: Console, cells: list[Cell], every_cell: bool) -> None:
    named = zip(subject_names(cells), cells, strict=True)
    curves = [(name, c.scenario, c.survival) for name, c in named if c.survival and c.survival.expected_calls >= _CHAIN]
    if len(curves) <= FEW or every_cell:
        for name, scenario, survival in curves:
            console.print()
            print_paragraph(console, f"Still right after each call: {name} in {scenario}", "bold underline")
            print_paragraph(console, describe_break(survival))
            if survival.break_step is not None:
                bars = [Bar(step.step, step.rate, step.high) for step in survival.steps]
                print_chart(console, _thinned(bars, _bars_across(console)), survival.expected_calls)
                _print_steps(console, survival)
        return
    by_subject: dict[str, list[Row]] = defaultdict(list)
    for name, scenario, survival in curves:
        by_subject[name].append([f"  {scenario}", _spark(survival), _drop(survival), _context(survival)])
    rows = [row for name, own in by_subject.items() for row in (Text(name, "bold"), *own)]
    print_table(console, ["Chains", "right after each call", "drops at", "context used"], rows)
    print_paragraph(
        console, "--all draws each curve, with its intervals and failures; -m and -s narrow it down.", "dim"
    )


def _thinned(steps: list[T], most: int) -> list[T]:
    """Every n-th step, counted back from the last."""
    return steps[::-1][:: -(-len(steps) // most)][::-1]


def _spark(survival: Survival) -> Text:
    line = sparkline(step.rate for step in _thinned(survival.steps, _SPARK))
    line.pad_right(_SPARK - len(line))
    return line


def _drop(survival: Survival) -> str:
    if survival.break_step is None:
        return "–"
    return step_name(survival, survival.break_step).removeprefix("the final ")


def _context(survival: Survival) -> str:
    known = survival.context_used and (survival.context_used, survival.context_available)
    return "/".join(f"{tokens:,}" for tokens in known or () if tokens)


def _bars_across(console: Console) -> int:
    return max(1, (console.width - 10) // 3)


def print_chart(console: Console, bars: list[Bar], expected_calls: int) -> None:
    """Bars that do not fit the width go into further charts."""
    lines, across = [], _bars_across(console)
    for shown in (bars[start : start + across] for start in range(0, len(bars), across)):
        for level in reversed(range(_HEIGHT)):
            label = f"{100 * (level + 1) // _HEIGHT}%"
            lines.append(Text.assemble((f"{label:>6} ┤", "dim"), *(_bar(bar, level) for bar in shown)))
        numbers = "".join(f"{bar.step:>2} " if bar.step <= expected_calls else "end" for bar in shown)
        lines.append(Text(f"  call  {numbers}", "dim"))
    print_lines(console, lines)


def _bar(step: Bar, level: int) -> tuple[str, str]:
    """Solid up to the rate, then shaded up to the top of its interval."""
    eighths = min(8, round(8 * ((step.rate or 0) * _HEIGHT - level)))
    if eighths > 0:
        return " ▁▂▃▄▅▆▇█"[eighths] * 2 + " ", rate_style(step.rate)
    return "░░ " if (step.high or 0) * _HEIGHT - level >= 0.5 else "   ", "dim"


def _print_steps(console: Console, survival: Survival) -> None:
    """A row for each step at which something happened, and one for each stretch in between."""
    rows: list[Row] = []
    for _, stretch in groupby(survival.steps, lambda step: step.step if step.failures or step.unscored else 0):
        first, *rest = stretch
        if not first.at_risk and not first.unscored:
            continue
        calls = [step.step for step in (first, *rest) if step.step <= survival.expected_calls]
        name = f"calls {calls[0]}–{calls[-1]}" if len(calls) > 1 else step_name(survival, first.step)
        events = list_outcomes(first.failures), f"{first.unscored} unscored" if first.unscored else ""
        context = f"{first.context_used:,}" if first.context_used else ""
        rate = Text(percent(first.rate), rate_style(first.rate))
        rows.append([f"  {name}", rate, span(first.low, first.high), context, ", ".join(filter(None, events))])
    print_table(console, ["", "right", "95% CI", "context", "failures"], rows, remarks=30)


def print_probes(console: Console, report: SweepReport, every_cell: bool) -> None:
    scenarios = probes_by_scenario(report)
    if len(report.probes) <= FEW or every_cell:
        for name, curve in chain.from_iterable(scenarios.values()):
            _print_curve(console, name, curve)
        return
    rows: list[Row] = []
    for scenario, named in scenarios.items():
        rows.append(Text(scenario, "bold"))
        rows += [
            [f"  {name}", sparkline(step.rate for step in curve.steps), say.describe_probes(curve)]
            for name, curve in named
        ]
    print_table(console, ["Each step alone", "rate by step", ""], rows, remarks=24)
    print_paragraph(console, "--all draws each curve, with its failures; -m and -s narrow it down.", "dim")


def _print_curve(console: Console, name: str, curve: ProbeCurve) -> None:
    console.print()
    print_paragraph(console, f"Each step alone: {name} in {curve.scenario}", "bold underline")
    print_paragraph(console, say.describe_probes(curve))
    bars = [Bar(step.probe_step or 0, step.rate, step.high) for step in curve.steps]
    print_chart(console, bars, curve.expected_calls)
    rows: list[Row] = [
        [
            f"  {say.step_name(curve, step.probe_step or 0)}",
            say.count_of(step) if step.scored else "–",
            Text(say.rate_of(step), range_style(step.rate, step.rate_high)),
            say.span(step.low, step.high),
            say.list_outcomes({each: count for each, count in step.outcomes.items() if each is not Outcome.PASS}),
        ]
        for step in curve.steps
    ]
    print_table(console, ["", "passed", "rate", "95% CI", "other outcomes"], rows, remarks=22)
