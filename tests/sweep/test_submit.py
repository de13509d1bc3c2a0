import json
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.sweeps import finish, rows, sweep_of
from toolsoak.cli.follow import wait_for_workers
from toolsoak.demo.daemon import free_port
from toolsoak.outcome import Outcome
from toolsoak.store import tables
from toolsoak.store.clock import now
from toolsoak.store.database import open_database
from toolsoak.store.queue import Claimant, QueueTimes, claim
from toolsoak.store.requeue import release
from toolsoak.store.sweeps import Progress, find_sweep, progress
from toolsoak.store.workers import Registration
from toolsoak.sweep.status import sweep_status

PATIENT = QueueTimes(lease=3600, backoff=3600)


def add_worker(engine, name="box", pool="rtx", models=("model",), **columns):
    registration = Registration(engine, name, "instance")
    registration.take(None, pool=pool, server="http://box", models=list(models), pulls=False, slots=1)
    registration.update(seen_at=now(3600))
    if columns:
        registration.update(**columns)


def take(engine, worker="box"):
    return claim(engine, Claimant(worker, "rtx"), ["model"], PATIENT)


def test_submit_prints_the_id_alone_and_warns_of_a_pin_with_no_worker(database_url, redis_url, cli, ping):
    engine = open_database()
    add_worker(engine)
    result = cli("submit", "-m", "model", "-s", ping, "--on", "rtx", "--on", "rxt", "--priority", 5, "--until", "7:00")
    assert (result.exit_code, result.stdout) == (0, "1\n")
    assert result.stderr == (
        "Warning: Trials will wait: no worker or pool is named rxt (there are box, rtx); "
        "start one with `toolsoak worker --pool rxt`.\n"
    )
    sweep = find_sweep(engine)
    assert (sweep.priority, progress(engine, sweep.id)) == (5, Progress(queued=20))
    assert f"{sweep.expires_at.astimezone():%H:%M}" == "07:00"


@pytest.mark.parametrize(
    ("broker", "arguments", "status", "message"),
    [
        ("redis://:hunter2@127.0.0.1:{port}/0", ["-m", "model"], 1, "Cannot use the broker"),
        ("", [], 2, "no model"),
        ("", ["-m", "model", "--until", "dawn"], 2, "such as 07:00"),
    ],
)
def test_a_refused_submit_writes_nothing(engine, cli, monkeypatch, broker, arguments, status, message):
    monkeypatch.setenv("TOOLSOAK_BROKER_URL", broker.format(port=free_port()))
    result = cli("submit", *arguments)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr
    assert "hunter2" not in result.stderr
    assert rows(engine, "SELECT id FROM sweeps") == []


@pytest.mark.parametrize(("outcome", "status"), [(Outcome.LOOP, 0), (Outcome.INFRA_ERROR, 1)])
def test_wait_follows_the_sweep_to_its_report(engine, redis_url, cli, ping, outcome, status):
    def work():
        while not (claimed := take(engine)):
            time.sleep(0.05)
        finish(engine, claimed, outcome)

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    result = cli("submit", "-m", "model", "-s", ping, "-n", 1, "--wait")
    worker.join()
    assert (result.exit_code, result.stdout) == (status, "1\n")
    assert result.stderr.count("no worker has started yet") == 1
    assert outcome in result.stderr


def test_waiting_ends_at_the_deadline_with_no_worker_up(engine):
    wait_for_workers(engine, sweep_of(engine, n=2, expires_at=datetime.now(UTC) + timedelta(seconds=0.2)))
    assert progress(engine, 1) == Progress(expired=2)


def test_cancel_and_resume_a_submitted_sweep(engine, redis_url, cli):
    sweep_of(engine, n=3, name="nightly")
    finish(engine, take(engine))
    assert cli("cancel", "nightly").stdout == "Cancelled sweep 1: 2 trials will not run.\n"
    assert "1 of 3 trials done, 2 cancelled" in cli("status").stdout
    assert "nothing left" in cli("cancel").stdout
    assert cli("resume", "--server", "http://elsewhere").exit_code == 2
    assert cli("resume", 1).stderr == "Sweep 1 has 2 trials left to run.\n"
    assert cli("resume", 7).exit_code == 2


@pytest.mark.parametrize(
    ("workers", "reason"),
    [
        (
            [{"pool": "mac"}],
            "no worker or pool is named rtx (there are box, mac); start one with `toolsoak worker --pool rtx`",
        ),
        (
            [{"models": ["other"]}],
            "no worker in pool rtx has model; see `toolsoak workers`, or start `toolsoak worker --pool rtx --pull`",
        ),
        ([{"seen_at": now(-3600)}], "no worker in pool rtx is up; start one with `toolsoak worker --pool rtx`"),
        (
            [{"stopped_at": now()}, {"name": "spare", "models": []}],
            "the workers that have model are not up: box; start one with `toolsoak worker --pool rtx`",
        ),
        (
            [{"problem": "Its server is down."}],
            "worker box is not claiming: Its server is down; run `toolsoak doctor` there",
        ),
        ([{"models": [], "pulls": True}], "worker box has yet to pull model"),
        (
            [{"models": [], "pull_errors": {"model": "disk full"}}],
            "worker box could not pull model: disk full; try `ollama pull model` there",
        ),
        ([{"loaded_model": "other"}, {"name": "ill", "problem": "down"}], "in line for box (other loaded)"),
    ],
)
def test_status_says_why_trials_wait(engine, cli, workers, reason):
    for worker in workers:
        add_worker(engine, **worker)
    sweep_of(engine, n=2, on=["rtx"])
    assert cli("status").stdout.endswith(f"2 trials of model on rtx: {reason}\n")


def test_status_gives_the_time_left_and_the_cause_of_a_back_off(database_url, cli):
    engine = open_database()
    add_worker(engine)
    sweep = sweep_of(engine, n=4)
    assert sweep_status(engine, sweep).seconds_left is None
    finish(engine, take(engine))
    running = [take(engine, worker) for worker in ("box", "other")]
    assert "1 of 4 trials done, about 3 s left" in cli("status").stdout
    for claimed in [*running, take(engine)]:
        release(engine, claimed, PATIENT, "infra_error", "The server is busy.")
    [status] = json.loads(cli("status", sweep.id, "--format", "json").stdout)
    assert [wait["reason"] for wait in status["waits"]] == ["backing off before a retry (The server is busy)"]


def test_status_points_a_stopped_run_to_resume(engine, cli):
    assert "no sweep yet" in cli("status").stdout
    sweep_of(engine, n=2, server="http://here")
    rows(engine, tables.sweeps.update().values(created_at=now(-60)))
    assert "2 trials: its run has stopped; `toolsoak resume 1` goes on" in cli("status").stdout
