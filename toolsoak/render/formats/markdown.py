"""A sweep's report as Markdown, for a pull request or a wiki."""

import re
from collections.abc import Iterable, Sequence
from itertools import starmap

from toolsoak.choose.findings import SweepFindings
from toolsoak.outcome import Outcome
from toolsoak.render import wording as say
from toolsoak.render.arrangement import (
    LONG_GRID,
    GridView,
    HeatRow,
    all_cells,
    curves,
    heat_columns,
    heat_rows,
    probes_by_scenario,
    standings,
)
from toolsoak.render.kinds import Kinds, describe_example, describe_extent, describe_standings, kinds_of
from toolsoak.render.notes import notes_on
from toolsoak.render.progress import describe_searched
from toolsoak.render.recommendation import bound
from toolsoak.render.verdict import ShownVerdict, verdict_of
from toolsoak.report.shapes import Cell, ProbeCurve, SweepReport
from toolsoak.text import plural, printable

# Markup, and what GitHub turns into links, mentions, emoji and maths. An underscore inside a word is none of these.
_ACTIVE = re.compile(r"[\\`*\[\]<>|&~#!$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|[\w+-]+:)|(?<=www)\.", re.IGNORECASE)
_LIST_MARK = re.compile(r"^(\d*)([-+.)])(?= |$)")


def render(findings: SweepFindings) -> list[str]:
    report = findings.report
    rows, models = GridView().of(heat_rows(report)), heat_columns(report)
    title = f"Sweep {report.sweep_id}" + (f": {report.sweep_name}" if report.sweep_name else "")
    chains = [
        f"{name}, {scenario}: {say.describe_break(cell.survival)}"
        for scenario, named in curves(rows, models).items()
        for name, cell in named
        if cell.survival
    ]
    seen = [outcome for outcome in Outcome if any(outcome in cell.outcomes for cell in all_cells(report))]
    verdict, kinds = verdict_of(findings), kinds_of(findings)
    sections = {
        "Verdict": _verdict(verdict) if verdict else "",
        "By kind of task": _kinds(kinds) if kinds.tags else "",
        "Commonest failures": _failures(kinds),
        "Models": _models(report) if report.models and not findings.probed else "",
        "Each step alone": "\n\n".join(starmap(_probes, probes_by_scenario(report).items())),
        "Cells": _grid(rows, models) if rows and not findings.probed else "",
        "Where chains break": _folded(plural(len(chains), "chain"), _bullets(chains))
        if len(chains) > LONG_GRID
        else _bullets(chains),
        "What each variant did": _effects(report),
        "Notes": _bullets([*(verdict.notes if verdict else ()), *notes_on(report)]),
        "Outcomes": "\n".join(f"- `{outcome}`: {outcome.meaning} {outcome.remedy}".rstrip() for outcome in seen),
    }
    parts = [f"# {_text(title)}", *(f"## {heading}\n\n{body}" for heading, body in sections.items() if body)]
    return ["\n\n".join(parts) + "\n"]


def _verdict(verdict: ShownVerdict) -> str:
    lines = [f"{verdict.headline} {verdict.lead}", verdict.found.summary, *verdict.further_steps]
    if search := verdict.search:
        lines.append(f"{describe_searched(search)}.")
    rows = (
        [ruling.name, ruling.label, each.reason, "" if each.lower_bound is None else bound(each.lower_bound)]
        for ruling in verdict.rulings
        for each in [ruling.candidate]
    )
    return "\n\n".join([*map(_text, lines), _table(["Smallest first", "Verdict", "Why", "Lower bound"], rows)])


def _kinds(kinds: Kinds) -> str:
    signs = {"safe": "✓ ", "unsafe": "✗ ", "unknown": ""}
    rows = (
        [
            f"{tag.name} ({plural(tag.scenarios, 'scenario')})",
            *(signs[rate.standing(kinds.goal)] + say.rate_of(rate) for rate in rates),
        ]
        for tag, *rates in zip(kinds.tags, *(model.summary.by_tag for model in kinds.models), strict=True)
    )
    sentences = _bullets(f"{model.name}: {describe_standings(model)}" for model in kinds.models)
    return "\n\n".join([sentences, _text(kinds.rule), _table(["Tag", *(model.name for model in kinds.models)], rows)])


def _failures(kinds: Kinds) -> str:
    rows = [
        [
            model.name,
            group.outcome + f" in {group.tag}" * bool(group.tag and kinds.tags),
            describe_extent(group),
            f"{describe_example(example)} (trial {example.trial_id})",
        ]
        for model in kinds.models
        for group, example in model.failures
    ]
    return _table(["Model", "Failure", "How often", "Example"], rows) if rows else ""


def _grid(rows: list[HeatRow], models: list[str]) -> str:
    table = _table(["Scenario", *models], ([_row_name(row), *_tiles(row, models)] for row in rows))
    return _folded(f"{plural(len(rows), 'row')}, worst first", table) if len(rows) > LONG_GRID else table


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _models(report: SweepReport) -> str:
    rows, harm = [], any(model.unwanted_writes for model in report.models)
    for standing in standings(report):
        model = standing.summary
        failures: dict[Outcome, int] = {each: n for each, n in model.outcomes.items() if each is not Outcome.PASS}
        weakest = (
            f"{model.worst_scenario} ({say.rate_range(model.worst_rate, model.worst_rate_high)})"
            if model.commonest_failure
            else ""
        )
        figures = [say.rate_of(model), say.span(model.fixed_low, model.fixed_high), say.count_of(model)]
        median = say.duration(model.seconds_p50) + say.at_slots(model.slots)
        writes = [f"{model.unwanted_writes:,}"] * harm
        rows.append([standing.name, *figures, *writes, weakest, say.list_outcomes(failures), median])
    header = ["Model", "Reliability", "95% interval on these tests", "Passed", *["Unwanted writes"] * harm]
    return _table([*header, "Weakest", "Other outcomes", "Median"], rows)


def _row_name(row: HeatRow) -> str:
    variant = f" with {row.variant}" if row.variant != "baseline" else ""
    return row.scenario + variant + (f" on {row.target}" if row.target else "") + " (calls only)" * row.calls_only


def _tiles(row: HeatRow, models: list[str]) -> Iterable[str]:
    for model in models:
        cells = row.cells.get(model, [])
        told = (_tile(cell) + (f" on {say.describe_origin(cell)}" if len(cells) > 1 else "") for cell in cells)
        yield "no change" if model in row.skipped else "; ".join(told)


def _tile(cell: Cell) -> str:
    rate = f"{say.count_of(cell)} ({say.span(cell.low, cell.high)})" if cell.scored else "n/a"
    counts = {
        "undecided": cell.undecided,
        "unscored": cell.unscored,
        "not judged": cell.unjudged,
        "to go": cell.pending,
        "not run": cell.not_run,
    }
    extras = [f"{count} {what}" for what, count in counts.items() if count]
    return ", ".join(filter(None, [rate, cell.commonest_failure, say.describe_pattern(cell), *extras]))


def _probes(scenario: str, named: list[tuple[str, ProbeCurve]]) -> str:
    """Steps down, and each model under each variant across."""
    columns = [{step.probe_step or 0: _tile(step) for step in curve.steps} for _, curve in named]
    steps = sorted({step for column in columns for step in column})
    rows = ([say.step_name(named[0][1], step), *(column.get(step, "") for column in columns)] for step in steps)
    summaries = _bullets(f"{name}: {say.describe_probes(curve)}" for name, curve in named)
    return f"{_table([scenario, *(name for name, _ in named)], rows)}\n\n{summaries}"


def _effects(report: SweepReport) -> str:
    rows = []
    names = say.subject_names([contrast.b for contrast in report.variant_effects])
    for name, contrast in zip(names, report.variant_effects, strict=True):
        for effect in [contrast.overall] if contrast.overall else contrast.cells:
            change = f"{say.points(effect.difference)} ({say.points(effect.low)} to {say.points(effect.high)})"
            rows.append(
                [name, effect.scenario or "all", change, say.describe_verdict(effect), say.describe_shift(effect)]
            )
    return _table(["Variant", "Scenario", "Points (95% interval)", "Verdict", "Failures"], rows) if rows else ""


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(map(_text, row))} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join("- " + _LIST_MARK.sub(r"\1\\\2", _text(line)) for line in lines)


def _text(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", printable(" ".join(text.split())))
