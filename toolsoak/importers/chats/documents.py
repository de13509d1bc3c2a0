"""The text of an imported agent file and of its scenarios."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from toolsoak.importers.chats.conversation import LoggedTurn, Unreadable
from toolsoak.importers.chats.expectation import Expectation
from toolsoak.importers.yaml_text import as_yaml
from toolsoak.matching.scalars import escape_placeholders
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.tree import MAX_BYTES
from toolsoak.text import excerpt

_SPARE_TURNS = 8
"""Another model may look more things up than the logged one did."""


@dataclass(frozen=True)
class AgentFile:
    name: str
    system_digest: str
    """Of the system prompt that it was imported with."""
    tools: list[dict[str, Any]]
    settings: dict[str, Any]


def agent_text(mark: str, system_file: str | None, tools: list[dict[str, Any]], settings: dict[str, Any]) -> bytes:
    comments = [mark, "`effect` and `read_only` are guessed from each tool's name. Any read-only call is allowed."]
    document: dict[str, Any] = {"system": {"file": system_file}} if system_file else {}
    document |= {"settings": settings} if settings else {}
    document |= {"allow": "read_only", "tools": _escaped(tools)}
    _validate({"name": "agent", "prompt": "Hello", "expect": {}, "tools": document["tools"], "settings": settings})
    return _text(comments, document)


def scenario_text(
    name: str, source: str, expectation: Expectation, agent: AgentFile, system: str | None, settings: dict[str, Any]
) -> bytes:
    """`system` is given where it is not the agent file's. `settings` are all that its request chose."""
    turn, expect = expectation.turn, expectation.expect
    kind = expectation.kind
    tags = [kind, "failed-write"] if any(call.failed for call in expectation.writes) else [kind]
    description = _escaped(excerpt(turn.prompt, 100))
    document: dict[str, Any] = {"name": name, "description": description, "tags": tags, "agent": agent.name}
    document |= {} if system is None else {"system": _escaped(system) or None}
    if history := list(_history(expectation.conversation.turns[: expectation.index])):
        document["history"] = history
    document |= {"prompt": _escaped(turn.prompt), "expect": _escaped(expect)}
    own = {
        key: value
        for key, value in (dict.fromkeys(agent.settings) | settings).items()
        if value != agent.settings.get(key)
    }
    if any(call.result is None for call in turn.calls):
        document |= {"first_reply_only": True} | ({"settings": own} if own else {})
    else:
        document["settings"] = own | {"max_turns": len(turn.calls) + _SPARE_TURNS}
        document |= {"tools": _escaped(tools)} if (tools := expectation.scripted_tools()) else {}
    scripted = {tool["name"]: tool for tool in document.get("tools", ())}
    whole = {key: value for key, value in document.items() if key != "agent"}
    _validate(whole | {"tools": [tool | scripted.get(tool["name"], {}) for tool in agent.tools]})
    guesses = [f"Guess: {guess}" for guess in dict.fromkeys(expectation.guesses)]
    return _text([f"From {source}. It expects what the old model did: check that this was right.", *guesses], document)


def _history(turns: Sequence[LoggedTurn]) -> Iterator[dict[str, Any]]:
    for turn in turns:
        if turn.prompt.strip():
            yield {"role": "user", "content": turn.prompt}
        for reply in turn.replies:
            calls = [call for call in reply.calls if call.result is not None]
            made = [{"function": {"name": call.tool, "arguments": call.arguments}} for call in calls]
            if said := {key: value for key, value in (("content", reply.text), ("tool_calls", made)) if value}:
                yield {"role": "assistant"} | said
            for call in calls:
                yield {"role": "tool", "content": call.result} | ({"error": True} if call.failed else {})


def _escaped(value: Any) -> Any:
    if isinstance(value, dict):
        return {_escaped(key): _escaped(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_escaped, value))
    return escape_placeholders(value) if isinstance(value, str) else value


def _validate(document: dict[str, Any]) -> None:
    try:
        Scenario.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "it"
        raise Unreadable(excerpt(f"{where} is not valid: {first['msg'].removeprefix('Value error, ')}", 200)) from None


def _text(comments: list[str], document: dict[str, Any]) -> bytes:
    text = "".join(f"# {excerpt(comment, 400)}\n" for comment in comments).encode() + as_yaml(document, readable=True)
    if len(text) > MAX_BYTES:
        raise Unreadable(f"its file would be over the limit of {MAX_BYTES:,} bytes")
    return text
