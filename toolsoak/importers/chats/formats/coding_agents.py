"""The sessions of Claude Code, Cline, pi and OpenClaw, and OpenCode. None holds its system prompt or its tools."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from toolsoak.importers.chats.formats.logged import LoggedRequest, branch, unknown_part
from toolsoak.wire.anthropic import read_blocks
from toolsoak.wire.content import joined, read_call, read_id, read_message, request_of, unknown
from toolsoak.wire.model import Message
from toolsoak.wire.values import dig, entries

_INTERRUPTED = unknown("a reply that was interrupted")
_CLINES_CONTEXT = re.compile(r"<environment_details>.*?</environment_details>", re.DOTALL)
_CLINES_WRAPPER = re.compile(r"\A<(task|user_message)>\s*(.*?)\s*</\1>", re.DOTALL)
_CLINES_RESULT = re.compile(r"\[([\w-]+)(?: [^\n]*)?\] Result:\n?")
_CLINES_FEEDBACK = re.compile(r"The user has provided feedback on the results\..*?<feedback>(.*)</feedback>", re.DOTALL)
_REJECTED = ("The user doesn't want to proceed", "The user denied this operation", "The user rejected permission")
"""How Claude Code, Cline and OpenCode begin the result of a call that the user did not allow."""
_PIS_BOOKKEEPING = ("session", "model_change", "thinking_level_change", "label", "session_info", "custom")
_OPENCODES_BOOKKEEPING = ("step-start", "step-finish", "reasoning", "snapshot", "patch", "retry", "agent")


def is_claude_code(item: dict[str, Any]) -> bool:
    return "type" in item and bool({"parentUuid", "leafUuid", "sessionId", "snapshot"} & item.keys())


def read_claude_code(items: list[Any]) -> Iterator[LoggedRequest]:
    """Each tree of entries is a conversation: the session, a subagent's, or what follows a compaction."""
    by_id = {item["uuid"]: item for item in items if dig(item, str, "uuid")}
    trees: dict[str, list[dict[str, Any]]] = {}
    roots: dict[str | None, str] = {}
    for name, entry in by_id.items():
        roots[name] = roots.get(entry.get("parentUuid"), name)
        said = entry.get("type") in ("user", "assistant") and dig(entry, str, "message", "model") != "<synthetic>"
        if said or (_is_queued(entry) and roots[name] in trees):
            trees.setdefault(roots[name], []).append(entry)
    for tree in trees.values():
        shown = {entry["uuid"] for entry in branch(by_id, tree[-1]["uuid"], "parentUuid")}
        # Each block of a reply is an entry, and the results of parallel calls branch off from theirs.
        replies = {dig(entry, str, "message", "id") for entry in tree if entry["uuid"] in shown} - {None}
        blocks = {entry["uuid"] for entry in tree if dig(entry, str, "message", "id") in replies}
        kept = [each for each in tree if each["uuid"] in shown or each["uuid"] in blocks or _answers(each, blocks)]
        yield LoggedRequest(request_of(joined(_from_claude_code(kept))), "Claude Code")


def _is_queued(entry: dict[str, Any]) -> bool:
    """What the user typed while the agent was at work. The rest of the turn may be for that."""
    return dig(entry, str, "attachment", "type") == "queued_command"


def _answers(entry: dict[str, Any], blocks: set[str]) -> bool:
    results = (block for block in entries(entry, "message", "content") if block.get("type") == "tool_result")
    return entry.get("parentUuid") in blocks and any(results)


def _from_claude_code(kept: list[dict[str, Any]]) -> Iterator[Message]:
    after_result = False
    for entry in kept:
        if _is_queued(entry):
            yield from [unknown("a message that came while the agent was at work")] if after_result else []
            continue
        for message in read_blocks(entry.get("message")):
            if message.role == "user" and message.text.startswith("[Request interrupted by user"):
                yield _INTERRUPTED
            elif message.error and message.text.startswith(_REJECTED):
                yield replace(message, rejected=True)
            elif after_result and entry.get("isMeta"):  # such as a skill's text, which is no new turn
                yield replace(message, role="system")
            else:
                yield message
            after_result = message.role == "tool" or (after_result and message.role == "user")


def is_cline(item: dict[str, Any]) -> bool:
    texts = (dig(block, str, "text") or "" for block in entries(item, "content"))
    return item.get("role") == "user" and any(text.startswith("<environment_details>") for text in texts)


def read_cline(items: list[Any]) -> Iterator[LoggedRequest]:
    messages: list[Message] = []
    for message in (message for item in items for message in read_blocks(item)):
        if message.role == "assistant":
            messages.append(message)
        elif text := _CLINES_CONTEXT.sub("", message.text).strip():
            messages += [each for one in _from_cline(replace(message, text=text), messages) for each in _as_meant(one)]
        elif message.role != "user" or message.other_parts:
            messages.append(message)
    problems = ["Cline's <environment_details> are left out of its messages"]
    yield LoggedRequest(request_of(messages), "Cline", problems, {"attempt_completion"})


def _from_cline(message: Message, before: list[Message]) -> list[Message]:
    """A result may be the user's text, under a line that names its tool."""
    first, *results = _CLINES_RESULT.split(message.text)
    if message.role == "tool":
        return [replace(message, text=results[1] if len(results) == 2 and not first else message.text)]
    if first or not results:
        return [replace(message, text=_CLINES_WRAPPER.sub(r"\2", message.text))]
    if not (before and before[-1].calls):
        return [unknown("a call in Cline's XML, which no server reads as a call")]
    return [Message("tool", text.strip(), tool=tool) for tool, text in zip(results[::2], results[1::2], strict=True)]


def _as_meant(message: Message) -> list[Message]:
    """Cline puts the user's next request into a result, and its own reminders into the user's messages."""
    if message.role == "tool" and (feedback := _CLINES_FEEDBACK.match(message.text)):
        return [replace(message, text=""), Message("user", feedback[1].strip())]
    if message.role == "user" and message.text.startswith("[ERROR] You did not use a tool"):
        return [unknown("an answer that the agent did not accept")]
    return [replace(message, rejected=message.role == "tool" and message.text.startswith(_REJECTED))]


def is_pi(item: dict[str, Any]) -> bool:
    return "type" in item and "timestamp" in item and ("parentId" in item or item["type"] == "session")


def read_pi(items: list[Any]) -> Iterator[LoggedRequest]:
    starts = [at for at, item in enumerate(items) if at == 0 or dig(item, str, "type") == "session"]
    for start, end in zip(starts, [*starts[1:], len(items)], strict=True):
        session = [item for item in items[start:end] if isinstance(item, dict)]
        if "parentId" in session[-1]:
            session = branch({entry.get("id"): entry for entry in session}, session[-1].get("id"), "parentId")
        said = (entry for entry in session if entry.get("type") not in (*_PIS_BOOKKEEPING, "compaction"))
        logged = LoggedRequest(request_of(message for entry in said for message in _from_pi(entry)), "pi")
        if any(entry.get("type") == "compaction" for entry in session):
            logged.problems.append("pi shortened its history to a summary, and the tests hold all of it")
        yield logged


def _from_pi(entry: dict[str, Any]) -> Iterator[Message]:
    said = dig(entry, dict, "message")
    if said is None:
        yield unknown_part(entry.get("type"))
    elif said.get("role") == "toolResult":
        call_id, tool = read_id(said.get("toolCallId")), dig(said, str, "toolName")
        yield read_message("tool", said.get("content"), call_id=call_id, tool=tool, error=dig(said, bool, "isError"))
    elif said.get("stopReason") == "aborted":
        yield _INTERRUPTED
    elif said.get("stopReason") != "error":  # a failed request, which was sent again
        made = [block for block in entries(said, "content") if block.get("type") == "toolCall"]
        calls = tuple(read_call(call.get("name"), call.get("arguments"), call.get("id")) for call in made)
        content = [block for block in said["content"] if block not in made] if made else said.get("content")
        yield read_message(said.get("role"), content, calls=calls)


def is_opencode(item: dict[str, Any]) -> bool:
    return "info" in item and "parts" in item


def read_opencode(items: list[Any]) -> Iterator[LoggedRequest]:
    yield LoggedRequest(request_of(message for item in items for message in _from_opencode(item)), "OpenCode")


def _from_opencode(item: dict[str, Any]) -> Iterator[Message]:
    """A message holds each call together with its result, and may hold several steps."""
    steps: list[list[dict[str, Any]]] = [[]]
    for part in item["parts"]:
        if part["type"] == "step-start":
            steps.append([])
        elif part["type"] not in _OPENCODES_BOOKKEEPING and not part.get("ignored"):
            steps[-1].append(part)
    for step in filter(None, steps):
        made = [part for part in step if part["type"] == "tool"]
        calls = tuple(read_call(part["tool"], part["state"].get("input"), part.get("callID")) for part in made)
        yield read_message(item["info"]["role"], [part for part in step if part["type"] != "tool"], calls=calls)
        for call, state in zip(calls, (part["state"] for part in made), strict=True):
            if (failed := state.get("status") == "error") or "output" in state:
                result = state.get("error" if failed else "output")
                rejected = failed and str(result).removeprefix("Error: ").startswith(_REJECTED)
                yield read_message("tool", result, call_id=call.id, tool=call.name, error=failed, rejected=rejected)
    if item["info"].get("error"):
        yield _INTERRUPTED
