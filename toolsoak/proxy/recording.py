"""One recording, from its first request to the signal that ends it."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn

from toolsoak.errors import InputError
from toolsoak.importers.chats.importer import Importer
from toolsoak.listening import is_loopback, listen, url_of
from toolsoak.proxy.relay import Relay
from toolsoak.proxy.writer import Writer
from toolsoak.servers.link import parse_url, server_key

_LAST_REPLIES_SECONDS = 5
# Longer than any client keeps an idle connection, so that none is closed just as the agent uses it.
_IDLE_SECONDS = 3_600


def record(server: str, host: str, port: int, importer: Importer, say: Callable[[str], None]) -> None:
    """Run until SIGINT, SIGTERM or SIGHUP."""
    url = parse_url(server)
    if url.userinfo or url.query:
        raise InputError("Leave the key out of --server. The agent sends its own, which is passed on.", "server")
    with listen(host, port) as listener:
        own = url_of(host, listener)
        if server_key(str(url.copy_with(path="/"))) == server_key(own):
            raise InputError("--server and --port name the same address. Choose another --port.", "port")
        importer.check_folder()
        writer = Writer(importer, say)
        settings = uvicorn.Config(
            Relay(url, writer.take, local=is_loopback(host)),
            http="h11",
            ws="none",
            lifespan="off",
            log_level="critical",  # a reply that the server broke off would be logged as our error
            server_header=False,
            date_header=False,
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=_LAST_REPLIES_SECONDS,
        )
        web = uvicorn.Server(settings)
        with _stopped_by_signals(web), writer:
            base = own + "/v1" * url.path.rstrip("/").endswith("/v1")
            say(f"Recording. Point your agent at {base} in place of {url}, and stop with Ctrl-C.")
            if not is_loopback(host):
                say("Warning: whoever can reach that address can use the server, and add scenarios.")
            web.run([listener])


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
