"""Whether a model's template shows it the tools. vLLM and MLX answer all the same when it does not."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from toolsoak.servers.protocol import one_token_request
from toolsoak.transcript import Offer, Reply
from toolsoak.wire.model import Message, Request

_TOOL = Offer(
    name="read_clock",
    description="Tell the time of day in a city, in hours and minutes.",
    parameters={
        "type": "object",
        "properties": {"city": {"type": "string", "description": "The name of the city."}},
        "required": ["city"],
    },
)
# No template can show that tool in fewer.
_FEWEST_TOKENS = 5


async def leaves_tools_out(ask: Callable[[Request], Awaitable[Reply]], model: str, trust_counts: bool) -> bool:
    """Compares prompt tokens with and without a tool. False where the server's counts cannot tell."""
    plain = one_token_request(model, None)

    async def longer_than_plain(request: Request) -> bool | None:
        tokens = (await ask(request)).prompt_tokens
        return None if tokens is None or without is None else tokens >= without + _FEWEST_TOKENS

    without = (await ask(plain)).prompt_tokens
    if without is None or await longer_than_plain(replace(plain, tools=[_TOOL])) is not False:
        return False
    if not await longer_than_plain(replace(plain, messages=[Message("user", "ping " * 32)])):
        return False  # It gives one figure for every prompt.
    if trust_counts:
        return True
    # A gateway may count the messages alone, so see whether the model can call the tool.
    settings = plain.settings.model_copy(update={"max_tokens": 512, "max_bytes": 65_536})
    asked = [Message("user", "Use your tool to read the clock in Oslo.")]
    request = replace(plain, messages=asked, tools=[_TOOL], settings=settings)
    reply = await ask(request)
    return not reply.calls and _TOOL.name not in reply.text + reply.thinking
