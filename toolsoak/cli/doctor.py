"""toolsoak doctor"""

import click

from toolsoak.fleet.doctor import diagnose
from toolsoak.text import excerpt, redact

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}


@click.command()
@click.option("--server", metavar="URL", help="The inference server. Default: the one on this machine.")
@click.option("-m", "--model", "models", multiple=True, metavar="NAME", help="Load it and see if it fits. Repeatable.")
@click.option(
    "--context",
    type=click.IntRange(1, 10_000_000),
    metavar="TOKENS",
    help="The context to load it with. Default: the model's or the server's.",
)
def command(server: str | None, models: tuple[str, ...], context: int | None) -> None:
    """Check the database, the broker, the inference server and its models.

    Exits with status 1 if a check fails.
    """
    failed = False
    for found in diagnose(server, models, context):
        status = click.style(found.status.ljust(8), _COLOURS[found.status])
        click.echo(f"{found.check:9}{status} {excerpt(redact(found.message), 2000)}")
        failed |= found.status == "failed"
    click.get_current_context().exit(int(failed))
