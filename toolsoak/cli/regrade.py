"""`toolsoak regrade`"""

import click

from toolsoak.cli.sweep_options import judge_options
from toolsoak.cli.terminal import console
from toolsoak.errors import InputError, ToolsoakError
from toolsoak.render.terminal.regraded import print_regraded
from toolsoak.scenario.catalog import find_scenarios
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep
from toolsoak.sweep.regrade import regrade
from toolsoak.text import plural


@click.command("regrade")
@click.argument("sweep", required=False)
@click.option("--all", "every_sweep", is_flag=True, help="Every sweep in the database.")
@click.option("--dry-run", is_flag=True, help="Print what would change, and store nothing.")
@click.option(
    "-s",
    "--scenario",
    "scenarios",
    multiple=True,
    metavar="WHAT",
    help="Grade against this file, folder or suite, whose `expect` has been edited. Repeatable.",
)
@click.option("--write", is_flag=True, help="With -s: store the new verdicts. Without it the old ones stay.")
@judge_options
def command(
    sweep: str | None,
    every_sweep: bool,
    dry_run: bool,
    scenarios: tuple[str, ...],
    write: bool,
    judge: str | None,
    judge_server: str | None,
) -> None:
    """Grade stored trials again, without running them, and print what changed.

    SWEEP is an id or a name, and defaults to the latest. Without -s, trials are graded against the scenarios as the
    sweep ran them.
    """
    if sweep and every_sweep:
        raise InputError("Give a sweep or --all, not both.")
    if write and dry_run:
        raise InputError("Give --write or --dry-run, not both.")
    edited, engine = find_scenarios(scenarios), open_database()
    sweep_id = None if every_sweep else find_sweep(engine, sweep).id
    result = regrade(
        engine, sweep_id, dry_run=dry_run, edited=edited, write_edits=write, judge=judge, judge_server=judge_server
    )
    print_regraded(console(), result, offer_write=bool(edited) and not write)
    if result.not_judged:
        kept = plural(len(result.not_judged), "trial")
        raise ToolsoakError(f"The judge gave no answer for {kept}, whose verdicts stay. {result.not_judged[0]}")
