"""The verdict that each server's odd replies get, through the whole of a trial."""

import json
from pathlib import Path

import pytest

from tests.scripted_server import ScriptedServer, call, fail, wire
from tests.servers.forced_replies import DETAILS, MAX_TOKENS, MLX_PLAYS
from tests.trials import GREET, PING, in_turn, run_trials, trial
from toolsoak.scenario.catalog import find_scenarios

CAPTURES = Path(__file__).parents[1] / "captures"
PAGES = {
    "vllm": {"/v1/models": {"data": [{"id": "model", "owned_by": "vllm"}]}},
    "mlx": {"/health": {"status": "ok"}},
    "openai": {},
}


def captured(name):
    body = (CAPTURES / f"{name}.body").read_bytes()
    return wire(body.replace(b'"smol"', b'"model"').replace(b'"default_model"', b'"model"'))


def play(backend, scenario, *replies, probe="ok", **overrides):
    (scenario,) = find_scenarios([scenario])
    with ScriptedServer(in_turn(*replies), ollama=False, pages=PAGES[backend]) as server:
        server.probe = probe
        ((verdict, transcript),) = run_trials(server, scenario, "openai", **overrides)
    assert transcript.identity.backend == backend
    return verdict, transcript, server.requests


def vllm_stream(*chunks, finish="stop", tokens=None):
    """Each chunk is a delta, with the text of the one token behind it where logprobs are on."""
    choices = [{"delta": delta, "logprobs": text and {"content": [{"token": text}]}} for delta, text in chunks]
    events = [{"choices": [each]} for each in choices]
    events.append({"choices": [{"delta": {}, "logprobs": None, "finish_reason": finish, "stop_reason": None}]})
    events.append({"choices": [], "usage": {"completion_tokens": tokens or len(chunks)}})
    return wire(*(b"data: %s\n\n" % json.dumps(event).encode() for event in events))


def counting(tokens):
    """A probe whose prompt has this many tokens."""

    def probe(request):
        usage = {"prompt_tokens": tokens(request), "completion_tokens": 1}
        chunk = {"choices": [{"delta": {"content": "ok"}, "finish_reason": "length"}], "usage": usage}
        return wire(b"data: %s\n\n" % json.dumps(chunk).encode())

    return probe


def without_tools(request):
    return 30 + len(request.prompt.split())


@pytest.mark.parametrize(
    ("scenario", "names", "outcome", "flags"),
    [
        ("service-details", ["forced-good", "text"], "pass", ()),
        ("service-details", ["forced-arguments-first", "text"], "server_broke_call", ("server_altered_call",)),
        ("service-details", ["forced-cut"], "never_finished", ()),
        # No call is right in a greeting, so the one that vLLM dropped is the model's mistake.
        ("greeting", ["forced-text-and-nameless-call"], "unneeded_call", ("server_dropped_call",)),
        ("service-details", ["forced-text-and-nameless-call"], "server_broke_call", ("server_dropped_call",)),
    ],
)
def test_vllm_captures(scenario, names, outcome, flags):
    verdict, _, _ = play("vllm", scenario, *(captured(f"vllm.{name}") for name in names), max_tokens=55)
    assert (verdict.outcome, verdict.flags) == (outcome, flags)


@pytest.mark.parametrize("name", MLX_PLAYS)
def test_mlx_captures(name):
    scenario, replies, outcome = MLX_PLAYS[name]
    streams = [captured(f"mlx.forced-{name}{'-answer' * at}") for at in range(len(replies))]
    assert play("mlx", scenario, *streams, max_tokens=MAX_TOKENS)[0].outcome == outcome


@pytest.mark.parametrize("backend", PAGES)
def test_a_template_that_leaves_the_tools_out_is_unsupported(backend):
    refusal = captured("vllm.template-without-tools")
    verdict, transcript, _ = play(backend, "service-details", refusal, probe=counting(without_tools))
    assert (verdict.outcome, transcript.identity.supports_tools) == ("unsupported", False)
    assert play(backend, "service-details", refusal)[0].outcome.scored


def test_counts_that_cannot_tell_are_not_held_against_the_template():
    assert play("vllm", "greeting", "Hello!", probe=counting(lambda _: 38))[0].outcome == "pass"
    gateway = play("openai", "greeting", call("read_clock", city="Oslo"), "Hello!", probe=counting(without_tools))
    assert gateway[0].outcome == "pass"


@pytest.mark.parametrize(
    ("written", "outcome"),
    [(DETAILS, "server_broke_call"), (DETAILS.replace('"name"', '"tool_id"').replace(":", ""), "malformed_call")],
)
def test_vllms_logprobs_tell_whose_fault_a_dropped_call_is(written, outcome):
    stream = vllm_stream(({"content": "Sure. "}, "Sure. "), ({}, written), ({}, "<|im_end|>"))
    verdict, transcript, requests = play("vllm", "service-details", stream)
    assert (verdict.outcome, transcript.turns[0].reply.raw) == (outcome, f"Sure. {written}")
    assert requests[0].body["logprobs"] is True


def test_logprobs_with_gaps_are_not_taken_for_the_models_text():
    verdict, transcript, _ = play("vllm", "greeting", vllm_stream(({"content": "Hello"}, "Hello"), tokens=25))
    assert (verdict.outcome, transcript.turns[0].reply.raw) == ("unneeded_call", None)


@pytest.mark.parametrize(
    ("deltas", "tokens"),
    [
        ([{"content": "Hello there, I am very well today. And how are you doing on this fine morning?"}], 20),
        ([{"content": "你好"}, {"content": "🙂🙂🙂🙂"}], 22),
        ([{"reasoning": "Greet"}, {"content": "Hello"}], 14),
    ],
    ids=["joined tokens", "bytes as tokens", "markup around thinking"],
)
def test_a_whole_answer_is_not_taken_for_a_dropped_call(deltas, tokens):
    stream = vllm_stream(*((delta, None) for delta in deltas), tokens=tokens)
    assert play("vllm", "greeting", stream)[0].outcome == "pass"


def test_a_call_that_is_announced_and_not_delivered_does_not_pass():
    stream = vllm_stream(({"content": "Hello"}, None), finish="tool_calls")
    assert play("openai", "greeting", stream)[0].outcome == "unneeded_call"


def test_a_stream_without_a_single_chunk_is_not_the_models_and_is_not_retried():
    verdict, _, _ = trial(GREET, wire(b"data: [DONE]\n\n"), protocol="openai")
    assert (verdict.outcome, verdict.retry) == ("infra_error", False)


@pytest.mark.parametrize(("context", "outcome"), [(16_384, "never_finished"), (1100, "context_overflow")])
def test_a_call_that_ollama_cut_is_not_malformed(context, outcome):
    cut = fail(500, 'llama-server returned invalid tool call arguments for "ping": unexpected end of JSON input')
    verdict, _, _ = trial(PING, cut, "ok", context=context)
    assert verdict.outcome == outcome


def test_refused_logprobs_are_recorded(caplog):
    def script(request):
        return fail(400, "logprobs is not supported with tools + stream") if "logprobs" in request.body else "Hello!"

    with ScriptedServer(script) as server:
        trials = run_trials(server, GREET, count=2)
    assert [(verdict.outcome, each.settings.left_out) for verdict, each in trials] == [("pass", ["logprobs"])] * 2
    assert caplog.text.count("refuses logprobs") == 1


@pytest.mark.parametrize(
    ("chosen", "outcome", "left_out"),
    [
        ({}, "pass", None),
        ({"temperature": 0.7}, "unsupported", None),
        ({"think": False}, "unsupported", None),
        ({"defaults": {"temperature": 0.7}}, "pass", ["temperature"]),
    ],
)
def test_only_a_default_that_nobody_chose_is_left_out(chosen, outcome, left_out):
    def script(request):
        if "temperature" in request.body:
            return fail(400, "Unsupported value: 'temperature' does not support that with this model.")
        return fail(400, "Unknown name chat_template_kwargs") if "chat_template_kwargs" in request.body else "Hello!"

    with ScriptedServer(script, ollama=False) as server:
        server.probe = script
        ((verdict, transcript),) = run_trials(server, GREET, "openai", **chosen)
    assert verdict.outcome == outcome
    assert (dict(transcript.settings).get("left_out"), transcript.settings.temperature) == (
        left_out,
        chosen.get("temperature"),
    )


def test_ids_of_nine_characters_are_made_for_a_template_that_refuses_the_servers_own():
    def script(request):
        if any(len(message.get("tool_call_id", "123456789")) != 9 for message in request.history):
            return fail(404, "Tool call IDs should be alphanumeric strings with length 9!")
        return "It took 12 ms." if request.results else call("ping", host="db7")

    with ScriptedServer(script, ollama=False) as server:
        assert run_trials(server, PING, "openai")[0][0].outcome == "pass"
