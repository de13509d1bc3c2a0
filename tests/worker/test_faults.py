"""Each fault strikes real Postgres, Redis and workers during trial 1."""

import signal
import time
from contextlib import closing

import pytest

from tests.relay import Relay
from tests.rig import SCENARIO, eventually, gone, seeded_model
from tests.scripted_server import fail, silent
from toolsoak.scenario.catalog import find_scenarios
from toolsoak.store.queue import DEFAULT_TIMES
from toolsoak.store.sweeps import find_sweep
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.status import sweep_status
from toolsoak.sweep.submit import create_sweep


def test_a_killed_child_is_replaced_and_its_trial_run_again(rig, gate, finish_right):
    sweep = rig.submit(10)
    worker = rig.worker("a", rig.server(gate).url)
    gate.wait()
    worker.children()[0].kill()
    finish_right(sweep, 10)
    assert rig.endings(1)[0] == "lost"
    eventually(lambda: "A child process died" in worker.log)


def test_a_killed_worker_leaves_no_orphan_and_another_takes_its_trial(rig, gate, finish_right):
    sweep, server = rig.submit(10), rig.server(gate)
    victim = rig.worker("a", server.url)
    gate.wait()
    family = victim.descendants()
    victim.kill()
    rig.worker("b", server.url)
    assert family
    eventually(lambda: all(map(gone, family)))
    assert {result.worker for result in finish_right(sweep, 10)} == {"b"}
    assert rig.endings(1)[0] == "lost"


def test_a_host_frozen_past_the_time_limit_does_the_trial_again(rig, gate, finish_right):
    rig.lease = 30  # it outlasts the freeze, so that only the worker itself can notice
    sweep = rig.submit(3, time_limit=3)
    worker = rig.worker("a", rig.server(gate).url)
    gate.wait()
    worker.signal_host(signal.SIGSTOP)
    time.sleep(3.2)
    worker.signal_host(signal.SIGCONT)
    finish_right(sweep, 3)
    assert rig.endings(1)[0] == "frozen"


def test_a_host_that_wakes_after_its_lease_writes_nothing(rig, gate, finish_right):
    sweep, server = rig.submit(5), rig.server(gate)
    sleeper = rig.worker("a", server.url)
    gate.wait()
    sleeper.signal_host(signal.SIGSTOP)
    gate.open()
    rig.worker("b", server.url)
    before = rig.finish(sweep)
    sleeper.signal_host(signal.SIGCONT)
    eventually(lambda: "trial 1 " in sleeper.log)
    assert finish_right(sweep, 5) == before
    assert before[0].worker == "b"
    finish_right(rig.submit(2, on=["a"]), 2)


def test_work_goes_on_while_redis_is_down_and_after_a_restart_and_a_flush(rig, broker, gate, finish_right):
    sweep = rig.submit(10)
    worker = rig.worker("a", rig.server(gate).url)
    gate.wait()
    time.sleep(rig.lease / 4)  # it takes its next ticket meanwhile, and so has to acknowledge one during the outage
    broker.stop(crash=True)
    gate.open()
    finish_right(sweep, 10)
    eventually(lambda: "Cannot use the broker" in worker.log)
    time.sleep(rig.lease / 4)  # it uses up the ticket that it had
    spec = SweepSpec(models=["model"], repetitions=10, seed=1)
    waiting = create_sweep(rig.engine, spec, find_scenarios([SCENARIO])).id  # as a schedule does, without Redis
    sweep = find_sweep(rig.engine, waiting)
    (wait,) = eventually(lambda: [wait for wait in sweep_status(rig.engine, sweep).waits if wait.blocked], 30)
    assert "Start Redis" in wait.reason
    broker.start()
    finish_right(waiting, 10)
    rig.row("a", lambda row: not row.problem)

    sweep = rig.submit(60)
    eventually(lambda: broker.flush() or len(rig.results(sweep)) >= 30)
    finish_right(sweep, 60)
    eventually(lambda: "The broker is back" in worker.log)


def test_a_finished_trial_is_held_through_a_postgres_restart(rig, postgres, gate, finish_right):
    rig.lease = 30
    sweep, server = rig.submit(5), rig.server(gate)
    worker = rig.worker("a", server.url)
    gate.wait()
    postgres.stop(crash=True)
    gate.open()
    eventually(lambda: "Holding a finished trial" in worker.log)
    postgres.start()
    finish_right(sweep, 5)
    assert rig.endings(1) == ["finished"]


def test_a_partitioned_worker_loses_its_trial_and_comes_back(rig, postgres, broker, gate, finish_right):
    sweep, server = rig.submit(5), rig.server(gate)
    with closing(Relay(postgres.port)) as to_database, closing(Relay(broker.port)) as to_broker:
        urls = {"database_url": to_database.via(rig.database_url), "broker_url": to_broker.via(rig.broker_url)}
        cut_off = rig.worker("a", server.url, **urls)
        gate.wait()
        to_database.cut()
        to_broker.cut()
        gate.open()
        rig.worker("b", server.url)
        before = rig.finish(sweep)
        to_database.heal()
        to_broker.heal()
        finish_right(rig.submit(2, on=["a"]), 2)
    assert finish_right(sweep, 5) == before
    assert before[0].worker == "b"
    assert "trial 1 " in cut_off.log


def test_a_worker_stops_claiming_while_its_server_is_dead(rig, gate, finish_right, cli):
    sweep, server = rig.submit(10), rig.server(gate)
    rig.worker("a", server.url)
    gate.wait()
    server.stop()
    rig.row("a", lambda row: not row.running and "Cannot connect" in (row.problem or ""))
    attempts = rig.query("SELECT * FROM attempts")
    time.sleep(rig.lease / 4)
    assert rig.query("SELECT * FROM attempts") == attempts
    assert "not claiming" in cli("workers").output
    server.start()
    finish_right(sweep, 10)
    assert rig.endings(1)[0] == "infra_error"
    assert rig.row("a").problem is None


def test_the_silence_of_a_hung_server_is_not_the_models(rig, finish_right):
    sweep, server = rig.submit(3, time_limit=3), rig.server(silent())
    server.probe = silent()
    rig.worker("a", server.url)
    eventually(lambda: server.probes)
    # Its owner restarts it. It lists its models again before it can run one.
    server.stop()
    server.script, server.probe = seeded_model, fail(503, "server busy")
    server.start()
    rig.row("a", lambda row: "cannot run model: " in (row.problem or ""))
    assert rig.results(sweep) == []
    server.probe = "ok"
    finish_right(sweep, 3)
    assert "infra_error" in rig.endings(1)
    assert rig.row("a").problem is None


def test_a_trial_that_keeps_killing_its_child_ends_as_an_infrastructure_error(rig):
    rig.lease = 3
    sweep = rig.submit(5)
    [(poison,)] = rig.query("SELECT seed FROM trials WHERE id = 1")

    def script(request):
        if request.seed != poison:
            return seeded_model(request)
        for child in worker.children():
            child.kill()
        return silent()

    worker = rig.worker("a", rig.server(script).url)
    assert rig.finish(sweep)[0].outcome == "infra_error"
    assert rig.audit(sweep) == {"lost": [], "doubled": [], "misblamed": [], "unscored": [1]}
    assert rig.endings(1).count("lost") == DEFAULT_TIMES.attempts


@pytest.mark.parametrize(
    "stop",
    [
        pytest.param(lambda worker: worker.process.terminate(), id="SIGTERM"),
        pytest.param(lambda worker: worker.signal_host(signal.SIGTERM), id="SIGTERM to every process"),
        pytest.param(lambda worker: worker.signal_host(signal.SIGINT), id="Ctrl-C"),
    ],
)
def test_stopping_hands_the_trial_back_without_waiting_for_it(rig, gate, stop):
    rig.lease = 60
    rig.submit(2)
    worker = rig.worker("a", rig.server(gate).url)
    gate.wait()
    family = worker.descendants()
    stop(worker)
    assert worker.process.wait(60) == 0
    assert rig.query("SELECT state, failures FROM trials") == [("queued", 0)] * 2
    assert rig.endings(1) == ["handed_back"]
    assert rig.row("a").state == "stopped"
    eventually(lambda: all(map(gone, family)))


def test_stopping_waits_neither_for_a_stuck_child_nor_for_redis(rig, broker, gate):
    rig.lease = 60
    rig.submit(1)
    worker = rig.worker("a", rig.server(gate).url)
    gate.wait()
    [child] = worker.children()
    child.suspend()
    broker.stop(crash=True)
    worker.process.terminate()
    assert worker.process.wait(60) == 0
    assert rig.endings(1) == ["handed_back"]
    eventually(lambda: gone(child))
