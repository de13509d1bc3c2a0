"""toolsoak find"""

from typing import Any

import click

from toolsoak.choose.memory_limit import parse_size
from toolsoak.cli.progress import conclude, wait_for_workers
from toolsoak.cli.result_options import format_option, rate
from toolsoak.cli.run import run_and_report
from toolsoak.cli.sweep_options import (
    budget_option,
    fleet_options,
    name_option,
    server_options,
    sweep_options,
    until_option,
    warn,
)
from toolsoak.store.database import open_database
from toolsoak.sweep.check import unpassable
from toolsoak.sweep.search_request import load_search, submit_search


@click.command()
@click.option("--reliability", "--min-reliability", type=rate, help="The pass rate to prove. Default: 0.9.")
@click.option("--overall", is_flag=True, help="Prove it for the scenarios' mean, and not for each.")
@click.option("--max-memory", metavar="SIZE", help="When loaded, such as 11GB or 24GiB.")
@budget_option
@sweep_options
@name_option
@until_option
@server_options("An inference server. Repeatable. Default: the one on this machine.")
@fleet_options
@format_option()
def command(
    servers: tuple[str, ...],
    model_map: tuple[str, ...],
    slots: tuple[str, ...],
    max_memory: str | None,
    until: str | None,
    form: str,
    **options: Any,
) -> None:
    """Search for the smallest model, and its simplest variant, that is reliable enough.

    It takes the options and the SWEEP_FILE of `run`. With no --variant it tries the built-in remedies that the
    failures suggest. It runs as many trials as the proof takes, so -n is only a cap. With --on, workers run it.
    Ctrl-C loses nothing: `toolsoak resume` goes on.
    """
    limit = None if max_memory is None else parse_size(max_memory)
    spec, scenarios, question = load_search(
        here=bool(servers or model_map), has_slots=bool(slots), max_memory=limit, **options
    )
    warn(unpassable(scenarios))
    if not spec.on:
        return run_and_report(
            spec, scenarios, *servers, model_map=model_map, slots=slots, until=until, question=question, form=form
        )
    engine = open_database()
    sweep, warnings = submit_search(engine, spec, scenarios, question, until)
    click.echo(f"Sweep {sweep.id}: the workers search, and go on if you leave.", err=True)
    warn(warnings)
    wait_for_workers(engine, sweep, warnings)
    return conclude(engine, sweep, form=form)
