import asyncio
from contextlib import aclosing

import httpx
import pytest

from tests.scripted_server import ScriptedServer, fail
from toolsoak.errors import InputError, UnavailableError
from toolsoak.servers.connect import connect, discover, local_candidates
from toolsoak.servers.link import proxy_for


async def describe(server):
    return server.backend, server.url


@pytest.mark.parametrize(
    ("typed", "backend", "path"),
    [
        ("http://{}", "ollama", ""),
        (" {}/ ", "ollama", ""),
        ("http://{}/api/chat", "ollama", ""),
        ("http://{}/v1/", "openai", "/v1"),
        ("HTTP://{}/v1/chat/completions", "openai", "/v1"),
        ("http://me:hunter22@{}/v1?key=abc", "openai", "/v1"),
    ],
)
def test_urls_as_people_type_them(using, typed, backend, path):
    with ScriptedServer() as server:
        assert using(typed.format(f"127.0.0.1:{server.port}"), describe) == (backend, server.url + path)


@pytest.mark.parametrize(
    "typed", ["", "ftp://host", "http://", "host:port", "host:99999", "a b", "http://me:hunter22@[x"]
)
def test_a_bad_url_is_refused(typed):
    with pytest.raises(InputError, match="not a server's URL") as raised:
        asyncio.run(connect(typed))
    assert "hunter22" not in str(raised.value)


def test_something_else_or_nothing_on_the_port(using):
    server = ScriptedServer(ollama=False, pages={"/v1/models": None})
    with server, pytest.raises(UnavailableError, match="neither as Ollama nor"):
        using(server.url, describe)
    with pytest.raises(UnavailableError, match=f"Cannot connect to {server.url} .*--server"):
        using(server.url.replace("//", "//me:hunter22@"), describe)


def test_discovery_takes_the_first_inference_server_and_sends_no_key(monkeypatch):
    async def find(candidates):
        async with aclosing(await discover(candidates)) as server:
            await server.load("model", 4096)
            return server.url

    monkeypatch.setenv("TOOLSOAK_SERVER_KEY", "sk-secret-1")
    other = ScriptedServer(ollama=False, pages={"/v1/models": None})
    with ScriptedServer() as stopped, other, ScriptedServer(ollama=False) as first, ScriptedServer() as second:
        stopped.stop()
        assert asyncio.run(find([stopped.url, other.url, first.url, second.url])) == first.url + "/v1"
        with pytest.raises(UnavailableError, match=f"No inference server found at 127.0.0.1:{stopped.port}, "):
            asyncio.run(find([stopped.url, other.url]))
    assert "authorization" not in first.probes[0].headers
    assert second.paths == []


def test_no_url_follows_ollama_host(using, monkeypatch):
    with ScriptedServer() as server:
        monkeypatch.setenv("OLLAMA_HOST", f"0.0.0.0:{server.port}")
        assert using(None, describe) == ("ollama", server.url)


@pytest.mark.parametrize(
    ("value", "url"),
    [
        (":5", "http://127.0.0.1:5"),
        ("::", "http://[::1]:11434"),
        ("[::1]:5", "http://[::1]:5"),
        ('"box/ollama"', "http://box:11434/ollama"),
        ("https://box", "https://box"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(value, url):
    assert local_candidates({"OLLAMA_HOST": value}) == [url]


@pytest.mark.parametrize("value", ["", "0.0.0.0", "http://localhost:11434"])
def test_the_usual_ports(value):
    assert [httpx.URL(url).port for url in local_candidates({"OLLAMA_HOST": value})] == [11434, 8080, 9931, 1234, 8000]


def test_a_proxy_never_gets_loopback_traffic(ask, monkeypatch):
    with ScriptedServer() as server, ScriptedServer() as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        monkeypatch.setenv("no_proxy", "near.test")
        assert ask(server.url).text == "Hello."
    assert proxy.paths == []
    hosts = ("localhost", "[::1]", "127.0.0.2", "0.0.0.0", "near.test", "far.test")
    assert [proxy_for(httpx.URL(f"http://{host}")) for host in hosts] == [None] * 5 + [proxy.url]


@pytest.mark.parametrize("before", ["", "Hi ", "x" * 245], ids=["status", "stream", "at the cut"])
def test_the_key_is_sent_and_never_shown(ask, monkeypatch, path, caplog, before):
    caplog.set_level("DEBUG")
    monkeypatch.setenv("TOOLSOAK_SERVER_KEY", " sk-secret-1234567890\n")
    error = fail(401, f"{before} sk-secret-1234567890 is wrong {before * 2}")
    with ScriptedServer([before[:3] * (before == "Hi "), error]) as server:
        reply = ask(server.url + path)
    assert server.requests[0].headers["authorization"] == "Bearer sk-secret-1234567890"
    assert "***" in reply.fault.message
    assert "sk-s" not in reply.model_dump_json() + caplog.text


def test_a_key_that_no_header_can_hold(monkeypatch):
    monkeypatch.setenv("TOOLSOAK_SERVER_KEY", "sk-sé\ncret")
    with ScriptedServer() as server, pytest.raises(InputError, match="TOOLSOAK_SERVER_KEY holds a line break"):
        asyncio.run(connect(server.url))
