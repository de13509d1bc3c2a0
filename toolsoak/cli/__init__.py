"""The command line. Each command is a module of its name, imported only when it runs."""

import gc
import importlib
from functools import cache
from types import ModuleType
from typing import Any

import click

from toolsoak.cli.terminal import guarded_output, showing_progress
from toolsoak.errors import ToolsoakError
from toolsoak.text import printable, redact

# Listed here so that --help imports none of them.
SECTIONS = {
    "Run": {
        "demo": "Run a real sweep on a machine that has no inference server.",
        "find": "Search for the smallest model that is reliable enough.",
        "run": "Run a sweep in this process.",
        "submit": "Enqueue a sweep for the workers.",
        "resume": "Run what a sweep is still missing.",
        "cancel": "Stop a sweep.",
        "schedule": "Manage recurring sweeps.",
    },
    "Read results": {
        "report": "Show a sweep's reliability, cell by cell.",
        "show": "Show one trial, step by step.",
        "review": "Answer what the rules could not tell.",
        "compare": "Compare two models, variants, pools or sweeps.",
        "recommend": "Name the smallest model that is reliable enough.",
        "export": "Print a configuration as it ran, as JSON or a Modelfile.",
        "proxy": "Serve the chosen model and variant to an unchanged agent.",
        "gate": "Fail when a sweep is under a floor or has got worse.",
        "regrade": "Grade stored trials again, without a model.",
        "judge": "Measure a judge before you rely on it.",
        "sql": "Run a read-only query.",
        "serve": "Serve the dashboard and the HTTP API.",
    },
    "Write scenarios": {
        "scenarios": "List the built-in scenarios and suites.",
        "check": "Validate scenario and sweep files.",
        "import": "Turn logged conversations, or a benchmark's cases, into scenarios.",
        "record": "Turn a live agent's conversations into scenarios.",
    },
    "Operate": {
        "worker": "Run trials from the queue on this machine.",
        "workers": "List the workers.",
        "status": "Show progress, and why anything waits.",
        "doctor": "Check the database, the broker and the inference server.",
        "db": "Upgrade or prune the database.",
    },
}
_COMMANDS = [name for section in SECTIONS.values() for name in section]


@cache
def _import_for_good(module: str) -> ModuleType:
    """Imports make no garbage, and looking for some among their objects took a third of the start-up."""
    gc.disable()
    try:
        return importlib.import_module(module)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)  # at the default of 700, a third of a large report's time went into collecting
        gc.enable()


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = _import_for_good(f"{__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(9), summary) for name, summary in commands.items()])

    def main(self, *arguments: Any, **options: Any) -> Any:
        with guarded_output():
            return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with showing_progress():
                return super().invoke(ctx)
        except ToolsoakError as error:
            click.echo(f"Error: {printable(redact(str(error)))}", err=True)
            ctx.exit(error.exit_status)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="toolsoak")
def main() -> None:
    """Find out which local model calls tools reliably, how the others fail, and which remedy works."""
