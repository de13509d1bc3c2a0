"""Reaching the judge that a sweep names."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from toolsoak.config import Config
from toolsoak.judge.ask import Judge
from toolsoak.servers.connect import KEY_VARIABLE, connect
from toolsoak.servers.link import parse_url
from toolsoak.servers.names import canonical
from toolsoak.servers.protocol import Server
from toolsoak.sweep.servers import find_models, no_such_model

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
    return Judge(server, found.models[canonical(model)])


@asynccontextmanager
async def open_judge(model: str, judge_server: str | None, trials_server: str | None = None) -> AsyncIterator[Judge]:
    """On its own server, or else on the one that ran the trials, or else on this machine's. Each has its own key."""
    key_variable = JUDGE_KEY_VARIABLE if judge_server else KEY_VARIABLE
    async with aclosing(await connect(judge_server or trials_server, key_variable=key_variable)) as server:
        yield await judge_on(server, model)
