"""toolsoak judge"""

import asyncio
from contextlib import suppress

import click

from toolsoak.cli.terminal import console
from toolsoak.errors import UnavailableError
from toolsoak.judge.measure import measure_judge
from toolsoak.render.terminal.judge import print_judge_score
from toolsoak.store.database import open_database
from toolsoak.store.judging import answered_by_people

_MOST_QUESTIONS = 100


@click.command()
@click.argument("model")
@click.option("--judge-server", metavar="URL", help="Its key is TOOLSOAK_JUDGE_KEY. Default: the one on this machine.")
@click.option("--server", metavar="URL", help="The same, with the key TOOLSOAK_SERVER_KEY.")
def command(model: str, judge_server: str | None, server: str | None) -> None:
    """Measure a judge before you rely on it.

    MODEL reads a built-in, model-labelled set of replies, half of them right and half subtly wrong. It also answers
    the last 100 questions that you have answered in `review`. Nothing is stored.
    """
    err, answered = console(stderr=True), {}
    with suppress(UnavailableError):  # the built-in set needs no database
        answered = answered_by_people(open_database(), _MOST_QUESTIONS)
    with err.status("Loading the judge") as status:
        score = asyncio.run(measure_judge(model, judge_server, server, answered, status.update))
    print_judge_score(console(), score)
