"""`toolsoak regrade`"""

from collections import defaultdict

import click

from toolsoak.checks.grade import GRADER_VERSION
from toolsoak.cli.terminal import console
from toolsoak.errors import InputError
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep
from toolsoak.sweep.regrade import regrade
from toolsoak.text import plural, printable

_LISTED = 5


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
    groups = defaultdict(list)
    for change in result.changes:
        cell = f"{change.model} on {change.scenario}, {change.variant}"
        groups[f"{cell}: {change.before} → {change.after}"].append(str(change.trial_id))
    out = console()
    for what, ids in groups.items():
        more = f" and {len(ids) - _LISTED:,} more" if len(ids) > _LISTED else ""
        out.print(printable(f"{what} (trial {', '.join(ids[:_LISTED])}{more})"))
    changed = f"{plural(len(result.changes), 'outcome')} {'would change' if dry_run else 'changed'}"
    out.print(f"Graded {plural(result.graded, 'trial')} with grader version {GRADER_VERSION}: {changed}.")
    if result.without_transcript:
        out.print(f"Left {plural(result.without_transcript, 'trial')} without a transcript as before.")
    if result.unreadable:
        out.print(f"Left {plural(len(result.unreadable), 'trial')} as before. {result.unreadable[0]}")
