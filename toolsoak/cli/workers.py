"""toolsoak workers"""

import json
from dataclasses import asdict

import click
from rich.text import Text

from toolsoak.cli.terminal import console
from toolsoak.errors import InputError, NotFoundError
from toolsoak.render.layout import print_paragraph
from toolsoak.store.database import open_database
from toolsoak.store.workers import Worker, find_worker, forget_worker, list_workers
from toolsoak.text import excerpt, plural, printable

_STYLES = {"busy": "green", "idle": "cyan", "paused": "yellow", "stopped": "dim", "lost": "red"}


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
        return
    out = console()
    if not workers:
        out.print("No workers yet. Start one with `toolsoak worker`.")
    for worker in workers:
        out.print(Text.assemble((printable(worker.name), "bold"), "  ", (worker.state, _STYLES[worker.state])))
        for line in _details(worker):
            print_paragraph(out, line, indent=2)


def _document(worker: Worker) -> dict[str, object]:
    return {name: value for name, value in asdict(worker).items() if name != "instance"} | {"state": worker.state}


def _details(worker: Worker) -> list[str]:
    memory = f" ({worker.gpu_memory_bytes / 2**30:.0f} GiB)" if worker.gpu_memory_bytes else ""
    slots = f"{worker.running} of {plural(worker.slots, 'slot')} busy"
    models = [f"{model} (loaded)" if model == worker.loaded_model else model for model in worker.models]
    lines = [
        f"pool {worker.pool}, {worker.gpu or 'no GPU'}{memory}, {slots}",
        f"{worker.backend or 'server'} at {worker.server}" if worker.server else "no server yet",
        f"models: {', '.join(models) or 'none'}{'; pulls others' * worker.pulls}",
        *(f"cannot pull {model}: {why}" for model, why in worker.pull_errors.items()),
    ]
    if not worker.alive:
        lines.append(f"last seen {worker.seen_at.astimezone():%Y-%m-%d %H:%M %Z}")
    elif worker.problem:
        lines.append(f"not claiming: {worker.problem}")
    return lines
