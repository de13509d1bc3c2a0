import time

import pytest

from tests.scripted_server import Model, ScriptedServer, call, drip, fail, flood, ignore_cap, prefill, silent, think
from tests.trials import GREET, PING, PROTOCOLS, in_turn, run_trials, trial

pytestmark = [pytest.mark.parametrize("protocol", PROTOCOLS), pytest.mark.usefixtures("skip_delays")]

STUCK = {
    "silent": (silent, "silent", "seconds"),
    "drips": (drip, "text", "seconds"),
    "thinks": (lambda: drip(channel="thinking"), "thinking", "seconds"),
    "open call": (lambda: drip(channel="tool_call", tool="ping"), "tool_call", "seconds"),
    "call after thinking": (lambda: [think("So."), drip(channel="tool_call", tool="ping")], "tool_call", "seconds"),
    "open call as text": (
        lambda: ['<tool_call>{"name": "ping", "arguments": {"host": "', drip()],
        "tool_call",
        "seconds",
    ),
    "floods": (lambda: flood("x" * 9_000), "text", "bytes"),
    "rambles": (flood, "text", "tokens"),
    "ignores the cap": (lambda: [ignore_cap(), flood()], "text", "tokens"),
}


@pytest.mark.parametrize("name", STUCK)
def test_a_reply_that_never_ends_is_cut_and_kept(protocol, name):
    steps, stuck_in, cut_by = STUCK[name]
    limit = 1 if cut_by == "seconds" else 60
    with ScriptedServer(lambda request: steps(), ollama=protocol == "ollama") as server:
        [(verdict, transcript)] = run_trials(server, PING, protocol, time_limit=limit, max_tokens=200)
        while cut_by == "seconds" and not server.closed:  # the suite's timeout ends this if it never hangs up
            time.sleep(0.01)
    assert (verdict.outcome, verdict.stuck_in, verdict.cut_by) == ("never_finished", stuck_in, cut_by)
    assert bool(verdict.actual) == (name != "silent")
    assert "after_result" not in verdict.flags
    assert transcript.turns[-1].reply.end == cut_by


def test_a_host_too_slow_for_the_token_cap_is_pointed_out(protocol):
    assert "slow_host" in trial(PING, drip(every=0.1), protocol=protocol, time_limit=1)[0].flags


def test_silence_from_a_server_that_then_fails_its_probe_is_not_the_models(protocol):
    def script(request):
        server.probe = fail(500, "model runner has unexpectedly stopped")
        return silent()

    with ScriptedServer(script, ollama=protocol == "ollama") as server:
        [(verdict, _)] = run_trials(server, PING, protocol, time_limit=0.5)
    assert (verdict.outcome, verdict.retry) == ("infra_error", True)


def test_loading_is_not_the_trials_time(protocol):
    with ScriptedServer("Hello.", load_seconds=1.5, ollama=protocol == "ollama") as server:
        assert run_trials(server, GREET, protocol, time_limit=1)[0][0].outcome == "pass"


def test_the_clean_up_after_a_cut_is_not_the_next_trials_time(protocol):
    with ScriptedServer(in_turn(prefill(2.5), "Hello."), ollama=protocol == "ollama") as server:
        trials = run_trials(server, GREET, protocol, count=2, time_limit=1)
    assert [verdict.outcome for verdict, _ in trials] == ["never_finished", "pass"]


def test_defaults_are_stored_and_sent(protocol):
    _, transcript, requests = trial(PING, call("ping", host="db7"), "12 ms", protocol=protocol)
    settings = transcript.settings
    assert (settings.max_tokens, settings.time_limit, settings.max_turns) == (1024, 200, 6)
    assert {(request.temperature, request.max_tokens, request.seed) for request in requests} == {(None, 1024, 7)}


def test_an_option_beats_the_scenario_and_a_variant_beats_both(protocol):
    scenario = GREET | {"settings": {"temperature": 0.1, "max_tokens": 50, "top_p": 0.5}}
    settings = trial(scenario, "Hi.", protocol=protocol, variant="temperature=0", temperature=1, max_tokens=60)[
        1
    ].settings
    assert (settings.temperature, settings.max_tokens, settings.top_p) == (0, 60, 0.5)


@pytest.mark.parametrize("declared", [True, False])
def test_a_model_that_thinks_gets_the_higher_cap_whether_or_not_its_server_says_so(protocol, declared):
    models = [Model("model", thinks=declared)]
    with ScriptedServer([think("hm " * 1_500), "Hello."], models, ollama=protocol == "ollama") as server:
        trials = run_trials(server, GREET, protocol, count=2)
    assert [(verdict.outcome, transcript.settings.max_tokens) for verdict, transcript in trials] == [("pass", 4096)] * 2
