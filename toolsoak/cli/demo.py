"""toolsoak demo"""

import os
import signal
import sys
from functools import partial

import click
from platformdirs import user_cache_path

from toolsoak.cli.run import run_and_report
from toolsoak.demo.ollama import PrivateOllama
from toolsoak.demo.weights import WEIGHTS, Weights
from toolsoak.errors import ToolsoakError
from toolsoak.installation import has_extra, install_command
from toolsoak.store.database import open_database
from toolsoak.sweep.files import load_sweep

_say = partial(click.echo, err=True)


@click.command()
@click.option(
    "--size",
    "sizes",
    type=click.Choice(list(WEIGHTS), case_sensitive=False),
    multiple=True,
    default=["135m", "1.7b"],
    help="3b is SmolLM3, which passes far more; the others are SmolLM2. Repeatable. Default: 135m and 1.7b.",
)
@click.option("-n", "--repetitions", type=int, default=5, metavar="N", help="Trials in each cell. Default: 5.")
@click.option("--serve", is_flag=True, help="Run no sweep: serve the models until Ctrl-C, for sweeps of your own.")
def command(sizes: tuple[str, ...], repetitions: int, serve: bool) -> None:
    """Run a real sweep on a machine that has no inference server.

    Fetches Ollama, unless it is on PATH, and small SmolLM models into your cache folder, and serves them on a
    private port for as long as it runs.
    """
    wanted = [weights for size, weights in WEIGHTS.items() if size in sizes]
    if not has_extra(extra := wanted[-1].extra):
        raise ToolsoakError(f"The demo needs more libraries. Run: {install_command(extra)}")
    models = [*(weights.with_tools for weights in wanted), wanted[0].without_tools]
    # Small limits keep a CPU from spending minutes on a reply that rambles, or gigabytes on an empty context.
    options = {"name": "demo", "models": models, "repetitions": repetitions, "max_tokens": 256, "context": 4096}
    spec, scenarios = load_sweep(None, options)
    open_database()  # before the long download, in case it cannot be used
    ollama = PrivateOllama(user_cache_path("toolsoak") / "demo", _threads(), _say)
    _announce(ollama, wanted)
    with ollama.serve(wanted) as url:
        if serve:
            _say(f"Serving {', '.join(models)} until Ctrl-C. In another terminal, try:")
            click.echo(f"toolsoak run --server {url} -m {wanted[-1].with_tools} -s services --context 4096 -n 3")
            signal.pause()
        run_and_report(spec, scenarios, url)
    _say(
        f"\n{wanted[0].without_tools} has no tools in its template, so it is not scored. Next:\n"
        "  toolsoak show TRIAL     one trial, step by step\n"
        "  toolsoak serve          these results in a browser\n"
        "  toolsoak demo --serve   these models, for sweeps of your own"
    )


def _announce(ollama: PrivateOllama, wanted: list[Weights]) -> None:
    if downloads := ollama.downloads(wanted):
        _say(f"This downloads into {ollama.cache}, which you can delete afterwards:")
        _say("\n".join(f"  {download}" for download in downloads))


def _threads() -> int:
    """Ollama would take a thread for each of the host's cores, even in a container that may use only two."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return cores if cores <= 4 else min(8, max(4, cores // 2))
