"""toolsoak worker"""

import re
import socket

import click

from toolsoak.fleet.hardware import detect
from toolsoak.runner.slots import SLOTS_HELP, read_slots
from toolsoak.store.queue import DEFAULT_TIMES
from toolsoak.sweep.placement import read_model_map
from toolsoak.text import excerpt


def _name(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if value is not None and not re.fullmatch(r"\w[\w.@:+-]{0,99}", value):
        raise click.BadParameter(f"'{excerpt(value)}' is not a name. Use up to 100 letters, digits and . _ - @ : +")
    return value


def _model_map(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    names = read_model_map(pairs)
    for name, served in names.items():
        if len(set(served)) > 1:
            raise click.BadParameter(f"{name} is given two different names.")
    return {name: served[0] for name, served in names.items()}


def _lease(context: click.Context, parameter: click.Parameter, seconds: float) -> float:
    if not 2 <= seconds <= 60:
        raise click.BadParameter("A lease lasts from 2 to 60 seconds.")
    return seconds


@click.command("worker")
@click.option("--name", callback=_name, metavar="NAME", help="Unique in the fleet.  [default: the host's name]")
@click.option(
    "--pool", callback=_name, metavar="POOL", help="What --on picks it by.  [default: rtx, nvidia, m-series or cpu]"
)
@click.option("--server", metavar="URL", help="The inference server.  [default: the one on this machine]")
@click.option("--slots", metavar="N|auto", help=f"{SLOTS_HELP}  [default: auto]")
@click.option("--pull", is_flag=True, help="Fetch, through Ollama, the missing models that sweeps ask for.")
@click.option(
    "--map",
    "model_map",
    multiple=True,
    callback=_model_map,
    metavar="NAME=SERVER_NAME",
    help="Run a sweep's model NAME as the server's SERVER_NAME. Repeatable.",
)
@click.option(
    "--lease",
    type=float,
    callback=_lease,
    default=DEFAULT_TIMES.lease,
    show_default=True,
    metavar="SECONDS",
    help="How soon its trials return if it dies.",
)
def command(
    name: str | None,
    pool: str | None,
    server: str | None,
    slots: str | None,
    pull: bool,
    model_map: dict[str, str],
    lease: float,
) -> None:
    """Run trials from the queue on this machine.

    It also starts the schedules and posts their webhook. On one box it needs no service. For several, set
    TOOLSOAK_DATABASE_URL and TOOLSOAK_BROKER_URL. On SIGTERM or Ctrl-C it hands its trials back and stops.
    """
    from toolsoak_worker.main import work  # celery is slow to import, and --help does without
    from toolsoak_worker.options import Options

    hardware = detect()
    name = name or socket.gethostname().partition(".")[0]
    count = None if slots is None else read_slots(slots)
    work(Options(name, pool or hardware.pool, hardware, server or None, count, pull, model_map, lease))
