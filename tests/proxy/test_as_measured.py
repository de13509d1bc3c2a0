"""The server gets from an agent behind the proxy what it got from the trial."""

import json
import re

import pytest

import toolsoak
from tests.proxy.agents import APIS, TOOLS, Agent
from tests.scripted_server import Model, ScriptedServer, call, think

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SYSTEM, PROMPT = "You run a network. Start with net_ping.", "Check a, then b."
RESULTS = {"net_ping": "up", "net.trace": "two hops"}
VARIANT = {
    "name": "ours",
    "system_suffix": "Be brief.",
    "options": {"min_p": 0.1},
    "with": ["short-descriptions", "distinct-names", "repair", "retry", "window=2", "temperature=0.2"],
}
CALLS = [("net_ping", {"host": "a"}), ("net.trace", {"count": 3}), ("net_ping", {"host": "b"})]


def script(request):
    """It thinks, writes a call as text, gives a number as text, and calls a tool that there is not."""
    ping, trace = request.tools
    match [name for name, _ in request.calls]:
        case []:
            return [
                think("First a."),
                f'I will look.\n<tool_call>{{"name": "{ping}", "arguments": {{"host": "a"}}}}</tool_call>',
            ]
        case [_]:
            return [think("Now the route."), call(trace, count="3")]
        case [first, _] if first == ping:
            return ["One more.", call("pong", host="b")]
        case [*_, "pong"]:
            return call(ping, host="b")
    return "Both are up."


@pytest.fixture
def server():
    pages = {"/v1/models": {"data": [{"id": "small", "owned_by": "vllm", "max_model_len": 8192}]}}
    with ScriptedServer(script, models=[Model("small"), Model("large")], pages=pages) as server:
        yield server


def measure(server, path, folder, **options):
    tools = [tool | {"returns": RESULTS[tool["name"]]} for tool in TOOLS]
    tools[0] |= {"short_description": "Ping.", "alias": "reach"}
    expect = {"calls": [{"tool": name, "arguments": arguments} for name, arguments in CALLS]}
    scenario = {"name": "net", "system": SYSTEM, "prompt": PROMPT, "tools": tools, "expect": expect}
    (folder / "net.json").write_text(json.dumps(scenario))
    options = {"models": ["small"], "variants": [VARIANT], "repetitions": 1, "context": 8192} | options
    toolsoak.run_sweep(server=server.url + path, scenarios=[folder / "net.json"], **options)
    return taken(server)


def taken(server):
    bodies, server.requests = [request.body for request in server.requests], []
    return bodies


def without_ids(body):
    """A call's id is random, whether the server or toolsoak made it up."""
    numbers = {}
    number = lambda found: f'{found[1]}"{numbers.setdefault(found[2], len(numbers))}"'  # noqa: E731
    return json.loads(re.sub(r'("(?:tool_call_)?id": )"([^"]+)"', number, json.dumps(body)))


@pytest.mark.parametrize(("measured", "given"), [("", "/v1"), ("/v1", "")], ids=["ollama", "openai"])
def test_only_the_tests_seed_and_token_cap_are_missing(sqlite_url, server, proxy, cli, tmp_path, measured, given):
    trial = measure(server, measured, tmp_path)
    assert len(trial) == 5 and "passed 1 of 1" in cli("export").stderr
    for body in trial:
        limits = body.get("options", body)
        assert limits.pop("seed") is not None and limits.pop("max_tokens" if measured else "num_predict") in (
            1024,
            4096,
        )
    running = proxy(server.url + given)
    for name, api in APIS.items():
        for stream in (False, True):
            own = {"temperature": 1.3, "top_p": 0.5, "frequency_penalty": 1}
            agent = Agent(running.client, api, stream, SYSTEM, **({"options": own} if name == "ollama" else own))
            assert agent.run(PROMPT, RESULTS) == (CALLS, "Both are up."), (name, stream)
            assert [*map(without_ids, taken(server))] == [*map(without_ids, trial)], (name, stream)
    counts = running.counts()
    assert [counts[name] for name in ("requests", "repairs", "retries")] == [32, 16, 8]
    assert counts["untested_requests"] == counts["unusable_replies"] == 0


def test_a_config_needs_no_database_and_other_tools_are_served(sqlite_url, server, proxy, cli, tmp_path):
    measure(server, "", tmp_path)
    (tmp_path / "config.json").write_text(cli("export").stdout, encoding="utf-16")  # as PowerShell's > saves it
    server.models["small"].digest = "another"
    nowhere = tmp_path / "nowhere"
    running = proxy(server.url, "--config", tmp_path / "config.json", TOOLSOAK_DATABASE_URL=f"sqlite:///{nowhere}/db")
    assert "its digest has changed" in "".join(running.printed)
    assert Agent(running.client, APIS["openai"], system=SYSTEM).run(PROMPT, RESULTS)[0] == CALLS
    assert running.counts()["untested_requests"] == 0

    server.script = "Hello."
    own = {"max_tokens": 5000, "seed": 7, "stop": "END"}
    other = Agent(running.client, APIS["openai"], tools=[TOOLS[0], TOOLS[1] | {"description": "New."}], **own)
    assert other.ask("Hi").text == "Hello."
    sent = server.requests[-1].body["options"]
    assert sent == {"temperature": 0.2, "min_p": 0.1, "num_ctx": 8192, "num_predict": 5000, "seed": 7, "stop": ["END"]}
    assert running.counts()["untested_requests"] == 1
    assert "lacked, or had in another form: net.trace" in running.stop()
    assert not nowhere.exists()


def test_one_conversations_thinking_stays_out_of_another(sqlite_url, server, proxy):
    server.script = lambda request: [think(f"It is {request.system}."), "Done."]
    client = proxy(server.url, "-m", "small").client
    for system, thought in (("Ann", "It is Ann."), ("Bob", None)):
        agent = Agent(client, APIS["openai"], system="Ann")
        assert agent.ask("Go").thinking == "It is Ann."
        agent.system = system
        agent.messages.append({"role": "assistant", "content": "Done."})
        agent.ask("Again")
        assert server.requests[-1].history[2].get("thinking") == thought


def test_it_refuses_what_it_could_not_serve_as_measured(sqlite_url, server, cli, tmp_path):
    def refusal(*options, url=server.url):
        result = cli("proxy", "--server", url, "--port", 0, *options)
        assert result.exit_code in (1, 2) and "Serving" not in result.output
        return " ".join(result.stderr.split())

    assert "There is no sweep yet" in refusal()
    assert "cannot serve direct-result" in refusal("-m", "small", "--variant", "direct-result")
    assert "not found" in refusal("-m", "absent")
    assert "TOOLSOAK_PROXY_TOKEN" in refusal("-m", "small", "--host", "0.0.0.0")
    assert "Put it in TOOLSOAK_SERVER_KEY" in refusal("-m", "small", url=f"{server.url}?key=0123456789abc")
    measure(server, "", tmp_path)
    assert "have no model 'large'" in refusal("1", "-m", "large")
    (tmp_path / "ours.json").write_text(json.dumps(VARIANT | {"system_suffix": "Be kind."}))
    assert "has changed since it was measured" in refusal("--variant", tmp_path / "ours.json")
    with ScriptedServer(models=["small"], ollama=False) as other:
        assert "measured on Ollama" in refusal(url=other.url)
    config, exported = tmp_path / "config.json", json.loads(cli("export").stdout)
    assert "Cannot read" in refusal("--config", config)
    assert "leave out SWEEP" in refusal("1", "--config", config)
    for change, cause in (
        ({"definition": {"name": "a", "with": ["nonsense"]}}, "there is no 'nonsense'"),
        ({"definition": {"name": "a", "options": {"model": "large"}}}, "may not set 'model'"),
        ({"settings": {"temperature": "hot"}}, "temperature"),
        ({"hints": {"values": {"day": None}}}, "need a value for day"),
        ({"backend": "Ollama"}, "none of ollama"),
        ({"model": None}, "model: Input should be"),
    ):
        config.write_text(json.dumps(exported | change))
        assert cause in refusal("--config", config)
