"""Call ids and opaque fields go back to the server as they came."""

import json

import pytest

from toolsoak.transcript import ToolResult, Turn
from toolsoak.wire import ollama, openai
from toolsoak.wire.ollama import OllamaStream
from toolsoak.wire.openai_stream import OpenAIStream

SIGNED = {"extra_content": {"google": {"thought_signature": "c2ln"}}}


def events(*deltas):
    return b"".join(b"data: %s\n\n" % json.dumps({"choices": [{"delta": each}]}).encode() for each in deltas)


def search(index, given_id, **more):
    return {"index": index, "id": given_id, "function": {"name": "web_search", "arguments": f'{{"n": {index}}}'}} | more


@pytest.fixture
def sent_back(read, request_for):
    def sent_back(body, kind=OpenAIStream):
        reply = read(kind, body, b"data: [DONE]\n")
        turn = Turn(user_turn=0, reply=reply, results=[ToolResult(content="ok")] * len(reply.calls))
        codec = ollama if kind is OllamaStream else openai
        return codec.write_request(request_for(history=["Go", turn]))["messages"][1:]

    return sent_back


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        (["functions.web_search:0", "functions.web_search:1"], ["functions.web_search:0", "functions.web_search:1"]),
        (["same", "same"], ["same", "call00002"]),
        (["", None], ["call00001", "call00002"]),
        ([" ", "a\x00b"], ["call00001", "call00002"]),
    ],
)
def test_an_id_is_made_only_where_the_server_gave_none_that_is_usable(sent_back, given, sent):
    assistant, *results = sent_back(events({"tool_calls": [search(*each) for each in enumerate(given)]}))
    assert [call["id"] for call in assistant["tool_calls"]] == [result["tool_call_id"] for result in results] == sent


def test_ollamas_id_goes_back_too(sent_back):
    calls = [{"id": "call_x1", "function": {"name": "web_search", "arguments": {}}}]
    line = json.dumps({"message": {"tool_calls": calls}, "done": True}).encode() + b"\n"
    assistant, result = sent_back(line, OllamaStream)
    assert assistant["tool_calls"][0]["id"] == result["tool_call_id"] == "call_x1"


@pytest.mark.parametrize("parts", [[search(0, "a", **SIGNED)], [search(0, "a"), {"index": 0} | SIGNED]])
def test_a_thought_signature_stays_on_its_call(sent_back, parts):
    assistant, *_ = sent_back(events(*({"tool_calls": [part]} for part in [*parts, search(1, "b")])))
    assert [call.get("extra_content") for call in assistant["tool_calls"]] == [SIGNED["extra_content"], None]


def test_reasoning_details_go_back_whole_and_in_order(sent_back):
    text, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "index": 0, "data": "x"}
    pieces = [text | {"text": "Look ", "signature": ""}, text | {"text": "it up."}, text | {"signature": "s"}]
    deltas = [{"reasoning_details": [piece]} for piece in [*pieces, sealed, sealed]]
    assistant, _ = sent_back(events(*deltas, {"tool_calls": [search(0, "a")]}))
    assert assistant["reasoning_details"] == [text | {"text": "Look it up.", "signature": "s"}, sealed, sealed]
