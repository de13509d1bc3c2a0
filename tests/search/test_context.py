"""A logged agent gets the server's own context. An overflow there is a failure, and `find` tries a larger one."""

import json

import pytest

import toolsoak
from tests.scripted_server import Model, ScriptedServer, call, fail, finish, say
from tests.sweeps import scenario
from tests.trials import GREET, trial

FULL = fail(400, "the input length exceeds the context length")
LOGGED = {
    "name": "logged",
    "prompt": "Ping it.",
    "tools": [{"name": "ping", "description": "Ping a host."}],
    "expect": {"like": [{"calls": [{"tool": "ping", "arguments": {}, "result": "pong"}], "answer": "It said pong."}]},
}


@pytest.fixture
def scenarios(tmp_path):
    (file := tmp_path / "logged.json").write_text(json.dumps(LOGGED))
    return file


def needing(tokens, *, system=False):
    def script(request):
        if min(request.context or 4096, 32_768) < tokens:
            return FULL
        return "No." if system and not request.system else "It said pong." if request.results else call("ping")

    return script


def variants_tried():
    return list(dict.fromkeys(each.variant for each in toolsoak.read_trials()))


def test_an_overflow_counts_only_in_a_test_from_a_log(engine, cli, server, scenarios, tmp_path):
    server.script = FULL
    (by_hand := tmp_path / "by-hand.json").write_text(scenario().to_json())
    printed = cli("run", "--server", server.url, "-m", "small", "-s", scenarios, "-s", by_hand, "-n", 2).stdout
    cells = json.loads(cli("report", "--format", "json").stdout)["cells"]
    found = {cell["scenario"]: (cell["rate"], cell["commonest_failure"]) for cell in cells}
    assert found == {"logged": (0, "context_overflow"), "ping": (None, None)}
    for note in ("2 trials of small not scored", "2 trials of small failed by filling the context"):
        assert note in " ".join(printed.split())
    assert cli("report", "--format", "html").exit_code == 0


@pytest.mark.parametrize(("written", "scored"), [(3000, True), (100, False)])
def test_a_reply_that_fills_the_context_by_itself_counts(written, scored):
    verdict, _, _ = trial(GREET, [say("On and on"), finish("length", written)], max_tokens=4096)
    assert (verdict.outcome, verdict.scored) == ("context_overflow", scored)


def test_the_context_doubles_until_it_fits_and_is_exported(engine, found, server, cli):
    server.script = needing(10_000)
    assert found("-m", "small")["choice"]["variant"] == "context=16384"
    assert variants_tried() == ["baseline", "context=8192", "context=16384"]
    assert json.loads(cli("export").stdout)["options"]["num_ctx"] == 16_384


def test_other_remedies_build_on_the_larger_context(engine, found, server):
    server.script = needing(5_000, system=True)
    assert found("-m", "small")["choice"]["variant"] == "directive-prompt+context=8192"


def test_it_stops_at_the_models_limit(engine, find, server):
    server.script, server.models["small"] = FULL, Model("small", context=8192)
    find("-m", "small")
    assert [each for each in variants_tried() if "+" not in each] == ["baseline", "context=8192", "context=16384"]


def test_no_context_is_tried_where_a_request_cannot_change_it(engine, cli, scenarios):
    pages = {"/v1/models": {"data": [{"id": "model", "owned_by": "vllm", "max_model_len": 4096}]}}
    with ScriptedServer(FULL, ollama=False, pages=pages) as server:
        cli("find", "--server", server.url, "-s", scenarios, "--reliability", 0.7)
    assert not any("context" in each for each in variants_tried())
