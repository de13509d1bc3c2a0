"""toolsoak and Inspect AI, each run as its users run it, with what the process cost."""

import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from platformdirs import user_cache_path

TOOLSOAK = Path(sys.executable).with_name("toolsoak")
PEER = user_cache_path("toolsoak") / "inspect-ai"
PEER_PACKAGES = ["inspect-ai==0.3.298", "openai==3.76.1"]


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def measure(command, environment=None, folder=None):
    # Both sides get to keep their bytecode, as an installed program does.
    environment = os.environ | (environment or {}) | {"PYTHONDONTWRITEBYTECODE": ""}
    before, started, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic(), 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen([*map(str, command)], env=environment, cwd=folder, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        wall, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{command[0]} failed:\n{log.read().decode(errors='replace')[-2000:]}")
    return Cost(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak / 1e6)


def toolsoak(folder, url, models, trials, *options, scenario="service-details"):
    """The results go to toolsoak.db in the folder."""
    command = [TOOLSOAK, "run", "--server", url, "-s", scenario, "-n", trials, *options]
    command += [part for model in models for part in ("-m", model)]
    return measure(command, {"TOOLSOAK_DATABASE_URL": f"sqlite:///{folder}/toolsoak.db"})


def query(folder, sql):
    with closing(sqlite3.connect(f"{folder}/toolsoak.db")) as connection:
        return connection.execute(sql).fetchall()


def inspect(folder, url, models, trials, *options):
    if not (PEER / "bin" / "inspect").exists():
        subprocess.run([sys.executable, "-m", "venv", PEER], check=True)
        subprocess.run([PEER / "bin" / "pip", "install", "-qq", *PEER_PACKAGES], check=True)
    command = [PEER / "bin" / "inspect", "eval", "inspect_task.py", "-T", f"trials={trials}", "--display", "none"]
    command += ["--model", ",".join(f"ollama/{model}" for model in models), "--log-dir", folder, *options]
    return measure(command, {"OLLAMA_BASE_URL": f"{url}/v1"}, Path(__file__).parent)
