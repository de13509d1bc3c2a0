"""Checks of everything that a sweep depends on. One that fails does not stop the others."""

import asyncio
import shutil
from collections.abc import Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sqlalchemy import Engine

from toolsoak.config import Config
from toolsoak.environments.mcp.launch import launches, require_sdk
from toolsoak.errors import ToolsoakError, UnavailableError
from toolsoak.fleet.hardware import gpu_behind
from toolsoak.fleet.obstacles import obstacles_now
from toolsoak.servers.connect import connect
from toolsoak.servers.protocol import FaultError, Server
from toolsoak.store.database import SchemaError, latest_version, open_database, shown_url
from toolsoak.store.schedules import list_schedules
from toolsoak.store.sweeps import list_sweeps
from toolsoak.store.workers import Worker, has_submitted_work, list_workers
from toolsoak.text import listed, percent, plural, redact, size
from toolsoak.transcript import Identity


@dataclass(frozen=True)
class Diagnosis:
    check: str
    status: Literal["ok", "warning", "failed", "skipped"]
    message: str


def diagnose(
    server_url: str | None = None, models: Sequence[str] = (), context: int | None = None
) -> Iterator[Diagnosis]:
    """The named models are loaded with that context, to see whether they fit."""
    broker_url = Config().broker_url
    yield from _database(fleet=bool(broker_url))
    yield _broker(broker_url)
    yield from _mcp(Config().mcp_config)
    yield from asyncio.run(_inference(server_url, models, context, needed=bool(server_url or models or not broker_url)))


def _database(*, fleet: bool) -> Iterator[Diagnosis]:
    try:
        engine = open_database()
        workers = list_workers(engine)
        waiting = list(_waiting_sweeps(engine))
        awaited = list_schedules(engine) or has_submitted_work(engine)
    except SchemaError as error:
        yield Diagnosis("database", "ok", "It answers.")
        yield Diagnosis("schema", "failed", str(error))
    except ToolsoakError as error:
        yield Diagnosis("database", "failed", str(error))
    else:
        yield Diagnosis("database", "ok", shown_url(engine))
        yield Diagnosis("schema", "ok", f"Version {latest_version()}.")
        if fleet or awaited or any(worker.alive for worker in workers):
            yield from _workers(workers)
        yield from waiting


def _workers(workers: list[Worker]) -> Iterator[Diagnosis]:
    if working := [worker.name for worker in workers if worker.state in ("busy", "idle")]:
        yield Diagnosis("workers", "ok", listed(working, 10))
    for worker in workers:
        if worker.state == "paused":
            yield Diagnosis("workers", "warning", f"{worker.name} is not claiming: {worker.problem}")
    if not any(worker.alive for worker in workers):
        message = "None is alive, so submitted and scheduled sweeps wait. Start one with `toolsoak worker`."
        yield Diagnosis("workers", "warning", message)


def _waiting_sweeps(engine: Engine) -> Iterator[Diagnosis]:
    """A worker may be up, and still lack the model or be in another pool."""
    for sweep in list_sweeps(engine, open_only=True):
        name = f" ({sweep.name})" if sweep.name else ""
        for reason in obstacles_now(engine, sweep) if sweep.server is None else []:
            yield Diagnosis("sweeps", "warning", f"Sweep {sweep.id}{name} waits: {reason}.")


def _broker(url: str | None) -> Diagnosis:
    if not url:
        return Diagnosis("broker", "skipped", "TOOLSOAK_BROKER_URL is not set. Only a fleet of several boxes needs it.")
    from toolsoak.fleet.tickets import check_broker

    try:
        check_broker(url)
    except ToolsoakError as error:
        return Diagnosis("broker", "failed", str(error))
    return Diagnosis("broker", "ok", redact(url))


def _mcp(path: Path) -> Iterator[Diagnosis]:
    """Nothing is started, since a tool server may have effects."""
    try:
        require_sdk()
        found = launches(path)
    except FaultError as error:
        yield Diagnosis("mcp", "failed", str(error))
        return
    for name, launch in found.items():
        if launch.command and not launch.cwd and not shutil.which(launch.command, path=launch.env.get("PATH")):
            yield Diagnosis("mcp", "failed", f"The command of {name} is not found. Correct it in {path}.")
        else:
            yield Diagnosis("mcp", "ok", f"{name} is configured.")


async def _inference(url: str | None, models: Sequence[str], context: int | None, *, needed: bool) -> list[Diagnosis]:
    try:
        async with aclosing(await connect(url, patience=0)) as server:
            served = await server.models()
            found = [Diagnosis("server", "ok", f"{server.backend} at {server.url}"), _installed(served)]
            gpu = gpu_behind(server.url)
            for model in models:
                found += await _load(server, model, context, gpu)
            return found if models else found + _resident(await server.loaded(), gpu)
    except UnavailableError as error:
        return [Diagnosis("server", "failed" if needed else "warning", str(error))]
    except ToolsoakError as error:
        return [Diagnosis("server", "failed", str(error))]


def _installed(served: list[str]) -> Diagnosis:
    if not served:
        return Diagnosis("models", "failed", "The server has no chat model. Install one, or try `toolsoak demo`.")
    return Diagnosis("models", "ok", f"{plural(len(served), 'chat model')}: {listed(served, 20)}")


async def _load(server: Server, model: str, context: int | None, gpu: str | None) -> list[Diagnosis]:
    try:
        identity = await server.load(model, context)
    except FaultError as error:
        return [Diagnosis("models", "failed", f"{model} does not load: {error}")]
    if identity.supports_tools is False:
        tools = Diagnosis("models", "warning", f"{model} has no tool support here, so its trials would not be scored.")
    else:
        tools = Diagnosis("models", "ok", f"{model} loads.")
    return [tools, memory(identity, gpu)]


def _resident(loaded: list[Identity], gpu: str | None) -> list[Diagnosis]:
    unknown = Diagnosis("memory", "skipped", "No model is loaded. Name one with -m to see whether it fits the GPU.")
    return [memory(identity, gpu) for identity in loaded] or [unknown]


def memory(identity: Identity, gpu: str | None) -> Diagnosis:
    """`gpu` is that of the server's machine, where that is known to have one."""
    model, total, on_gpu = identity.served_model, identity.memory_bytes, identity.vram_bytes
    if not total or on_gpu is None:
        return Diagnosis("memory", "skipped", f"This server does not tell whether {model} fits the GPU.")
    takes = f"{model} takes {size(total)}{f' with a context of {identity.context:,}' if identity.context else ''}"
    if on_gpu >= total:
        return Diagnosis("memory", "ok", f"{takes}, all on the GPU.")
    if on_gpu:
        fix = "Lower --context, free the GPU, or choose a smaller quantization."
        return Diagnosis("memory", "warning", f"{takes}, and {percent(1 - on_gpu / total)} spills to the CPU. {fix}")
    if gpu:
        return Diagnosis("memory", "warning", f"{takes}, all on the CPU. The server does not use the {gpu}.")
    return Diagnosis("memory", "ok", f"{takes}, all on the CPU.")
