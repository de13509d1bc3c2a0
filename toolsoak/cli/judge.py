"""toolsoak judge"""

import asyncio

import click

from toolsoak.cli.terminal import console
from toolsoak.judge.cases import measure_judge
from toolsoak.render.terminal.judge import print_judge_score


@click.command()
@click.argument("model")
@click.option("--judge-server", metavar="URL", help="Its key is TOOLSOAK_JUDGE_KEY. Default: the one on this machine.")
@click.option("--server", metavar="URL", help="The same, with the key TOOLSOAK_SERVER_KEY.")
def command(model: str, judge_server: str | None, server: str | None) -> None:
    """Measure a judge before you rely on it.

    MODEL reads a built-in, model-labelled set of replies, half of them right and half subtly wrong. Nothing is stored.
    """
    err = console(stderr=True)
    with err.status("Loading the judge") as status:
        score = asyncio.run(measure_judge(model, judge_server, server, status.update))
    print_judge_score(console(), score)
