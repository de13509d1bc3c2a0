"""What a recording writes."""

import gzip
import json
import signal
import socket
import zlib
from pathlib import Path

import brotli
import httpx
import pytest
import zstandard

from tests.chats.logs import TOOLS, asks_for, called, chat, lines, refund, says, scenarios_in, user
from tests.frameworks.shop import ANSWER, shop_server
from tests.scripted_server import ScriptedServer, call, die, fail, silent, think
from toolsoak.importers.chats.documents import scenario_text
from toolsoak.importers.chats.importer import Importer
from toolsoak.proxy.exchange import Copy, Exchange
from toolsoak.wire.apis import ANTHROPIC, RESPONSES, api_at

OPENAI, OLLAMA = "/v1/chat/completions", "/api/chat"
KEY = "sk-0123456789abcdef"
CLOSE = chat(user("Close order A-17."), called("close_order", "Closed.", order_id="A-17"), says("It is closed."))


@pytest.fixture
def server():
    with ScriptedServer() as server:
        yield server


def replay(server, recording, log, path=OPENAI, stream=True, **options):
    """Send the requests that an agent made in that conversation, and have the server give the logged replies."""
    messages = log["messages"]
    for at, message in enumerate(messages):
        if message["role"] == "assistant":
            made = [each["function"] for each in message.get("tool_calls", [])]
            server.script = [think("Hm"), message["content"], [call(each["name"], each["arguments"]) for each in made]]
            body = {"model": "model", "messages": messages[:at], "tools": log["tools"], "stream": stream}
            assert recording.client.post(path, json=body, **options).status_code == 200


def files(folder):
    """Without the lines that depend on where each is from."""
    texts = {file.name: file.read_text().splitlines() for file in folder.iterdir()}
    return {
        name: [line for line in text if not line.startswith(("# From ", "# Imported as "))]
        for name, text in texts.items()
    }


@pytest.mark.parametrize(("path", "stream"), [(OPENAI, True), (OPENAI, False), (OLLAMA, True)])
def test_it_writes_what_an_import_of_the_log_would(server, record, cli, out, tmp_path, path, stream):
    log = refund()
    log["messages"] += chat(
        user("Who is a@shop.example?"), called("get_customer", "Ada", email="a@shop.example"), says("That is Ada.")
    )["messages"][1:]
    recording = record(server.url)
    replay(server, recording, log, path, stream)
    assert "Wrote 3 scenarios from 6 requests" in recording.stop()
    (tmp_path / "log.json").write_text(lines(log))
    cli("import", "chats", tmp_path / "log.json", "--out", tmp_path / "imported")
    assert files(out) == files(tmp_path / "imported")
    assert cli("check", out).exit_code == 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda ending: ending.name)
def test_a_turn_that_never_finished_is_written_at_the_end(server, record, out, ending):
    recording = record(server.url)
    replay(server, recording, chat(user("Close order A-17."), asks_for("close_order", order_id="A-17")))
    recording.stop(ending)
    assert len(scenarios_in(out)) == 1


def test_a_reply_that_hangs_does_not_hold_up_the_end(server, record, out):
    recording, server.script = record(server.url), ["It", silent()]
    with recording.client.stream("POST", OLLAMA, json=CLOSE | {"model": "model", "messages": CLOSE["messages"][:-1]}):
        recording.stop(signal.SIGTERM)
    assert len(scenarios_in(out, "writes")) == 1


def test_a_finished_turn_is_written_at_once_and_an_edit_to_it_stays(server, record, out):
    recording = record(server.url)
    replay(server, recording, CLOSE)
    file = out / recording.wait_for("Wrote").split()[1]
    file.write_text(edited := file.read_text() + "# mine\n")
    replay(server, recording, CLOSE | {"messages": [*CLOSE["messages"], user("Thanks"), says("Bye")]})
    recording.stop()
    assert file.read_text() == edited


@pytest.mark.parametrize("mended", [True, False])
def test_the_agent_goes_on_when_writing_fails(server, record, out, mended):
    recording = record(server.url)
    out.rmdir()
    out.touch()
    replay(server, recording, CLOSE)
    recording.wait_for(f"Cannot write to {out}")
    replay(server, recording, refund())
    if mended:
        out.unlink()
        assert "Wrote 3 scenarios" in recording.stop()
    else:
        assert f"Error: Cannot write to {out}" in recording.stop(status=1)


def test_a_bug_in_one_turn_does_not_hold_back_the_others(out, monkeypatch):
    def fragile(name, *rest):
        return 1 / 0 if name.startswith("close") else scenario_text(name, *rest)

    monkeypatch.setattr("toolsoak.importers.chats.importer.scenario_text", fragile)
    with Importer(out) as importer:
        importer.add(CLOSE, "request 1")
        importer.add(refund(), "request 2")
        written = importer.write()
    assert len(written.scenarios) == 2
    assert "ZeroDivisionError" in written.problems[0]


def test_no_key_is_stored_or_shown(server, record, out):
    recording = record(server.url)
    log = chat(user("Close order A-17."), called("close_order", f"Closed with {KEY}.", order_id="A-17"), says("Done."))
    replay(server, recording, log, headers={"Authorization": f"Bearer {KEY}"})
    everything = recording.stop() + str(files(out))
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert "Closed with ***." in everything
    assert KEY not in everything


def test_failed_and_odd_requests_write_nothing_and_each_problem_is_said_once(server, record, out):
    recording, server.script = record(server.url), fail(401, "no key")
    recording.client.post(OPENAI, json=CLOSE | {"model": "model"})
    server.script = [call("close_order", order_id="A-17"), die()]
    with pytest.raises(httpx.RemoteProtocolError):
        recording.client.post(OLLAMA, json={"model": "model", "messages": [user("Close A-17.")], "tools": TOOLS})
    server.pages["/v1/responses"] = {}
    for _ in range(2):
        recording.client.post("/v1/responses", json={"model": "model", "input": "Go", "previous_response_id": "a"})
    assert recording.stop().count("goes on from a response that the log does not hold") == 1
    assert not files(out)


def test_ollamas_whole_answer_is_read_although_packed():
    message = {"content": "", "tool_calls": [{"function": {"name": "ping", "arguments": {"host": "a"}}}]}
    packed = gzip.compress(json.dumps({"message": message, "done": True}).encode())
    request = Copy(httpx.Headers(), b'{"messages": []}')
    answer = Copy(httpx.Headers({"Content-Encoding": "gzip"}), packed)
    [made] = Exchange(api_at(OLLAMA), request, answer).as_record()["response"]["message"]["tool_calls"]
    assert made["function"] == message["tool_calls"][0]["function"]


def test_it_refuses_to_start_where_it_could_not_work(server, cli, out, tmp_path):
    def refusal(url, port=0, folder=out):
        result = cli("record", "--server", url, "--port", port, "--out", folder)
        assert result.exit_code and KEY not in result.output
        return result.stderr

    (tmp_path / "file").touch()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        free = listener.getsockname()[1]
    assert "Cannot write to" in refusal(server.url, folder=tmp_path / "file/out")
    assert "Cannot listen" in refusal(server.url, server.port)
    assert "the same address" in refusal(f"localhost:{free}/v1", free)
    assert "Leave the key out" in refusal(f"{server.url}?key={KEY}")
    assert "not a server's URL" in refusal("file:///models")


@pytest.mark.parametrize(
    ("api", "stream", "compress"),
    [
        (ANTHROPIC, True, ("br", brotli.compress)),
        (ANTHROPIC, False, ("gzip", gzip.compress)),
        (RESPONSES, True, ("zstd", zstandard.compress)),
        (RESPONSES, False, ("deflate", zlib.compress)),
    ],
    ids=["messages-streamed", "messages", "responses-streamed", "responses"],
)
def test_the_messages_and_responses_apis_are_recorded_although_compressed(record, out, api, stream, compress):
    logs = Path(__file__).parents[1] / "frameworks" / "logs"
    body = json.loads((logs / "anthropic.json").read_text())
    if api is ANTHROPIC:
        del body["messages"][-1]
    else:
        body = {"model": "model", "input": json.loads((logs / "agents-sdk.json").read_text())[:-1]}
    with shop_server(compress) as (url, _):
        recording = record(url)
        answer = recording.client.post(f"/v1{api.path.removeprefix('/v1')}", json=body | {"stream": stream})
        assert answer.headers["content-encoding"] == compress[0]
        recording.stop()
    [scenario] = scenarios_in(out)
    assert (len(scenario.expect.like[0].calls), scenario.expect.like[0].answer) == (2, ANSWER)


def test_after_kill_9_recording_again_gives_what_one_recording_would(server, record, cli, out, tmp_path):
    log, recording = refund(), record(server.url)
    replay(server, recording, log | {"messages": log["messages"][:5]})
    recording.wait_for("Wrote")
    recording.stop(signal.SIGKILL, status=-signal.SIGKILL)
    recording = record(server.url)
    replay(server, recording, log)
    recording.stop()
    (tmp_path / "log.json").write_text(lines(log))
    cli("import", "chats", tmp_path / "log.json", "--out", tmp_path / "imported")
    assert files(out) == files(tmp_path / "imported")
