"""What an agent sees of the proxy."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, closing

import httpx
import pytest

from tests.proxy.agents import APIS, PATHS, Agent
from tests.recording import Proxy
from tests.rig import eventually
from tests.scripted_server import ScriptedServer, call, die, fail, silent, think
from toolsoak.proxy.chat import Chat
from toolsoak.proxy.relay import Relay, Serving
from toolsoak.servers.connect import connect
from toolsoak.variants.deployment import Deployment
from toolsoak.variants.repair import Repair

OPENAI, OLLAMA = APIS["openai"], APIS["ollama"]
LEAKED = '<tool_call>{"name": "net_ping", "arguments": {"host": "a"}}</tool_call>'
each_api = pytest.mark.parametrize("api", APIS.values(), ids=APIS)
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@pytest.fixture(scope="module")
def pair():
    with ScriptedServer() as server, closing(Proxy(server.url, "-m", "model", "--variant", "repair+retry")) as running:
        yield server, running
        running.stop()


def rose(running, before):
    return {
        name: count - before[name]
        for name, count in running.counts().items()
        if count != before[name] and "tokens" not in name and "requests" not in name
    }


@each_api
def test_text_comes_at_once_and_hanging_up_stops_the_server(pair, api):
    server, running = pair
    server.script, closed = ["Hello there", silent()], len(server.closed)
    agent = Agent(running.client, api, stream=True)
    agent.messages.append({"role": "user", "content": "Hi"})
    with running.client.stream("POST", PATHS[api], json=agent.body()) as response:
        assert any("there" in line for line in response.iter_lines())
    eventually(lambda: len(server.closed) > closed)


def test_hanging_up_before_any_answer_stops_the_server(pair):
    server, running = pair
    server.script, closed = silent(), len(server.closed)
    with pytest.raises(httpx.ReadTimeout):
        running.client.post(PATHS[OPENAI], json={"messages": [{"role": "user", "content": "Hi"}]}, timeout=1)
    eventually(lambda: len(server.closed) > closed)


@each_api
@both_ways
def test_the_agent_sees_one_reply_and_no_markup(pair, api, stream):
    server, running = pair
    replies = iter([["Let me see [one].", call("pong")], f"<think>Hm.</think>\nAgain. {LEAKED}"])
    server.script, before = lambda request: next(replies), running.counts()
    reply = Agent(running.client, api, stream).ask("Is a up?")
    assert (reply.text, reply.end) == ("Let me see [one].\n\nAgain.", "stop")
    assert [(each.name, each.arguments) for each in reply.calls] == [("net_ping", {"host": "a"})]
    assert rose(running, before) == {"repairs": 1, "retries": 1}


@both_ways
def test_a_second_reply_that_starts_with_space_comes_once(pair, stream):
    server, running = pair
    replies = iter([["Let me see.", call("pong")], "\n\nIt is up."])
    server.script = lambda request: next(replies)
    assert Agent(running.client, OPENAI, stream).ask("Is a up?").text == "Let me see.\n\nIt is up."


@both_ways
def test_a_call_that_the_user_supplied_stays_text(pair, stream):
    server, running = pair
    server.script, before = f"You wrote:\n{LEAKED}", running.counts()
    reply = Agent(running.client, OPENAI, stream).ask(f"Repeat this: {LEAKED}")
    assert (reply.text, reply.calls) == (server.script, [])
    assert rose(running, before) == {"unusable_replies": 1}


def test_after_two_retries_or_a_failed_one_the_reply_comes_as_it_came(pair):
    server, running = pair
    server.script, before = call("pong"), running.counts()
    assert Agent(running.client, OPENAI).ask("Go").calls[0].name == "pong"
    assert rose(running, before) == {"retries": 2, "unusable_replies": 1}
    server.script, before = lambda request: fail(500, "broken") if request.calls else call("pong"), running.counts()
    assert Agent(running.client, OPENAI).ask("Go").calls[0].name == "pong"
    assert rose(running, before) == {"retries": 1, "unusable_replies": 1, "remedy_failures": 1}


@pytest.mark.parametrize("broken", ["apply", "review"])
def test_a_bug_in_a_remedy_costs_the_agent_nothing(monkeypatch, broken):
    async def ask(url):
        async with aclosing(await connect(url)) as upstream:
            deployment = Deployment(model="model", backend=None, definition={"name": "repair", "with": ["repair"]})
            chat = Chat(deployment, upstream, said.append)
            transport = httpx.ASGITransport(Relay(httpx.URL(url), None, True, Serving(chat, None, None)))
            async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
                response = await client.post(PATHS[OPENAI], json={"messages": [{"role": "user", "content": "Hi"}]})
            return response.json()["choices"][0]["message"]["content"], chat.metrics.remedy_failures

    monkeypatch.setattr(Repair, broken, lambda *_: 1 / 0)
    said = []
    with ScriptedServer(LEAKED) as server:
        assert asyncio.run(ask(server.url)) == (LEAKED, 1)
    assert "ZeroDivisionError" in said[0]


def test_a_long_reply_is_not_cut_unless_the_agent_says_so(pair):
    server, running = pair
    server.script = " ".join(map(str, range(5_000)))
    assert Agent(running.client, OPENAI).ask("Count").text == server.script
    cut = Agent(running.client, OPENAI, max_completion_tokens=3)
    assert (cut.ask("Count").text, cut.response.json()["choices"][0]["finish_reason"]) == ("0 1 2 ", "length")


@each_api
def test_failures_come_in_the_apis_own_form(pair, api):
    server, running = pair
    agent = Agent(running.client, api, stream=True)
    server.script = fail(429, "too many requests", 7)
    agent.ask("Hi")
    assert (agent.response.status_code, agent.response.headers["retry-after"]) == (429, "7")
    server.script = [think("Hm"), "Half of it", die()]
    reply = agent.ask()
    assert (agent.response.status_code, reply.end, "broke" in reply.fault.message) == (200, "fault", True)
    server.stop()
    agent.ask()
    server.start()
    error = agent.response.json()["error"]
    assert agent.response.status_code == 502
    assert "Cannot connect" in (error if api is OLLAMA else error["message"])
    assert api is not APIS["anthropic"] or (agent.response.json()["type"], error["type"]) == ("error", "api_error")
    server.script = "Back."
    assert agent.ask().text == "Back."


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/v1/chat/completions", b"\xff{", "not a JSON object"),
        ("/v1/chat/completions", b"[" * 100_000, "not a JSON object"),
        ("/v1/chat/completions", {"messages": []}, "no message"),
        ("/v1/chat/completions", {"messages": [7]}, "not a chat message"),
        ("/v1/chat/completions", {"messages": [{"role": "user"}], "tools": [{}]}, "each with a name"),
        ("/v1/chat/completions", {"messages": [{"role": "user"}], "n": 2}, "`n` must be 1"),
        ("/v1/messages", {"messages": "Hi"}, "not a list"),
        ("/v1/responses", {"input": "Hi", "previous_response_id": "a"}, "send the whole conversation"),
    ],
    ids=range(8),
)
def test_a_bad_request_is_told_its_cause(pair, path, body, cause):
    server, running = pair
    served = server.served
    response = running.client.post(path, content=body if isinstance(body, bytes) else json.dumps(body))
    assert (response.status_code, cause in response.json()["error"]["message"], server.served) == (400, True, served)


def test_a_response_can_be_continued_by_its_id(pair):
    server, running = pair
    server.script = LEAKED + LEAKED.replace('"a"', '"b"')
    agent = Agent(running.client, APIS["responses"])
    calls, server.script = agent.ask("Are a and b up?").calls, "Only b."
    results = [{"type": "function_call_output", "call_id": c.id, "output": c.arguments["host"]} for c in calls[::-1]]
    agent.messages, agent.fields["previous_response_id"] = results, agent.response.json()["id"]
    assert agent.ask().text == "Only b."
    asked, made, *answered = server.requests[-1].history
    hosts = {each["id"]: each["function"]["arguments"]["host"] for each in made["tool_calls"]}
    assert asked["content"] == "Are a and b up?"
    assert {each["tool_call_id"]: each["content"] for each in answered} == hosts and len(hosts) == 2


def test_ollamas_request_to_load_runs_no_other_model(pair):
    server, running = pair
    loads = len(server.loads)
    assert running.client.post("/api/chat", json={"model": "large"}).json()["done"]
    assert len(server.loads) == loads


def test_broken_arguments_never_become_a_call_without_any(proxy):
    with ScriptedServer(call("net_ping", '{"host": "a')) as server:
        agent = Agent(proxy(f"{server.url}/v1", "-m", "model").client, OLLAMA)
        assert not agent.ask("Go").calls
    assert (agent.response.status_code, "parsing tool call" in agent.response.text) == (500, True)


def test_streams_at_once_stay_apart(pair):
    server, running = pair
    all_there = threading.Barrier(20, timeout=60)

    def script(request):
        all_there.wait()
        return f"{request.prompt} {{ {request.prompt} " * 5

    server.script = script
    with ThreadPoolExecutor(20) as pool:
        texts = pool.map(lambda n: Agent(running.client, [*APIS.values()][n % 4], True).ask(f"n{n}").text, range(20))
        assert list(texts) == [f"n{n} {{ n{n} " * 5 for n in range(20)]


@pytest.mark.parametrize(
    ("origin", "status"),
    [("https://site.example", 403), ("null", 403), ("http://localhost:3000", 200), ("app://.", 200)],
)
def test_another_sites_page_cannot_use_it(pair, origin, status):
    server, running = pair
    server.script = "Hello."
    body = {"messages": [{"role": "user", "content": "Hi"}]}
    response = running.client.post(PATHS[OPENAI], json=body, headers={"Origin": origin})
    allowed = response.headers.get("access-control-allow-origin")
    assert (response.status_code, allowed) == (status, origin if status == 200 else None)


def test_each_key_stays_on_its_side(proxy, out):
    token, key = "token-0123456789", "key-0123456789"
    with ScriptedServer(f"Your key is {token}.") as server:
        running = proxy(server.url, "-m", "model", "--out", out, TOOLSOAK_PROXY_TOKEN=token, TOOLSOAK_SERVER_KEY=key)
        agent, paths = Agent(running.client, OPENAI), len(server.paths)
        for wrong in ({}, {"Authorization": "Bearer other"}, {"x-api-key": key}):
            running.client.headers = wrong
            agent.ask("Hi")
            statuses = [running.client.get(path).status_code for path in ("/metrics", "/api/tags")]
            assert [agent.response.status_code, *statuses, len(server.paths)] == [401, 401, 401, paths]
        for right in ({"Authorization": f"Bearer {token}"}, {"x-api-key": token}):
            running.client.headers = right
            assert Agent(running.client, OPENAI).ask("Hi").end == "stop"
            assert server.requests[-1].headers["authorization"] == f"Bearer {key}"
            assert token not in str(server.requests[-1].headers)
        assert running.client.get("/api/version").json() == {"version": server.version}
        stored = running.stop() + "".join(file.read_text() for file in out.rglob("*") if file.is_file())
    assert "Your key is ***" in stored and token not in stored and key not in stored
