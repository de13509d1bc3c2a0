"""A fleet on one machine: real worker processes, and a scripted model whose right outcome follows from the seed."""

import os
import signal
import sys
import time
from contextlib import ExitStack, suppress

import psutil
import sqlalchemy as sa

from tests.scripted_server import ScriptedServer, call
from toolsoak.demo.daemon import Daemon
from toolsoak.errors import UnavailableError
from toolsoak.scenario.catalog import find_scenarios
from toolsoak.store.database import open_database, upgrade
from toolsoak.store.sweeps import find_sweep
from toolsoak.store.workers import find_worker
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.submit import submit

SCENARIO = "service-details"


def right_outcome(seed):
    return ["pass", "pass", "pass", "no_call", "wrong_tool"][seed % 5]


def seeded_model(request):
    if request.results or right_outcome(request.seed) == "no_call":
        return "The ollama service is running on port 11434." if request.results else "Ollama serves models."
    if right_outcome(request.seed) == "wrong_tool":
        return call("web_search", query="ollama")
    return call("get_service_details", service_name="ollama")


def eventually(condition, seconds=120):
    """What `condition` returns, once that is true."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(UnavailableError):
            if value := condition():
                return value
        time.sleep(0.05)
    raise TimeoutError(f"Still false after {seconds} s: {condition}")


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class WorkerProcess:
    """`toolsoak worker`, in a process group of its own, which stands for its host."""

    def __init__(self, name, arguments, environment, log_path):
        self.name, self._log_path = name, log_path
        command = [sys.executable, "-m", "toolsoak", "worker", "--name", name, *map(str, arguments)]
        self._daemon = Daemon(command, log_path, lambda: True, env=os.environ | environment, cwd=log_path.parent)
        self.process = self._daemon.process

    @property
    def log(self):
        return self._log_path.read_text()

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def children(self):
        """Those that run trials."""
        found = []
        for child in self.descendants():
            with suppress(psutil.Error):
                found += [child] * ("spawn_main" in " ".join(child.cmdline()))
        return found

    def signal_host(self, number):
        os.killpg(self.process.pid, number)

    def kill(self):
        """The main process alone."""
        self.process.kill()
        self.process.wait()

    def close(self):
        self._daemon.stop(signal.SIGKILL)


class Rig(ExitStack):
    def __init__(self, database_url, broker_url, folder, lease):
        super().__init__()
        upgrade(database_url)
        self.database_url, self.broker_url, self.folder, self.lease = database_url, broker_url, folder, lease
        self.engine = open_database(database_url)
        self.callback(self.engine.dispose)
        self.workers = []

    def server(self, script=seeded_model, models=("model",), **options):
        return self.enter_context(ScriptedServer(script, models, **options))

    def worker(self, name, server_url, *arguments, database_url=None, broker_url=None, **environment):
        environment |= {
            "TOOLSOAK_DATABASE_URL": database_url or self.database_url,
            "TOOLSOAK_BROKER_URL": broker_url or self.broker_url or "",
        }
        arguments = ["--server", server_url, "--lease", self.lease, *arguments]
        worker = WorkerProcess(name, arguments, environment, self.folder / f"{len(self.workers)}-{name}.log")
        self.workers.append(worker)
        self.callback(worker.close)
        return worker

    def row(self, name, where=lambda row: True):
        """The worker's row, once it is as asked."""
        return eventually(lambda: (row := find_worker(self.engine, name)) and where(row) and row)

    def submit(self, repetitions, models=("model",), **spec):
        spec = SweepSpec(**{"seed": 1, **spec}, models=list(models), scenarios=[SCENARIO], repetitions=repetitions)
        return submit(self.engine, spec, find_scenarios([SCENARIO]), broker_url=self.broker_url).id

    def query(self, sql, **values):
        with self.engine.connect() as connection:
            return connection.execute(sa.text(sql), values).all()

    def finish(self, sweep):
        """Its results, once it has finished."""
        eventually(lambda: find_sweep(self.engine, sweep).finished_at)
        return self.results(sweep)

    def results(self, sweep):
        return self.query("SELECT * FROM results WHERE sweep_id = :sweep ORDER BY trial_id", sweep=sweep)

    def endings(self, trial_id):
        rows = self.query("SELECT ending FROM attempts WHERE trial_id = :trial ORDER BY attempt", trial=trial_id)
        return [row.ending for row in rows]

    def audit(self, sweep):
        """The ids of the trials that went wrong, by the way in which they did."""
        rows = self.query(
            """
            SELECT t.id, t.seed, r.outcome, r.scored,
                   count(*) OVER (PARTITION BY t.cell_id, t.repetition) AS results,
                   (SELECT count(*) FROM attempts a WHERE a.trial_id = t.id AND a.ending = 'finished') AS recorded
            FROM trials t JOIN cells c ON c.id = t.cell_id LEFT JOIN results r ON r.trial_id = t.id
            WHERE c.sweep_id = :sweep
            """,
            sweep=sweep,
        )
        return {
            "lost": [row.id for row in rows if row.outcome is None],
            "doubled": [row.id for row in rows if row.results > 1 or row.recorded > 1],
            "misblamed": [row.id for row in rows if row.scored and row.outcome != right_outcome(row.seed)],
            "unscored": [row.id for row in rows if row.outcome and not row.scored],
        }
