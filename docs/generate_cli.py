"""Writes cli.md from each command's --help. Run it after changing one: python docs/generate_cli.py"""

import inspect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click

from toolsoak.cli import main

PAGE = Path(__file__).with_name("cli.md")
Option = tuple[str, str]
"""Its flags, and its help."""
_PAGES = {
    "find": "guides/find.md",
    "run": "sweeps.md",
    "submit": "sweeps.md",
    "show": "guides/transcripts.md",
    "compare": "reports.md#compare",
    "export": "variants.md#export",
    "judge": "judge.md",
    "check": "scenarios.md#checking",
    "import bfcl": "bfcl.md",
    "import chats": "importing-chats.md",
    "record": "logs.md#recording-a-live-agent",
    "proxy": "guides/proxy.md",
    "worker": "fleet.md",
}
"""For these commands, a link takes the place of the help's later paragraphs."""
_INTRODUCTION = """# Command reference

`python docs/generate_cli.py` writes this page from `--help`. Options that several commands take come first, and are
not repeated. SWEEP_FILE is a [sweep file](sweeps.md#sweep-files).

| Exit status | Meaning |
|---|---|
| 0 | The command did its job, however badly the models did |
| 1 | It failed or was stopped. Or a gate or check failed, or errors left a cell unscored or unjudged |
| 2 | Bad usage or a bad file |

| Variable | Meaning |
|---|---|
| `TOOLSOAK_DATABASE_URL` | `postgresql://USER:PASSWORD@HOST/NAME` or `sqlite:///PATH`. Default: a local SQLite file |
| `TOOLSOAK_BROKER_URL` | `redis://:PASSWORD@HOST:6379/0`, for a fleet of several boxes |
| `TOOLSOAK_API_TOKEN` | The token that `serve` asks for |
| `TOOLSOAK_PROXY_TOKEN` | The token that [`proxy`](guides/proxy.md#other-machines-and-keys) asks for |
| `TOOLSOAK_SERVER_KEY` | The key of the inference server that `--server` names |
| `TOOLSOAK_JUDGE_SERVER` | The one [judge's server](judge.md) that a worker or the API may use |
| `TOOLSOAK_JUDGE_KEY` | The key of the judge's server |
| `TOOLSOAK_MCP_CONFIG` | The file that defines [MCP servers](mcp.md) |
| `TOOLSOAK_WEBHOOK_URL` | Where a worker posts [nightly summaries](guides/nightly.md#the-webhook) |
"""


@dataclass
class _Command:
    name: str
    context: click.Context
    options: list[Option]


def render() -> str:
    commands = list(_commands(main.context_class(main, info_name="toolsoak", **main.context_settings)))
    shared = _shared(commands)
    listed = {option for options in shared.values() for option in options}
    sections = [_section(command, listed) for command in commands]
    groups = [
        f"For {', '.join(f'`{name}`' for name in names)}:\n\n{_block(options)}" for names, options in shared.items()
    ]
    return "\n".join([_INTRODUCTION, "## Shared options\n", *groups, *sections])


def _commands(context: click.Context) -> Iterator[_Command]:
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            if (command := group.get_command(context, name)) and not command.hidden:
                yield from _commands(click.Context(command, context, name))
    else:
        records = (each.get_help_record(context) for each in context.command.params if isinstance(each, click.Option))
        yield _Command(context.command_path.removeprefix("toolsoak "), context, [each for each in records if each])


def _shared(commands: list[_Command]) -> dict[tuple[str, ...], list[Option]]:
    """The options that read the same in several commands, under those commands' names."""
    takers = defaultdict(list)
    for command in commands:
        for option in command.options:
            takers[option].append(command.name)
    shared = defaultdict(list)
    for option, names in takers.items():
        if len(names) > 1:
            shared[tuple(names)].append(option)
    return shared


def _section(command: _Command, shared: set[Option]) -> str:
    usage = " ".join([command.name, *command.context.command.collect_usage_pieces(command.context)[1:]])
    paragraphs = inspect.cleandoc(command.context.command.help or "").split("\n\n")
    if page := _PAGES.get(command.name):
        paragraphs = [f"{paragraphs[0]} [More]({page})."]
    parts = [f"{paragraph}\n" for paragraph in paragraphs]
    own = [option for option in command.options if option not in shared]
    return "\n".join([f"## `{usage}`\n", *parts, *([_block(own)] if own else [])])


def _block(options: list[Option]) -> str:
    formatter = click.HelpFormatter(width=110)
    formatter.write_dl(options)
    return f"```text\n{formatter.getvalue()}```\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
