"""Starting a worker: its options, its services, its name and its secrets."""

import signal
from contextlib import closing

import pytest
import redis
import sqlalchemy as sa

from tests.rig import SCENARIO, eventually
from toolsoak.demo.daemon import free_port
from toolsoak.fleet.tickets import Tickets, queue_name
from toolsoak.store.clock import now
from toolsoak.store.tables import schedules, workers

SECRET = "s3cret-hunter2"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--name", "a b"], "is not a name"),
        (["--pool", ""], "is not a name"),
        (["--slots", "0"], "--slots"),
        (["--lease", "nan"], "from 2 to 60"),
        (["--map", "qwen"], "NAME=SERVER_NAME"),
        (["--map", "a=b", "--map", "a:latest=c"], "two different names"),
        (["--server", "ftp://box"], "not a server's URL"),
    ],
)
def test_bad_usage(cli, arguments, message):
    result = cli("worker", *arguments)
    assert (result.exit_code, message in result.output) == (2, True), result.output


@pytest.mark.parametrize(
    "url", [f"amqp://u:{SECRET}@127.0.0.1:1", f":{SECRET}@box", f"redis://:x/{SECRET}@127.0.0.1:1"]
)
def test_a_bad_broker_url_is_refused_without_being_repeated(cli, monkeypatch, url):
    monkeypatch.setenv("TOOLSOAK_BROKER_URL", url)
    result = cli("worker")
    assert result.exit_code == 2
    assert "is not a Redis URL" in result.output
    assert SECRET not in result.output


def test_an_unreachable_service_ends_the_start_with_one_message(cli, monkeypatch, broker):
    nowhere = f":{SECRET}@127.0.0.1:{free_port()}"
    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", f"postgresql://user{nowhere}/toolsoak")
    for broker_url, service in [
        (f"redis://{nowhere}", "broker"),
        (broker.url.replace("//", f"//nobody:{SECRET}@"), "broker"),
        (broker.url, "database"),
    ]:
        monkeypatch.setenv("TOOLSOAK_BROKER_URL", broker_url)
        result = cli("worker")
        assert result.exit_code == 1
        [line] = result.output.splitlines()
        assert line.startswith(f"Error: Cannot use the {service} at ")
        assert SECRET not in line


def test_a_queue_holds_one_ticket(broker):
    with closing(Tickets(broker.url)) as tickets, redis.Redis.from_url(broker.url) as client:
        for _ in range(3):
            tickets.top_up("a")
        assert client.llen(queue_name("a")) == 1
        broker.flush()
        tickets.top_up("a")
        assert client.llen(queue_name("a")) == 1


def test_a_live_name_is_refused_and_a_restart_takes_its_trial_back_at_once(rig, gate, finish_right, cli):
    sweep, server = rig.submit(2), rig.server(gate)
    first = rig.worker("a", server.url)
    gate.wait()
    twin = rig.worker("a", server.url)
    assert twin.process.wait(120) == 1
    assert "A worker named a is already running" in twin.log
    assert "is running" in cli("workers", "--forget", "a").output

    with rig.engine.begin() as connection:
        first.kill()
        connection.execute(sa.text("UPDATE trials SET lease_until = now() + '1 hour' WHERE state = 'running'"))
    second = rig.worker("a", server.url)
    finish_right(sweep, 2)
    assert rig.endings(1)[0] == "lost"
    assert "Waiting" not in second.log


def test_a_worker_that_wakes_to_find_its_name_taken_gives_way(rig, finish_right, cli):
    server = rig.server()
    sleeper = rig.worker("a", server.url)
    old = rig.row("a", lambda row: row.state == "idle")
    with rig.engine.begin() as connection:
        # The row is locked first, so that the worker cannot freeze while it holds that lock.
        connection.execute(workers.update().values(slots=1))
        sleeper.signal_host(signal.SIGSTOP)
    with rig.engine.begin() as connection:
        connection.execute(workers.update().values(seen_at=now(-3600)))
    assert "a  lost" in cli("workers").output
    successor = rig.worker("a", server.url)
    rig.row("a", lambda row: row.instance != old.instance)
    sleeper.signal_host(signal.SIGCONT)
    assert sleeper.process.wait(120) == 1
    assert "was taken" in sleeper.log
    finish_right(rig.submit(2), 2)

    successor.process.terminate()
    successor.process.wait(120)
    assert "No workers yet" in cli("workers", "--forget", "a").output
    assert cli("workers", "--forget", "a").exit_code == 2


def test_no_password_reaches_the_log_or_the_database(rig, postgres, broker, finish_right, cli):
    with redis.Redis.from_url(broker.url) as client:
        client.config_set("requirepass", SECRET)
    rig.broker_url = broker.url.replace("//", f"//:{SECRET}@")
    server = rig.server()
    database_url = rig.database_url.replace("@", f":{SECRET}@")
    worker = rig.worker("a", server.url.replace("//", f"//user:{SECRET}@"), database_url=database_url)
    finish_right(rig.submit(1), 1)
    assert server.requests[0].headers["authorization"].startswith("Basic ")
    server.stop()
    row = rig.row("a", lambda row: row.state == "paused")
    broker.stop()
    postgres.stop()
    eventually(lambda: "Cannot use the broker" in worker.log and "Cannot use the database" in worker.log)
    assert SECRET not in worker.log + repr(row)


def test_a_due_schedule_makes_one_sweep_and_an_overdue_sweep_expires(rig, finish_right, cli):
    for name in "ab":
        rig.worker(name, rig.server().url)
    added = cli("schedule", "add", "nightly", "--cron", "0 3 1 1 *", "-m", "model", "-s", SCENARIO, "-n", 4)
    assert added.exit_code == 0, added.output
    overdue = rig.submit(2, on=["asleep"])
    for name in "ab":
        rig.row(name, lambda row: row.state == "idle")
    with rig.engine.begin() as connection:
        connection.execute(schedules.update().values(next_due=now(-1)))
        connection.execute(sa.text("UPDATE sweeps SET expires_at = now()"))
    [(sweep,)] = eventually(lambda: rig.query("SELECT id FROM sweeps WHERE schedule = 'nightly'"))
    finish_right(sweep, 4)
    assert rig.finish(overdue) == []
    assert rig.query("SELECT count(*) FROM trials WHERE state = 'expired'") == [(2,)]
    assert rig.query("SELECT id FROM sweeps WHERE schedule = 'nightly'") == [(sweep,)]
