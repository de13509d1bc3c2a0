"""The shapes in which servers deliver a valid reply, and what Python would make of odd ones."""

import json

import pytest

from toolsoak.wire.ollama import OllamaStream
from toolsoak.wire.openai_stream import OpenAIStream

A, B, LIST = ("web_search", {"q": "a"}), ("web_search", {"q": "b"}), ("list_services", {})


def event(delta=None, reason=None, **rest):
    chunk = {"choices": [{"delta": delta, "finish_reason": reason}], **rest}
    return f"data: {json.dumps(chunk)}\n\n".encode()


def part(name=None, arguments=None, **rest):
    return event({"content": None, "tool_calls": [{"function": {"name": name, "arguments": arguments}, **rest}]})


def line(logprobs=None, done=False, **message):
    return json.dumps({"message": message, "logprobs": logprobs, "done": done}, ensure_ascii=False).encode() + b"\n"


STOP = event({}, "stop")
SHAPES = {
    "no index": ([part(A[0], '{"q":', id="1"), part(None, '"a"}'), part(A[0], '{"q":"b"}', id="2")], [A, B]),
    "index 0, different ids": ([part(*A, index=0, id="1"), part(*B, index=0, id="2")], [A, B]),
    "index 0, no ids": ([part(*A, index=0), part(*B, index=0, id=""), part(LIST[0], index=0)], [A, B, LIST]),
    "one id for all": ([part(*A, index=0, id="1"), part(*B, index=1, id="1")], [A, B]),
    "one id, no index": ([part(*A, id="1"), part(*B, id="1")], [A, B]),
    "the same call twice": ([part(*A), part(*A)], [A, A]),
    "a new id in each chunk": ([part(A[0], '{"q":', index=0, id="1"), part(None, '"a"}', index=0, id="2")], [A]),
    "a new index in each chunk": ([part(A[0], '{"q":', index=0), part(None, '"a"}', index=1)], [A]),
    "name in each chunk": ([part(A[0], ""), part(A[0], '{"q":'), part(A[0], '"a"}'), part(A[0], "")], [A]),
    "name in each chunk, nested": (
        [part(A[0], '{"q":'), part(A[0], '{"r":1}'), part(A[0], "}")],
        [(A[0], {"q": {"r": 1}})],
    ),
    "name first, no ids": ([part(A[0], ""), part(None, '{"q":"a"}'), part(A[0], ""), part(None, '{"q":"b"}')], [A, B]),
    "name in pieces": ([part("web_", index=0), part("search", index=0), part(None, '{"q":"a"}', index=0)], [A]),
    "no arguments, then another": ([part(LIST[0], ""), part(*A)], [LIST, A]),
    "interleaved": (
        [
            part(A[0], '{"q":', index=0),
            part(A[0], '{"q":', index=1),
            part("", '"a"}', index=0),
            part("", '"b"}', index=1),
        ],
        [A, B],
    ),
    "whole again at the end": ([part(A[0], '{"q":', id="1"), part(None, '"a"}'), part(A[0], '{"q":"a"}', id="1")], [A]),
    "placeholder first": ([part(A[0], "{}", id="1"), part(None, '{"q":'), part(None, '"a"}')], [A]),
    "null as text": ([part(LIST[0], "null")], [LIST]),
    "encoded twice": ([part(A[0], json.dumps('{"q":"a"}'))], [A]),
    "keep-alives": ([b": ping\n\n", b"event: message\nid: 1\n", part(*A), b"data:\n\n", part()], [A]),
    "a split emoji": ([part(A[0], '{"q":"\ud83d'), part(None, '\ude00"}')], [(A[0], {"q": "😀"})]),
}


@pytest.mark.parametrize("ending", [STOP, b"data: [DONE]", b'data: {"choices":[],"usage":{"completion_tokens":9}}\n'])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_a_valid_call(read, shape, ending):
    reply = read(OpenAIStream, *SHAPES[shape][0], ending)
    assert reply.end == "stop"
    assert [(call.name, call.arguments) for call in reply.calls] == SHAPES[shape][1]


@pytest.mark.parametrize(
    "text",
    [
        '{"q": NaN}',
        '{"q": 1e999}',
        '{"q": a}',
        "[1]",
        '{"q":1}{"q":2}',
        '{"q": %s}' % ("9" * 5000),
        '{"q":' + "[" * 9000,
    ],
    ids=lambda text: text[:14],
)
def test_arguments_that_are_no_json_object_are_kept_as_they_came(read, text):
    (call,) = read(OpenAIStream, part("web_search", text), STOP).calls
    assert (call.arguments, call.unparsed) == (None, text)


@pytest.mark.parametrize("value", ["NaN", "9" * 5000, "[" * 99 + "]" * 99, "[" * 9000 + "]" * 9000], ids=len)
def test_ollama_arguments_that_python_cannot_hold_are_the_models_fault(read, value):
    body = line(tool_calls=[{"function": {"name": "a", "arguments": {"q": 0}}}]).replace(b"0", value.encode())
    reply = read(OllamaStream, body, line(done=True))
    assert reply.calls[0].arguments is None if reply.calls else reply.fault.kind == "malformed_call"


@pytest.mark.parametrize("arguments", ['{"q": "a', '{"q": "a"}'])
def test_a_call_that_the_cap_cut_is_not_taken_at_vllms_word(read, arguments):
    body = part("web_search", arguments) + event({}, "tool_calls", usage={"completion_tokens": 50})
    assert read(OpenAIStream, body, max_tokens=50).end == "tokens"
    assert read(OpenAIStream, body, max_tokens=51).end == "stop"


def test_length_without_usage_is_never_excused_as_a_full_context(read):
    assert read(OpenAIStream, event({"content": "a"}, "length")).end == "tokens"


@pytest.mark.parametrize("field", ["thinking", "reasoning", "reasoning_content"])
def test_thinking_stays_out_of_the_answer(read, field):
    reply = read(OpenAIStream, event({field: "Hm.", "content": None}), event({"content": "Yes."}), STOP)
    assert (reply.thinking, reply.thinking_field, reply.text) == ("Hm.", field, "Yes.")


def test_thinking_under_two_names_or_in_parts_counts_once(read):
    parts = [{"type": "thinking", "thinking": [{"text": "b"}]}, {"type": "text", "text": "Yes."}]
    reply = read(OpenAIStream, event({"reasoning": "a", "reasoning_content": "a"}), event({"content": parts}), STOP)
    assert (reply.thinking, reply.text) == ("ab", "Yes.")


@pytest.mark.parametrize(
    ("content", "thinking", "text", "writing"),
    [
        ("<think>\nHm.\n</think>\n\nYes.", "Hm.", "Yes.", "text"),
        ("Hm.</think>Yes.", "Hm.", "Yes.", "text"),
        ("[THINK]a[/THINK]Yes<think>b</think>.", "a\nb", "Yes.", "text"),
        ("<think></think>Yes.", "", "Yes.", "text"),
        ("\n<think>on and on", "on and on", "", "thinking"),
        ("Use the <think> tag.", "", "Use the <think> tag.", "text"),
    ],
)
def test_inline_thinking(read, content, thinking, text, writing):
    for reply in (
        read(OpenAIStream, *(event({"content": letter}) for letter in content), STOP),
        read(OllamaStream, *(line(content=letter) for letter in content), line(done=True)),
    ):
        assert (reply.thinking, reply.text, reply.writing) == (thinking, text, writing)
        assert not thinking or reply.thinking_field == "inline"


@pytest.mark.parametrize(
    "error",
    [
        b'data: {"error": {"message": "Failed to parse input at pos 3"}}\n\n',
        b'error: {"code": 500, "message": "Failed to parse input at pos 3"}\n\n',
        b"event: error\ndata: Failed to parse input at pos 3\n\n",
        b'data: {"object": "error", "message": "Failed to parse input at pos 3"}\n\n',
    ],
)
def test_an_error_inside_a_stream_outlives_done(read, error):
    reply = read(OpenAIStream, event({"content": "So"}), error, b"data: [DONE]\n\n")
    assert (reply.end, reply.fault.kind, reply.text) == ("fault", "malformed_call", "So")


def test_a_body_that_is_no_stream(read):
    whole = json.dumps({"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}, indent=2).encode()
    assert read(OpenAIStream, whole).text == "Hi"
    assert "Unexpected endpoint" in read(OpenAIStream, b'{"error": "Unexpected endpoint"}').fault.message
    assert "not JSON: <html>" in read(OpenAIStream, b"<html>\n</html>").fault.message


def test_line_separators_are_content(read):
    assert read(OllamaStream, line(content="a\u2028b\x85c"), line(done=True)).text == "a\u2028b\x85c"


def test_a_character_split_over_tokens_is_whole_in_raw(read):
    halves = [line([{"token": "\ufffd", "bytes": [byte]}]) for byte in "é".encode()]
    assert read(OllamaStream, *halves, line(done=True)).raw == "é"


def test_a_character_that_ollama_spoiled_is_mended_from_the_call(read):
    tokens = [line([{"token": token}]) for token in ('{"q": "caf', "\ufffd", "\ufffd", ' ü"}')]
    call = line(tool_calls=[{"function": {"name": "a", "arguments": {"q": "café ü"}}}])
    assert read(OllamaStream, *tokens, call, line(done=True)).raw == '{"q": "café ü"}'


def test_repeats_inside_a_withheld_call(read):
    reply = read(OllamaStream, line([{"token": "<tool_call>"}]), *[line([{"token": " 0"}])] * 31)
    assert (reply.end, reply.writing, reply.output_tokens) == ("repetition", "tool_call", 32)


def test_a_stream_that_ends_after_a_few_repeats_merely_broke_off(read):
    assert read(OllamaStream, *[line(content="7")] * 5).fault.kind == "server_error"


@pytest.mark.parametrize(("native", "kind"), [("MALFORMED_FUNCTION_CALL", "malformed_call"), ("OTHER", "server_error")])
def test_a_reply_that_a_gateway_ends_with_an_error(read, native, kind):
    choice = {"delta": {}, "finish_reason": "error", "native_finish_reason": native}
    assert read(OpenAIStream, b"data: %s\n" % json.dumps({"choices": [choice]}).encode()).fault.kind == kind
