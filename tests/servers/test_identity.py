"""Loading a model, and knowing what really answers."""

import json
from pathlib import Path

import pytest

from tests.scripted_server import Model, ScriptedServer, fail, finish, wire
from toolsoak.servers.protocol import FaultError
from toolsoak.transcript import Identity, Reply


def capture(name):
    return (Path(__file__).parents[1] / "captures" / name).read_bytes()


def llama(script="Hi", **props):
    pages = {"/v1/models": json.loads(capture("llama.v1.models.json"))}
    pages["/props"] = json.loads(capture("llama.props.json")) | props
    return ScriptedServer(script, ["360m.gguf"], ollama=False, pages=pages)


def answer_as(model):
    chunk = {"model": model, "choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]}
    return wire(f"data: {json.dumps(chunk)}\n\n".encode())


def test_ollama_identity_from_its_real_pages(using):
    pages = {
        f"/api/{name}": json.loads(capture(f"ollama.api.{name}.json")) for name in ("tags", "show", "ps", "version")
    }
    with ScriptedServer(models=["smollm2-tools:360m"], pages=pages) as scripted:
        identity = using(scripted.url, lambda server: server.load("smollm2-tools:360m", 16_384))
        assert using(scripted.url, lambda server: server.loaded()) == [identity]
    assert identity == Identity(
        backend="ollama",
        server_version="0.24.0",
        served_model="smollm2-tools:360m",
        model_digest="9741c766854378d3324e0f3110685fb40b7580874d1fd4b51d15a7d24acbeaf3",
        quantization="Q8_0",
        parameters=361_821_120,
        size_bytes=386_602_835,
        memory_bytes=552_390_400,
        vram_bytes=0,
        context=4096,
        supports_tools=True,
        samplers={"temperature": 0.8},
    )


def test_trials_and_probes_load_a_model_once(using, request_for):
    async def work(server):
        server.fresh_seconds = 0
        for name in ("model", "model:latest", "model"):
            identity = await server.load(name, 16_384)
            await server.chat(request_for(name, context=identity.context), Reply())
            await server.ping(name, identity.context)
            await server.ping(name, None)
        return identity

    with ScriptedServer(models=[Model("model", context=8192, thinks=True)]) as scripted:
        identity = using(scripted.url, work)
    assert (identity.context, identity.thinks, scripted.loads, len(scripted.probes)) == (8192, True, ["model"], 6)
    assert scripted.paths.count("/api/show") == 1


def test_load_asks_nothing_while_its_answer_is_fresh_and_again_after_a_fault(using, request_for):
    async def work(server):
        server.fresh_seconds = 3600
        await server.load("model", 4096)
        scripted.paths.clear()
        await server.load("model", 4096)
        assert scripted.paths == []
        await server.chat(request_for(), Reply())
        scripted.version = "0.25.0"
        return await server.load("model", 4096)

    with ScriptedServer(fail(503, "server busy")) as scripted:
        assert using(scripted.url, work).server_version == "0.25.0"


def test_load_notices_what_changed(using):
    async def work(server):
        server.fresh_seconds = 0
        await server.load("model", 4096)
        scripted.resident = None
        await server.load("model", 4096)
        assert len(scripted.loads) == 2
        scripted.models["model"].digest, scripted.version = "new", "0.25.0"
        identity = await server.load("model", 4096)
        assert (identity.model_digest, identity.server_version, len(scripted.loads)) == ("new", "0.25.0", 3)
        assert (await server.load("model", 2048)).context == 2048
        scripted.stop()
        with pytest.raises(FaultError, match="Cannot connect") as raised:
            await server.load("model", 2048)
        assert raised.value.fault.kind == "transient"

    with ScriptedServer() as scripted:
        using(scripted.url, work)


def test_a_cloud_model_is_not_loaded_and_has_no_local_size(using):
    pages = {"/api/tags": {"models": [Model("big:cloud").listing() | {"remote_host": "https://example.test"}]}}
    with ScriptedServer(models=["big:cloud"], pages=pages) as scripted:
        identity = using(scripted.url, lambda server: server.load("big:cloud", 4096))
    assert (identity.size_bytes, identity.vram_bytes, identity.context, scripted.loads) == (None, None, 32_768, [])


def test_only_chat_models_are_listed(using, path):
    with ScriptedServer(models=["a", "b:1b", Model("nomic-embed-text", embedding=True)]) as scripted:
        assert using(scripted.url + path, lambda server: server.models()) == ["a", "b:1b"]


def test_a_missing_model_is_a_permanent_fault_until_it_is_pulled(using, path):
    with ScriptedServer(pullable=["new"]) as scripted:
        with pytest.raises(FaultError, match="'new' not found") as raised:
            using(scripted.url + path, lambda server: server.load("new", 4096))
        assert raised.value.fault.kind == "permanent"
        using(scripted.url, lambda server: server.pull("new"))
        assert using(scripted.url + path, lambda server: server.load("new", 4096)).served_model == "new"


def test_a_failed_probe_raises(using, path):
    with ScriptedServer() as scripted, pytest.raises(FaultError, match="unexpectedly stopped"):
        scripted.probe = fail(500, "model runner has unexpectedly stopped")
        using(scripted.url + path, lambda server: server.ping("model", None))


def test_llama_server_identity(using):
    with llama(model_path="gguf/SmolLM2-360M-Q4_K_M.gguf") as scripted:
        identity = using(scripted.url, lambda server: server.load("360m.gguf", 16_384))
    assert identity == Identity(
        backend="llama.cpp",
        server_version="b1-3c585b3",
        served_model="360m.gguf",
        quantization="Q4_K_M",
        parameters=361_821_120,
        size_bytes=384_618_240,
        context=2048,
        supports_tools=True,
        samplers={"temperature": 0.8, "top_p": 0.95, "top_k": 40, "min_p": 0.05}
        | {"repeat_penalty": 1, "presence_penalty": 0},
    )


def test_llama_server_is_not_asked_under_another_name(ask):
    with llama(wire(capture("llama.unknown-model.body"))) as scripted:
        with pytest.raises(FaultError, match=r"'qwen3' not found .* has 360m\.gguf"):
            ask(scripted.url, "qwen3")
        assert ask(scripted.url, "360m").text == "Hello! How can"
    assert [request.headers["connection"] for request in scripted.requests] == ["close"]


def test_llama_server_is_not_left_to_drop_the_tools(ask):
    with llama(chat_template_caps={"supports_tools": False}) as scripted:
        assert ask(scripted.url, "360m.gguf").fault.kind == "unsupported"
    assert scripted.requests == []


def test_vllm_identity_and_thinking_switch(using, ask):
    listing = {"data": [{"id": "model", "owned_by": "vllm", "root": "Qwen/Qwen3-8B-AWQ", "max_model_len": 9000}]}
    with ScriptedServer(ollama=False, pages={"/v1/models": listing, "/version": {"version": "0.11.0"}}) as scripted:
        found = using(scripted.url, lambda server: server.load("model", 4096))
        ask(scripted.url, think=False)
    assert (found.backend, found.server_version, found.context, found.quantization) == ("vllm", "0.11.0", 9000, "AWQ")
    assert scripted.requests[0].body["chat_template_kwargs"] == {"enable_thinking": False}


def test_lm_studio_is_known_despite_its_200s_and_loads_on_demand(using, ask):
    entry = {"type": "llm", "key": "model", "quantization": {"name": "4bit"}, "params_string": "26B-A4B"}
    entry |= {"capabilities": {"trained_for_tool_use": False}, "loaded_instances": []}
    pages = {"/api/version": {"error": "Unexpected endpoint or method."}}
    pages["/api/v1/models"] = {"models": [entry, {"type": "embedding", "key": "nomic"}]}

    def load(request):
        entry["loaded_instances"] = [{"id": "model", "config": {"context_length": 8192}}]
        return "ok"

    with ScriptedServer(answer_as("another"), ollama=False, pages=pages) as scripted:
        scripted.probe = load
        found = using(scripted.url, lambda server: server.load("model", 4096))
        assert using(scripted.url, lambda server: server.models()) == ["model"]
        reply = ask(scripted.url)
    assert (found.backend, found.quantization, found.parameters) == ("lmstudio", "4bit", 26_000_000_000)
    assert (found.context, found.supports_tools) == (8192, None)
    assert (reply.fault.kind, reply.text) == ("permanent", "")


@pytest.mark.parametrize(
    ("answered", "refused"),
    [("gpt-2024-08-06", False), ("vendor/gpt", False), ("behind-an-alias", False), ("gpt-mini", True)],
)
def test_a_hosted_server_may_answer_with_a_release_but_not_with_another_model(ask, answered, refused):
    with ScriptedServer(answer_as(answered), ["gpt", "gpt-mini", "gpt-2024-08-06"], ollama=False) as scripted:
        reply = ask(scripted.url, "gpt")
    assert reply.end == ("fault" if refused else "stop")
    assert not refused or "answered with 'gpt-mini' instead of 'gpt'" in reply.fault.message


def test_an_unlisted_model_counts_only_if_the_server_answers_under_its_name(using):
    with ScriptedServer(ollama=False, pages={"/v1/models": {"data": []}}) as scripted:
        assert using(scripted.url, lambda server: server.load("model", 4096)).thinks is False
        scripted.probe = answer_as("another")
        with pytest.raises(FaultError, match="answered with 'another'"):
            using(scripted.url, lambda server: server.load("model", 4096))


def test_a_model_whose_first_token_is_hidden_thinks(using):
    with ScriptedServer(ollama=False) as scripted:
        scripted.probe = finish("length", 1)
        assert using(scripted.url, lambda server: server.load("model", 4096)).thinks
