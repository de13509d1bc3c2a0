"""toolsoak find"""

from typing import Any

import click

from toolsoak.cli.follow import conclude, wait_for_workers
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
from toolsoak.errors import InputError
from toolsoak.quantities import parse_size
from toolsoak.render.progress import describe_cost
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep
from toolsoak.sweep.check import unpassable
from toolsoak.sweep.search import load_search
from toolsoak.sweep.submit import submit_search


@click.command()
@click.option("--reliability", "--min-reliability", type=rate, help="The pass rate to prove. Default: 0.9.")
@click.option(
    "--overall/--every-scenario",
    default=None,
    help="Prove it for the scenarios' mean by weight, or for each one. Default: overall for tests from a log.",
)
@click.option("--max-memory", metavar="SIZE", help="When loaded, such as 11GB or 24GiB.")
@budget_option
@click.option("--from", "reference", metavar="SWEEP", help="Take what is not given from that sweep, scenarios too.")
@click.option("--pull", is_flag=True, help="Fetch, through Ollama, the models of -m that are missing.")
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
    reference: str | None,
    pull: bool,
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
    engine, here = open_database(), bool(servers or model_map)
    earlier = None if reference is None else find_sweep(engine, reference)
    spec, scenarios, request = load_search(
        here=here, has_slots=bool(slots), max_memory=limit, earlier=(engine, earlier) if earlier else None, **options
    )
    warn(unpassable(scenarios))
    if earlier and earlier.server and not options["on"]:
        spec = spec.model_copy(update={"on": []})
    if not spec.on and (here or not earlier or earlier.server):
        like = earlier if earlier and earlier.server and not servers else None
        return run_and_report(
            spec,
            scenarios,
            *servers,
            model_map=model_map,
            slots=slots,
            until=until,
            request=request,
            earlier=like,
            pull=pull,
            form=form,
        )
    if pull:
        raise InputError("Workers fetch their own models. Leave out --pull, and give it to `toolsoak worker`.", "pull")
    sweep, warnings = submit_search(engine, spec, scenarios, request, until)
    click.echo(f"Sweep {sweep.id}: the workers search, and go on if you leave.", err=True)
    if sweep.search:
        click.echo(describe_cost(sweep.search), err=True)
    warn(warnings)
    wait_for_workers(engine, sweep, warnings)
    return conclude(engine, sweep, form=form)
