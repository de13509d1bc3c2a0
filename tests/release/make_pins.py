"""How pinned/RELEASE was made. It needs that release, installed with its `dev` extra, and Redis:

RELEASE_VENV/bin/python -P tests/release/make_pins.py RELEASE
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

import toolsoak  # the installed one, before this checkout is on the path

sys.path.insert(0, str(ROOT := Path(__file__).absolute().parents[2]))

from tests.release import plays, stored
from tests.release.documented import documented
from tests.release.names import public_names
from tests.release.stored import FIRST, pin, run
from tests.scripted_server import Model, ScriptedServer, silent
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

    # One release's transcripts of every outcome are enough to hold the grader to.
    for scenario, models in (plays.PLAYS if release == FIRST else {"ping": ["recovers", "wrong-value"]}).items():
        run_sweep(scenario, scenario, models, "--max-tokens", "100")
    if release == FIRST:
        run_sweep("slow", "chain", ["dawdles", "crawls"], "--time-limit", "3")
    run_sweep("variants", "chain", ["good", "fumbles"], variants=VARIANTS)
    if release == FIRST:
        run_sweep("mail-variant", "real-mail", ["mails"], variants=["short-descriptions+distinct-names"])
    run_sweep("openai", "ping", ["garbles", "mute"], url=f"{server.url}/v1", variants=["baseline", "window=4"])


def run_and_kill(server, *arguments, trial, given=0):
    """It is killed as that trial starts, which stays `running`. Its scenarios' histories hold `given` results."""
    hanging, started = threading.Event(), []

    def hangs(request):
        started.extend([request] * (len(request.results) == given))
        if len(started) < trial:
            return plays.script(request)
        hanging.set()
        return silent()

    server.script = hangs
    with subprocess.Popen([sys.executable, "-m", "toolsoak", *arguments, "--server", server.url]) as process:
        assert hanging.wait(60)
        process.kill()
    server.script = plays.script


def run_what_came_with_b6dc79c(server):
    at, own = ["--server", server.url], ["--variant", "b6dc79c/v2.yaml"]
    run("run", *at, *sweep("own", "chain", ["good"]), *own)
    run("run", *at, *sweep("probe", "chain", ["good", "stops"]), "--probe")
    desk = ["-s", "b6dc79c/scenarios/desk.yaml", "-n", "2", "--judge", "judge"]
    run("run", *at, "--name", "judged", *desk, "-m", "pings", "-m", "embroiders")
    run_and_kill(server, "run", "--name", "unjudged", *desk, "-m", "pings", "-m", "embroiders", trial=3, given=1)
    shutil.rmtree("b6dc79c/imported", ignore_errors=True)
    run("import", "chats", "b6dc79c/log.jsonl", "--out", "b6dc79c/imported")
    run("run", *at, "--name", "imported", "-s", "b6dc79c/imported", "-n", "1", "-m", "serves", "-m", "stalls")
    search = ["-s", "scenarios#chain", "-m", "stops", "-m", "good", "--reliability", "0.7", "--seed", "7"]
    run("find", *at, "--name", "found", *search, "--variant", "baseline")
    run_and_kill(server, "find", "--name", "half-found", *search, "--variant", "baseline", trial=12)
    run("schedule", "add", "own", "--cron", "0 2 * * *", "--tz", "UTC", "-m", "good", "-s", "scenarios#chain", *own)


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
    return json.loads(
        json.dumps({name: rows for name, rows in tables.items() if rows})
        .replace(str(ROOT), "/checkout")
        .replace(f'"{socket.gethostname()}:', '"laptop:')
    )


assert not Path(toolsoak.__file__).is_relative_to(ROOT), "This is the working tree, not the release."
(release,) = sys.argv[1:]
os.chdir(stored.FILES)
with TemporaryDirectory() as folder:
    os.environ["TOOLSOAK_DATABASE_URL"] = url = f"sqlite:///{folder}/made.db"
    models = [Model(name, size=(2 if name == "good" else 1) * 10**9) for name in plays.MODELS]
    with ScriptedServer(plays.script, models=models) as server:
        run_sweeps(server)
        halted = sweep("halted", "chain", ["good"], "-n", "4", variants=["baseline", "distinct-names+window=1"])
        run_and_kill(server, "run", *halted, trial=4)
        if release != FIRST:
            run_what_came_with_b6dc79c(server)
        run_fleet(server)
    pin(f"{release}/rows", rows_of(url))
    pin(f"{release}/counts", stored.cell_counts(release))
    pin(f"{release}/names", documented(public_names(release), release))
    pin(f"{release}/hashes", stored.scenario_hashes(release))
    pin(f"{release}/sweep", stored.sweep_file_as_read(release))
