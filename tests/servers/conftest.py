import asyncio
from contextlib import aclosing

import pytest

from toolsoak.servers.connect import connect
from toolsoak.settings import Settings
from toolsoak.transcript import Offer, Prompt, Reply
from toolsoak.wire.model import Request, messages_of

TOOLS = [Offer(name=name, description="", parameters={"type": "object"}) for name in ("web_search", "list_services")]


def make_request(model="model", history=("Hi",), tools=TOOLS, system=None, **chosen):
    defaults = {"temperature": 0.7, "max_tokens": 1024, "max_bytes": 65_536, "context": None}
    messages = [sent for each in history for sent in messages_of(Prompt(text=each) if isinstance(each, str) else each)]
    return Request(model, system, messages, tools, Settings(**defaults | chosen, time_limit=60, max_turns=5), 7)


@pytest.fixture
def request_for():
    return make_request


@pytest.fixture
def read():
    """Feeds a body, in the given pieces, to a stream of the given class."""

    def read(kind, *pieces, **chosen):
        stream = kind(make_request(**chosen), Reply())
        for piece in pieces:
            stream.feed(piece)
        stream.close()
        stream.complete_reply()
        return stream.reply.model_copy(update={"first_token_seconds": None})

    return read


@pytest.fixture
def using():
    """Runs an async function on a connected server."""

    def using(url, work):
        async def run():
            async with aclosing(await connect(url)) as server:
                return await work(server)

        return asyncio.run(run())

    return using


@pytest.fixture
def ask(using):
    """Loads the model and gets one reply."""

    def ask(url, model="model", **chosen):
        async def work(server):
            identity, reply = await server.load(model, 4096), Reply()
            await server.chat(make_request(model, context=identity.context, **chosen), reply)
            return reply

        return using(url, work)

    return ask


@pytest.fixture(params=["", "/v1"], ids=["ollama", "openai"])
def path(request):
    return request.param
