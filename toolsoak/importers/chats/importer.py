"""Conversations in, an agent file and scenarios out."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from toolsoak.errors import InputError, ToolsoakError, describe_bug
from toolsoak.importers.chats import open_webui
from toolsoak.importers.chats.backlog import Backlog, Waiting
from toolsoak.importers.chats.conversation import Conversation, Unreadable, read_conversation
from toolsoak.importers.chats.documents import AgentFile, scenario_text
from toolsoak.importers.chats.expectation import Expectation, declines
from toolsoak.importers.chats.folder import Folder, digest
from toolsoak.importers.chats.records import read_records
from toolsoak.importers.chats.tools import Effects, GuessedTools
from toolsoak.mistake import suggest
from toolsoak.scenario.model import Tool
from toolsoak.text import excerpt


@dataclass
class Written:
    scenarios: list[str] = field(default_factory=list)
    """The names of the new files."""
    kept: int = 0
    """Turns that had a file already."""
    problems: list[str] = field(default_factory=list)


@dataclass
class Summary:
    """Of everything so far."""

    conversations: int = 0
    scenarios: int = 0
    kept: int = 0
    duplicates: int = 0
    failed_writes: int = 0
    """Scenarios in which a write failed."""
    unchecked: dict[str, set[str]] = field(default_factory=dict)
    """By write, the required arguments of which any value passes in some scenario."""
    settings_left_out: set[str] = field(default_factory=set)
    agents: list[str] = field(default_factory=list)
    is_write: dict[str, bool] = field(default_factory=dict)
    guessed_schemas: bool = False


class Importer:
    """`writes` and `reads` name tools whose kind is not to be guessed. `tools` serve where the log offers none."""

    def __init__(
        self,
        out: Path,
        overwrite: bool = False,
        writes: Collection[str] = (),
        reads: Collection[str] = (),
        tools: Sequence[Tool] = (),
    ) -> None:
        self._folder = Folder(out, overwrite)
        marked_writes = {tool.name for tool in tools if tool.effect} - {*reads}
        self._effects = Effects({*writes, *marked_writes}, {*reads, *(tool.name for tool in tools if tool.read_only)})
        self._given = [tool.model_dump(include={"name", "description", "parameters"}) for tool in tools]
        self._guessed, self._backlog, self._summary = GuessedTools(), Backlog(), Summary()
        self._agents: dict[str, AgentFile] = {}
        self._corrected, self._tool_names = [*writes, *reads], set[str]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._backlog.close()

    def add_file(self, path: Path) -> Iterator[str]:
        """Gives each problem as it is met."""
        previous, count = 0, 0
        for record in read_records(path):
            previous, count = record.line, count + 1 if record.line == previous else 1
            source = f"{path}:{record.line}" + (f" (item {count})" if count > 1 else "")
            yield from [f"{source}: {record.problem}."] if record.problem else self.add(record.value, source)

    def add(self, record: Any, source: str) -> list[str]:
        """Take one conversation, or a longer version of an earlier one. Gives what had to be left out."""
        try:
            conversation = read_conversation(open_webui.as_request(record) if open_webui.is_chat(record) else record)
            conversation.tools = conversation.tools or self._given
            positions = list(_candidates(conversation))
            agent = digest(conversation.tools) if conversation.tools else ""
            self._backlog.add(conversation, agent, positions, source)
        except Unreadable as reason:
            return [f"{source}: {reason}."]
        except RecursionError:
            return [f"{source}: nested too deeply."]
        self._summary.conversations += 1
        self._summary.settings_left_out.update(conversation.settings_left_out)
        for call in () if agent else (call for turn in conversation.turns for call in turn.calls):
            self._guessed.learn(call)
            self._tool_names.add(call.tool)
        self._tool_names.update(tool["name"] for tool in conversation.tools)
        return [f"{source}: {problem}." for problem in dict.fromkeys(conversation.problems)]

    def check_folder(self) -> None:
        """Refuse a folder that cannot be written to, before there is anything to lose."""
        self._folder.check()

    def check_tool_names(self) -> None:
        """Refuse a name in `writes` or `reads` that no conversation has."""
        for name in self._corrected:
            if name not in self._tool_names:
                raise InputError(f"The log has no tool {excerpt(name)!r}. {suggest(name, sorted(self._tool_names))}")

    def write(self, finished_only: bool = False, sample: int | None = None, seed: int = 0) -> Written:
        """Write the turns that have no file yet. A finished one has its final answer.

        Without `finished_only` it also renews its own files whose conversation went on, for the later look-ups.
        """
        written = Written()
        for waiting in self._backlog.waiting(finished_only, None if sample is None else seed):
            if len(written.scenarios) + written.kept == sample:
                break
            if self._folder.keeps(waiting.key):
                written.kept += not waiting.seen
                self._summary.kept += not waiting.seen
                continue
            try:
                written.scenarios += self._write_scenario(waiting)
            except (Unreadable, RecursionError) as reason:
                written.problems.append(f"{waiting.source}: turn {waiting.position + 1} was left out: {reason}.")
            except ToolsoakError:
                raise
            except Exception as bug:  # or this turn would hold back all later ones, and a recording cannot be redone
                written.problems.append(f"{waiting.source}: {describe_bug(bug)}")
        return written

    def summary(self) -> Summary:
        self._summary.duplicates = self._backlog.duplicates
        self._summary.agents = [agent.name for agent in self._agents.values()]
        return self._summary

    def _write_scenario(self, waiting: Waiting) -> list[str]:
        turn = waiting.conversation.turns[waiting.position]
        unanswered = next((call for call in turn.calls if call.result is None), None)
        if unanswered and len(turn.replies) > 1:  # a first reply can be graded with no result
            raise Unreadable(f"its call to {excerpt(unanswered.tool, 40)} has no result")
        agent, system = self._agent(waiting.agent), waiting.conversation.system
        expectation = Expectation(waiting.conversation, waiting.position, {tool["name"]: tool for tool in agent.tools})
        calls = [*expectation.writes, *expectation.look_ups]
        if turn.calls and not calls:
            raise Unreadable(f"its call to {excerpt(turn.calls[0].tool, 40)} fits no tool on offer")
        if expectation.expect is None:
            return []
        about = "ask" if expectation.kind == "asks-first" else "decline"
        if expectation.expect["calls"]:
            about = re.sub(r"[^a-z0-9]+", "-", calls[0].tool.lower())[:50].strip("-")
        name, source = f"{about or 'call'}-{waiting.key}", f"{waiting.source}, turn {waiting.position + 1}"
        own_system = None if digest(system) == agent.system_digest else system
        renewed = self._folder.wrote(waiting.key)
        path = self._folder.write_scenario(
            waiting.key, name, scenario_text(name, source, expectation, agent, own_system, waiting.settings)
        )
        for tool, argument in expectation.unchecked:
            self._summary.unchecked.setdefault(tool, set()).add(argument)
        if renewed:
            return []
        self._summary.scenarios += 1
        self._summary.failed_writes += any(call.failed for call in expectation.writes)
        return [path.name]

    def _agent(self, key: str) -> AgentFile:
        guessed = [] if key else self._guessed.definitions()
        if (key_of_tools := key or digest(guessed)) not in self._agents:
            typical = self._backlog.typical(key)
            tools = [self._effects.as_agent_tool(tool) for tool in typical.tools or guessed]
            self._agents[key_of_tools] = self._folder.agent(key_of_tools, typical.system, tools, typical.settings)
            self._summary.is_write |= {tool["name"]: "effect" in tool for tool in tools}
            self._summary.guessed_schemas |= not key
        return self._agents[key_of_tools]


def _candidates(conversation: Conversation) -> Iterator[int]:
    """The turns with a call, those just before one, and refusals. It notes the problems of the others."""
    turns = conversation.turns
    if not any(turn.calls or turn.flaw for turn in turns) and not conversation.tools:
        conversation.problems.append("it has no tools and no calls, so there is nothing to test")
    for position, turn in enumerate(turns):
        if turn.flaw or (turn.calls and not turn.prompt.strip()):
            conversation.problems.append(f"turn {position + 1} was left out: {turn.flaw or 'the user said nothing'}")
        elif turn.prompt.strip() and (
            any(each.calls for each in turns[position : position + 2]) or (conversation.tools and declines(turn))
        ):
            yield position
