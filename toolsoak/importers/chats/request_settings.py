"""The settings that a logged request chose, under toolsoak's names for them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from toolsoak.settings import Overrides
from toolsoak.wire.ollama import OLLAMA_OPTIONS
from toolsoak.wire.values import dig

_NAMES = {
    "num_ctx": "context",
    "num_predict": "max_tokens",
    "max_completion_tokens": "max_tokens",
    "repetition_penalty": "repeat_penalty",
    "enable_thinking": "think",
} | {
    name: name
    for name in (
        *("temperature", "top_p", "think", "max_tokens", "repeat_penalty", "top_k", "min_p", "presence_penalty"),
        *("tool_choice", "parallel_tool_calls", "response_format", "reasoning_effort"),
    )
}
REQUEST_SETTINGS = set(_NAMES.values())
_WITHOUT_A_NAME = {*OLLAMA_OPTIONS, "logit_bias", "mirostat", "tfs_z", "grammar", "json_schema", "structured"}
_DEFAULTS = {"tool_choice": "auto", "response_format": {"type": "text"}}


def read_settings(options: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """With the request's names for those that a scenario cannot hold."""
    given = {name: value for name, value in options.items() if name in _NAMES or name in _WITHOUT_A_NAME}
    given |= dig(options, dict, "chat_template_kwargs") or {}
    given |= {"reasoning_effort": effort} if (effort := dig(options, str, "reasoning", "effort")) else {}
    given = {name: value for name, value in given.items() if value != _DEFAULTS.get(name)}
    settings: dict[str, Any] = {}
    for name in filter(_NAMES.get, given):
        with suppress(ValidationError):
            settings |= Overrides.model_validate({_NAMES[name]: given[name]}).model_dump(exclude_none=True)
    left_out = [name for name, value in given.items() if value and _NAMES.get(name) not in settings]
    return dict(sorted(settings.items())), left_out
