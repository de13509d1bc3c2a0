"""What a script can tell the scripted server to do. Import these from `tests.scripted_server`."""

import itertools
import json
import re
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Step:
    kind: str
    value: Any = None
    detail: Any = None


def _tokens(kind, text, detail=None):
    return [Step(kind, word, detail) for word in re.findall(r"\s*\S+\s*|\s+", text)]


def say(text):
    """Answer in text, one token a word. A bare str does the same."""
    return _tokens("text", text)


def think(text, field="reasoning_content"):
    """Think. `field` is the name that it has over OpenAI's protocol."""
    return _tokens("thinking", text, field)


def call(name, arguments=None, /, *, written=None, **more):
    """Make a call: `call("ping", host="a")` or `call("ping", {"host": "a"})`.

    `written` replaces the raw tokens that Ollama reports for it. Arguments given as a str go out unchanged over
    OpenAI's protocol, while Ollama drops the call unless they are a JSON object.
    """
    text = arguments if isinstance(arguments, str) else json.dumps({**(arguments or {}), **more})
    if written is None:
        written = f'<tool_call>{{"name": {json.dumps(name)}, "arguments": {text}}}</tool_call>'
    return Step("call", (name, text), written)


def raw(text):
    """Write tokens that the server's parser swallows. Only Ollama's logprobs show them."""
    return _tokens("raw", text)


def delay(seconds):
    """Send nothing for a while."""
    return Step("delay", seconds)


def prefill(seconds):
    """Send nothing, and keep later requests waiting this long even if the client hangs up."""
    return Step("prefill", seconds)


def silent():
    """Send nothing more, until the client hangs up."""
    return Step("delay", 86_400)


def drip(text="on and on ", every=0.02, channel="text", tool="tool"):
    """Repeat a token for ever, or up to the token cap. `channel` is text, thinking, raw, or tool_call (of `tool`)."""
    opening = [Step("open_call", tool)] if channel == "tool_call" else []
    token = Step(channel, text, "reasoning_content")
    return itertools.chain(opening, itertools.cycle([token, delay(every)] if every else [token]))


def flood(text="on and on ", channel="text", tool="tool"):
    """Drip at full speed. With a long `text` it meets the byte limit before the token cap."""
    return drip(text, 0, channel, tool)


def ignore_cap():
    """From here on, go past the request's token cap."""
    return Step("ignore_cap")


def repeat(token="7"):
    """Meet Ollama's repeat limit: 31 identical tokens, then a stream that ends with no last chunk."""
    return [*[Step("text", token)] * 31, Step("end")]


def finish(reason="stop", output_tokens=None):
    """End the reply here. `finish("length")` short of the cap is a full context."""
    return Step("finish", reason, output_tokens)


def fail(status, message, retry_after=None):
    """Answer with an error: inside the stream, if that has begun. A dict is sent as the whole body."""
    return Step("fail", message, (status, retry_after))


def die():
    """Drop the connection in the middle of the reply."""
    return Step("die")


def wire(*pieces, status=200):
    """Send exactly these bytes as the body, and nothing after them. A piece may be an endless iterable of bytes."""
    return Step("wire", pieces, status)


def flatten(steps):
    if isinstance(steps, Step):
        yield steps
    elif isinstance(steps, str):
        yield from say(steps)
    else:
        for step in steps or ():
            yield from flatten(step)
