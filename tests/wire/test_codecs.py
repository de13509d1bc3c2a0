"""What a codec writes, it reads back. Requests that say the same in four APIs read the same."""

import json

import pytest

from toolsoak.transcript import Call, Offer, Reply
from toolsoak.wire import ollama, openai
from toolsoak.wire.apis import ANTHROPIC, APIS, OLLAMA, OPENAI, RESPONSES
from toolsoak.wire.content import image, json_schema_format
from toolsoak.wire.model import Message, Request

SCHEMA = {"type": "object", "properties": {"host": {"type": "string"}}}
PING = Call(name="ping", arguments={"host": "é\u2028😀"}, id="a")
REQUEST = Request(
    "model",
    "Be brief.",
    [
        Message("user", "Ping this.", other_parts=(image("data:image/png;base64,AAAA"),)),
        Message("assistant", "On it.", (PING,)),
        Message("tool", "pong", call_id="a"),
    ],
    [Offer(name="ping", description="Ping.", parameters=SCHEMA)],
    options={"temperature": 0.2, "reasoning_effort": "low", "response_format": json_schema_format(SCHEMA)},
)
REPLIES = [
    Reply(text="It is up.", end="stop"),
    Reply(text="It is", end="tokens"),
    Reply(calls=[PING], end="stop"),
    Reply(text="Both.", calls=[PING, Call(name="ping", arguments={}, id="b")], end="stop"),
]
every_api = pytest.mark.parametrize("api", APIS, ids=lambda api: api.path)


def read(api, body):
    stream = api.stream(REQUEST, Reply())
    for at in range(0, len(body), 7):
        stream.feed(body[at : at + 7])
    stream.close()
    stream.complete_reply()
    return stream.reply


@every_api
@pytest.mark.parametrize("reply", REPLIES)
def test_a_reply_reads_back_streamed_or_whole(api, reply):
    reply = reply.model_copy(update={"prompt_tokens": 40, "output_tokens": 9})
    writer, whole = api.writer("model"), api.writer("model").whole(reply)
    streamed = b"".join(map(writer.write, reply.text)) + writer.end(reply)
    for got in read(api, streamed), read(api, json.dumps(whole).encode()):
        assert (got.text, got.calls, got.prompt_tokens, got.output_tokens) == (reply.text, reply.calls, 40, 9)
        assert (got.end == "stop") == (reply.end == "stop")
    assert [(each.text, list(each.calls)) for each in api.read_reply(whole)] == [(reply.text, reply.calls)]


@every_api
def test_a_stream_that_breaks_off_is_no_reply(api):
    assert read(api, api.writer("model").write("It is")).end == "fault"


@pytest.mark.parametrize(
    ("api", "body"),
    [
        (OPENAI, openai.write_request(REQUEST)),
        (OLLAMA, ollama.write_request(REQUEST)),
        (
            ANTHROPIC,
            {
                "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
                "tools": [{"name": "ping", "description": "Ping.", "input_schema": SCHEMA}],
                "messages": [
                    {
                        "role": "user",
                        "content": [
                            {"type": "text", "text": "Ping this."},
                            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
                        ],
                    },
                    {
                        "role": "assistant",
                        "content": [
                            {"type": "thinking", "thinking": "Hm"},
                            {"type": "text", "text": "On it."},
                            {"type": "tool_use", "id": "a", "name": "ping", "input": PING.arguments},
                        ],
                    },
                    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "pong"}]},
                ],
                "temperature": 0.2,
                "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": SCHEMA}},
            },
        ),
        (
            RESPONSES,
            {
                "instructions": "Be brief.",
                "tools": [{"type": "function", "name": "ping", "description": "Ping.", "parameters": SCHEMA}],
                "input": [
                    {
                        "role": "user",
                        "content": [
                            {"type": "input_text", "text": "Ping this."},
                            {"type": "input_image", "image_url": "data:image/png;base64,AAAA"},
                        ],
                    },
                    {"type": "reasoning", "summary": []},
                    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "On it."}]},
                    {"type": "function_call", "call_id": "a", "name": "ping", "arguments": json.dumps(PING.arguments)},
                    {"type": "function_call_output", "call_id": "a", "output": "pong"},
                ],
                "temperature": 0.2,
                "reasoning": {"effort": "low"},
                "text": {"format": {"type": "json_schema", "name": "response", "schema": SCHEMA}},
            },
        ),
    ],
    ids=["openai", "ollama", "anthropic", "responses"],
)
def test_a_request_in_any_api_is_sent_on_the_same(api, body):
    sent = openai.write_request(api.read_request(body | {"model": "model"}))
    assert sent | {"stream": True} == openai.write_request(REQUEST) | {"stream": True}
