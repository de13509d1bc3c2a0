"""Trials that share a server get the verdicts that they would get alone, and share nothing else."""

import asyncio
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import aclosing

import pytest

import toolsoak
from tests.scripted_server import Parallel, ScriptedServer, call, delay, drip, silent
from tests.sweeps import column, finish, passing, rows, sweep_of, together
from tests.tool_servers import real_servers
from toolsoak.judge.prompts import INSTRUCTIONS
from toolsoak.runner.timeouts import RequestOrder
from toolsoak.scenario.model import Scenario
from toolsoak.servers.connect import connect
from toolsoak.servers.models import find_models
from toolsoak.store.database import open_database
from toolsoak.store.queue import Claimant, QueueTimes, claim
from toolsoak.store.requeue import release
from toolsoak.store.sweeps import Progress, progress
from toolsoak.sweep.local import run_here

TIMES = QueueTimes(lease=100_000, backoff=0, freeze=3600)
LIMIT = 100


def run(engine, server, slots, *sweeps):
    """Each sweep as a `run` of its own, all at once."""

    async def one(sweep):
        async with aclosing(await connect(server.url)) as connected:
            await run_here(engine, await find_models(None, connected, [], {}), sweep, times=TIMES, slots=slots)

    async def main():
        await asyncio.gather(*map(one, sweeps))

    asyncio.run(main())


@pytest.fixture
def outcomes(engine, server, skip_delays, monkeypatch):
    monkeypatch.setattr("toolsoak.runner.runner._POLL_SECONDS", LIMIT)  # or each skipped second would cost a claim

    def outcomes(script, slots, n, **spec):
        server.script = script
        run(engine, server, slots, sweep_of(engine, server=server.url, n=n, time_limit=LIMIT, **spec))
        return Counter(column(engine, "SELECT outcome FROM results"))

    return outcomes


@pytest.mark.parametrize(("parallel", "commonest"), [(1, {1}), (4, {4, 8, 16})])
def test_auto_takes_what_the_server_rewards(engine, outcomes, parallel, commonest):
    assert outcomes(Parallel(parallel, 10, passing), "auto", 40) == {"pass": 40}
    assert Counter(column(engine, "SELECT slots FROM results")).most_common(1)[0][0] in commonest


@pytest.mark.parametrize("slots", [8, 16])
def test_waiting_behind_our_own_slots_is_never_the_models_fault(engine, server, outcomes, slots):
    assert outcomes(Parallel(1, 0.4 * LIMIT, passing), slots, 16) == {"pass": 16}
    assert server.most_active == slots
    assert column(engine, "SELECT max(attempt) FROM attempts") == [2]
    assert toolsoak.read_report().cells[0].waits == len(rows(engine, "SELECT 1 FROM attempts WHERE attempt = 2"))


@pytest.mark.parametrize("parallel", [1, 4], ids=["queues", "batches"])
def test_a_model_that_is_too_slow_alone_gains_nothing_from_the_longer_limit(outcomes, parallel):
    assert outcomes(Parallel(parallel, 0.7 * LIMIT, passing), 4, 4) == {"too_slow": 4}


@pytest.mark.parametrize("reply", [silent, lambda: drip(every=30)], ids=["silent", "endless"])
def test_a_model_that_never_finishes_keeps_its_verdict(outcomes, reply):
    assert outcomes(lambda request: reply(), 4, 4) == {"never_finished": 4}


FIRST_TRIES = {
    "silent": (lambda request: silent(), "never_finished"),
    "endless": (lambda request: drip(every=5), "never_finished"),
    "wrong, and late": (lambda request: [delay(0.6 * LIMIT), "Done." if request.results else call("pnig")], None),
    "right, but long": (lambda request: [["so ", delay(2)] * 40, passing(request)], "too_slow"),
}


@pytest.mark.parametrize(("first_try", "outcome"), FIRST_TRIES.values(), ids=list(FIRST_TRIES))
def test_a_second_try_cannot_lift_the_rate(engine, outcomes, first_try, outcome):
    """One trial fails, but only once, as it may on a server whose seeds repeat nothing."""
    starts = []

    def script(request):
        starts.extend([request.seed] * (not request.results))
        if request.seed == starts[0] and starts.count(request.seed) == 1:
            return first_try(request)
        return [["so ", delay(2)] * 3, passing(request)]

    found = outcomes(script, 4, 8)
    assert found.pop("pass") == 7
    assert outcome is None or found == {outcome: 1}


def test_a_request_is_known_to_be_served_once_it_is_first_or_overtaken(monkeypatch):
    order, clock = RequestOrder(), [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def at(moment, action, *arguments, **options):
        clock[0] = moment
        return action(*arguments, **options)

    first, racing, later, last = (at(moment, order.send) for moment in (0, 0.1, 5, 6))
    assert at(10, order.end, later, answered=False) == 0
    assert at(20, order.end, last, answered=True) == 0
    behind = at(21, order.send)
    assert [at(30, order.end, each, answered=False) for each in (first, racing)] == [10, 10]
    assert at(37, order.end, behind, answered=True) == 7


def test_two_runs_and_a_judge_never_share_the_server(database_url):
    engine, inside, met = open_database(), [], set()

    def script(request):
        inside.append(request.model)
        met.add(frozenset(inside))
        yield delay(0.03)
        inside.remove(request.model)
        yield "Yes." if request.system == INSTRUCTIONS else passing(request)

    with ScriptedServer(script, ["a", "b", "c", "judge"]) as server:
        judged = sweep_of(engine, "a", server=server.url, n=5, judge="judge")
        run(engine, server, 3, judged, sweep_of(engine, "b", "c", server=server.url, n=5))
    assert met == {frozenset([model]) for model in server.models}
    assert rows(engine, "SELECT count(*), count(judge) FROM results WHERE passed") == [(15, 5)]


def test_a_judge_and_trials_keep_each_other_off_a_server(database_url):
    engine, here = open_database(), Claimant("box", server="gpu:1")
    sweep_of(engine, n=2, judge="judge")
    first, second = (claim(engine, here, {"model", "judge"}, TIMES) for _ in range(2))
    finish(engine, first)
    assert claim(engine, here, {"model", "judge"}, TIMES) is None
    finish(engine, second)
    judging = [claim(engine, here, {"model", "judge"}, TIMES) for _ in range(2)]
    assert [(each.kind, each.trial_id) for each in judging] == [("judging", 1), ("judging", 2)]
    sweep_of(engine)
    for each in judging:
        assert claim(engine, here, {"model"}, TIMES) is None
        release(engine, each, TIMES, "handed_back")
    assert claim(engine, here, {"model"}, TIMES).kind == "trial"


def test_ctrl_c_hands_back_every_slot_and_keeps_what_had_ended(cli, engine, server, ping):
    seeds, stuck = [], threading.Semaphore(0)

    def script(request):
        seeds.extend([request.seed] * (not request.results))
        if seeds.index(request.seed) < 3:
            return passing(request)
        stuck.release()
        return silent()

    server.script = script
    command = [sys.executable, "-m", "toolsoak", "run", "--server", server.url, "-s", ping, "-n", "10", "--slots", "4"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        all_stuck = all(stuck.acquire(timeout=60) for _ in range(4))
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    assert all_stuck
    assert errors.endswith("3 of 10 trials done. `toolsoak resume 1` runs the rest.\n")
    assert progress(engine, 1) == Progress(finished=3, queued=7)
    server.script, before = passing, len(server.requests)
    assert cli("resume").exit_code == 0
    assert len(server.requests) - before == 2 * 7
    assert rows(engine, "SELECT count(*), max(failures) FROM trials WHERE passed") == [(10, 0)]


def test_each_slot_has_its_own_folder_and_reused_tool_server(engine, server, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLSOAK_MCP_CONFIG", str(real_servers(tmp_path, reuse=True)))
    seen = {}

    def look(request):
        if len(request.results) == 1:
            return call("list_directory", path=".")
        if len(request.results) == 2:
            return call("list_allowed_directories")
        seen[request.seed] = request.results[1:]
        return "Done."

    once_both_wrote = together(2, look)
    server.script = lambda request: (
        once_both_wrote(request) if request.results else call("write_file", path=str(request.seed), content="x")
    )
    expect = {"calls": [{"tool": name} for name in ("write_file", "list_directory", "list_allowed_directories")]}
    job = Scenario(name="a", prompt="b", mcp=[{"server": "filesystem"}], expect=expect)
    run(engine, server, 2, sweep_of(engine, server=server.url, n=4, scenarios=[job]))
    assert [listing for listing, _ in seen.values()] == [f"[FILE] {seed}" for seed in seen]
    assert (len(seen), len({folder for _, folder in seen.values()})) == (4, 2)
