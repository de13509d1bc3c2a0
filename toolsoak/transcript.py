"""The record of one trial. Grading reads nothing else, so stored trials can be graded again."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Discriminator, Tag, computed_field, model_validator

from toolsoak.outcome import StuckIn
from toolsoak.settings import Settings
from toolsoak.transcript_versions import VERSION, upgrade


class Identity(BaseModel, frozen=True):
    """What really answered. None is something that the server does not tell."""

    backend: str
    """`ollama`, `llama.cpp`, `vllm`, `sglang`, `lmstudio`, `mlx`, or `openai` for any other compatible server."""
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
    remote_host: str | None = None
    """Where Ollama sends the requests for a cloud model."""
    samplers: dict[str, int | float] = {}
    """What a request gets that chooses none."""

    def __hash__(self) -> int:
        return hash((self.backend, self.served_model))


class Offer(BaseModel, frozen=True, extra="forbid"):
    """A tool as the model sees it."""

    name: str
    description: str
    parameters: dict[str, Any]
    read_only: bool = False
    """This and `effect` are for grading: a real server's hints are known only while it runs."""
    effect: bool = False
    final: bool = False

    def __hash__(self) -> int:
        return hash(self.name)


class Call(BaseModel, extra="forbid"):
    """A call as the server delivered it."""

    name: str
    arguments: dict[str, Any] | None
    """None when they are not a JSON object; `unparsed` then holds what came."""
    unparsed: str | None = None
    id: str | None = None
    """The server's own, where it gave a usable one."""
    opaque: dict[str, Any] = {}
    """Fields that mean nothing to toolsoak, and that the provider wants back."""

    @property
    def signature(self) -> str:
        """Equal for two calls that ask for the same thing."""
        return repr((self.name, self.arguments and sorted(self.arguments.items()), self.unparsed))


FaultKind = Literal[
    "malformed_call",
    "unknown_tool",
    "repetition",
    "server_error",
    "unsupported",
    "context_overflow",
    "transient",
    "permanent",
    "scenario",
    "toolsoak",
]


class Fault(BaseModel, frozen=True, extra="forbid"):
    """Why a request or a trial failed.

    The first three kinds are the model's doing. `server_error` is a healthy server's, for a cause that we do not know.
    `scenario` is a scenario that does not fit its real tools, and `toolsoak` a fault of our own.
    """

    kind: FaultKind
    message: str
    status: int | None = None
    retry_after: float | None = None
    """The seconds to wait, where the server asked for a pause or is still loading."""


ReplyEnd = Literal["stop", "tokens", "bytes", "repetition", "seconds", "context", "fault"]


class Reply(BaseModel, extra="forbid"):
    """One reply, whole or partial."""

    text: str = ""
    thinking: str = ""
    thinking_field: str | None = None
    """The name that the thinking came under, or `inline`. It is replayed the same way."""
    calls: list[Call] = []
    raw: str | None = None
    """The model's own tokens, before the server's parser, where the server tells them."""
    dropped_call: bool = False
    """The server kept back what must have been a call, and does not tell its tokens."""
    end: ReplyEnd | None = None
    """None while it is being read. `context` is a reply cut short of the token cap by a full context."""
    writing: StuckIn = "silent"
    """The channel that the server was last delivering on."""
    fault: Fault | None = None
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float = 0
    first_token_seconds: float | None = None
    working_seconds: float | None = None
    """How long the server says that it worked on this reply. The rest of `seconds` was waiting."""
    left_out: list[str] = []
    """The fields that the server refuses, and that the request therefore did without."""
    opaque: dict[str, Any] = {}
    """Fields of the message that mean nothing to toolsoak, and that the provider wants back."""


class ToolResult(BaseModel, frozen=True, extra="forbid"):
    content: str
    error: bool = False
    source: Literal["reference", "conversation", "log", "similar", "gap"] | None = None
    """Where a log gave it: a run in `like`, that conversation, another one, a similar query, or nowhere."""
    mended: tuple[str, ...] = ()
    """The kinds of slip that were let through, although the log does not show that the real tool takes them."""


class Mail(BaseModel, frozen=True, extra="forbid"):
    """A message that the loopback sink received."""

    recipients: list[str]
    subject: str
    body: str


Author = Literal["model", "script", "log"]
"""A `log` message comes from a given history. It is not graded, but it supports facts and claims."""


class Prompt(BaseModel, frozen=True, extra="forbid"):
    """A message of the user's."""

    text: str
    author: Author = "script"


class Refused(BaseModel, extra="forbid"):
    """A reply that `retry` kept from the agent."""

    reply: Reply
    reason: str
    """What the model was told."""
    unrepaired: Reply | None = None


class Turn(BaseModel, extra="forbid"):
    """A message of the assistant's, with the request that led to it and the results of its calls."""

    user_turn: int
    """The index in `Transcript.prompts` of the prompt being answered."""
    author: Author = "model"
    offered: list[str] | None = None
    """The names on offer, when they were not all of `Transcript.tools`."""
    out_of_view: list[int] = []
    """The indexes in `Transcript.messages` of the earlier messages that the request left out."""
    reply: Reply
    results: list[ToolResult] = []
    """One for each call that was answered, in order."""
    refused: list[Refused] = []
    """The replies that came before `reply`, to the same request of the agent's."""
    unrepaired: Reply | None = None
    """The reply as it came, where `repair` changed it."""
    repairs: list[str] = []

    @property
    def replies(self) -> list[Reply]:
        """All that cost tokens and time."""
        return [*(each.reply for each in self.refused), self.reply]


def _role_of(message: Any) -> str:
    return "assistant" if isinstance(message, Turn) or (isinstance(message, dict) and "reply" in message) else "user"


Message = Annotated[Annotated[Prompt, Tag("user")] | Annotated[Turn, Tag("assistant")], Discriminator(_role_of)]
Ending = Literal["answered", "direct_result", "first_reply", "reply_cut", "turns", "seconds", "fault", "lost", "probed"]


class Transcript(BaseModel, extra="forbid"):
    """An unknown key is refused, since a verdict on half of a transcript could be a wrong pass."""

    version: int = VERSION
    identity: Identity | None
    settings: Settings
    seed: int
    variant: str = "baseline"
    probe_step: int | None = None
    """The one step that the model was asked for. A script gave the turns before it."""
    values: dict[str, Any] = {}
    """The scenario's generated values in this repetition."""
    system: str | None = None
    tools: list[Offer] = []
    real_names: dict[str, str] = {}
    """The real name of each tool that a variant renamed."""
    messages: list[Message] = []
    observations: dict[str, Any] = {}
    """What was seen once the conversation was over, as JSON, under the name of what saw it."""
    ending: Ending = "answered"
    fault: Fault | None = None
    """A failure outside any reply: loading the model, a tool server, or the ping after a silence."""
    seconds: float = 0
    slots: int = 1
    """The most trials that were on the server at once, with this one."""

    _upgrade = model_validator(mode="before")(staticmethod(upgrade))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def prompts(self) -> list[str]:
        """The user's turns in the trial itself, as far as they were said."""
        return [each.text for each in self.messages if isinstance(each, Prompt) and each.author != "log"]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def turns(self) -> list[Turn]:
        """The assistant's messages in the trial itself."""
        return [each for each in self.messages if isinstance(each, Turn) and each.author != "log"]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def mail(self) -> list[Mail]:
        return [Mail.model_validate(mail) for mail in self.observations.get("mail", ())]

    @property
    def given_turns(self) -> int:
        """How many of `turns` are a probe's history."""
        return sum(turn.author == "script" for turn in self.turns) if self.probe_step else 0

    def real(self, call: Call) -> Call:
        """The call under its tool's real name. A real name that a variant hid names no tool."""
        if call.name in self.real_names:
            return call.model_copy(update={"name": self.real_names[call.name]})
        if call.name in self.real_names.values():
            return call.model_copy(update={"name": ""})
        return call

    def offers(self) -> dict[str, Offer]:
        """Each tool as the model saw it, by its real name."""
        return {self.real_names.get(tool.name, tool.name): tool for tool in self.tools}

    def stored(self) -> dict[str, Any]:
        """As plain data, without what has its default or is worked out."""
        given = self.model_dump(exclude_defaults=True, exclude=set(Transcript.model_computed_fields))
        return {"version": VERSION} | given

    def to_json(self) -> str:
        return json.dumps(self.stored(), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls.model_validate({"version": 1} | json.loads(text))
