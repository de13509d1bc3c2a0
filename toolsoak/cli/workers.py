"""toolsoak workers"""

import json
from dataclasses import asdict

import click

from toolsoak.cli.terminal import console
from toolsoak.errors import InputError, NotFoundError
from toolsoak.render.terminal.fleet import print_workers
from toolsoak.store.database import open_database
from toolsoak.store.workers import Worker, find_worker, forget_worker, list_workers
from toolsoak.text import excerpt, printable


@click.command("workers")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--forget", metavar="NAME", help="Drop a stopped or lost worker from the list. Its results stay.")
def command(form: str, forget: str | None) -> None:
    """List the workers, with their hardware, their models and why one is not claiming."""
    engine = open_database()
    if forget is not None:
        if find_worker(engine, printable(forget)) is None:
            raise NotFoundError(f"No worker is named '{excerpt(forget)}'. `toolsoak workers` lists them.")
        if not forget_worker(engine, printable(forget)):
            raise InputError(f"Worker {forget} is running. Stop it first.")
    workers = list_workers(engine)
    if form == "json":
        click.echo(json.dumps([_document(worker) for worker in workers], indent=2, default=lambda at: at.isoformat()))
    else:
        print_workers(console(), workers)


def _document(worker: Worker) -> dict[str, object]:
    return {name: value for name, value in asdict(worker).items() if name != "instance"} | {"state": worker.state}
