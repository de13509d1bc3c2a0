"""One run of `proxy` or `record`, from its first request to the signal that ends it."""

import asyncio
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager, nullcontext

import httpx
import uvicorn

from toolsoak.config import Config
from toolsoak.errors import InputError
from toolsoak.importers.chats.importer import Importer
from toolsoak.listening import is_loopback, listen, url_of
from toolsoak.proxy.chat import Chat
from toolsoak.proxy.metrics import Metrics
from toolsoak.proxy.relay import Relay, Serving
from toolsoak.proxy.writer import Writer
from toolsoak.servers.connect import KEY_VARIABLE, connect
from toolsoak.servers.link import parse_url, server_key
from toolsoak.servers.protocol import Server
from toolsoak.settings import Overrides, missing_on
from toolsoak.variants.deployment import Deployment

Say = Callable[[str], None]

_LAST_REPLIES_SECONDS = 5
# Longer than any client keeps an idle connection, so that none is closed just as the agent uses it.
_IDLE_SECONDS = 3_600


def record(server: str, host: str, port: int, importer: Importer, say: Say) -> None:
    """Run until SIGINT, SIGTERM or SIGHUP."""
    url = _without_key(server, "The agent sends its own, which is passed on.")
    with _listening(url, host, port) as listener:
        importer.check_folder()
        writer = Writer(importer, say)
        web = _web_server(Relay(url, writer.take, local=is_loopback(host)))
        with _stopped_by_signals(web), writer:
            base = url_of(host, listener) + "/v1" * url.path.rstrip("/").endswith("/v1")
            say(f"Recording. Point your agent at {base} in place of {url}, and stop with Ctrl-C.")
            if not is_loopback(host):
                say("Warning: whoever can reach that address can use the server, and add scenarios.")
            web.run([listener])


def serve(deployment: Deployment, server: str, host: str, port: int, importer: Importer | None, say: Say) -> Metrics:
    """Run until SIGINT, SIGTERM or SIGHUP. With an importer it records too."""
    url, config = _without_key(server, f"Put it in {KEY_VARIABLE}."), Config()
    token, key = (each and each.get_secret_value().strip() for each in (config.proxy_token, config.server_key))
    if not (token or is_loopback(host)):
        raise InputError(
            "To listen beyond this machine, set TOOLSOAK_PROXY_TOKEN. Agents send it as their key.", "host"
        )
    name = deployment.variant_to_serve().name
    if importer:
        importer.check_folder()
    writer = importer and Writer(importer, say)

    async def run(listener: socket.socket) -> Metrics:
        async with aclosing(await _as_measured(url, deployment, say)) as upstream:
            chat = Chat(deployment, upstream, say)
            await chat.load()
            serving = Serving(chat, token or None, key or None)
            web = _web_server(Relay(parse_url(upstream.url), writer.take if writer else None, not token, serving))
            with _stopped_by_signals(web), writer or nullcontext():
                own = url_of(host, listener)
                say(f"Serving {deployment.model} with {name}. Point your agent at {own}/v1, and stop with Ctrl-C.")
                say(f"Clients of Ollama's and Anthropic's APIs take {own}. Counts are at {own}/metrics.")
                await web.serve([listener])
            return chat.metrics

    with _listening(url, host, port) as listener:
        return asyncio.run(run(listener))


async def _as_measured(url: httpx.URL, deployment: Deployment, say: Say) -> Server:
    """Ollama speaks two protocols, with different defaults. However its URL was given, this takes the measured one."""
    root, measured = str(url).rstrip("/").removesuffix("/v1"), deployment.backend
    server = await connect(root if measured == "ollama" else str(url))
    if server.backend == "ollama" and measured not in (None, "ollama"):
        await server.aclose()
        server = await connect(f"{server.url}/v1")
    settings = deployment.variant_to_serve().overrides.over(Overrides(**deployment.settings))
    if measured == "ollama" != server.backend:
        problem = f"This was measured on Ollama, and {server.url} is another kind of server. Run the sweep there first."
    elif missing := missing_on(server.backend, settings):
        problem = f"{server.url} cannot serve these settings: {missing}."
    else:
        if measured not in (None, server.backend):
            say(f"Warning: this was measured on {measured}, and may do worse on {server.backend}.")
        return server
    await server.aclose()
    raise InputError(problem, "server")


def _without_key(server: str, advice: str) -> httpx.URL:
    url = parse_url(server)
    if url.userinfo or url.query:
        raise InputError(f"Leave the key out of --server. {advice}", "server")
    return url


@contextmanager
def _listening(server: httpx.URL, host: str, port: int) -> Iterator[socket.socket]:
    with listen(host, port) as listener:
        if server_key(str(server.copy_with(path="/"))) == server_key(url_of(host, listener)):
            raise InputError("--server and --port name the same address. Choose another --port.", "port")
        yield listener


def _web_server(relay: Relay) -> uvicorn.Server:
    settings = uvicorn.Config(
        relay,
        http="h11",
        ws="none",
        lifespan="off",
        log_level="critical",  # a reply that the server broke off would be logged as our error
        access_log=False,
        server_header=False,
        date_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_LAST_REPLIES_SECONDS,
    )
    return uvicorn.Server(settings)


@contextmanager
def _stopped_by_signals(web: uvicorn.Server) -> Iterator[None]:
    """uvicorn raises its signal again when it has stopped. Neither that nor a second one may cut the last files."""

    def stop(*_: object) -> None:
        web.should_exit = True

    endings = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as nohup sets it
        endings.append(signal.SIGHUP)
    before = {ending: signal.signal(ending, stop) for ending in endings}
    try:
        yield
    finally:
        for ending, handler in before.items():
            signal.signal(ending, handler)
