"""The chat APIs that an agent may speak, each with its codec."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from toolsoak.transcript import Reply
from toolsoak.wire import anthropic, ollama, openai, responses
from toolsoak.wire.model import Message, Request
from toolsoak.wire.openai_stream import OpenAIStream
from toolsoak.wire.stream import ReplyWriter, Stream


@dataclass(frozen=True)
class Api:
    path: str
    """How its requests' paths end."""
    read_request: Callable[[dict[str, Any]], Request]
    read_reply: Callable[[Any], list[Message]]
    stream: Callable[[Request, Reply], Stream]
    writer: type[ReplyWriter]


OPENAI = Api("/chat/completions", openai.read_request, openai.read_reply, OpenAIStream, openai.OpenAIWriter)
OLLAMA = Api("/api/chat", ollama.read_request, ollama.read_reply, ollama.OllamaStream, ollama.OllamaWriter)
ANTHROPIC = Api(
    "/v1/messages", anthropic.read_request, anthropic.read_reply, anthropic.AnthropicStream, anthropic.AnthropicWriter
)
RESPONSES = Api(
    "/responses", responses.read_request, responses.read_reply, responses.ResponsesStream, responses.ResponsesWriter
)
APIS = (OPENAI, OLLAMA, ANTHROPIC, RESPONSES)


def api_at(path: str) -> Api | None:
    return next((api for api in APIS if path.endswith(api.path)), None)
