"""A scenario's `history`: the messages before its prompt, in OpenAI's form. Their text is literal.

These models are the file's strict schema, and a part of the scenario's hash. What they mean is `wire.model.Message`.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from toolsoak.matching.scalars import as_result, as_text, plain
from toolsoak.mistake import Mistake
from toolsoak.scenario.part import Name, Part
from toolsoak.text import excerpt
from toolsoak.tool_result import ResultStatus, result_status
from toolsoak.transcript import Call, Prompt, Reply, ToolResult, Turn
from toolsoak.wire.model import Message, answered_call

# What logs hold beside a message, and no model is sent again.
_NOT_SENT = frozenset({"annotations", "index", "name", "reasoning", "reasoning_content", "thinking", "tool_name"})


def _without_noise(entry: Any) -> Any:
    if not isinstance(entry, dict):
        return entry
    return {key: value for key, value in entry.items() if value is not None and key not in _NOT_SENT}


class PastFunction(Part):
    name: Name
    arguments: dict[str, Any] = Field(default={})
    """A mapping, or a JSON object as text."""

    @model_validator(mode="before")
    @classmethod
    def _without_index(cls, function: Any) -> Any:
        return (
            {key: value for key, value in function.items() if key != "index"}
            if isinstance(function, dict)
            else function
        )

    @field_validator("arguments", mode="before", json_schema_input_type=dict[str, Any] | str | None)
    @classmethod
    def _read_arguments(cls, arguments: Any) -> Any:
        try:
            return plain(json.loads(arguments) if arguments and isinstance(arguments, str) else arguments or {})
        except (ValueError, RecursionError):
            raise Mistake(f"these arguments are not JSON: {excerpt(str(arguments), 60)}") from None


class PastCall(Part):
    id: str | None = None
    type: Literal["function"] = "function"
    function: PastFunction

    _read = model_validator(mode="before")(staticmethod(_without_noise))


class PastMessage(Part):
    role: Literal["user", "assistant", "tool"]
    content: str = ""
    tool_calls: list[PastCall] = Field(default=[])
    tool_call_id: str | None = None
    """The call that this result answers. If left out, the first one that has no result yet."""
    error: bool | None = None
    """The call failed, so it supports no claim. If left out, that holds where the result reads as an error."""

    @model_validator(mode="before")
    @classmethod
    def _read(cls, message: Any) -> Any:
        if isinstance(message, dict) and message.get("role") in ("system", "developer"):
            raise Mistake("history takes no system message. Move its text to `system`.", ("role",))
        if isinstance(message, dict) and isinstance(content := message.get("content"), dict | list):
            message = message | {"content": _as_one_text(content, message.get("role") == "tool")}
        return _without_noise(message)

    @model_validator(mode="after")
    def _fits_its_role(self) -> Self:
        for key, role in (("tool_calls", "assistant"), ("tool_call_id", "tool"), ("error", "tool")):
            if getattr(self, key) and self.role != role:
                raise Mistake(f"only a message with the role {role} can have {key}.", (key,))
        if self.role != "tool" and not (self.content.strip() or self.tool_calls):
            raise Mistake("this message is empty. Give it content, or remove it.")
        return self

    def read(self) -> Message:
        made = [Call(name=one.function.name, arguments=one.function.arguments, id=one.id) for one in self.tool_calls]
        return Message(self.role, self.content, tuple(made), call_id=self.tool_call_id, error=self.error)


def _as_one_text(content: Any, is_result: bool) -> str:
    parts = content if isinstance(content, list) else []
    if parts and all(isinstance(part, dict) and part.get("type") == "text" and "text" in part for part in parts):
        return "\n".join(str(part["text"]) for part in parts)
    if not is_result:
        raise Mistake("a message can hold only text, and no image, sound or file.", ("content",))
    return as_text(as_result(content))


def given_messages(history: Sequence[PastMessage]) -> Iterator[Prompt | Turn]:
    """As a transcript holds them. The calls' ids were another server's, so they stay behind."""
    messages = [message.read() for message in history]
    for index, message in enumerate(messages):
        if message.role == "user":
            yield Prompt(text=message.text, author="log")
        elif message.role == "assistant":
            calls = [Call(name=call.name, arguments=call.arguments) for call in message.calls]
            reply = Reply(text=message.text, calls=calls, end="stop")
            yield Turn(user_turn=-1, author="log", reply=reply, results=_results(messages, index))
        elif index == 0 or messages[index - 1].role == "user":
            raise Mistake("this result follows no call.", (index,))


def _results(messages: Sequence[Message], start: int) -> list[ToolResult]:
    """Those of one message's calls, in the calls' order."""
    waiting, results = dict(enumerate(messages[start].calls)), {}
    for index in range(start + 1, len(messages)):
        if (message := messages[index]).role != "tool":
            break
        if (at := answered_call(waiting, message)) is None:
            raise Mistake("no call is waiting for this result. Check its tool_call_id.", (index,))
        del waiting[at]
        failed = message.error
        if failed is None:
            failed = result_status(message.text, write=False) is ResultStatus.FAILED
        results[at] = ToolResult(content=message.text, error=failed)
    for at, call in waiting.items():
        fix = "Add a message with the role tool after it."
        raise Mistake(f"this call to {excerpt(call.name)} has no result. {fix}", (start, "tool_calls", at))
    return [results[at] for at in sorted(results)]


def _paired(history: list[PastMessage]) -> list[PastMessage]:
    list(given_messages(history))
    return history


History = Annotated[list[PastMessage], AfterValidator(_paired)]
