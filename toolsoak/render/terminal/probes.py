"""The rate at each step of probed chains, in the terminal."""

from itertools import chain

from rich.console import Console
from rich.text import Text

from toolsoak.outcome import Outcome
from toolsoak.render.arrangement import probes_by_scenario
from toolsoak.render.terminal.curves import FEW, Bar, print_chart
from toolsoak.render.terminal.layout import Row, print_paragraph, print_table, rate_style, sparkline
from toolsoak.report import wording as say
from toolsoak.report.shapes import ProbeCurve, SweepReport
from toolsoak.text import percent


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
            f"{step.passed}/{step.scored}" if step.scored else "–",
            Text(percent(step.rate), rate_style(step.rate)),
            say.span(step.low, step.high),
            say.list_outcomes({each: count for each, count in step.outcomes.items() if each is not Outcome.PASS}),
        ]
        for step in curve.steps
    ]
    print_table(console, ["", "passed", "rate", "95% CI", "other outcomes"], rows, remarks=22)
