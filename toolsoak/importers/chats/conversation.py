"""One logged conversation, read from OpenAI's form or Ollama's, which differ only in details."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from toolsoak.importers.chats.request_settings import read_settings
from toolsoak.text import as_json, excerpt
from toolsoak.tool_kind import is_write
from toolsoak.tool_result import ResultStatus, result_status

_MAX_ARGUMENT_DEPTH = 10
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_TEXT_PARTS = ("text", "input_text", "output_text")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class Unreadable(Exception):
    """Why a record is no conversation."""


@dataclass
class LoggedCall:
    tool: str
    arguments: dict[str, Any]
    id: str | None = None
    result: str | None = None

    @property
    def failed(self) -> bool:
        return result_status(self.result or "", write=is_write(self.tool)) is ResultStatus.FAILED


@dataclass
class LoggedReply:
    text: str
    calls: list[LoggedCall]


@dataclass
class LoggedTurn:
    prompt: str
    """Empty for what the assistant says before the user does."""
    replies: list[LoggedReply] = field(default_factory=list)
    flaw: str | None = None
    """Why no scenario can be made of it. It still serves as history."""

    @property
    def calls(self) -> list[LoggedCall]:
        return [call for reply in self.replies for call in reply.calls]

    @property
    def answer(self) -> str | None:
        return self.replies[-1].text if self.replies and not self.replies[-1].calls else None


@dataclass
class Conversation:
    system: str = ""
    tools: list[dict[str, Any]] = field(default_factory=list)
    """Each with its name, description and parameters."""
    settings: dict[str, Any] = field(default_factory=dict)
    settings_left_out: list[str] = field(default_factory=list)
    turns: list[LoggedTurn] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class _Function(BaseModel):
    name: str
    arguments: Any = None
    description: str | None = None
    parameters: dict[str, Any] | None = None


class _Call(BaseModel):
    id: str | int | None = None
    function: _Function


class _Message(BaseModel):
    role: str
    content: Any = None
    images: list[Any] | None = None
    tool_calls: list[_Call] | None = None
    function_call: _Function | None = None
    tool_call_id: str | int | None = None
    tool_name: str | None = None
    name: str | None = None


def parsed(text: Any) -> Any:
    """What the text holds if it is JSON, or else the text."""
    with suppress(ValueError, RecursionError, TypeError):
        return _mended(json.loads(text, parse_constant=str))
    return text


def read_conversation(record: Any) -> Conversation:
    """From a request's body, with or without its `response`; from `{request, response}`; or from bare messages."""
    record = _mended({"messages": record} if isinstance(record, list) else record)
    request = record.get("request", record) if isinstance(record, dict) else None
    if not isinstance(request, dict) or not isinstance(request.get("messages"), list):
        raise Unreadable("no conversation: an object with `messages`, or a chat of Open WebUI's, is needed")
    conversation = Conversation(tools=_tools(request))
    conversation.settings, conversation.settings_left_out = read_settings(request)
    for number, message in enumerate([*request["messages"], *_response(record)], 1):
        try:
            _add(conversation, _Message.model_validate(message))
        except ValidationError:
            conversation.problems.append(f"message {number} is not a chat message, so the rest was left out")
            break
    return conversation


def _response(record: dict[str, Any]) -> list[Any]:
    match record.get("response", record):
        case {"choices": [{"message": dict(message)}, *_]} | {"message": dict(message)}:
            return [{"role": "assistant"} | message]
    return []


def _tools(request: dict[str, Any]) -> list[dict[str, Any]]:
    listed = parsed(request.get("tools") or request.get("functions") or [])
    try:
        tools = [
            _Function.model_validate(tool.get("function", tool))
            for tool in listed
            if tool.get("type", "function") in ("function", None)
        ]
    except (ValidationError, AttributeError, TypeError):
        raise Unreadable("its `tools` are not a list of functions, each with a name") from None
    return list({tool.name: tool.model_dump(exclude={"arguments"}, exclude_none=True) for tool in tools}.values())


def _mended(value: Any) -> Any:
    """Without halves of a character, which a logger leaves where it cuts an emoji, and which no file can hold."""
    if isinstance(value, dict):
        return {_mended(key): _mended(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_mended, value))
    return _HALF_A_CHARACTER.sub("\ufffd", value) if isinstance(value, str) and not value.isascii() else value


def _add(conversation: Conversation, message: _Message) -> None:
    text, has_media = _text_of(message)
    turns = conversation.turns
    if message.role in ("system", "developer"):
        if turns:
            conversation.problems.append("a system message in the middle of it was left out")
        else:
            conversation.system = "\n\n".join(filter(None, [conversation.system, text]))
        return
    if message.role == "user":
        turns.append(LoggedTurn(f"{text}\n[attachment left out]".strip() if has_media else text))
    elif not turns:
        turns.append(LoggedTurn(""))
    if has_media:
        turns[-1].flaw = "it holds an image, a sound or a file"
    if message.role == "assistant":
        _add_reply(turns[-1], _THINKING.sub("", text).strip(), message)
    elif message.role in ("tool", "function"):
        _add_result(turns[-1], text, message)
    elif message.role != "user":
        conversation.problems.append(f"a message with the role {excerpt(message.role, 30)!r} was left out")


def _text_of(message: _Message) -> tuple[str, bool]:
    """And whether it holds anything but text."""
    content = "" if message.content is None else message.content
    if isinstance(content, list) and content and all(isinstance(part, dict) and "type" in part for part in content):
        texts = [str(part.get("text", "")) for part in content if part["type"] in _TEXT_PARTS]
        media = any(re.search("image|audio|file|video", str(part["type"])) for part in content)
        if texts or message.role != "tool" or any("image" in str(part["type"]) for part in content):
            return "\n".join(texts), media
    return content if isinstance(content, str) else as_json(content), bool(message.images)


def _add_reply(turn: LoggedTurn, text: str, message: _Message) -> None:
    calls = []
    for call in message.tool_calls or ([_Call(function=message.function_call)] if message.function_call else []):
        arguments = parsed(call.function.arguments or {})
        if isinstance(arguments, dict) and call.function.name and _is_shallow(arguments, _MAX_ARGUMENT_DEPTH):
            calls.append(LoggedCall(call.function.name, arguments, None if call.id is None else str(call.id)))
        else:
            turn.flaw = f"the arguments of a call to {excerpt(call.function.name, 40)} cannot be read"
    if text or calls:
        turn.replies.append(LoggedReply(text, calls))


def _is_shallow(value: Any, depth: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth >= 0 and all(_is_shallow(each, depth - 1) for each in inner)


def _add_result(turn: LoggedTurn, text: str, message: _Message) -> None:
    """Ollama's results may have only the tool's name, or nothing but their order."""
    waiting = [call for call in turn.replies[-1].calls if call.result is None] if turn.replies else []
    by_id = [call for call in waiting if call.id and call.id == str(message.tool_call_id)]
    unnumbered = [call for call in waiting if not (call.id and message.tool_call_id)]
    by_name = [call for call in unnumbered if call.tool == (message.tool_name or message.name)]
    if answered := by_id or by_name or unnumbered:
        answered[0].result = text
    else:
        turn.flaw = turn.flaw or "it holds a result that answers no call"
