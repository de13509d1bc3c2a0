"""`toolsoak show`"""

import json

import click

from toolsoak.cli.terminal import console
from toolsoak.render.terminal.trial import print_trial
from toolsoak.report.trial import review_trial, trial_document
from toolsoak.store.database import open_database


@click.command("show")
@click.argument("trial", type=int)
@click.option("--raw", is_flag=True, help="Add the model's raw tokens and the tools offered, and shorten nothing.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="JSON is the transcript.")
def command(trial: int, raw: bool, form: str) -> None:
    """Show one trial, step by step, with the failing step marked.

    `report` names a trial for each cell's commonest failure, and the `results` view lists them all.
    """
    if form == "json":
        click.echo(json.dumps(trial_document(open_database(), trial), indent=2))
    else:
        print_trial(console(), *review_trial(open_database(), trial), raw=raw)
