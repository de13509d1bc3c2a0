"""The settings that a logged request chose, under toolsoak's names for them."""

from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from toolsoak.settings import Overrides

_NAMES = {
    "num_ctx": "context",
    "num_predict": "max_tokens",
    "max_completion_tokens": "max_tokens",
    "repetition_penalty": "repeat_penalty",
    "enable_thinking": "think",
} | {
    name: name
    for name in ("temperature", "top_p", "think", "max_tokens", "repeat_penalty", "top_k", "min_p", "presence_penalty")
}
REQUEST_SETTINGS = set(_NAMES.values())
_WITHOUT_A_NAME = ("frequency_penalty", "logit_bias", "reasoning_effort", "stop")
_NESTED = ("options", "chat_template_kwargs")


def read_settings(request: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """With the request's names for those that a scenario cannot hold."""
    given = {name: value for name, value in request.items() if name in _NAMES or name in _WITHOUT_A_NAME}
    for key in _NESTED:
        given |= request[key] if isinstance(request.get(key), dict) else {}
    settings: dict[str, Any] = {}
    for name in filter(_NAMES.get, given):
        with suppress(ValidationError):
            settings |= Overrides.model_validate({_NAMES[name]: given[name]}).model_dump(exclude_none=True)
    left_out = [name for name, value in given.items() if value and name != "seed" and _NAMES.get(name) not in settings]
    return dict(sorted(settings.items())), left_out
