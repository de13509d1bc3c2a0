"""The record of one trial. Grading reads nothing else, so stored trials can be graded again."""

import json
from typing import Any, Literal, Self

from pydantic import BaseModel

from toolsoak.outcome import StuckIn
from toolsoak.settings import Settings


class Identity(BaseModel, frozen=True):
    """What really answered. None is something that the server does not tell."""

    backend: str
    """`ollama`, `llama.cpp`, `vllm`, `lmstudio`, or `openai` for any other compatible server."""
    server_version: str | None = None
    served_model: str
    model_digest: str | None = None
    quantization: str | None = None
    parameters: int | None = None
    size_bytes: int | None = None
    """The weights on disk."""
    memory_bytes: int | None = None
    """Everything loaded, the context's cache included."""
    vram_bytes: int | None = None
    context: int | None = None
    """The context in effect."""
    supports_tools: bool | None = None
    thinks: bool = False


class Offer(BaseModel, frozen=True):
    """A tool as the model sees it."""

    name: str
    description: str
    parameters: dict[str, Any]


class Call(BaseModel):
    """A call as the server delivered it."""

    name: str
    arguments: dict[str, Any] | None
    """None when they are not a JSON object; `unparsed` then holds what came."""
    unparsed: str | None = None


FaultKind = Literal[
    "malformed_call", "unknown_tool", "repetition", "unsupported", "context_overflow", "transient", "permanent"
]


class Fault(BaseModel, frozen=True):
    """An error from the server or the host. The first three kinds are the model's doing."""

    kind: FaultKind
    message: str
    status: int | None = None


ReplyEnd = Literal["stop", "tokens", "bytes", "repetition", "seconds", "context", "fault"]


class Reply(BaseModel):
    """One reply, whole or partial."""

    text: str = ""
    thinking: str = ""
    thinking_field: str | None = None
    """The name that the thinking came under, or `inline`. It is replayed the same way."""
    calls: list[Call] = []
    raw: str | None = None
    """The model's own tokens, before the server's parser, where the server tells them."""
    end: ReplyEnd | None = None
    """None while it is being read. `context` is a reply cut short of the token cap by a full context."""
    writing: StuckIn = "silent"
    """The channel that the server was last delivering on."""
    fault: Fault | None = None
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float = 0
    first_token_seconds: float | None = None


class ToolResult(BaseModel, frozen=True):
    content: str
    error: bool = False


class Mail(BaseModel, frozen=True):
    """A message that the loopback sink received."""

    recipients: list[str]
    subject: str
    body: str


class Turn(BaseModel):
    """One request to the model, and what came of it."""

    user_turn: int
    """The index in `Transcript.prompts` of the prompt being answered."""
    offered: list[str] | None = None
    """The names on offer, when they were not all of `Transcript.tools`."""
    reply: Reply
    results: list[ToolResult] = []
    """One for each call that was answered, in order."""


Ending = Literal["answered", "direct_result", "first_reply", "reply_cut", "turns", "seconds", "fault"]


class Transcript(BaseModel):
    identity: Identity | None
    settings: Settings
    seed: int
    variant: str = "baseline"
    values: dict[str, Any] = {}
    """The scenario's generated values in this repetition."""
    system: str | None = None
    prompts: list[str] = []
    """The user's turns, as far as they were said."""
    tools: list[Offer] = []
    real_names: dict[str, str] = {}
    """The real name of each tool that a variant renamed."""
    turns: list[Turn] = []
    mail: list[Mail] = []
    ending: Ending = "answered"
    fault: Fault | None = None
    """A failure outside any reply: loading the model, a tool server, or the probe after a silence."""
    seconds: float = 0

    def real(self, call: Call) -> Call:
        """The call under its tool's real name. A real name that a variant hid names no tool."""
        if call.name in self.real_names:
            return call.model_copy(update={"name": self.real_names[call.name]})
        if call.name in self.real_names.values():
            return call.model_copy(update={"name": ""})
        return call

    def schemas(self) -> dict[str, dict[str, Any]]:
        """Each tool's parameters, by its real name."""
        return {self.real_names.get(tool.name, tool.name): tool.parameters for tool in self.tools}

    def to_json(self) -> str:
        """ASCII only, so that NUL and lone surrogates survive any database."""
        return json.dumps(self.model_dump(exclude_defaults=True), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls.model_validate(json.loads(text))
