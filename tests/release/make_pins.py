"""How pinned/ was made. It needs release af79c7a, installed with its `dev` extra, and Redis:

RELEASE_VENV/bin/python -P tests/release/make_pins.py
"""

import os
import subprocess
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

sys.path.append(str(ROOT := Path(__file__).absolute().parents[2]))  # last, so that `toolsoak` is the installed one

import toolsoak
from tests.release import plays, stored
from tests.release.names import public_names
from tests.release.stored import pin, run
from tests.release.verdicts import regraded
from tests.scripted_server import ScriptedServer, silent
from tests.services import Redis

REMEDIES = ["short-descriptions", "explicit-parameters", "directive-prompt", "direct-result", "phase-tools"]
SETTINGS = "temperature=0+top-p=0.5+think=off+max-tokens=50+context=2048+time-limit=60+max-turns=6+raw-tokens=off"
VARIANTS = ["baseline", *REMEDIES, "distinct-names", "window=1", "distinct-names+direct-result", SETTINGS]


def sweep(name, scenario, models, *options, variants=()):
    chosen = [f"--model={model}" for model in models] + [f"--variant={variant}" for variant in variants]
    return ["--name", name, "-s", f"scenarios#{scenario}", "-n", "1", "--seed", "7", *chosen, *options]


def run_sweeps(server):
    def run_sweep(*arguments, url=server.url, **more):
        run("run", "--server", url, *sweep(*arguments, **more), statuses=(0, 1))

    for scenario, models in plays.PLAYS.items():
        run_sweep(scenario, scenario, models, "--max-tokens", "100")
    run_sweep("slow", "chain", ["dawdles", "crawls"], "--time-limit", "3")
    run_sweep("variants", "chain", ["good", "fumbles"], variants=VARIANTS)
    run_sweep("mail-variant", "real-mail", ["mails"], variants=["short-descriptions+distinct-names"])
    run_sweep("openai", "ping", ["garbles", "mute"], url=f"{server.url}/v1", variants=["baseline", "window=4"])


def run_half(server):
    """Killed in its fourth trial of eight, which stays `running`."""
    hanging, started = threading.Event(), []

    def hangs(request):
        started.extend([request] * (not request.results))
        if len(started) < 4:
            return plays.script(request)
        hanging.set()
        return silent()

    server.script = hangs
    options = sweep("halted", "chain", ["good"], "-n", "4", variants=["baseline", "distinct-names+window=1"])
    with subprocess.Popen([sys.executable, "-m", "toolsoak", "run", "--server", server.url, *options]) as process:
        assert hanging.wait(60)
        process.kill()
    server.script = plays.script


def run_fleet(server):
    """Two nights of a worker, the second with a model that has changed for the worse, and a sweep that waits."""
    with Redis() as broker:
        os.environ["TOOLSOAK_BROKER_URL"] = broker.url
        command = [sys.executable, "-m", "toolsoak", "worker", "--server", server.url, "--name=box", "--pool=cpu"]
        with subprocess.Popen(command) as worker:
            try:
                for digest, replies in (("a" * 64, plays.MODELS["good"]), ("b" * 64, plays.MODELS["stops"])):
                    server.models["good"].digest, plays.MODELS["good"] = digest, replies
                    run("submit", "--wait", "--on", "cpu", *sweep("nightly", "chain", ["good"], "-n", "6"))
            finally:
                worker.terminate()
        run("submit", *sweep("waiting", "ping", ["absent"], "--decide", "0.5", "--priority", "3", "-n", "2"))
        run("schedule", "add", "weekly", "--cron", "0 1 * * 1", "--tz", "UTC", "--until", "07:00", "-m", "good")
    del os.environ["TOOLSOAK_BROKER_URL"]


def rows_of(url):
    """Without nulls, and without the name of the machine that made them."""
    schema, tables = sa.MetaData(), {}
    with sa.create_engine(url).connect() as connection:
        schema.reflect(connection)
        for table in schema.sorted_tables:
            rows = tables[table.name] = []
            for row in connection.execute(table.select().order_by(*table.primary_key)).mappings():
                rows.append({key: str(v) if hasattr(v, "isoformat") else v for key, v in row.items() if v is not None})
                if row.get("worker") not in (None, "box"):
                    rows[-1]["worker"] = "laptop"
    del tables["alembic_version"]
    return tables


assert not Path(toolsoak.__file__).is_relative_to(ROOT), "This is the working tree, not the release."
os.chdir(stored.FILES)
with TemporaryDirectory() as folder:
    os.environ["TOOLSOAK_DATABASE_URL"] = url = f"sqlite:///{folder}/made.db"
    with ScriptedServer(plays.script, models=plays.MODELS) as server:
        run_sweeps(server)
        run_half(server)
        run_fleet(server)
    pin("rows", rows_of(url))
    pin("counts", stored.cell_counts())
    pin("names", public_names())
    pin("verdicts-1", regraded()[1])
    pin("hashes", stored.scenario_hashes())
    pin("sweep", stored.sweep_file_as_read())
