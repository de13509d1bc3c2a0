"""The workers, in the terminal."""

from rich.console import Console
from rich.text import Text

from toolsoak.render.terminal.layout import print_paragraph
from toolsoak.store.workers import Worker
from toolsoak.text import plural, printable

_STYLES = {"busy": "green", "idle": "cyan", "paused": "yellow", "stopped": "dim", "lost": "red"}


def print_workers(out: Console, workers: list[Worker]) -> None:
    if not workers:
        out.print("No workers yet. Start one with `toolsoak worker`.")
    for worker in workers:
        out.print(Text.assemble((printable(worker.name), "bold"), "  ", (worker.state, _STYLES[worker.state])))
        for line in _details(worker):
            print_paragraph(out, line, indent=2)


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
