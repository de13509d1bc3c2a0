"""A request to a chat API, perhaps with its response: as a proxy, LiteLLM or Hermes Agent logs it."""

from dataclasses import replace
from typing import Any

from toolsoak.importers.chats.formats.logged import LoggedRequest, any_item
from toolsoak.wire.apis import ANTHROPIC, OLLAMA, OPENAI, RESPONSES, Api, api_at
from toolsoak.wire.model import Request
from toolsoak.wire.values import count, dig, entries, parsed

_ONLY_OLLAMAS = ("options", "think", "format", "keep_alive")
_IGNORED_BY_OLLAMAS_V1 = (
    *("tool_choice", "parallel_tool_calls", "max_completion_tokens", "think", "chat_template_kwargs", "num_ctx"),
    *("top_k", "min_p", "repeat_penalty", "repetition_penalty"),
)
_ONE_ON_OLLAMAS_V1 = ("temperature", "top_p")
"""Where a request has none, /v1 sets these to 1.0 in place of the model's own."""


def body_of(record: dict[str, Any]) -> dict[str, Any]:
    """LiteLLM keeps all but the messages in `model_parameters`."""
    if (chosen := dig(record, dict, "model_parameters")) is not None:
        chosen = (dig(chosen, dict, "extra_body") or {}) | chosen
        is_responses = dig(record, list, "response", "output") is not None
        return chosen | {"input" if is_responses else "messages": record.get("messages")}
    return dig(record, dict, "request") or record


def is_request(record: dict[str, Any]) -> bool:
    body = body_of(record)
    if "input" not in body or "messages" in body:
        return isinstance(body.get("messages"), list)
    return isinstance(body["input"], list | str) and bool({"model", "tools", "instructions"} & body.keys())


def read_request(record: dict[str, Any]) -> LoggedRequest:
    body, response = body_of(record), parsed(record.get("response", record))
    api = _api(record, body, response)
    request = api.read_request(body)
    logged = LoggedRequest(request, reply_id=dig(response, str, "id") if api is RESPONSES else None)
    if api is OPENAI:
        logged.request = _as_the_server_read_it(request, logged.problems, _is_ollamas(record, response))
    if api is OLLAMA:
        ignored = [name for name in ("temperature", "top_p", "max_tokens", "tool_choice") if name in body]
        logged.problems += map(_ignored, ignored)
    if (count(body, "n") or 1) == 1:  # of several replies, the next request shows which one the agent took
        request.messages.extend(api.read_reply(response) or OPENAI.read_reply(response))
    if any_item(entries(body, "tools"), lambda tool: tool.get("strict") or dig(tool, bool, "function", "strict")):
        logged.problems.append("its tools are `strict`, which a test does not ask of the server")
    return logged


def _api(record: dict[str, Any], body: dict[str, Any], response: Any) -> Api:
    if api := api_at((dig(record, str, "path") or dig(record, str, "url") or "").partition("?")[0]):
        return api
    if "messages" not in body:
        return RESPONSES
    messages = entries(body, "messages")
    blocks = (block for message in messages for block in entries(message, "content"))
    if (
        any_item(blocks, lambda block: block.get("type") in ("tool_use", "tool_result"))
        or any_item(entries(body, "tools"), lambda tool: "input_schema" in tool)
        or dig(response, str, "type") == "message"
    ) and not any_item(messages, lambda message: message.get("tool_calls")):
        return ANTHROPIC
    if dig(response, dict, "message") is not None:
        return OLLAMA
    # Ollama's own API refuses arguments that are text.
    calls = (call for message in messages for call in entries(message, "tool_calls"))
    if entries(response, "choices") or any_item(calls, lambda call: dig(call, str, "function", "arguments")):
        return OPENAI
    return OLLAMA if any(name in body for name in _ONLY_OLLAMAS) else OPENAI


def _is_ollamas(record: dict[str, Any], response: Any) -> bool:
    """LiteLLM's `ollama` providers use Ollama's own API, and give it the settings."""
    if (dig(record, str, "custom_llm_provider") or "").startswith("ollama"):
        return False
    urls = (dig(record, str, key) or "" for key in ("url", "base_url", "api_base"))
    return dig(response, str, "system_fingerprint") == "fp_ollama" or any(":11434/" in url for url in urls)


def _as_the_server_read_it(request: Request, problems: list[str], is_ollamas: bool) -> Request:
    ignored = [name for name in ("options", *_IGNORED_BY_OLLAMAS_V1 * is_ollamas) if name in request.options]
    problems += map(_ignored, ignored)
    options = {name: value for name, value in request.options.items() if name not in ignored}
    filled_in = {name: 1.0 for name in _ONE_ON_OLLAMAS_V1 if is_ollamas and options.get(name) is None}
    return replace(request, options=options | filled_in)


def _ignored(name: str) -> str:
    return f"the logged server ignores `{name}` in this API, so the tests do without it"
