"""What the agent and its server see of the relay."""

import asyncio
import gzip
import http.client
import http.server
import threading
from contextlib import closing

import httpx
import pytest

from tests.recording import Recording
from tests.rig import eventually
from tests.scripted_server import ScriptedServer, call, die, fail, silent, think, wire
from toolsoak.proxy.relay import Relay, Serving

CHAT = {"model": "model", "messages": [{"role": "user", "content": "Hi"}], "stream": True}
PATHS = ["/api/chat", "/v1/chat/completions"]


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    with ScriptedServer() as server, closing(Recording(server.url, tmp_path_factory.mktemp("out"))) as recording:
        yield server, recording
        recording.stop()


@pytest.fixture
def witness():
    """A server that keeps each request as it came, and gives `answer`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_PUT(self):
            server.seen.append((self.path, self.headers, self.rfile.read(int(self.headers["content-length"] or 0))))
            status, headers, body = server.answer
            self.send_response_only(status)
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_PUT

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.answer, server.url = [], (200, [], b""), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def status_of(recording, target, method="GET", **headers):
    """httpx would tidy the target."""
    with closing(http.client.HTTPConnection(recording.url.host, recording.url.port)) as connection:
        connection.request(method, target, headers=headers)
        return connection.getresponse().status


@pytest.mark.parametrize("path", [*PATHS, "/api/show", "/no/such/page"])
@pytest.mark.parametrize(
    "script",
    [[think("Hm"), "Größe", call("ping", host="a")], fail(429, "busy", 7), wire(b"\xff{not json")],
    ids=["reply", "error", "garbage"],
)
def test_the_answer_is_the_servers_own(pair, path, script):
    server, recording = pair
    server.script = script
    direct, relayed = httpx.post(server.url + path, json=CHAT, trust_env=False), recording.client.post(path, json=CHAT)
    assert (relayed.status_code, relayed.headers, relayed.content) == (
        direct.status_code,
        direct.headers,
        direct.content,
    )


@pytest.mark.parametrize("path", PATHS)
def test_a_token_comes_at_once_and_hanging_up_stops_the_server(pair, path):
    server, recording = pair
    server.script, before = ["First", silent()], len(server.closed)
    with recording.client.stream("POST", path, json=CHAT) as response:
        assert "First" in next(response.iter_lines())
    eventually(lambda: len(server.closed) > before)


def test_hanging_up_before_the_first_token_stops_the_server(pair):
    server, recording = pair
    server.script, requests, closed = silent(), len(server.requests), len(server.closed)
    with closing(http.client.HTTPConnection(recording.url.host, recording.url.port)) as connection:
        connection.request("POST", "/api/chat", '{"model": "model", "messages": [{"role": "user", "content": "Hi"}]}')
        eventually(lambda: len(server.requests) > requests)
    eventually(lambda: len(server.closed) > closed)


def test_a_reply_that_breaks_off_does_so_for_the_agent(pair):
    server, recording = pair
    server.script = ["Half", die()]
    with pytest.raises(httpx.RemoteProtocolError):
        recording.client.post("/api/chat", json=CHAT)


def test_a_server_that_is_down_is_named_and_may_come_back(pair):
    server, recording = pair
    server.stop()
    down = recording.client.get("/api/version")
    server.start()
    assert (down.status_code, server.url in down.json()["error"]) == (502, True)
    assert recording.client.get("/api/version").json() == {"version": server.version}


def test_a_request_and_a_packed_answer_pass_unchanged(witness, record):
    packed = gzip.compress(b"text")
    witness.answer = 201, [("Content-Encoding", "gzip"), ("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")], packed
    recording, body = record(f"{witness.url}/llm/v1/"), bytes(range(256)) * 8_000
    assert (recording.url.host, recording.url.path) == ("127.0.0.1", "/v1")
    headers = {"Authorization": "Bearer key", "X-Mine": "1"}
    with recording.client.stream("PUT", "/v1/a%2Fb?q=%20&q=2", content=body, headers=headers) as response:
        assert (response.status_code, b"".join(response.iter_raw())) == (201, packed)
    assert response.headers.get_list("set-cookie") == ["a=1", "b=2"]
    [(path, seen, content)] = witness.seen
    assert (path, content) == ("/llm/v1/a%2Fb?q=%20&q=2", body)
    expected = dict(response.request.headers) | {"host": witness.url.removeprefix("http://")}
    del expected["connection"]
    assert {name.lower(): value for name, value in seen.items()} == expected


def test_nothing_goes_to_another_server(witness, record):
    with ScriptedServer() as other:
        address = other.url.removeprefix("http://")
        proxies = dict.fromkeys(["HTTP_PROXY", "http_proxy", "ALL_PROXY"], other.url) | {"NO_PROXY": "", "no_proxy": ""}
        recording = record(f"{witness.url}/llm", **proxies)
        witness.answer = 307, [("Location", f"{other.url}/api/tags")], b""
        assert recording.client.get("/a").headers["location"] == f"{other.url}/api/tags"
        assert status_of(recording, f"//{address}/b") == status_of(recording, "/c", Host=address) == 307
        for target in (f"{other.url}/d", f"@{address}/d", "/../d", "/%2e%2E/d", "/a/..%2f..%2fd", "/..\\d", "/..;/d"):
            assert status_of(recording, target) == 400, target
        assert status_of(recording, address, "CONNECT") == 400
        assert not other.paths
    assert [path for path, *_ in witness.seen] == ["/llm/a", f"/llm//{address}/b", "/llm/c"]


@pytest.mark.parametrize(
    ("host", "status"), [("localhost:1", 200), ("[::1]", 200), ("host.docker.internal", 200), ("site.example", 403)]
)
def test_a_web_page_cannot_rebind_its_name_to_it(pair, host, status):
    assert status_of(pair[1], "/api/version", Host=host) == status


@pytest.mark.parametrize("key", [None, "the-servers-key"])
def test_the_proxy_passes_other_routes_on_without_the_agents_key(witness, key):
    async def ask():
        relay = Relay(httpx.URL(witness.url), None, False, Serving(None, "token", key))
        async with httpx.AsyncClient(transport=httpx.ASGITransport(relay), base_url="http://gpu") as client:
            return await client.get("/v1/models", headers={"Authorization": "Bearer token", "X-Api-Key": "theirs"})

    assert asyncio.run(ask()).status_code == 200
    [(path, seen, _)] = witness.seen
    assert (path, seen["authorization"], seen["x-api-key"]) == ("/v1/models", key and f"Bearer {key}", None)
