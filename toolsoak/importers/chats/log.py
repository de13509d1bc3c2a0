"""The conversations of a log: from files, folders or single records, in any format that `formats/` reads."""

import re
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from toolsoak.errors import InputError
from toolsoak.importers.chats import records
from toolsoak.importers.chats.conversation import Conversation, read_turns, whole_characters
from toolsoak.importers.chats.formats.agent_texts import plain_messages
from toolsoak.importers.chats.formats.logged import LoggedRequest
from toolsoak.importers.chats.formats.recognize import is_message, read_record
from toolsoak.importers.chats.request_settings import read_settings
from toolsoak.text import excerpt
from toolsoak.transcript import Offer
from toolsoak.wire.model import Message, Unreadable
from toolsoak.wire.values import dig

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_RESPONSES_KEPT = 1_000
_FINAL_TOOL = re.compile(r"final_answer|final_result(_\w+)?|attempt_completion")  # smolagents, pydantic-ai, Cline

Found = tuple[str, Conversation | str]
"""Where it is in the log, and a conversation or why there is none."""


class Log:
    """`tools` and `system` serve where a format holds none."""

    def __init__(self, tools: Sequence[dict[str, Any]] = (), system: str = "") -> None:
        self._tools, self._system = list(tools), system
        self._responses: OrderedDict[str, list[Message]] = OrderedDict()

    def read_path(self, path: Path) -> Iterator[Found]:
        """A folder is all the JSON files in it and below it."""
        if not path.is_dir():
            yield from self._read_file(path)
            return
        files = sorted(file for file in path.rglob("*") if file.is_file() and not file.name.startswith("."))
        for file in files:
            try:
                if file.suffix.lower() in _SUFFIXES:
                    yield from self._read_file(file)
                else:
                    yield str(file), "not read, since its name does not end in .json or .jsonl"
            except InputError as error:
                yield str(file), str(error).removeprefix(str(file)).strip(":. ")

    def _read_file(self, path: Path) -> Iterator[Found]:
        previous, number, found = 0, 0, False
        for record in _conversations(records.read_records(path)):
            previous, number = record.line, number + 1 if record.line == previous else 1
            source = f"{path}:{record.line}" + (f" (item {number})" if number > 1 else "")
            for each in [record.problem] if record.problem else self.read(record.value):
                found = True
                yield source, each
        if not found:
            yield str(path), "it holds no conversation"

    def read(self, record: Any) -> list[Conversation | str]:
        try:
            return [self._conversation(logged) for logged in read_record(record)]
        except Unreadable as reason:
            return [str(reason)]
        except RecursionError:
            return ["nested too deeply"]

    def _conversation(self, logged: LoggedRequest) -> Conversation:
        request, problems = logged.request, logged.problems
        turns = read_turns(plain_messages(self._all_messages(logged), problems), problems)
        tools = whole_characters([*map(_definition, request.tools)]) or self._tools
        settings, left_out = read_settings(request.options)
        for hosted in request.options.get("tools", ()):
            name = excerpt(dig(hosted, str, "name") or str(hosted.get("type")), 40)
            problems.append(f"its tool {name} is no function, so a test does not offer it")
        if logged.written_by and not tools:
            problems.append(f"this {logged.written_by} log has no tools. Give them with --tools")
        names = {tool["name"] for tool in tools} | {call.tool for turn in turns for call in turn.calls}
        final = (logged.final_tools & names) | {*filter(_FINAL_TOOL.fullmatch, names)}
        if settings.get("tool_choice") == "none" and any(turn.calls for turn in turns):
            del settings["tool_choice"]  # the agent forbade further calls to get an answer at last
        system = whole_characters(self._system_of(logged))
        return Conversation(system, tools, whole_characters(settings), left_out, turns, problems, sorted(final))

    def _all_messages(self, logged: LoggedRequest) -> list[Message]:
        """A request to the Responses API may hold only what is new since the response that it names."""
        messages, options = logged.request.messages, logged.request.options
        if earlier := dig(options, str, "previous_response_id"):
            if earlier not in self._responses:
                raise Unreadable("it goes on from a response that the log does not hold")
            messages = self._responses[earlier] + messages
        elif logged.reply_id and options.get("conversation"):
            raise Unreadable("the server holds its earlier messages, under `conversation`")
        if logged.reply_id:
            self._responses[logged.reply_id] = messages
            if len(self._responses) > _RESPONSES_KEPT:
                self._responses.popitem(last=False)
        return messages

    def _system_of(self, logged: LoggedRequest) -> str:
        own = logged.request.system or ""
        if own and not logged.lacks_start_of_system:
            return own
        if logged.written_by and not self._system:
            lacks = "lacks the model's own" if logged.lacks_start_of_system else "has no"
            logged.problems.append(f"this {logged.written_by} log {lacks} system prompt. Give it with --system")
        return "\n".join(filter(None, (self._system, own)))


def cause_of(problem: str) -> str:
    """The same for one problem in different lines and turns. A problem starts with its place in the log."""
    return re.sub(r"\bturn \d+", "turn", problem.partition(": ")[2])


def counted(problems: Iterable[str]) -> list[str]:
    """Each once, with its first place and a count."""
    found: dict[str, tuple[str, int]] = {}
    for problem in problems:
        first, times = found.get(cause := cause_of(problem), (problem, 0))
        found[cause] = first, times + 1
    return [first if times == 1 else f"{first} ({times:,} times)" for first, times in found.values()]


def _definition(tool: Offer) -> dict[str, Any]:
    fields = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {key: value for key, value in fields.items() if value}


def _conversations(read: Iterator[records.Record]) -> Iterator[records.Record]:
    """Records that are single messages become one list. A broken one among them stays in it, as None."""
    run: list[records.Record] = []
    length = 0
    for record in read:
        if is_message(record.value) or (run and (record.problem or _is_beside_messages(record.value))):
            length += record.length
            run += [record] if length <= records.MAX_CHARACTERS or not run else []
            yield from [record] if record.problem else []
            continue
        yield from _as_one(run, length)
        run, length = [], 0
        yield record
    yield from _as_one(run, length)


def _is_beside_messages(value: Any) -> bool:
    """Sessions hold entries of ever new types between their messages."""
    return isinstance(value, dict) and "type" in value and not {"messages", "request", "input"} & value.keys()


def _as_one(run: list[records.Record], length: int) -> list[records.Record]:
    if length > records.MAX_CHARACTERS:
        return [records.Record(run[0].line, problem=records.too_long())]
    return [records.Record(run[0].line, [record.value for record in run])] if run else []
