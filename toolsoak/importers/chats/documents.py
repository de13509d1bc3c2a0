"""The text of an imported agent file and of its scenarios."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from toolsoak.importers.chats.conversation import LoggedReply, LoggedTurn
from toolsoak.importers.chats.runs import LoggedRun, Tools
from toolsoak.importers.yaml_text import as_yaml
from toolsoak.matching.scalars import escape_placeholders
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.tree import MAX_BYTES
from toolsoak.text import excerpt
from toolsoak.wire.model import Unreadable

_LONGEST_NAME = 48
_MOST_TOOL_TAGS = 6
_NOT_REVIEWED = "If what the served model did was right, delete `reviewed: false`, or say so in `toolsoak review`."
_COURTESY = re.compile(r"^(?:(?:hi|hello|hey|there|please|can you|could you|would you)\b\W*)+")


@dataclass(frozen=True)
class Agent:
    """An agent file, as it is on disk."""

    name: str
    world: str
    system_digest: str
    """Of the system prompt that it was imported with."""
    tools: Tools
    settings: dict[str, Any]


def agent_text(mark: str, files: dict[str, str], tools: Tools, settings: dict[str, Any]) -> bytes:
    """`files` holds the names of its system prompt's and its world's."""
    comments = [mark, "`effect`, `read_only` and `final` are guessed from each tool's name, description and results."]
    document: dict[str, Any] = {key: {"file": name} for key, name in files.items()}
    document |= {"settings": settings} if settings else {}
    document["tools"] = _escaped(list(tools.values()))
    try:
        Scenario.model_validate(
            {"name": "a", "prompt": "a", "expect": {}, "tools": document["tools"], "settings": settings}
        )
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "it"
        raise Unreadable(excerpt(f"{where} is not valid: {first['msg'].removeprefix('Value error, ')}", 200)) from None
    return _text(comments, document)


def name_of(run: LoggedRun, follows: bool) -> str:
    """The request's first words. A reply such as "yes" says little, so one that `follows` also names its tool."""
    name = _slug(_COURTESY.sub("", run.turn.prompt[:300].casefold())) or _slug(run.turn.prompt[:300]) or "request"
    if run.kind == "step" and len(run.turn.replies) > 1:
        return f"{name}-step-{run.start + 1}"
    calls = run.writes or run.calls
    return f"{name}-{_slug(calls[0].tool)}".rstrip("-") if follows and calls and name.count("-") < 2 else name


def _slug(text: str) -> str:
    words = re.findall(r"[^\W_]+", re.sub(r"['’]", "", text.casefold()))
    whole = "-".join(words)
    return (
        whole if len(whole) <= _LONGEST_NAME else whole[: _LONGEST_NAME + 1].rpartition("-")[0] or whole[:_LONGEST_NAME]
    )


def scenario_text(
    name: str, source: str, runs: Sequence[LoggedRun], weight: int, given: dict[str, Any], reviewed: bool = True
) -> bytes:
    """`given` holds the keys that say where it begins: its agent, system prompt, history and the like."""
    first = runs[0]
    tools = list(dict.fromkeys(call.tool for call in (*first.writes, *first.calls)))[:_MOST_TOOL_TAGS]
    failed = ["failed-write"] if any(call.failed for call in first.writes) else []
    document: dict[str, Any] = {"name": name, "description": _escaped(excerpt(first.turn.prompt, 100))}
    document |= {"weight": weight} if weight > 1 else {}
    document |= {"tags": _escaped([first.kind, *failed, *tools]), **given}
    if isinstance(given.get("system"), str):
        document["system"] = _escaped(given["system"])
    so_far = {"so_far": document.pop("so_far")} if "so_far" in document else {}
    document |= {"prompt": _escaped(first.turn.prompt), **so_far}
    document |= {"first_reply_only": True} if first.one_reply else {}
    document["expect"] = {"like": [run.as_reference() | ({} if reviewed else {"reviewed": False}) for run in runs]}
    advice = "It takes what the logged model did as right: check that it was." if reviewed else _NOT_REVIEWED
    return _text([f"From {source}. {advice}"], document)


def messages_of(turns: Sequence[LoggedTurn]) -> tuple[list[dict[str, Any]], list[list[int]]]:
    """In OpenAI's form, with how many of them come before each turn, and before each of its replies."""
    messages: list[dict[str, Any]] = []
    starts = []
    for turn in turns:
        starts.append([len(messages)])
        if turn.prompt.strip():
            messages.append({"role": "user", "content": turn.prompt})
        for reply in turn.replies:
            starts[-1].append(len(messages))
            messages += _reply_messages(reply)
    return messages, starts


def _reply_messages(reply: LoggedReply) -> list[dict[str, Any]]:
    calls = [call for call in reply.calls if call.result is not None]
    made = [{"function": {"name": call.tool, "arguments": call.arguments}} for call in calls]
    said = {key: value for key, value in (("content", reply.text.strip()), ("tool_calls", made)) if value}
    results = [
        {"role": "tool", "content": call.result} | ({"error": True} if call.failed or call.rejected else {})
        for call in calls
    ]
    return [{"role": "assistant"} | said, *results] if said else []


def _escaped(value: Any) -> Any:
    if isinstance(value, dict):
        return {_escaped(key): _escaped(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_escaped, value))
    return escape_placeholders(value) if isinstance(value, str) else value


def _text(comments: list[str], document: dict[str, Any]) -> bytes:
    text = "".join(f"# {excerpt(comment, 400)}\n" for comment in comments).encode() + as_yaml(document, readable=True)
    if len(text) > MAX_BYTES - 200:  # the folder adds a line
        raise Unreadable(f"its file would be over the limit of {MAX_BYTES:,} bytes")
    return text
