"""The options that `run`, `submit` and `schedule add` share."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from toolsoak.cli.result_options import rate
from toolsoak.runner.slots import SLOTS_HELP
from toolsoak.scenario.model import Scenario
from toolsoak.settings import TYPES, Overrides, dashed
from toolsoak.sweep.check import unpassable
from toolsoak.sweep.files import load_sweep
from toolsoak.sweep.spec import SweepSpec
from toolsoak.text import printable, redact

Command = TypeVar("Command", bound=Callable[..., Any])


def _setting_option(name: str) -> Callable[[Command], Command]:
    flag, help_text = dashed(name), Overrides.model_fields[name].description
    if TYPES[name] is bool:
        return click.option(f"--{flag}/--no-{flag}", default=None, help=help_text)
    return click.option(f"--{flag}", type=TYPES[name], metavar="N", help=help_text)


_JUDGE = [
    click.option("--judge", metavar="MODEL", help="A model that reads each pass, and may take it away."),
    click.option(
        "--judge-server",
        metavar="URL",
        help="The judge's server, whose key is TOOLSOAK_JUDGE_KEY. Default: the server that runs the trials.",
    ),
]
_SWEEP = [
    click.argument("sweep_file", required=False),
    click.option(
        "-m",
        "--model",
        "models",
        multiple=True,
        metavar="NAME",
        help="A model; under `run` also a pattern, as 'qwen3*'. Repeatable.",
    ),
    click.option(
        "-s",
        "--scenario",
        "scenarios",
        multiple=True,
        metavar="WHAT",
        help="A file, a folder, a built-in name or a suite. Repeatable. Default: services.",
    ),
    click.option(
        "--variant",
        "variants",
        multiple=True,
        metavar="VARIANT",
        help="A remedy or setting, several joined by +, or a file of your own. Repeatable. Default: baseline.",
    ),
    click.option("-n", "--repetitions", type=int, metavar="N", help="Trials in each cell. Default: 10."),
    *map(_setting_option, TYPES),
    click.option("--seed", type=int, metavar="N", help="Repeat an earlier sweep's seeds. Default: fresh ones."),
    click.option(
        "--decide",
        type=rate,
        metavar="RATE",
        help="Stop a cell once it is known to be above or below RATE, such as 0.9; -n is then the cap.",
    ),
    *_JUDGE,
]
_FLEET = [
    click.option("--on", multiple=True, metavar="POOL_OR_WORKER", help="Run only there. Several run it all on each."),
    click.option("--priority", type=int, metavar="N", help="From -100 to 100; higher goes first. Default: 0."),
]
until_option = click.option("--until", metavar="HH:MM", help="What has not run by this local time expires.")
budget_option = click.option(
    "--budget", metavar="TRIALS_OR_TIME", help="The most that a search may spend in all, as 2000 or 8h."
)
probe_option = click.option(
    "--probe/--no-probe", default=None, help="Test each step of a chain alone, given the right history up to it."
)
name_option = click.option("--name", help="A name to find the sweep by. Default: the sweep file's.")


def sweep_options(command: Command) -> Command:
    return _decorated(command, _SWEEP)


def judge_options(command: Command) -> Command:
    return _decorated(command, _JUDGE)


def fleet_options(command: Command) -> Command:
    return _decorated(command, _FLEET)


def server_options(what_a_server_is: str) -> Callable[[Command], Command]:
    options = [
        click.option("--server", "servers", multiple=True, metavar="[NAME=]URL", help=what_a_server_is),
        click.option(
            "--map",
            "model_map",
            multiple=True,
            metavar="NAME=SERVER_NAME",
            help="Run the model NAME as SERVER_NAME on a server that has that. Repeatable.",
        ),
        click.option(
            "--slots",
            multiple=True,
            metavar="[NAME=]N|auto",
            help=f"{SLOTS_HELP} With NAME=, on that server only. Repeatable. Default: auto, or what the sweep had.",
        ),
    ]
    return lambda command: _decorated(command, options)


def read_sweep(sweep_file: str | None = None, **options: Any) -> tuple[SweepSpec, list[Scenario]]:
    """From the values that those options gave the command."""
    spec, scenarios = load_sweep(sweep_file, options)
    warn(unpassable(scenarios))
    return spec, scenarios


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"Warning: {printable(redact(warning))}", err=True)


def _decorated(command: Command, decorators: list[Any]) -> Command:
    for decorator in reversed(decorators):
        command = decorator(command)
    return command
