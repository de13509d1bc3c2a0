"""A rate is what an agent would get: which failures of a server are scored, retried or waited out."""

import asyncio
import json
import random
import threading
import time
from collections import Counter
from contextlib import aclosing

import pytest

from tests.scripted_server import ScriptedServer, call, delay, die, drip, fail, finish, prefill, raw, silent, wire
from tests.sweeps import column, passing, rows, sweep_of
from toolsoak.runner import trial
from toolsoak.servers.connect import connect
from toolsoak.servers.models import find_models
from toolsoak.store.queue import QueueTimes
from toolsoak.sweep.local import run_here

RIGHT_CALL = '<tool_call>{"name": "ping", "arguments": {}}</tool_call>'


@pytest.fixture
def run(engine):
    def run(server, path="", **spec):
        async def main():
            async with aclosing(await connect(server.url + path)) as connected:
                await run_here(
                    engine, await find_models(None, connected, [], {}), sweep, times=QueueTimes(backoff=0, freeze=3600)
                )

        sweep = sweep_of(engine, server=server.url, **spec)
        asyncio.run(main())
        endings = column(engine, "SELECT ending FROM attempts ORDER BY trial_id, attempt")
        return column(engine, "SELECT outcome FROM results"), endings

    return run


def failures(path):
    """Each kind, with the outcome that an agent would get from it."""
    dropped = [raw(RIGHT_CALL), finish("tool_calls")] if path else raw(RIGHT_CALL)
    return {
        "unknown 500": (fail(500, "Invalid diff"), "server_error"),
        "unknown 400": (fail(400, "Expecting value: line 1 column 1"), "server_error"),
        "error in the stream": (["So ", fail(500, "unexpected tokens in the header")], "server_error"),
        "broken connection": (["So ", die()], "server_error"),
        "closed stream": (wire(b"\n"), "server_error"),
        "rejected call": (fail(500, "error parsing tool call"), "malformed_call"),
        "dropped call": (dropped, "server_broke_call"),
        "busy": (fail(503, "server busy"), "pass"),
        "rate limit": (fail(429, "slow down"), "pass"),
        "asks for a pause": (fail(429, "slow down", retry_after=0.01), "pass"),
        "runner died": (["So ", fail(500, "model runner has unexpectedly stopped")], "pass"),
        "none": (None, "pass"),
    }


@pytest.mark.parametrize("path", ["", "/v1"], ids=["ollama", "openai"])
@pytest.mark.slow
def test_the_reported_rate_is_what_an_agent_would_get(run, cli, engine, server, path):
    """Each failure strikes only a trial's first attempt, so that any wrong retry shows as a pass."""
    kinds = failures(path)
    planned = random.Random(12).sample(list(kinds) * 3, len(kinds) * 3)
    struck = {}

    def script(request):
        if request.seed in struck:
            return passing(request)
        struck[request.seed] = planned[len(struck)]
        return kinds[struck[request.seed]][0] or passing(request)

    server.script = script
    _, endings = run(server, path, n=len(planned), seed=1)
    assert dict(rows(engine, "SELECT seed, outcome FROM results")) == {seed: kinds[struck[seed]][1] for seed in struck}
    assert Counter(endings) == {"finished": 36, "infra_error": 9, "waited": 3}
    (cell,) = json.loads(cli("report", "--format", "json").stdout)["cells"]
    assert (cell["passed"], cell["scored"]) == (15, 36)


def test_an_unknown_error_is_retried_when_the_ping_fails_too(run, server):
    def script(request):
        if len(server.requests) > 1:
            return passing(request)
        answers = iter([fail(500, "odd")])
        server.probe = lambda request: next(answers, "ok")
        return fail(500, "odd")

    server.script = script
    assert run(server) == (["pass"], ["infra_error", "finished"])


def test_nothing_is_asked_during_the_pause_that_a_server_asks_for(run, server):
    asked = []

    def script(request):
        asked.append(time.monotonic())
        if len(asked) == 1:
            return fail(429, "slow down", retry_after=0.3)
        return passing(request) if request.tools else "ok"

    server.script = server.probe = script
    assert run(server) == (["pass"], ["waited", "finished"])
    assert asked[1] - asked[0] >= 0.3


def test_waiting_spends_no_attempts_and_is_bounded(run, server):
    server.script = fail(429, "slow down", retry_after=0.01)
    assert run(server) == (["infra_error"], ["waited"] * trial.MAX_WAITS + ["infra_error"])


@pytest.mark.slow
def test_a_server_that_loads_again_in_mid_sweep_is_waited_for(run, server):
    def script(request):
        if len(server.requests) == 1:
            server.outage = fail(503, "Loading model")
            threading.Timer(1.5, setattr, [server, "outage", None]).start()
        return passing(request)

    server.script = script
    assert run(server) == (["pass"], ["waited", "finished"])


@pytest.mark.usefixtures("skip_delays")
def test_a_trial_behind_another_client_is_run_again(run, engine, server):
    server.script = lambda request: silent() if len(server.requests) == 1 else passing(request)
    server.probe = lambda request: [delay(40 if len(server.probes) <= 2 else 0), "ok"]
    assert run(server, time_limit=100) == (["pass"], ["waited", "finished"])
    assert "busy with other work" in column(engine, "SELECT detail FROM attempts WHERE attempt = 1")[0]


@pytest.mark.usefixtures("skip_delays")
def test_a_server_that_is_always_busy_leaves_the_trial_unscored(run, server, monkeypatch):
    monkeypatch.setattr(trial, "MAX_WAITS", 1)
    server.script, server.probe = silent(), [delay(30), "ok"]
    assert run(server, time_limit=100) == (["infra_error"], ["waited", "infra_error"])


@pytest.mark.usefixtures("skip_delays")
def test_the_servers_own_timings_show_the_waiting(run, server):
    def script(request):
        if len(server.requests) > 2:
            return passing(request)
        message = {"tool_calls": [{"function": {"name": "ping", "arguments": {}}}]}
        done = json.dumps({"message": message, "done": True, "eval_duration": 10**6}).encode()
        return silent() if request.results else [delay(60), wire(done)]

    server.script = script
    assert run(server, time_limit=100) == (["pass"], ["waited", "finished"])


@pytest.mark.usefixtures("skip_delays")
def test_a_prompt_that_outlasts_the_limit_every_time_keeps_its_verdict(run, server, monkeypatch):
    monkeypatch.setattr(trial, "MAX_DOUBTFUL_WAITS", 1)
    server.script = prefill(150)
    assert run(server, time_limit=100) == (["never_finished"], ["waited", "finished"])


@pytest.mark.parametrize(
    ("script", "probe", "outcome"),
    [
        (silent(), "ok", "never_finished"),
        (lambda request: drip(every=5), [delay(30), "ok"], "never_finished"),
        (lambda request: silent() if request.results else call("invented"), [delay(30), "ok"], "unknown_tool"),
    ],
    ids=["silent on an idle server", "endless on a busy one", "wrong before the wait"],
)
@pytest.mark.usefixtures("skip_delays")
def test_the_models_own_failure_is_not_run_again(run, script, probe, outcome):
    with ScriptedServer(script) as server:
        server.probe = probe
        assert run(server, time_limit=100) == ([outcome], ["finished"])
