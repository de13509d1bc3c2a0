"""Writes cli.md from each command's --help. Run it after changing one: python docs/generate_cli.py"""

from collections.abc import Iterator
from pathlib import Path

import click

from toolsoak.cli import main

PAGE = Path(__file__).with_name("cli.md")
_INTRODUCTION = """# Command reference

`python docs/generate_cli.py` writes this page from `--help`.

| Exit status | Meaning |
|---|---|
| 0 | The command did its job, however badly the models did |
| 1 | It could not or was stopped, a gate or check failed, or infrastructure errors left a cell unscored |
| 2 | Bad usage or a bad file |

| Variable | Meaning |
|---|---|
| `TOOLSOAK_DATABASE_URL` | `postgresql://USER:PASSWORD@HOST/NAME` or `sqlite:///PATH`. Default: a local SQLite file |
| `TOOLSOAK_BROKER_URL` | `redis://:PASSWORD@HOST:6379/0`, for a fleet of several boxes |
| `TOOLSOAK_API_TOKEN` | Guards `serve` |
| `TOOLSOAK_SERVER_KEY` | The key of the inference server that `--server` names |
| `TOOLSOAK_MCP_CONFIG` | The file that defines [MCP servers](mcp.md) |
| `TOOLSOAK_WEBHOOK_URL` | Where a worker posts [nightly summaries](nightly.md#the-webhook) |
"""


def render() -> str:
    root = main.context_class(main, info_name="toolsoak", terminal_width=100, **main.context_settings)
    return "\n".join([_INTRODUCTION, *_sections(root)])


def _sections(context: click.Context) -> Iterator[str]:
    yield f"## {context.command_path}\n"
    yield f"```text\n{context.get_help()}\n```\n"
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            if (command := group.get_command(context, name)) and not command.hidden:
                yield from _sections(click.Context(command, context, name))


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
