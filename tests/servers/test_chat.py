"""Whole requests over HTTP, on both protocols."""

import asyncio
import itertools
import json

import pytest

from tests.scripted_server import (
    Model,
    ScriptedServer,
    call,
    die,
    drip,
    fail,
    finish,
    flood,
    ignore_cap,
    repeat,
    think,
    wire,
)
from toolsoak.transcript import Call, Offer, Reply, ToolResult, Turn


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.005)


def test_a_reply_with_everything(ask, path):
    with ScriptedServer([think("Let me see."), "Sure. ", call("web_search", query="café")]) as server:
        reply = ask(server.url + path, system="Be brief.", top_p=0.5, max_tokens=99)
    assert (reply.thinking, reply.text, reply.end, reply.output_tokens) == ("Let me see.", "Sure. ", "stop", 5)
    assert [(made.name, made.arguments) for made in reply.calls] == [("web_search", {"query": "café"})]
    assert reply.first_token_seconds > 0
    (sent,) = server.requests
    assert (sent.system, sent.seed, sent.temperature, sent.max_tokens) == ("Be brief.", 7, 0.7, 99)
    assert (sent.body.get("options", sent.body)["top_p"], sent.tools) == (0.5, ["web_search", "list_services"])


@pytest.mark.parametrize("channel", ["text", "thinking", "tool_call"])
def test_cancelling_keeps_the_partial_reply_and_hangs_up(using, request_for, path, channel):
    async def work(server):
        reply = Reply()
        chat = asyncio.create_task(server.chat(request_for(max_tokens=10**6), reply))
        await until(lambda: reply.writing == channel)
        chat.cancel()
        await asyncio.wait([chat])
        await until(lambda: scripted.closed)
        return reply

    with ScriptedServer(lambda _: drip("la ", channel=channel, tool="web_search")) as scripted:
        reply = using(scripted.url + path, work)
    assert (reply.end, reply.writing) == (None, channel)
    assert reply.output_tokens >= 1
    if channel != "tool_call":
        assert getattr(reply, channel).startswith("la ")
    elif path:
        assert (reply.calls[0].arguments, reply.calls[0].unparsed[:9]) == (None, '{"text": ')
    else:
        assert reply.raw.startswith('<tool_call>{"name": "web_search"')


@pytest.mark.parametrize("channel", ["text", "thinking", "tool_call"])
@pytest.mark.parametrize(("token", "end"), [("la ", "tokens"), ("é" * 900, "bytes")], ids=["tokens", "bytes"])
def test_a_server_that_ignores_the_cap_is_cut_off(ask, path, channel, token, end):
    with ScriptedServer(lambda _: [ignore_cap(), flood(token, channel)]) as server:
        reply = ask(server.url + path, max_tokens=40, max_bytes=5001)
    assert (reply.end, reply.writing) == (end, channel)
    assert reply.output_tokens < 50
    kept = [reply.text, reply.thinking, reply.raw or "", *(call.unparsed for call in reply.calls)]
    assert 100 < max(len(text.encode()) for text in kept) <= 5001


@pytest.mark.parametrize(
    "junk", [b"x" * 4096, b" \n" * 2048, b"{}\n" * 2048], ids=["one line", "blank", "empty chunks"]
)
def test_endless_bytes_without_content_are_cut_off(ask, path, junk):
    with ScriptedServer(wire(itertools.repeat(junk))) as server:
        reply = ask(server.url + path, max_bytes=100)
    assert (reply.end, reply.writing) == ("bytes", "silent")


@pytest.mark.parametrize(
    ("steps", "end", "kind"),
    [
        (["So ", finish("length")], "context", None),
        (["So ", repeat()], "repetition", None),
        (["So ", fail(500, "prediction aborted, token repeat limit reached")], "repetition", None),
        (["So ", die()], "fault", "server_error"),
        (["So ", "7 " * 40, die()], "fault", "server_error"),
        (["So ", fail(500, "error parsing tool call: raw='logprobs seed'")], "fault", "malformed_call"),
    ],
)
def test_how_a_reply_ends(ask, path, steps, end, kind):
    with ScriptedServer(steps) as server:
        reply = ask(server.url + path)
    assert (reply.end, reply.fault and reply.fault.kind, reply.text[:3]) == (end, kind, "So ")
    assert len(server.requests) == 1


@pytest.mark.parametrize("after", ["stays open", "breaks"])
def test_nothing_after_the_end_can_spoil_a_reply(ask, path, after):
    last = {
        "message": {"content": "Hi"},
        "done": True,
        "choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}],
    }

    def body():
        yield (b"data: " if path else b"") + json.dumps(last).encode() + b"\n"
        if after == "breaks":
            raise ConnectionResetError
        yield from itertools.repeat(b"\n")

    with ScriptedServer(wire(body())) as server:
        reply = ask(server.url + path)
    assert (reply.end, reply.text) == ("stop", "Hi")


def test_a_request_is_sent_again_only_when_a_kept_alive_connection_was_closed(using, request_for, path):
    async def work(server):
        replies = [Reply() for _ in range(4)]
        for reply in replies:
            await server.chat(request_for(), reply)
        return [reply.text or reply.fault.kind for reply in replies]

    steps = iter(["One", die(), "Two", die(), "Three"])
    with ScriptedServer(lambda _: next(steps)) as scripted:
        assert using(scripted.url + path, work) == ["One", "Two", "server_error", "Three"]


def test_history_is_replayed_as_the_protocol_wants_it(ask, path):
    calls = [Call(name="a", arguments={"q": "\ud800"}), Call(name="b", arguments=None, unparsed="{oops")]
    field = "reasoning" if path else "thinking"
    first = Reply(thinking="Hm.", thinking_field=field, calls=calls)
    turns = [Turn(user_turn=0, reply=first, results=[ToolResult(content="1"), ToolResult(content="2")])] * 2
    turns.append(Turn(user_turn=0, reply=Reply(text="Done.", thinking="So.", thinking_field="inline")))
    with ScriptedServer() as server:
        assert ask(server.url + path, history=["Go", *turns, "More"]).end == "stop"
    (sent,) = server.requests
    assert (sent.calls, sent.results) == ([("a", {"q": "?"}), ("b", {})] * 2, ["1", "2"] * 2)
    assert (sent.prompts, sent.history[1][field]) == (["Go", "More"], "Hm.")
    assert sent.history[-2]["content"] == "<think>\nSo.\n</think>\n\nDone."
    ids = [entry["id"] for message in sent.history for entry in message.get("tool_calls", [])]
    assert ids == [message["tool_call_id"] for message in sent.history if message["role"] == "tool"]
    assert len(set(ids)) == 4
    assert all(len(each) == 9 and each.isalnum() for each in ids)
    assert path or sent.history[2]["tool_name"] == "a"


def test_ollama_gets_schemas_that_it_can_read_and_never_truncates(ask):
    properties = {"to": {"$ref": "#/$defs/Who"}, "any": True}
    schema = {"type": "object", "properties": properties, "$defs": {"Who": {"type": "string"}}}
    with ScriptedServer() as server:
        reply = ask(server.url, tools=[Offer(name="a", description="", parameters=schema)], think=False)
    (sent,) = server.requests
    assert sent.offers["a"]["parameters"]["properties"] == {"to": {"type": "string"}, "any": {}}
    assert [sent.body[key] for key in ("truncate", "shift", "think", "logprobs")] == [False, False, False, True]
    assert (sent.context, reply.raw) == (4096, "Hello.")


@pytest.mark.parametrize(
    ("path", "field", "message"),
    [
        ("", "logprobs", "logprobs are not supported for this model"),
        ("/v1", "stream_options", "Extra inputs are not permitted: stream_options"),
        ("/v1", "seed", 'Unknown name "seed": Cannot find field.'),
        ("/v1", "max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
    ],
)
def test_a_field_that_the_server_refuses_is_left_out_from_then_on(using, request_for, path, field, message):
    async def work(server):
        replies = [Reply(), Reply()]
        for reply in replies:
            await server.chat(request_for(), reply)
        return [(reply.text, reply.fault) for reply in replies]

    with ScriptedServer(lambda request: fail(400, message) if field in request.body else "Hi") as scripted:
        assert using(scripted.url + path, work) == [("Hi", None)] * 2
    assert len(scripted.requests) == 3
    assert field != "max_tokens" or scripted.requests[-1].body["max_completion_tokens"] == 1024


def test_a_model_without_tools_is_unsupported(ask, path):
    with ScriptedServer(models=[Model("model", tools=False)]) as server:
        assert ask(server.url + path).fault.kind == "unsupported"
        assert ask(server.url + path, tools=[]).text == "Hello."


def test_a_field_that_is_part_of_the_models_name_was_not_refused(ask):
    with ScriptedServer(fail(500, "seed-oss crashed"), ["seed-oss"]) as server:
        assert ask(server.url + "/v1", "seed-oss").fault.kind == "server_error"
    assert len(server.requests) == 1


def test_a_server_for_which_one_token_is_too_few_can_be_used(ask):
    with ScriptedServer() as server:
        server.probe = fail(400, "max_tokens must be at least 16")
        assert ask(server.url + "/v1").text == "Hello."
    assert server.requests[0].body["max_tokens"] == 1024


SHAPE = {"type": "json_schema", "json_schema": {"name": "answer", "schema": {"type": "object"}}}
AGENTS_OWN = {"tool_choice": "required", "parallel_tool_calls": False, "response_format": SHAPE}


def test_an_agents_own_fields_reach_the_server_under_its_names(ask):
    with ScriptedServer("Hi", [Model("model", thinks=True)]) as server:
        for path in ("/v1", ""):
            ask(server.url + path, reasoning_effort="low", **AGENTS_OWN)
        ask(server.url, reasoning_effort="low", think=False)
        openai, ollama, not_thinking = [each.body for each in server.requests if each.prompts == ["Hi"]]
    assert openai.items() >= (AGENTS_OWN | {"reasoning_effort": "low"}).items()
    assert (ollama["format"], ollama["think"], "tool_choice" in ollama) == ({"type": "object"}, "low", False)
    assert not_thinking["think"] is False


@pytest.mark.parametrize(("final", "sent"), [(False, None), (True, "required")])
def test_after_a_result_a_call_is_forced_only_if_a_call_can_be_the_answer(ask, final, sent):
    tools = [Offer(name="ping", description="", parameters={}, final=final)]
    turn = Turn(user_turn=0, reply=Reply(calls=[Call(name="ping", arguments={})]), results=[ToolResult(content="ok")])
    with ScriptedServer("Hi") as server:
        ask(server.url + "/v1", history=["Go", turn], tools=tools, tool_choice="required")
        assert server.requests[-1].body.get("tool_choice") == sent
