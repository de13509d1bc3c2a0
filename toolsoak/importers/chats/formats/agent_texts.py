"""What some frameworks send to the model as plain text, although it is a call, a result or their own remark."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from toolsoak.wire import openai
from toolsoak.wire.content import unknown
from toolsoak.wire.model import Message

SENDS_TEXT = "the agent sends past calls and results as text, and a test sends them as calls and results"

_SMOLAGENTS_CALLS = "Calling tools:\n"
_SMOLAGENTS_RESULT = re.compile(r"(?:(Observation):|(?:Call id: .*\n)?Error:)\n")
_SMOLAGENTS_TASK = "New task:\n"
_PYDANTIC_AI_RETRY = "Fix the errors and try again."


def plain_messages(messages: list[Message], problems: list[str]) -> Iterator[Message]:
    last = Message("user")
    for message in messages:
        text = message.text
        if message.role == "assistant" and _SMOLAGENTS_CALLS in text and not message.calls:
            if (message := _with_calls(message)).calls and SENDS_TEXT not in problems:
                problems.append(SENDS_TEXT)
            yield message
        elif message.role == "user" and last.calls and (start := _SMOLAGENTS_RESULT.match(text)):
            result, more, task = text[start.end() :].partition(f"\n{_SMOLAGENTS_TASK}")
            yield from _results(result, len(last.calls), failed=not start[1])
            yield from [Message("user", _SMOLAGENTS_TASK + task)] if more else []
        elif message.role == "user" and last.role == "assistant" and text.endswith(_PYDANTIC_AI_RETRY):
            yield unknown("an answer that the agent did not accept")
        else:
            yield message
        last = message


def _with_calls(message: Message) -> Message:
    text, _, listed = message.text.rpartition(_SMOLAGENTS_CALLS)
    try:
        calls = openai.read_messages([{"role": "assistant", "tool_calls": ast.literal_eval(listed)}])[0].calls
    except (ValueError, SyntaxError, TypeError, MemoryError):
        return message
    return replace(message, text=text.strip(), calls=calls)


def _results(text: str, calls: int, failed: bool) -> list[Message]:
    """The results of one reply's calls come as one text, with a line break between them."""
    results = [text] * calls if failed or calls == 1 else text.split("\n")
    if len(results) != calls:
        return [unknown("the results of several calls in one text")]
    return [Message("tool", result, error=failed) for result in results]
