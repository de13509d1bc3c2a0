"""The values that decide verdicts: what may be chosen, how each server is told, and what ends up in effect.

A new setting is one field of `Overrides`. Its option, its keys in sweep and scenario files, its variant, the schemas
and the requests to servers all follow from that.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field

SAMPLERS = ("temperature", "top_p", "top_k", "min_p", "repeat_penalty", "presence_penalty")
"""Ollama and llama-server tell their own values of these, under the same names."""
_OPENAI_COMPATIBLE = ("llama.cpp", "vllm", "sglang", "lmstudio", "mlx", "openai")
BACKENDS = ("ollama", *_OPENAI_COMPATIBLE)

MOST_TOKENS = 10_000_000
Tokens = Annotated[int, Field(ge=1, le=MOST_TOKENS)]
ToolChoice = Literal["auto", "required", "none"] | dict[str, Any]
RequestField = str | Callable[[Any], dict[str, Any]]
"""A name in the request, with a dot for one level of nesting, or what makes the fields from the value."""


@dataclass(frozen=True, eq=False)
class Sent:
    """Where a setting stands in the request, by backend. A backend that is left out has no such setting."""

    fields: Mapping[str, RequestField]
    needed: bool = True
    """False lets a trial run without it on those backends."""
    only_in_files: bool = False
    """It describes an agent, so it has no option and no variant."""


def _sent_as(name: str, *, but_not_to: tuple[str, ...] = (), **other_names: RequestField) -> Sent:
    usual = {"ollama": f"options.{name}"} | dict.fromkeys(_OPENAI_COMPATIBLE, name)
    return Sent({backend: field for backend, field in (usual | other_names).items() if backend not in but_not_to})


def _reasoning_effort(think: bool) -> dict[str, Any]:
    return {"reasoning_effort": "medium" if think else "none"}


def _sglang_top_k(top_k: int) -> dict[str, Any]:
    return {"top_k": top_k or -1}  # it refuses 0


def ollama_think(effort: str) -> dict[str, Any]:
    return {"think": effort != "none" and effort}


def ollama_format(response_format: Any) -> dict[str, Any]:
    match response_format:
        case {"type": "json_schema", "json_schema": {"schema": schema}}:
            return {"format": schema}
        case {"type": "json_object"}:
            return {"format": "json"}
    return {}


def _as_the_agent_sends(name: str, ollama: RequestField | None = None) -> Sent:
    """A server that lacks it would ignore it in the agent's own requests too."""
    sent = _sent_as(name, ollama=ollama) if ollama else _sent_as(name, but_not_to=("ollama",))
    return Sent(sent.fields, needed=False, only_in_files=True)


class Overrides(BaseModel):
    """Settings chosen by a scenario, a sweep or a variant. None leaves the choice to the next in line."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    # Add new ones at the end: scenario hashes and the names of variants follow this order.
    temperature: Annotated[float | None, _sent_as("temperature")] = Field(
        default=None, ge=0, le=5, description="How freely tokens are drawn. Default: the model's or the server's."
    )
    top_p: Annotated[float | None, _sent_as("top_p")] = Field(
        default=None, gt=0, le=1, description="Draw from the likeliest tokens up to this share. Default: the server's."
    )
    think: Annotated[
        bool | None, _sent_as("chat_template_kwargs.enable_thinking", ollama="think", lmstudio=_reasoning_effort)
    ] = Field(default=None, description="Let a model that can think do so. Default: the server's.")
    max_tokens: Annotated[Tokens | None, _sent_as("max_tokens", ollama="options.num_predict")] = Field(
        default=None, description="For a reply. Default: 1024, or 4096 if it thinks."
    )
    context: Annotated[Tokens | None, Sent({"ollama": "options.num_ctx"}, needed=False)] = Field(
        default=None, description="In tokens. Default: the model's or the server's."
    )
    time_limit: float | None = Field(
        default=None, gt=0, le=86_400, description="Seconds for a trial. Default: 180 + 20 for each call."
    )
    max_turns: int | None = Field(
        default=None, ge=1, le=1_000, description="Replies in a trial. Default: 4 more than the scenario needs."
    )
    raw_tokens: Annotated[bool | None, Sent({"ollama": "logprobs", "vllm": "logprobs"}, needed=False)] = Field(
        default=None,
        description="Ask Ollama and vLLM for the model's own tokens, which costs time and shows the calls that they "
        "drop. Default: ask.",
    )
    repeat_penalty: Annotated[
        float | None,
        _sent_as(
            "repeat_penalty", **dict.fromkeys(("vllm", "sglang", "mlx"), "repetition_penalty"), but_not_to=("openai",)
        ),
    ] = Field(default=None, gt=0, le=10, description="On recent tokens; 1 is none. Default: the server's.")
    top_k: Annotated[int | None, _sent_as("top_k", sglang=_sglang_top_k, but_not_to=("openai",))] = Field(
        default=None, ge=0, le=1_000_000, description="Draw from this many tokens; 0 is all. Default: the server's."
    )
    min_p: Annotated[float | None, _sent_as("min_p", but_not_to=("lmstudio", "openai"))] = Field(
        default=None, ge=0, le=1, description="Drop tokens under this share of the likeliest. Default: the server's."
    )
    presence_penalty: Annotated[float | None, _sent_as("presence_penalty")] = Field(
        default=None, ge=-2, le=2, description="On tokens that have appeared; 0 is none. Default: the server's."
    )
    stop_lost: bool | None = Field(
        default=None, description="Cut a trial two replies after it can no longer pass. No rate changes. Default: cut."
    )
    tool_choice: Annotated[ToolChoice | None, _as_the_agent_sends("tool_choice")] = Field(
        default=None,
        description="As in OpenAI's API. It forces only a turn's first call, unless a tool is final. Not on Ollama.",
    )
    parallel_tool_calls: Annotated[bool | None, _as_the_agent_sends("parallel_tool_calls")] = Field(
        default=None, description="False allows one call in a reply. Not on Ollama. Default: the server's."
    )
    response_format: Annotated[dict[str, Any] | None, _as_the_agent_sends("response_format", ollama_format)] = Field(
        default=None, description="As in OpenAI's API: any JSON object, or a schema for the answer."
    )
    reasoning_effort: Annotated[str | None, _as_the_agent_sends("reasoning_effort", ollama_think)] = Field(
        default=None, max_length=20, description="Such as none, low, medium or high. Default: the server's."
    )

    def over(self, weaker: "Overrides") -> Self:
        if not weaker.model_fields_set:
            return self
        return self.model_validate(weaker.model_dump(exclude_none=True) | self.model_dump(exclude_none=True))


class VariantOverrides(Overrides):
    options: dict[str, Any] | None = None
    """Sent as they are, under the server's own names. Only a variant may give them."""


class Settings(BaseModel):
    """The values in effect in one trial. None is left to a server that does not tell its value.

    Any other setting is present only where it was chosen, so that adding one changes nothing that is stored.
    So is `left_out`, the fields that the server refused and that the trial ran without, and `not_sent`, the
    settings that nobody chose, whose values are the model's or the server's own.
    """

    model_config = ConfigDict(frozen=True, extra="allow")

    temperature: float | None
    top_p: float | None = None
    think: bool | None = None
    max_tokens: int
    max_bytes: int
    """The most text that one reply may hold, for servers that ignore the token cap."""
    context: int | None
    time_limit: float
    max_turns: int
    raw_tokens: bool = True
    """Whether a server that can show the tokens behind a reply is asked to."""

    @property
    def thinking_is_off(self) -> bool:
        """As asked. Some models and templates ignore it."""
        return self.think is False or (self.think is None and dict(self).get("reasoning_effort") == "none")


def _plain_type(annotation: Any) -> type:
    return _plain_type(arguments[0]) if (arguments := get_args(annotation)) else annotation


_SENT = {name: sent for name, field in Overrides.model_fields.items() for sent in field.metadata if type(sent) is Sent}
TYPES = {
    name: _plain_type(field.annotation)
    for name, field in Overrides.model_fields.items()
    if not (name in _SENT and _SENT[name].only_in_files)
}
"""The settings that have an option and a variant, and whether each is a bool, an int or a float."""


def dashed(name: str) -> str:
    """A setting's name as options and variants spell it."""
    return name.replace("_", "-")


def read_samplers(told: Mapping[str, Any]) -> dict[str, float]:
    """Those among a server's own values, without the noise of its 32-bit floats."""
    numbers = {name: told[name] for name in SAMPLERS if type(told.get(name)) in (int, float)}
    return {name: round(value, 6) for name, value in numbers.items() if abs(value) < 1e9}


def request_fields(settings: Settings, backend: str) -> dict[str, Any]:
    """The part of a request that carries these settings."""
    values = dict(settings)
    values |= dict.fromkeys(values.get("not_sent", ()))
    if settings.think is not None and settings.think == (values.get("reasoning_effort") == "none"):
        values["reasoning_effort"] = None  # `think` wins where the two disagree, since a variant can set it
    request: dict[str, Any] = {}
    for name, sent in _SENT.items():
        if (value := values.get(name)) is not None and (field := sent.fields.get(backend)):
            _merge(request, _nested(field, value) if isinstance(field, str) else field(value))
    options = values.get("options", {})
    _merge(request, {"options": options} if backend == "ollama" else options)
    return request


def _nested(field: str, value: Any) -> dict[str, Any]:
    outer, _, inner = field.partition(".")
    return {outer: {inner: value} if inner else value}


def _merge(request: dict[str, Any], fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        both_nested = isinstance(value, dict) and isinstance(request.get(name), dict)
        request[name] = request[name] | value if both_nested else value


def missing_on(backend: str, settings: Overrides | Settings) -> str | None:
    """Why these settings cannot be tested on such a server, if one of them would not reach it."""
    for name, value in settings:
        if value is not None and (sent := _SENT.get(name)) and sent.needed and backend not in sent.fields:
            server = "the OpenAI protocol" if backend == "openai" else backend
            return f"{server} has no {dashed(name)}; if your server has, give it in a variant's `options`"
    return None
