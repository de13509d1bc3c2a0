"""Which format a record is in. To add one, write its reader and list it here."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from toolsoak.importers.chats.formats import (
    api_requests,
    coding_agents,
    frameworks,
    lmstudio,
    open_webui,
    traces,
    training_sets,
)
from toolsoak.importers.chats.formats.logged import LoggedRequest, any_item
from toolsoak.text import excerpt, listed
from toolsoak.wire import responses
from toolsoak.wire.content import other_fields, read_message, request_of
from toolsoak.wire.model import Unreadable
from toolsoak.wire.values import dig

Test = Callable[[dict[str, Any]], bool]

_SYSTEM_KEYS = ("system", "system_prompt", "systemPrompt", "instructions")
_LIST_KEYS = ("messages", "conversations")
_MAY_MATTER = re.compile(r"(?i)(system|instruction|tool|function)(?!.*(id|count|fingerprint|stats|usage)s?$)")
_READ = (*_SYSTEM_KEYS, "tools", "functions", "tool_choice", "parallel_tool_calls")


def _is_responses_item(item: dict[str, Any]) -> bool:
    return item.get("type") in ("function_call", "function_call_output", "reasoning") and "role" not in item


def _read_responses_items(items: list[Any]) -> Iterator[LoggedRequest]:
    yield LoggedRequest(request_of(responses.read_items(items)), "Responses")


# A list of messages is in the first of these formats that one of its items is in.
_LISTS: list[tuple[Test, Callable[[list[Any]], Iterator[LoggedRequest]]]] = [
    (coding_agents.is_claude_code, coding_agents.read_claude_code),
    (coding_agents.is_pi, coding_agents.read_pi),
    (coding_agents.is_opencode, coding_agents.read_opencode),
    (coding_agents.is_cline, coding_agents.read_cline),
    (frameworks.is_pydantic_ai, frameworks.read_pydantic_ai),
    (frameworks.is_langchain, frameworks.read_langchain),
    (traces.is_genai_message, traces.read_genai_messages),
    (training_sets.is_message, training_sets.read_messages),
    (_is_responses_item, _read_responses_items),
]


def is_message(record: Any) -> bool:
    """Whether it is only one item of a conversation, whose others are the records around it."""
    if not isinstance(record, dict) or any(key in record for key in (*_LIST_KEYS, "request")):
        return False
    return "role" in record or any(test(record) for test, _ in _LISTS)


def read_record(record: Any) -> list[LoggedRequest]:
    """The conversations in it. A record in a known format may hold none, as a tool's span does."""
    try:
        return [*_read(record)]
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        missing = f": {excerpt(str(error), 40)} is missing" if isinstance(error, KeyError) else ""
        raise Unreadable(f"a part of it is not as its format has it{missing}") from None


def _read(record: Any) -> Iterator[LoggedRequest]:
    if isinstance(record, list):
        yield from _read_messages({"messages": record}, "message")
    elif not isinstance(record, dict):
        raise Unreadable("no conversation, but a single value")
    elif "eval" in record and ("samples" in record or "plan" in record):
        raise Unreadable("it is a log of Inspect AI, which is not read. Run the task through `toolsoak record`")
    elif open_webui.is_chat(record):
        yield from open_webui.read_chat(record)
    elif lmstudio.is_chat(record):
        yield from lmstudio.read_chat(record)
    elif traces.is_langfuse(record):
        for request in traces.langfuse_requests(record):
            yield from _read_messages(request, "Langfuse")
    elif traces.is_span(record):
        yield from traces.read_spans(record)
    elif api_requests.is_request(record) or isinstance(record.get("conversations"), list):
        yield from _read_messages(record, None)
    else:
        keys = listed([excerpt(key, 30) for key in record], 4) or "none"
        raise Unreadable(f"no conversation in a format that toolsoak reads (its keys: {keys})")


def _read_messages(record: dict[str, Any], written_by: str | None) -> Iterator[LoggedRequest]:
    """A record with a list of messages, and perhaps with a system prompt, tools and settings beside it."""
    body = api_requests.body_of(record)
    items = dig(body, list, "messages") or dig(body, list, "conversations") or []
    if about := [
        item for item in items if dig(item, str, "role") == "session_meta"
    ]:  # Hermes Agent's, sent to no model
        rest = {"messages": [item for item in items if item not in about]}
        record = body = body | rest | {"tools": body.get("tools") or about[-1].get("tools")}
    read = next((read for test, read in _LISTS if any_item(items, test)), None)
    for logged in read(items) if read else [api_requests.read_request(record)]:
        request = logged.request
        if read:
            beside = request_of([], body.get("tools"), other_fields(body, "tools", *_LIST_KEYS))
            request = replace(request, tools=beside.tools, options=beside.options)
        given = next((read_message("system", body[key]).text for key in _SYSTEM_KEYS if body.get(key)), None)
        if given and given not in (request.system or ""):
            request = replace(request, system="\n\n".join(filter(None, (given, request.system))))
        logged.request = request
        logged.written_by = logged.written_by or written_by
        for name, value in request.options.items():
            if value and name not in _READ and _MAY_MATTER.match(name):
                logged.problems.append(f"its field `{excerpt(name, 40)}` is not read")
        yield logged
