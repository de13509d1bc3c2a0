"""A chat from Open WebUI's export, as a request in OpenAI's form. The export does not say which tools were offered."""

import html
import re
from collections.abc import Iterator
from typing import Any

from toolsoak.importers.chats.conversation import Unreadable, parsed

_BLOCK = re.compile(
    r'<details type="(?P<kind>\w+)"(?P<attributes>(?:\s+\w+="[^"]*")*)\s*>'
    r"(?:\s*<summary>[^<]*</summary>)?(?P<body>.*?)(?:</details>|\Z)",
    re.DOTALL,
)
Message = dict[str, Any]


def is_chat(record: Any) -> bool:
    return isinstance(record, dict) and isinstance(record.get("chat", record.get("history")), dict)


def as_request(record: dict[str, Any]) -> dict[str, Any]:
    try:
        chat = record.get("chat", record)
        options = chat.get("params") or {}
        system = [{"role": "system", "content": options["system"]}] if options.get("system") else []
        return {"messages": system + [each for shown in _shown(chat) for each in _messages(shown)], "options": options}
    except (AttributeError, KeyError, TypeError):
        raise Unreadable("not a chat as Open WebUI exports it") from None


def _shown(chat: dict[str, Any]) -> list[Message]:
    """The branch that the user last saw. Edits and regenerated replies make the others."""
    history = chat.get("history") or {}
    left, at, branch = dict(history.get("messages") or {}), history.get("currentId"), []
    while message := left.pop(at, None):
        branch.append(message)
        at = message.get("parentId")
    return branch[::-1] or chat.get("messages") or []


def _messages(message: Message) -> Iterator[Message]:
    if message["role"] != "assistant":
        yield {"role": message["role"], "content": message.get("content"), "images": message.get("files")}
        return
    yield from _from_sources(message.get("sources") or [])
    yield from _from_output(message["output"]) if message.get("output") else _from_text(message.get("content") or "")


def _call(name: str, arguments: Any, call_id: str | None = None) -> Message:
    return {"id": call_id, "function": {"name": name, "arguments": arguments}}


def _from_sources(sources: list[dict[str, Any]]) -> Iterator[Message]:
    """Without native function calling, a call is kept as a source of the reply."""
    for source in sources:
        if source.get("tool_result"):
            name, arguments = source["source"]["name"].rpartition("/")[2], source["metadata"][0].get("parameters")
            yield {"role": "assistant", "tool_calls": [_call(name, arguments)]}
            yield {"role": "tool", "content": "\n".join(source["document"])}


def _from_output(items: list[dict[str, Any]]) -> Iterator[Message]:
    """Newer versions keep a reply as the items of OpenAI's Responses API."""
    messages: list[Message] = []
    for item in items:
        if item["type"] == "message":
            messages.append({"role": "assistant", "content": item["content"] or "", "tool_calls": []})
        elif item["type"] == "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "tool_calls": []})
            messages[-1]["tool_calls"].append(_call(item["name"], item.get("arguments"), item.get("call_id")))
        elif item["type"] == "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item.get("call_id"), "content": item.get("output") or ""})
    yield from messages


def _from_text(content: str) -> Iterator[Message]:
    """Older ones write calls and thinking into the reply's text, as HTML."""
    text, at = "", 0
    for block in _BLOCK.finditer(content):
        text, at = text + content[at : block.start()], block.end()
        given = {name: html.unescape(value) for name, value in re.findall(r'(\w+)="([^"]*)"', block["attributes"])}
        if block["kind"] == "tool_calls" and "name" in given:
            call = _call(given["name"], parsed(given.get("arguments")))
            yield {"role": "assistant", "content": text, "tool_calls": [call]}
            if given.get("done") == "true":
                yield {"role": "tool", "content": parsed(given.get("result", html.unescape(block["body"]).strip()))}
            text = ""
    yield {"role": "assistant", "content": text + content[at:]}
