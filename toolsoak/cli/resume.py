"""toolsoak resume"""

import click

from toolsoak.cli.progress import conclude, wait_for_workers
from toolsoak.cli.run import resume_and_report
from toolsoak.errors import InputError
from toolsoak.store.database import open_database
from toolsoak.store.requeue import requeue
from toolsoak.store.sweeps import find_sweep, progress
from toolsoak.sweep.submit import resubmit
from toolsoak.text import plural


@click.command()
@click.argument("reference", metavar="[SWEEP]", required=False)
@click.option("--retry-errors", is_flag=True, help="Also run again the trials that ended as infra_error.")
@click.option("--server", metavar="URL", help="For a sweep of `run`. Default: the server that it started on.")
@click.option("--wait", is_flag=True, help="For a sweep of the workers: follow it to its end.")
def command(reference: str | None, retry_errors: bool, server: str | None, wait: bool) -> None:
    """Run what a sweep is still missing: after Ctrl-C, a crash, `cancel` or --until.

    SWEEP is an id or a name, and defaults to the latest. A sweep of `run` goes on in this process, and a submitted
    one goes back to the workers. A model's failure is never run again.
    """
    engine = open_database()
    sweep = find_sweep(engine, reference)
    if sweep.server:
        requeue(engine, sweep.id, retry_errors=retry_errors, take_over=True)
    elif server:
        raise InputError(f"Sweep {sweep.id} belongs to the workers, which have their own servers. Leave out --server.")
    else:
        resubmit(engine, sweep, retry_errors=retry_errors)
    left = progress(engine, sweep.id).left
    click.echo(f"Sweep {sweep.id} has {plural(left, 'trial') if left else 'nothing'} left to run.", err=True)
    if sweep.server and left:
        resume_and_report(engine, sweep, server or sweep.server)
    elif sweep.server or wait:
        wait_for_workers(engine, sweep)
        conclude(engine, sweep)
