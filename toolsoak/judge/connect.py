"""Reaching the judge that a sweep names."""

import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from toolsoak.config import Config
from toolsoak.judge.ask import Judge
from toolsoak.servers.connect import KEY_VARIABLE, connect
from toolsoak.servers.link import parse_url
from toolsoak.servers.models import find_models, no_such_model
from toolsoak.servers.names import canonical
from toolsoak.servers.protocol import Server
from toolsoak.text import excerpt

JUDGE_KEY_VARIABLE = "TOOLSOAK_JUDGE_KEY"


def is_own_judge_server(url: str) -> bool:
    """Whether this machine's TOOLSOAK_JUDGE_SERVER is that one."""
    own = Config().judge_server
    return own is not None and str(parse_url(own)).rstrip("/") == str(parse_url(url)).rstrip("/")


async def judge_on(server: Server, model: str) -> Judge:
    """Raises InputError if the server does not have the model."""
    found = await find_models(None, server, [model], {})
    if canonical(model) not in found.models:
        raise no_such_model(model, [found])
    own_name = found.models[canonical(model)]
    for each in await server.listed() if server.backend == "ollama" else ():
        if each.remote_host and each.served_model == canonical(own_name):
            message = "Warning: Transcripts will be sent to another host, %s, since the judge is a cloud model."
            logging.getLogger(__name__).warning(message, excerpt(each.remote_host))
    return Judge(server, own_name)


@asynccontextmanager
async def open_judge(model: str, judge_server: str | None, trials_server: str | None = None) -> AsyncIterator[Judge]:
    """On its own server, or else on the one that ran the trials, or else on this machine's. Each has its own key."""
    key_variable = JUDGE_KEY_VARIABLE if judge_server else KEY_VARIABLE
    async with aclosing(await connect(judge_server or trials_server, key_variable=key_variable)) as server:
        yield await judge_on(server, model)


class Judges:
    """The judges that one runner has asked, on its own server or on theirs. Close it."""

    def __init__(self, own_server: Server, *, trusts_any_server: bool) -> None:
        """Unless it trusts any, the judge's key goes only to this machine's TOOLSOAK_JUDGE_SERVER."""
        self._own_server, self._trusts_any_server = own_server, trusts_any_server
        self._servers: dict[str, Server] = {}
        self._judges: dict[tuple[str, str | None], Judge] = {}

    async def aclose(self) -> None:
        for server in self._servers.values():
            await server.aclose()

    async def get(self, model: str, url: str | None) -> Judge:
        if url and url not in self._servers:
            trusted = self._trusts_any_server or is_own_judge_server(url)
            self._servers[url] = await connect(url, key_variable=JUDGE_KEY_VARIABLE if trusted else None)
        if (model, url) not in self._judges:
            self._judges[model, url] = await judge_on(self._servers[url] if url else self._own_server, model)
        return self._judges[model, url]
