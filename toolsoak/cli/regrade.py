"""`toolsoak regrade`"""

import click

from toolsoak.cli.terminal import console
from toolsoak.errors import InputError
from toolsoak.render.terminal.regraded import print_regraded
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep
from toolsoak.sweep.regrade import regrade


@click.command("regrade")
@click.argument("sweep", required=False)
@click.option("--all", "every_sweep", is_flag=True, help="Every sweep in the database.")
@click.option("--dry-run", is_flag=True, help="Print what would change, and store nothing.")
def command(sweep: str | None, every_sweep: bool, dry_run: bool) -> None:
    """Grade stored trials again, without a model, and print what changed.

    SWEEP is an id or a name, and defaults to the latest. Trials are graded against the scenarios as the sweep ran them.
    """
    if sweep and every_sweep:
        raise InputError("Give a sweep or --all, not both.")
    engine = open_database()
    result = regrade(engine, None if every_sweep else find_sweep(engine, sweep).id, dry_run=dry_run)
    print_regraded(console(), result, dry_run=dry_run)
