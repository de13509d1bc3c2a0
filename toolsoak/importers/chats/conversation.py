"""One logged conversation, as turns: what the user said, and the replies and calls that followed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from toolsoak.text import excerpt
from toolsoak.tool_kind import is_write
from toolsoak.tool_result import ResultStatus, result_status
from toolsoak.transcript import Call
from toolsoak.wire.model import Message, answered_call
from toolsoak.wire.values import storable

_MAX_ARGUMENT_DEPTH = 11
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_MEDIA = re.compile("image|audio|file|video|document")
_REMINDER = re.compile(r"\s*<(system-reminder|environment_details)>.*</\1>\s*", re.DOTALL)
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


@dataclass
class LoggedCall:
    tool: str
    arguments: dict[str, Any]
    id: str | None = None
    result: str | None = None
    marked_as_error: bool = False
    rejected: bool = False
    """The user did not let it run."""

    @property
    def failed(self) -> bool:
        if self.marked_as_error:
            return True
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
    final_tools: list[str] = field(default_factory=list)
    """Those that its framework takes a call to as the answer."""


def read_turns(messages: Iterable[Message], problems: list[str]) -> list[LoggedTurn]:
    """Anything that is not understood is its turn's flaw, since a test from the rest could be wrong."""
    turns: list[LoggedTurn] = []
    waiting: dict[int, Call] = {}
    made: list[LoggedCall] = []
    answered: LoggedCall | None = None
    for message in messages:
        text = whole_characters(message.text)
        if answered and (message.role == "system" or (message.role == "user" and _REMINDER.fullmatch(text))):
            problems.append("a remark of the agent's own after a result was left out")
            continue
        if message.role == "system":
            problems.append("a system message in the middle of it was left out")
            continue
        if message.role == "user" or not turns:
            attached = "\n[attachment left out]" if message.other_parts else ""
            turns.append(LoggedTurn("" if message.role != "user" else (text + attached).strip() if attached else text))
            waiting = {}
        turn, answered = turns[-1], None
        turn.flaw = turn.flaw or _flaw_of(message)
        if message.role == "assistant":
            calls = [call for call in message.calls if _is_readable(call)]
            logged = [LoggedCall(whole_characters(c.name), whole_characters(c.arguments), c.id) for c in calls]
            if (text := _THINKING.sub("", text).strip()) or calls:
                turn.replies.append(LoggedReply(text, logged))
                # A result without an id belongs to the last reply.
                earlier = {at: call for at, call in waiting.items() if call.id}
                waiting = dict(enumerate(calls, len(made))) | earlier
                made += logged
        elif message.role == "tool" and (at := answered_call(waiting, message)) is not None:
            del waiting[at]
            answered = made[at]
            answered.result, answered.marked_as_error, answered.rejected = text, bool(message.error), message.rejected
        elif message.role == "tool":
            turn.flaw = turn.flaw or "it holds a result that answers no call"
    return turns


def _flaw_of(message: Message) -> str | None:
    if message.role == "unknown":
        return f"it holds {message.text}"
    for part in message.other_parts:
        if _MEDIA.search(part["type"]):
            return "it holds an image, a sound or a file"
        return f"it holds a block of the type {excerpt(part['type'], 40)!r}"
    for call in message.calls:
        if not call.name:
            return "it holds a call that cannot be read"
        if not _is_readable(call):
            return f"the arguments of a call to {excerpt(call.name, 40)} cannot be read"
    return None


def _is_readable(call: Call) -> bool:
    return bool(call.name) and call.arguments is not None and storable(call.arguments, _MAX_ARGUMENT_DEPTH)


def whole_characters(value: Any) -> Any:
    """Without halves of a character, which a logger leaves where it cuts an emoji, and which no file can hold."""
    if isinstance(value, str):
        return value if value.isascii() else _HALF_A_CHARACTER.sub("\ufffd", value)
    if isinstance(value, dict):
        return {whole_characters(key): whole_characters(each) for key, each in value.items()}
    return list(map(whole_characters, value)) if isinstance(value, list) else value
