"""The deployment files, as far as they can be run with no Docker engine, systemd or launchd."""

import json
import os
import plistlib
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from tests.rig import eventually
from tests.services import program
from toolsoak.cli import main
from toolsoak.demo.daemon import Daemon, free_port
from toolsoak.demo.ollama import answers

ROOT = Path(__file__).parents[2]
SECRETS = {"POSTGRES_PASSWORD": "pg0123", "REDIS_PASSWORD": "redis0123", "TOOLSOAK_API_TOKEN": "token0123" * 4}


def compose(*options, **settings):
    command = [program("docker-compose", "docker-compose"), "--env-file", os.devnull, *options, "config"]
    environment = {"PATH": os.environ["PATH"], **settings}
    return subprocess.run([*command, "--format", "json"], cwd=ROOT, env=environment, text=True, capture_output=True)


def services(*options, **settings):
    done = compose(*options, **SECRETS, **settings)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def addresses(found):
    return {name: port["host_ip"] for name, service in found.items() for port in service.get("ports", [])}


def test_ports_are_on_loopback_unless_the_user_opts_in():
    published = ["api", "postgres", "redis"]
    assert addresses(services("--profile", "worker")) == dict.fromkeys(published, "127.0.0.1")
    assert addresses(services(PUBLISH_ON="127.0.0.9")) == dict.fromkeys(published, "127.0.0.9")
    assert sorted(services()) == ["api", "migrate", "postgres", "redis"]


@pytest.mark.parametrize("secret", SECRETS)
def test_no_secret_has_a_default(secret):
    done = compose(**SECRETS | {secret: ""})
    assert done.returncode != 0
    assert secret in done.stderr


def test_the_compose_commands_run_a_sweep_natively(postgres_url, redis_url, server, tmp_path):
    found, port = services("--profile", "worker"), str(free_port())
    here = {
        "postgresql://toolsoak:pg0123@postgres:5432/toolsoak": postgres_url,
        "redis://:redis0123@redis:6379/0": redis_url,
        "http://ollama:11434": server.url,
        "0.0.0.0": "127.0.0.1",
        "8000": port,
    }

    def native(name):
        command = [sys.executable, "-m", "toolsoak", *(here.get(word, word) for word in found[name]["command"])]
        return command, os.environ | {key: here.get(value, value) for key, value in found[name]["environment"].items()}

    command, environment = native("migrate")
    subprocess.run(command, env=environment, check=True)
    url = f"http://127.0.0.1:{port}"
    with ExitStack() as stack:
        for name in ("worker", "api"):
            command, environment = native(name)
            ready = {"worker": lambda: True, "api": lambda: answers(f"{url}/healthz")}[name]
            stack.callback(Daemon(command, tmp_path / f"{name}.log", ready, env=environment).stop)
        health = found["api"]["healthcheck"]["test"]
        subprocess.run([sys.executable, health[2], health[3].replace(":8000", f":{port}")], check=True)
        assert httpx.get(f"{url}/api/sweeps").status_code == 401
        submit = [sys.executable, "-m", "toolsoak", "submit", "-m", "good", "-n", "1", "--on", "hub", "--wait"]
        subprocess.run(submit, env=environment, check=True, timeout=200)
    assert len(server.requests) == 5


def test_the_systemd_unit_starts_a_command_that_exists():
    arguments = re.search(r"^ExecStart=\S+/toolsoak (.*)", (ROOT / "worker/toolsoak-worker.service").read_text(), re.M)
    options = re.search(r'WORKER_OPTIONS="(.*?)"', (ROOT / "docs/guides/deploy.md").read_text())[1]
    name, *rest = arguments[1].replace("$WORKER_OPTIONS", options).split()
    # Only parsed, because a worker would start, and use whatever server runs on this machine.
    assert main.get_command(None, name).make_context(name, rest).params["pull"]


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_the_launchd_script_starts_a_worker_that_gets_sigterm(database_url, redis_url, server, tmp_path):
    home = tmp_path / "a user"
    programs = home / ".toolsoak/venv/bin"
    programs.mkdir(parents=True)
    (home / "Library/Logs").mkdir(parents=True)
    (programs / "toolsoak").symlink_to(shutil.which("toolsoak", path=Path(sys.executable).parent))
    (programs / "caffeinate").write_text('#!/bin/sh\necho "caffeinate $* $PATH"')
    (programs / "caffeinate").chmod(0o755)
    settings = (
        f'TOOLSOAK_DATABASE_URL={database_url}\nTOOLSOAK_BROKER_URL={redis_url}\nWORKER_OPTIONS="--server {server.url}"'
    )
    (home / ".toolsoak/worker.env").write_text(settings)
    job = plistlib.loads((ROOT / "worker/toolsoak.worker.plist").read_bytes())
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin:/usr/sbin:/sbin"}  # all that launchd gives
    daemon = Daemon(job["ProgramArguments"], tmp_path / "log", lambda: True, env=environment)
    try:
        eventually(lambda: "/api/tags" in server.paths)
        daemon.process.send_signal(signal.SIGTERM)
        assert daemon.process.wait(120) == 0
    finally:
        daemon.stop()
    log = (home / "Library/Logs/toolsoak-worker.log").read_text()
    assert f"caffeinate -s -w {daemon.process.pid}" in log
    assert ":/opt/homebrew/bin:" in log
