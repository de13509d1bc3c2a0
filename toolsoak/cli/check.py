"""toolsoak check"""

import click
from rich.text import Text

from toolsoak.cli.terminal import console
from toolsoak.errors import InputError, ToolsoakError
from toolsoak.sweep.check import Checked, check
from toolsoak.text import listed, plural, printable

_MOST_NAMES = 100
_USELESS_MODELS = {
    "silent": "A model that makes no call and says nothing passes {}. An `answer` would fail it.",
    "calls_only": "A model that makes the calls and says nothing passes {}. An `answer` would fail it.",
}


@click.command("check")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--context", type=click.IntRange(min=1), metavar="TOKENS", help="The context that prompts must fit.")
@click.option("--strict", is_flag=True, help="Exit with status 1 on warnings.")
@click.option("--live", is_flag=True, help="Also start the MCP servers, and really make each scenario's calls.")
def command(paths: tuple[str, ...], context: int | None, strict: bool, live: bool) -> None:
    """Validate scenario and sweep files, and prove that each scenario can be passed.

    It also names the scenarios that a useless model passes: one that is silent, or one that only makes the calls.

    PATH is a file, a folder, or a built-in scenario, suite or sweep. No model is started.
    """
    checked = check(paths, context, live)
    lines = (
        ("note", "cyan", _notes(checked)),
        ("warning", "yellow", _warnings(checked)),
        ("error", "red", checked.errors),
    )
    for label, style, messages in lines:
        for message in messages:
            line = Text.assemble((f"{label}: ", style), printable(message))
            console(stderr=label == "error").print(line, soft_wrap=True)
    if checked.errors:
        raise InputError(f"Found {plural(len(checked.errors), 'error')}.")
    click.echo(_summary(checked))
    if strict and checked.warnings:
        raise ToolsoakError("--strict allows no warning.")


def _notes(checked: Checked) -> list[str]:
    """A scenario may be meant to test no more than that, so these are no warnings."""
    return [
        _USELESS_MODELS[model].format(f"{plural(len(names), 'scenario')}: {listed(names, _MOST_NAMES)}")
        for model, names in checked.useless_passes.items()
    ]


def _warnings(checked: Checked) -> list[str]:
    return [
        f"{first}: {message}" + (f" (Also in {plural(len(others), 'other place')}.)" if others else "")
        for message, (first, *others) in checked.warnings.items()
    ]


def _summary(checked: Checked) -> str:
    counts = {
        "sweep file": checked.sweeps,
        "agent file": len(checked.agents),
        "variant": checked.variants,
        "tool set": checked.tool_sets,
    }
    others = [plural(count, noun) for noun, count in counts.items() if count]
    parts = [f"{plural(len(checked.scenarios), 'scenario')} can be passed"] if checked.scenarios else []
    parts += [f"{' and '.join(', '.join(others).rsplit(', ', 1))} valid"] if others else []
    summary = f"{'; '.join(parts)}; {plural(len(checked.warnings), 'warning')}."
    if checked.unstarted:
        summary += f" The MCP tools of {plural(len(checked.unstarted), 'scenario')} were not started, so not checked."
        summary += " --live checks them."
    return summary
