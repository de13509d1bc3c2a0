"""Which names each server takes, and what happens before the first trial."""

import asyncio
import threading
from contextlib import aclosing

import httpx
import pytest

from tests.scripted_server import ScriptedServer, fail
from toolsoak.servers.connect import connect, discover
from toolsoak.servers.link import retry_after
from toolsoak.servers.openai_listing import Listed, find_listed
from toolsoak.servers.protocol import FaultError
from toolsoak.transcript import Identity


def listed(name, **more):
    return Listed(Identity(backend="any", served_model=name), **more)


LISTING = [
    listed("fast", source="/models/qwen.gguf"),
    listed("qwen", source="/models/qwen.gguf"),
    listed("smol.gguf", aliases=["small"]),
    listed("models/gemini-3-flash"),
    listed("served", source="Qwen/Qwen3-8B"),
    listed("a/twin"),
    listed("b/twin"),
]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("qwen", "qwen"),
        ("small", "smol.gguf"),
        ("smol", "smol.gguf"),
        ("./gguf/smol.gguf", "smol.gguf"),
        ("gemini-3-flash", "models/gemini-3-flash"),
        ("Qwen/Qwen3-8B", "served"),
        ("flash", None),
        ("twin", None),
        ("c/twin", None),
        ("/models/qwen.gguf", None),
    ],
)
def test_exact_ids_come_first_and_a_short_name_must_be_one_models(typed, found):
    match = find_listed(LISTING, typed)
    assert (match and match.identity.served_model) == found


def test_a_router_leaves_out_its_embedding_models(using):
    flags = {"chat": ["--jinja"], "e5": ["--embeddings"], "nomic-embed": []}
    data = [{"id": id, "owned_by": "llamacpp", "status": {"value": "unloaded", "args": flags[id]}} for id in flags]
    with ScriptedServer(ollama=False, pages={"/v1/models": {"data": data}}) as scripted:
        assert using(scripted.url, lambda server: server.models()) == ["chat"]


def test_a_ping_decides_where_there_is_no_listing(using):
    async def work(server):
        return await server.models(), await server.serves("model"), await server.serves("other")

    with ScriptedServer(ollama=False, pages={"/v1/models": None}) as scripted:
        assert using(scripted.url + "/v1", work) == ([], True, False)


def test_ollama_takes_its_own_spellings(using):
    with ScriptedServer() as scripted:
        for name in ("MODEL", "library/model:latest", "registry.ollama.ai/library/model", "other/model"):
            assert using(scripted.url, lambda server, name=name: server.serves(name)) is (name != "other/model")


@pytest.mark.parametrize("cache", [[], ["org/cached"]])
def test_mlx_defaults_to_the_model_that_it_was_started_with(using, caplog, cache):
    async def work(server):
        assert (await server.load("default_model", 16_384)).backend == "mlx"
        assert caplog.text == ""
        await server.load("org/cached", 16_384)
        return await server.default_models()

    pages = {"/v1/models": {"data": [{"id": name} for name in cache]}, "/health": {"status": "ok"}}
    with ScriptedServer(models=["default_model", "org/cached"], ollama=False, pages=pages) as scripted:
        assert using(scripted.url, work) == ["default_model"]
        del scripted.models["default_model"]
        assert using(scripted.url, lambda server: server.default_models()) == cache
    assert "'org/cached' runs without an adapter" in caplog.text


def lm_studio():
    entries = {key: {"type": "llm", "key": key, "loaded_instances": [], "max_context_length": 32_768} for key in "ab"}

    def load(body):
        instance = {"id": body["model"], "config": {"context_length": body["context_length"]}}
        entries[body["model"]]["loaded_instances"].append(instance)
        return {"instance_id": body["model"]}

    def unload(body):
        entries[body["instance_id"]]["loaded_instances"].clear()
        return body

    pages = {"/api/v1/models": {"models": list(entries.values())}}
    pages |= {"/api/v1/models/load": load, "/api/v1/models/unload": unload}
    return ScriptedServer(models=["a", "a:2", "b"], ollama=False, pages=pages), entries


def test_lm_studio_loads_with_the_context_and_unloads_only_what_it_loaded(using):
    async def work(server):
        return [(await server.load(model, context)).context for model, context in (("a", 16_384), ("b", 99_999))]

    scripted, entries = lm_studio()
    with scripted:
        assert using(scripted.url, work) == [16_384, 32_768]
        assert entries["a"]["loaded_instances"] == []
        using(scripted.url, lambda server: server.load("a", 4096))
    assert len(entries["b"]["loaded_instances"]) == 1


def test_lm_studio_loads_its_own_instance_again_for_another_context(using):
    async def work(server):
        return [(await server.load("a", context)).context for context in (4096, 8192)]

    with lm_studio()[0] as scripted:
        assert using(scripted.url, work) == [4096, 8192]


def test_a_smaller_instance_on_lm_studio_gets_a_warning(using, ask, caplog):
    scripted, entries = lm_studio()
    sizes = {"a": 4096, "a:2": 16_384}
    entries["a"]["loaded_instances"] = [{"id": id, "config": {"context_length": sizes[id]}} for id in sizes]
    with scripted:
        assert using(scripted.url, lambda server: server.load("a:2", 16_384)).context == 16_384
        assert caplog.text == ""
        assert using(scripted.url, lambda server: server.load("a", 16_384)).context == 4096
        ask(scripted.url, "a:2")
    assert "context of 4,096 tokens, not 16,384" in caplog.text
    assert scripted.requests[0].model == "a:2"


@pytest.mark.slow
def test_a_server_that_is_loading_is_waited_for_and_no_other_stands_in():
    async def backend(url):
        async with aclosing(await connect(url)) as server:
            return server.backend

    with ScriptedServer() as loading, ScriptedServer() as other:
        loading.outage = fail(503, "Loading model")
        with pytest.raises(FaultError, match="Loading model"):
            asyncio.run(discover([loading.url, other.url]))
        threading.Timer(0.3, setattr, [loading, "outage", None]).start()
        assert asyncio.run(backend(loading.url)) == "ollama"
    assert other.paths == []


def test_a_model_that_does_not_load_is_tried_once_and_spares_the_others(using):
    async def work(server):
        for attempt in (server.load, server.ping, server.load):
            with pytest.raises(FaultError, match="out-of-memory") as raised:
                await attempt("big", 4096)
            assert raised.value.fault.kind == "permanent"
        assert scripted.paths.count("/api/chat") == 1
        return await server.load("small", 4096)

    with ScriptedServer(models=["big", "small"]) as scripted:
        scripted.models["big"].load_error = "llama-server reported out-of-memory during startup: no room"
        assert using(scripted.url, work).served_model == "small"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "30"}, 30),
        ({"Retry-After": "30", "retry-after-ms": "1500"}, 1.5),
        ({"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, 3600),
        ({"Retry-After": "Sat, 01 Jan 2000 00:00:00 GMT"}, None),
        ({"Retry-After": "nan"}, None),
        ({"Retry-After": "soon"}, None),
        ({}, None),
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(httpx.Headers(headers)) == seconds
