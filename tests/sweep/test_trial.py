import asyncio
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import aclosing, contextmanager

import pytest

from tests.scripted_server import ScriptedServer, call, delay, fail, silent
from tests.services import Postgres
from tests.sweeps import column, passing, rows, sweep_of
from toolsoak.errors import UnavailableError
from toolsoak.runner.runner import Runner
from toolsoak.runner.steering import steer
from toolsoak.servers.connect import connect
from toolsoak.servers.models import find_models
from toolsoak.servers.protocol import FaultError
from toolsoak.store.database import open_database, upgrade
from toolsoak.store.queue import Claimant, QueueTimes
from toolsoak.store.requeue import reconcile
from toolsoak.store.sweeps import Progress, cancel, progress
from toolsoak.sweep.local import run_here

QUICK = QueueTimes(backoff=0, freeze=3600)
BUSY = fail(503, "server busy, please try again")


@contextmanager
def stepping(engine, server, times=QUICK, **options):
    """A function that takes one step, as a worker's child does."""
    with asyncio.Runner() as loop:
        connected = loop.run(connect(server.url))
        models = {name: name for name in server.models}
        runner = Runner(engine, connected, Claimant("box"), times, **options)
        try:
            yield lambda: loop.run(runner.step(models))
        finally:
            loop.run(runner.aclose())
            loop.run(connected.aclose())


def run_sweep(engine, server, sweep):
    async def main():
        async with aclosing(await connect(server.url)) as connected:
            await run_here(engine, await find_models(None, connected, [], {}), sweep, times=QUICK)

    asyncio.run(main())


def endings(engine):
    return column(engine, "SELECT ending FROM attempts ORDER BY trial_id, attempt")


def test_a_passing_error_is_retried_with_the_same_seed(engine, server):
    server.script = lambda request: BUSY if len(server.requests) == 1 else passing(request)
    run_sweep(engine, server, sweep_of(engine, server=server.url))
    assert endings(engine) == ["infra_error", "finished"]
    assert "server busy" in column(engine, "SELECT detail FROM attempts WHERE attempt = 1")[0]
    assert len({request.seed for request in server.requests}) == 1


def test_retries_are_bounded(engine, server):
    server.script = BUSY
    run_sweep(engine, server, sweep_of(engine, server=server.url))
    assert endings(engine) == ["infra_error"] * 4
    assert rows(engine, "SELECT outcome, scored FROM results") == [("infra_error", False)]


def test_a_wrong_call_followed_by_an_error_stays_wrong(engine, server):
    server.script = lambda request: BUSY if request.results else call("invented")
    run_sweep(engine, server, sweep_of(engine, server=server.url))
    assert endings(engine) == ["finished"]
    assert column(engine, "SELECT outcome FROM results") == ["unknown_tool"]


@pytest.mark.parametrize("outage", ["dead", "refusing"])
def test_an_outage_costs_one_attempt_and_the_worker_comes_back(engine, server, outage):
    sweep = sweep_of(engine, n=20)
    with stepping(engine, server) as step:
        server.script = server.probe = BUSY
        if outage == "dead":
            server.stop()
        assert step().ending == "retry"
        for _ in range(10):
            with pytest.raises(FaultError):
                step()
        assert (progress(engine, sweep.id), endings(engine)) == (Progress(queued=20), ["infra_error"])
        server.script, server.probe = passing, "ok"
        if outage == "dead":
            server.start()
        assert step().verdict.outcome == "pass"


def test_a_model_that_the_server_cannot_run_does_not_hold_up_the_others(engine):
    def script(request):
        return fail(500, "model runner has unexpectedly stopped") if request.model == "broken" else passing(request)

    with ScriptedServer(script, ["broken", "sound"]) as server, stepping(engine, server) as step:
        server.probe = lambda request: script(request) if request.model == "broken" else "ok"
        sweep_of(engine, "broken", "sound", n=2)
        assert [step().claim.model for _ in range(3)] == ["broken", "sound", "sound"]
        with pytest.raises(FaultError, match="cannot run broken"):
            step()
        cancel(engine, 1)
        assert step() is None


def test_a_model_that_was_removed_is_left_to_other_workers(engine, server):
    sweep = sweep_of(engine, n=5)
    with stepping(engine, server) as step:
        server.models.clear()
        step()
        with pytest.raises(FaultError, match="no longer has model"):
            step()
    assert progress(engine, sweep.id) == Progress(queued=5)


def test_run_gives_up_on_a_server_that_refuses_everything(engine, server):
    server.script = server.probe = BUSY
    sweep = sweep_of(engine, n=50, server=server.url)
    with pytest.raises(UnavailableError, match="server busy"):
        run_sweep(engine, server, sweep)
    assert progress(engine, sweep.id) == Progress(finished=2, queued=48)


def test_a_sweep_whose_last_trial_is_refused_still_ends(engine, server):
    server.script = server.probe = BUSY
    run_sweep(engine, server, sweep_of(engine, n=2, server=server.url))
    assert column(engine, "SELECT outcome FROM results") == ["infra_error"] * 2


def test_the_heartbeat_renews_the_lease_and_stops_a_cancelled_trial(engine, server, skip_delays):
    leases = []

    def script(request):
        leases.extend(column(engine, "SELECT lease_until FROM trials"))
        yield delay(QUICK.lease / 4)
        leases.extend(column(engine, "SELECT lease_until FROM trials"))
        cancel(engine, 1)
        yield silent()

    server.script = script
    sweep_of(engine)
    with stepping(engine, server) as step:
        attempted = step()
    assert (attempted.ending, attempted.transcript, leases[0] < leases[1]) == ("stale", None, True)
    assert endings(engine) == ["cancelled"]


def test_a_fault_of_our_own_outside_the_loop_ends_only_its_trial(engine, server):
    def guard(claim, task):
        raise RuntimeError("a bug")

    sweep_of(engine)
    with stepping(engine, server, guard=guard) as step:
        assert step().ending == "recorded"
        assert step() is None
    assert column(engine, "SELECT outcome FROM results") == ["grader_error"]
    assert "a bug" in column(engine, "SELECT reason FROM results")[0]


def test_a_result_is_held_through_a_database_outage(server, caplog, skip_delays):
    with Postgres() as postgres:
        upgrade(postgres.url)
        engine = open_database(postgres.url)

        def restore():
            while "Holding a finished trial" not in caplog.text:
                time.sleep(0.02)
            postgres.start()
            reconcile(engine, steer)

        def script(request):
            if not request.results:
                rows(engine, "UPDATE trials SET lease_until = now() - interval '1 hour'")
                postgres.stop()
            return [delay(QUICK.lease / 4), passing(request)]  # heartbeats fail meanwhile

        server.script = script
        sweep_of(engine)
        restorer = threading.Thread(target=restore, daemon=True)
        restorer.start()
        with stepping(engine, server) as step:
            assert step().ending == "recorded"
        restorer.join()
        assert (endings(engine), len(server.requests)) == (["finished"], 2)
        assert column(engine, "SELECT outcome FROM results") == ["pass"]


def test_a_frozen_host_does_the_trial_again(engine, server, ping):
    def script(request):
        if len(server.requests) > 1:
            return passing(request)
        os.kill(process.pid, signal.SIGSTOP)
        time.sleep(2)
        os.kill(process.pid, signal.SIGCONT)
        return "No."

    server.script = script
    command = [sys.executable, "-m", "toolsoak", "run", "--server", server.url, "-s", ping, "-n", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        assert process.wait() == 0
    assert (endings(engine)[0], endings(engine)[-1]) == ("frozen", "finished")
    assert rows(engine, "SELECT outcome, failures FROM trials") == [("pass", 0)]
