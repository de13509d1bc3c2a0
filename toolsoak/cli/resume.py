"""toolsoak resume"""

import click

from toolsoak.cli.follow import conclude, wait_for_workers
from toolsoak.cli.run import resume_and_report
from toolsoak.cli.sweep_options import budget_option, server_options, warn
from toolsoak.errors import InputError
from toolsoak.report.samples import Selection, select_cells
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep, progress
from toolsoak.sweep.placement import Placement
from toolsoak.sweep.start import reopen
from toolsoak.text import plural
from toolsoak.variants.files import variant_name


@click.command()
@click.argument("reference", metavar="[SWEEP]", required=False)
@click.option("--retry-errors", is_flag=True, help="Also redo each infra_error, scenario_error and grader_error.")
@click.option("-n", "--repetitions", type=int, metavar="N", help="Add repetitions, until each cell has N.")
@click.option("-m", "--model", "models", multiple=True, metavar="NAME", help="Add them only for this model.")
@click.option("--variant", "variants", multiple=True, metavar="NAME", help="Add them only for this variant.")
@budget_option
@server_options("For a sweep of `run`, where its server is now. Repeatable. Default: where it was.")
@click.option("--wait", is_flag=True, help="For a sweep of the workers: follow it to its end.")
def command(
    reference: str | None,
    retry_errors: bool,
    repetitions: int | None,
    models: tuple[str, ...],
    variants: tuple[str, ...],
    budget: str | None,
    wait: bool,
    **where: tuple[str, ...],
) -> None:
    """Run what a sweep is still missing: after Ctrl-C, a crash, `cancel` or --until.

    SWEEP is an id or a name, and defaults to the latest. A sweep of `run` goes on in this process, and a submitted
    one goes back to the workers. A model's failure is never run again.
    """
    engine = open_database()
    sweep = find_sweep(engine, reference)
    placement = Placement.of(sweep, **where)
    only = Selection(models, variants=[*map(variant_name, variants)])
    if only.narrows and (sweep.search or not repetitions):
        raise InputError("-m and --variant say which cells -n adds to, in a sweep that is no search.", "repetitions")
    cell_ids = [cell.id for cell in select_cells(engine, sweep, only)] if only.narrows else None
    reopen(engine, sweep, retry_errors=retry_errors, repetitions=repetitions, budget=budget, cell_ids=cell_ids)
    if repetitions is not None and sweep.search and not sweep.search.goal.most_repetitions:
        warn(["-n adds no repetitions to a search, which runs just those that a proof takes. It only caps them."])
    left = progress(engine, sweep.id).left
    rest = ("its search" if sweep.search else plural(left, "trial")) if left else "nothing"
    click.echo(f"Sweep {sweep.id} has {rest} left to run.", err=True)
    if sweep.server and not find_sweep(engine, sweep.id).finished_at:
        resume_and_report(engine, sweep, placement)
    elif sweep.server or wait:
        wait_for_workers(engine, sweep)
        conclude(engine, sweep)
