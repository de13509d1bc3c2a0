"""toolsoak db"""

from datetime import timedelta

import click

from toolsoak.store import database
from toolsoak.store.prune import prune
from toolsoak.text import plural


@click.group()
def command() -> None:
    """Upgrade or prune the database that TOOLSOAK_DATABASE_URL names."""


@command.command()
def upgrade() -> None:
    """Create the tables, or bring them up to date. SQLite does this by itself."""
    before, after = database.upgrade()
    if before == after:
        click.echo(f"The schema is up to date, at {after}.")
    else:
        click.echo(f"Upgraded the schema from {before} to {after}." if before else f"Created the schema, at {after}.")


@command.command("prune")
@click.option(
    "--older-than", "days", type=click.IntRange(0, 36_500), required=True, metavar="DAYS", help="The age to go by."
)
@click.option("--keep-failures", is_flag=True, help="Delete only the transcripts of trials that passed.")
@click.option("--dry-run", is_flag=True, help="Only count them.")
def prune_command(days: int, keep_failures: bool, dry_run: bool) -> None:
    """Delete old transcripts, and the scenarios that no transcript, schedule or newer sweep needs.

    Results stay, but `show` and `regrade` can no longer read those trials, and their sweeps cannot be resumed.
    """
    gone = prune(database.open_database(), timedelta(days), keep_failures=keep_failures, dry_run=dry_run)
    scenarios = f" and {plural(gone.scenarios, 'scenario')}" if gone.scenarios else ""
    click.echo(f"{'Would delete' if dry_run else 'Deleted'} {plural(gone.transcripts, 'transcript')}{scenarios}.")
