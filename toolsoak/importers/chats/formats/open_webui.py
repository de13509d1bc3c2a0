"""A chat from Open WebUI's export, which holds neither the tools on offer nor the model's own system prompt."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from toolsoak.importers.chats.formats.logged import LoggedRequest, branch, unknown_part
from toolsoak.wire import responses
from toolsoak.wire.content import read_call, read_message, request_of
from toolsoak.wire.model import Message
from toolsoak.wire.values import dig, entries, parsed

_BLOCK = re.compile(
    r'<details type="(?P<kind>\w+)"(?P<attributes>(?:\s+\w+="[^"]*")*)\s*>'
    r"(?:\s*<summary>[^<]*</summary>)?(?P<body>.*?)(?:</details>|\Z)",
    re.DOTALL,
)


def is_chat(record: dict[str, Any]) -> bool:
    return isinstance(record.get("chat", record.get("history")), dict)


def read_chat(record: dict[str, Any]) -> Iterator[LoggedRequest]:
    chat = record.get("chat", record)
    history, options = chat.get("history") or {}, dict(chat.get("params") or {})
    shown = branch(history.get("messages") or {}, history.get("currentId"), "parentId") or chat.get("messages") or []
    messages = [read_message("system", options.pop("system", None))]
    messages += (message for each in shown for message in _messages(each))
    yield LoggedRequest(request_of(messages, None, options), "Open WebUI", lacks_start_of_system=True)


def _messages(given: dict[str, Any]) -> Iterator[Message]:
    if given["role"] != "assistant":
        message = read_message(given["role"], given.get("content"))
        yield replace(message, other_parts=({"type": "file"},)) if given.get("files") else message
        return
    yield from _from_sources(given.get("sources") or [])
    yield from _from_output(given["output"]) if given.get("output") else _from_text(given.get("content") or "")


def _from_sources(sources: list[dict[str, Any]]) -> Iterator[Message]:
    """Without native function calling, a call is kept as a source of the reply."""
    for source in sources:
        if source.get("tool_result"):
            name, arguments = source["source"]["name"].rpartition("/")[2], source["metadata"][0].get("parameters")
            yield Message("assistant", calls=(read_call(name, arguments),))
            yield Message("tool", "\n".join(source["document"]))


def _from_output(items: list[dict[str, Any]]) -> Iterator[Message]:
    """Newer versions keep a reply as the items of OpenAI's Responses API."""
    statuses = {item.get("call_id"): item.get("status") for item in items if item["type"] == "function_call"}
    questions = {item.get("call_id") for item in items if item.get("name") == "ask_user"}
    plain = (_as_conversation(item) if item.get("call_id") in questions else item for item in items)
    for message in responses.read_items(plain):
        status = statuses.get(message.call_id) if message.role == "tool" else None
        yield replace(message, error=status == "failed", rejected=status == "rejected") if status else message


def _as_conversation(item: dict[str, Any]) -> dict[str, Any]:
    """`ask_user` is a question to the user, and its result is the user's next turn."""
    if item["type"] == "function_call":
        asked = entries(parsed(item.get("arguments")), "questions")
        return {"role": "assistant", "content": [dig(each, str, "question") or "" for each in asked]}
    if not (answers := dig(parsed(read_message("tool", item.get("output")).text), dict, "answers")):
        return {"type": "ask_user without an answer"}
    said = [dig(each, str, "label") or dig(each, str, "text") or str(each) for each in answers.values()]
    return {"role": "user", "content": said}


def _from_text(content: str) -> Iterator[Message]:
    """Older ones write calls and thinking into the reply's text, as HTML."""
    text, at = "", 0
    for block in _BLOCK.finditer(content):
        text, at = text + content[at : block.start()], block.end()
        given = {name: html.unescape(value) for name, value in re.findall(r'(\w+)="([^"]*)"', block["attributes"])}
        if block["kind"] == "tool_calls" and "name" in given:
            yield Message("assistant", text, (read_call(given["name"], parsed(given.get("arguments"))),))
            if given.get("done") == "true":
                yield read_message("tool", parsed(given.get("result", html.unescape(block["body"]).strip())))
            text = ""
        elif block["kind"] != "reasoning":
            yield unknown_part(block["kind"])
    yield Message("assistant", text + content[at:])
