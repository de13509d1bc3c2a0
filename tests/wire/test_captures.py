"""Streams recorded from real servers."""

import json
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from toolsoak.transcript import Reply
from toolsoak.wire.faults import classify
from toolsoak.wire.ollama import OllamaStream
from toolsoak.wire.openai_stream import OpenAIStream

CAPTURES = Path(__file__).parents[1] / "captures"
BODIES = {path.name.removesuffix(".body"): path.read_bytes() for path in sorted(CAPTURES.glob("*.body"))}
CATS, LIST = ("web_search", {"query": "cats"}), ("list_services", {})
DETAILS = ("get_service_details", {"service_name": ""})

CALLS = {
    **dict.fromkeys(["llama.forced-good", "llama.forced-malformed", "llama.forced-unclosed"], (CATS,)),
    **dict.fromkeys(["ollama-native.forced-good", "ollama-v1.forced-good", "ollama-v1.forced-good.logprobs"], (CATS,)),
    **dict.fromkeys(["llama.tool-call", "ollama-native.tool-call", "ollama-v1.tool-call"], (LIST,)),
    **dict.fromkeys(["llama.forced-no-arguments", "llama.forced-text-around"], (LIST,)),
    **dict.fromkeys(["llama.forced-two", "ollama-v1.forced-two", "ollama-native.forced-two.logprobs"], (CATS, LIST)),
    **dict.fromkeys(["llama.forced-name-in-args", "llama.forced-unoffered"], (DETAILS,)),
    **dict.fromkeys(["llama.forced-superstring", "llama.forced-wrong-args"], (("web_search", {"query": ""}),)),
    **dict.fromkeys(["ollama-native.forced-unoffered", "ollama-v1.forced-unoffered", "llama.forced-no-tag"], ()),
    "llama.forced-empty-list": (("web_search", {"query": "search query"}),),
    "ollama-native.forced-text-around.logprobs": (LIST,),
    "ollama-native.forced-wrong-args.logprobs": (("web_search", {"q": 5}),),
}
quick = settings(max_examples=150, deadline=None, database=None, suppress_health_check=list(HealthCheck))


def kind_of(name):
    return OllamaStream if name.startswith("ollama-native") else OpenAIStream


@pytest.mark.parametrize("name", CALLS)
def test_calls(read, name):
    reply = read(kind_of(name), BODIES[name])
    assert reply.end == "stop"
    assert tuple((call.name, call.arguments) for call in reply.calls) == CALLS[name]


@pytest.mark.parametrize(
    ("name", "start", "tokens"),
    [
        ("llama.text", "Hello! I'm doing great, thanks for asking.", 20),
        ("llama.round-trip", "That's correct. It looks like the tool", 24),
        ("ollama-native.text", "I'm fine and enjoying some quiet time", 23),
        ("ollama-v1.text", "Hi, I'd say", 18),
    ],
)
def test_text_and_usage(read, name, start, tokens):
    reply = read(kind_of(name), BODIES[name])
    assert (reply.end, reply.writing, reply.output_tokens, reply.raw) == ("stop", "text", tokens, None)
    assert reply.text.startswith(start)
    assert reply.prompt_tokens > 20


@pytest.mark.parametrize(
    ("name", "written", "delivered"),
    [
        ("good", '{"name":  "web_search",  "arguments": {"query": "cats"} }', ["web_search"]),
        ("superstring", '{"name":  "web_search_v2",  "arguments": {"query": "cats"} }', ["web_search"]),
        ("name-in-args", '{"name":  "get_help",  "arguments": {"topic": "web_search"}}', ["web_search"]),
        ("unoffered", '{"name":  "delete_all",  "arguments": {"path": "x"}}', []),
        ("malformed", '{"name":  "web_search",  "arguments": {query: cats}}', []),
        ("no-arguments", '{"name":  "get_service_details", "arguments": ["service_name"]}', []),
        ("empty-list", "", []),
    ],
)
def test_raw_tokens_show_what_ollama_dropped_or_changed(read, name, written, delivered):
    reply = read(OllamaStream, BODIES[f"ollama-native.forced-{name}.logprobs"])
    assert reply.raw == f"<tool_call>[{written}]</tool_call>"
    assert ([call.name for call in reply.calls], reply.text) == (delivered, "")


@pytest.mark.parametrize(
    ("name", "cap", "end", "writing"),
    [
        ("llama.length", 8, "tokens", "text"),
        ("ollama-native.length", 8, "tokens", "text"),
        ("ollama-v1.length", 8, "tokens", "text"),
        ("llama.template-without-tools", 30, "tokens", "text"),
        ("llama.forced-cut", 21, "tokens", "tool_call"),
        ("llama.forced-cut-nostream", 21, "tokens", "tool_call"),
        ("ollama-native.forced-cut", 21, "tokens", "tool_call"),
        ("ollama-v1.forced-cut", 21, "tokens", "silent"),
        ("ollama-native.shift-false", 150, "context", "text"),
        ("ollama-native.repeat-limit", 200, "repetition", "text"),
        ("ollama-v1.repeat-limit", 200, "repetition", "text"),
    ],
)
def test_replies_that_did_not_finish(read, name, cap, end, writing):
    reply = read(kind_of(name), BODIES[name], max_tokens=cap)
    assert (reply.end, reply.writing, reply.fault) == (end, writing, None)
    assert all(call.arguments is None and call.unparsed == '{"' for call in reply.calls)


@pytest.mark.parametrize(
    ("name", "kind"), [("ollama-native.runner-killed", "transient"), ("ollama-v1.runner-killed", "server_error")]
)
def test_a_killed_runner_is_excused_only_where_the_server_says_so(read, name, kind):
    reply = read(kind_of(name), BODIES[name])
    assert (reply.end, reply.fault.kind) == ("fault", kind)
    assert reply.text


@pytest.mark.parametrize(
    ("name", "status", "kind"),
    [
        ("llama.overflow", 400, "context_overflow"),
        ("ollama-native.overflow-truncate-false", 400, "context_overflow"),
        ("ollama-native.no-tool-support", 400, "unsupported"),
        ("ollama-v1.no-tool-support", 400, "unsupported"),
        ("ollama-native.unknown-model", 404, "permanent"),
        ("ollama-v1.unknown-model", 404, "permanent"),
        ("llama.logprobs-tools", 400, "server_error"),
    ],
)
def test_errors(name, status, kind):
    fault = classify(BODIES[name].decode(), status)
    assert fault.kind == kind
    assert "{" not in fault.message


@pytest.mark.parametrize("name", BODIES)
def test_single_bytes_and_crlf_give_the_same_reply(read, name):
    body, kind = BODIES[name], kind_of(name)
    assert read(kind, *(body[at : at + 1] for at in range(len(body)))) == read(kind, body)
    assert read(kind, body.replace(b"\n", b"\r\n")) == read(kind, body)


KEYS = "message content thinking tool_calls function name arguments logprobs token bytes done done_reason eval_count"
KEYS += " choices delta index id reasoning finish_reason usage completion_tokens error code model text"
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8)
JUNK = st.recursive(
    LEAVES | st.sampled_from(["<think>", "</think>", "{", "{}", "length", "\ud83d", "é\u2028"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=8,
)


def spoil(data, value):
    """The same JSON with one member, at any depth, replaced."""
    if not isinstance(value, dict | list) or not value or data.draw(st.integers(0, 7)) == 0:
        return data.draw(JUNK)
    nested = [key for key in (value if isinstance(value, dict) else range(len(value))) if key != "created_at"]
    key = data.draw(st.sampled_from(nested + [key for key in nested if isinstance(value[key], dict | list)] * 4))
    value[key] = spoil(data, value[key])
    return value


@seed(1)
@quick
@given(st.data(), st.sampled_from([name for name, body in BODIES.items() if body]), st.sampled_from([20, 65_536]))
def test_spoiled_streams_never_crash_and_split_anywhere(read, data, name, max_bytes):
    lines = BODIES[name].splitlines()
    for at in data.draw(st.sets(st.sampled_from([at for at, line in enumerate(lines) if b"{" in line]), max_size=3)):
        prefix, brace, rest = lines[at].partition(b"{")
        spoiled = json.dumps(spoil(data, json.loads(brace + rest)), ensure_ascii=data.draw(st.booleans()))
        lines[at] = prefix + spoiled.encode(errors="surrogatepass")
    body = b"\n".join(lines)
    body = body[: data.draw(st.sampled_from([len(body), len(body) // 2]))] + data.draw(st.binary(max_size=9))
    cuts = [0, *sorted(data.draw(st.lists(st.integers(0, len(body)), max_size=12))), len(body)]
    whole = read(kind_of(name), body, max_bytes=max_bytes)
    assert read(kind_of(name), *(body[a:b] for a, b in pairwise(cuts)), max_bytes=max_bytes) == whole
    assert whole.end is not None
    assert Reply.model_validate(json.loads(json.dumps(whole.model_dump(), allow_nan=False))) == whole
