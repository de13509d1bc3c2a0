"""toolsoak cancel"""

import click

from toolsoak.store.database import open_database
from toolsoak.store.sweeps import cancel, find_sweep
from toolsoak.text import plural


@click.command()
@click.argument("reference", metavar="[SWEEP]", required=False)
def command(reference: str | None) -> None:
    """Stop a sweep. Its results so far stay, and `toolsoak resume` takes it up again.

    SWEEP is an id or a name, and defaults to the latest.
    """
    engine = open_database()
    sweep = find_sweep(engine, reference)
    if count := cancel(engine, sweep.id):
        click.echo(f"Cancelled sweep {sweep.id}: {plural(count, 'trial')} will not run.")
    else:
        click.echo(f"Sweep {sweep.id} had nothing left to run.")
