"""What nobody chose is the model's or the server's own, and a full context is never taken for something else."""

import json

import pytest

from tests.scripted_server import Model, ScriptedServer, call, fail, flood, wire
from tests.trials import GREET, PING, in_turn, run_trials, tool, trial
from toolsoak.runner.slots import why_crowded

RULES = " ".join(f"Rule {number}: count shelf {7 * number} before answering about it." for number in range(600))
OVER_BY_THE_CAP = [
    "Requested token count exceeds the model's maximum context length. You requested a total of 2100 tokens: 1076 "
    "tokens from the input messages and 1024 tokens for the completion.",
    "max_completion_tokens is too large: 1024.This model supports at most 1000 completion tokens.",
    "This model's maximum context length is 2048 tokens. However, you requested 1024 output tokens.",
]


def owned_by(owner, script="Hello!", **pages):
    listing = {"data": [{"id": "model", "owned_by": owner, "max_model_len": 2048}]}
    return ScriptedServer(script, ollama=False, pages={"/v1/models": listing} | {f"/{k}": v for k, v in pages.items()})


def counted(tokens, **more):
    usage = {"prompt_tokens": tokens, "completion_tokens": 2} | more
    chunk = {"choices": [{"delta": {"content": "Hello!"}, "finish_reason": "stop"}], "usage": usage}
    return wire(b"data: %s\n\n" % json.dumps(chunk).encode())


@pytest.fixture
def with_modelfile():
    parameters = 'temperature     0.15\ntop_k     20\nstop     "<|end|>"\nmin_p     NaN'
    with ScriptedServer(pages={"/api/show": Model("model").shown() | {"parameters": parameters}}) as server:
        yield server


def test_a_models_own_settings_are_recorded_and_not_sent(with_modelfile):
    (_, transcript), _ = run_trials(with_modelfile, GREET, count=2)
    assert [request.body["options"] for request in with_modelfile.requests] == [{"num_predict": 1024, "seed": 7}] * 2
    settings = transcript.settings
    assert (settings.temperature, settings.top_k, settings.context) == (0.15, 20, 4096)
    assert (settings.not_sent, with_modelfile.loads) == (["context", "temperature", "top_k"], ["model"])


def test_a_chosen_setting_beats_the_models_own_and_a_stored_default(with_modelfile):
    scenario, stored = GREET | {"settings": {"temperature": 0}}, {"temperature": 0.7, "context": 16_384}
    ((_, transcript),) = run_trials(with_modelfile, scenario, defaults=stored)
    (sent,) = with_modelfile.requests
    assert (sent.temperature, sent.context, transcript.settings.not_sent) == (0, 16_384, ["top_k"])


def test_a_temperature_that_the_server_does_not_tell_is_recorded_as_unknown():
    _, transcript, (sent,) = trial(GREET, "Hello!", protocol="openai")
    assert (transcript.settings.temperature, "temperature" in sent.body) == (None, False)


@pytest.mark.parametrize("refusal", OVER_BY_THE_CAP)
@pytest.mark.parametrize(
    ("agents", "sweeps", "reply", "outcome"),
    [
        ({}, {}, "Hello!", "pass"),
        ({}, {"max_tokens": 900}, "Hello!", "pass"),
        ({}, {"max_tokens": 20}, flood(), "never_finished"),
        ({"max_tokens": 1024}, {}, "Hello!", "context_overflow"),
    ],
)
def test_only_the_agents_own_token_cap_can_cause_an_overflow(refusal, agents, sweeps, reply, outcome):
    with owned_by("vllm", lambda request: fail(400, refusal) if request.max_tokens else reply) as server:
        ((verdict, _),) = run_trials(server, GREET | {"settings": agents}, "openai", **sweeps)
    assert verdict.outcome == outcome


@pytest.mark.parametrize(
    ("scenario", "tokens", "outcome"),
    [
        ({"system": RULES}, 2051, "context_overflow"),
        ({"system": RULES}, 5600, "pass"),
        ({"system": RULES}, 1, "pass"),
        ({"system": "=" * 30_000 + " " * 30_000}, 900, "pass"),
        ({"tools": [tool("count", description=RULES)]}, 2051, "context_overflow"),
    ],
)
def test_a_prompt_that_was_cut_in_silence_is_an_overflow(scenario, tokens, outcome):
    verdict, _, _ = trial(GREET | scenario, counted(tokens), protocol="openai")
    assert verdict.outcome == outcome
    assert ("OLLAMA_CONTEXT_LENGTH" in verdict.reason) == (outcome != "pass")


def test_cached_tokens_that_are_counted_apart_were_not_cut():
    reply = counted(300, prompt_tokens_details={"cached_tokens": 7700})
    assert trial(GREET | {"system": RULES}, reply, protocol="openai")[0].outcome == "pass"


def test_a_gateway_that_counts_only_the_messages_has_cut_nothing():
    with ScriptedServer(counted(150), ollama=False) as server:
        server.probe = counted(150)
        ((verdict, _),) = run_trials(server, GREET | {"tools": [tool("count", description=RULES)]}, "openai")
    assert verdict.outcome == "pass"


@pytest.mark.parametrize(
    "message",
    [
        "no user query found in messages",
        'Error rendering prompt with jinja template: "No user query found in messages."',
    ],
)
def test_a_template_that_misses_the_users_message_is_an_overflow(message):
    verdict, _, _ = trial(PING, call("ping", host="db7"), fail(500, message), protocol="openai")
    assert verdict.outcome == "context_overflow"


@pytest.mark.parametrize(
    ("owner", "advice"), [("llamacpp", "smaller -np"), ("vllm", "--max-model-len"), ("sglang", "--context-length")]
)
def test_the_advice_on_an_overflow_fits_the_server(owner, advice):
    with owned_by(owner, in_turn(fail(400, "request exceeds the available context size"))) as server:
        ((verdict, _),) = run_trials(server, GREET, "openai")
    assert (verdict.outcome, advice in verdict.reason, "--context " in verdict.reason) == (
        "context_overflow",
        True,
        False,
    )


@pytest.mark.parametrize(("protocol", "again"), [("ollama", False), ("openai", True)])
def test_an_overflow_is_run_again_alone_only_where_slots_may_share_the_context(protocol, again):
    verdict, transcript, _ = trial(GREET, fail(400, "Context size has been exceeded"), protocol=protocol)
    transcript.slots = 4
    assert bool(why_crowded(transcript, verdict)) == again


@pytest.mark.parametrize("page", ["server_info", "get_server_info"])
def test_sglang_without_a_parser_is_unsupported(page):
    with owned_by("sglang", **{page: {"version": "1.0.1", "tool_call_parser": None}}) as server:
        ((verdict, transcript),) = run_trials(server, PING, "openai")
    assert (verdict.outcome, "--tool-call-parser" in verdict.reason) == ("unsupported", True)
    assert (transcript.identity.backend, transcript.identity.server_version) == ("sglang", "1.0.1")


@pytest.mark.parametrize("pages", [{"server_info": {"tool_call_parser": "qwen25"}}, {}])
def test_sglang_takes_its_own_samplers(pages):
    with owned_by("sglang", **pages) as server:
        ((verdict, transcript),) = run_trials(server, GREET, "openai", top_k=20)
    assert (verdict.outcome, server.requests[0].body["top_k"], transcript.settings.context) == ("pass", 20, 2048)
