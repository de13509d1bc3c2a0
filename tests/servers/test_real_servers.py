import pytest

from toolsoak.servers.protocol import FaultError
from toolsoak.transcript import Call, Reply, ToolResult, Turn

CALLED = Turn(
    user_turn=0,
    reply=Reply(calls=[Call(name="list_services", arguments={})]),
    results=[ToolResult(content="nginx \ud800")],
)


async def check_limits(server, model, request_for):
    identity = await server.load(model, 512)
    cut, overflow = Reply(), Reply()
    story = ["List the services.", CALLED, "Now tell me a long story."]
    await server.chat(request_for(model, story, context=identity.context, max_tokens=4, temperature=0), cut)
    await server.chat(request_for(model, ["word " * 9000], context=identity.context), overflow)
    await server.ping(model, identity.context)
    assert (cut.end, cut.output_tokens, cut.fault) == ("tokens", 4, None)
    assert overflow.fault.kind == "context_overflow"
    assert (identity.parameters // 10**6, identity.supports_tools) == (134, True)
    with pytest.raises(FaultError, match="not found"):
        await server.load("no-such-model", 512)
    return identity, cut


def test_ollama(using, request_for, ollama_url):
    async def work(server):
        identity, cut = await check_limits(server, "smollm2-tools:135m", request_for)
        assert (identity.context, len(identity.model_digest)) == (512, 64)
        assert cut.raw
        assert await server.loaded() == [identity]
        # It has the same weights, so Ollama keeps the runner under the first name.
        plain = await server.load("smollm2-notools:135m", 512)
        assert (plain.supports_tools, plain.memory_bytes) == (False, identity.memory_bytes)
        assert plain.model_digest != identity.model_digest

    using(ollama_url, work)


def test_ollama_runs_with_its_own_context_and_its_v1_cuts_in_silence(using, request_for, ollama_url):
    async def overflow(server):
        identity, reply = await server.load("smollm2-tools:135m", None), Reply()
        history = ["word " * 5000, CALLED, "Go on."]
        await server.chat(request_for("smollm2-tools:135m", history, max_tokens=2), reply)
        return identity.context, reply.fault.kind, reply.fault.message

    assert using(ollama_url, overflow)[:2] == (4096, "context_overflow")
    assert "cut the prompt in silence" in using(f"{ollama_url}/v1", overflow)[2]


def test_llama_server(using, request_for, llama_url):
    async def work(server):
        (model,) = await server.models()
        identity, _ = await check_limits(server, model, request_for)
        assert identity.backend == "llama.cpp"
        assert identity.server_version

    using(llama_url, work)
