"""toolsoak scenarios"""

import json
from collections import Counter
from typing import Any

import click
from rich.table import Column, Table

from toolsoak.cli.terminal import console
from toolsoak.scenario.catalog import builtin_scenarios, find_scenarios, selector_prefix
from toolsoak.scenario.json_schema import document_schema, scenario_schema
from toolsoak.scenario.model import Scenario
from toolsoak.sweep.spec import SweepSpec
from toolsoak.text import excerpt, plural, printable


@click.command("scenarios")
@click.argument("references", nargs=-1, metavar="[SCENARIO]...")
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table", show_default=True)
@click.option("--schema", type=click.Choice(["scenario", "sweep"]), help="Print this kind of file's JSON Schema.")
def command(references: tuple[str, ...], form: str, schema: str | None) -> None:
    """List the built-in scenarios and suites.

    SCENARIO narrows the list, and is anything that `run -s` takes: a suite, a name, tag:NAME, a file or a folder.
    """
    if schema:
        click.echo(json.dumps(scenario_schema() if schema == "scenario" else document_schema(SweepSpec), indent=2))
        return
    scenarios = find_scenarios(references) if references else builtin_scenarios()
    if form == "json":
        click.echo(json.dumps([_entry(scenario) for scenario in scenarios], indent=2))
    else:
        _print_table(scenarios)
        for prefix in dict.fromkeys(map(selector_prefix, references)) or [""]:
            there = [each for each in references if selector_prefix(each) == prefix]
            _print_groups(prefix, find_scenarios(there) if there else scenarios)


def _entry(scenario: Scenario) -> dict[str, Any]:
    listed = scenario.model_dump(include={"name", "description", "suites", "tags"})
    return listed | {"tools": scenario.tool_names, "calls": len(scenario.expected_calls), "hash": scenario.hash}


def _print_table(scenarios: list[Scenario]) -> None:
    counts = (Column(header, justify="right", no_wrap=True) for header in ("Tools", "Calls"))
    table = Table(Column("Scenario", no_wrap=True), "Suites", *counts, "Tests", box=None, pad_edge=False)
    for scenario in scenarios:
        unlisted = "+" if any(not server.allow for server in scenario.mcp) else ""
        table.add_row(
            printable(scenario.name),
            printable(", ".join(scenario.suites)),
            f"{len(scenario.tool_names)}{unlisted}",
            str(len(scenario.expected_calls)),
            excerpt(scenario.description, 200),
        )
    terminal = console()
    terminal.print(table)
    terminal.print(f"\n{plural(len(scenarios), 'scenario')}.")


def _print_groups(prefix: str, scenarios: list[Scenario]) -> None:
    suites = Counter(suite for scenario in scenarios for suite in scenario.suites)
    tags = Counter(tag for scenario in scenarios for tag in scenario.tags)
    for title, groups in ((f"Suites (-s {prefix}NAME)", suites), (f"Tags (-s {prefix}tag:NAME)", tags)):
        if groups:
            console().print(printable(f"{title}: " + ", ".join(f"{name} ({n})" for name, n in sorted(groups.items()))))
