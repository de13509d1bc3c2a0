"""Conversations in, an agent file and scenarios out."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from toolsoak.errors import InputError, ToolsoakError, describe_bug
from toolsoak.importers.chats.backlog import Backlog, Entry
from toolsoak.importers.chats.conversation import Conversation
from toolsoak.importers.chats.documents import Agent, messages_of, name_of, scenario_text
from toolsoak.importers.chats.folder import FIRST_REPLY, Folder
from toolsoak.importers.chats.log import Log
from toolsoak.importers.chats.runs import LoggedRun, Test, as_run_call, digest, is_finished, runs_in
from toolsoak.importers.chats.tools import GuessedTools, ToolKinds
from toolsoak.mistake import suggest
from toolsoak.progress import tracked, working
from toolsoak.scenario.model import Tool
from toolsoak.text import excerpt
from toolsoak.wire.model import Unreadable

_MOST_REFERENCES = 10
_MOST_COMPARED = 10
"""A run that repeats no earlier one is compared with this many of its request's latest tests."""
_LONGEST_INLINE = 1_000
"""Characters. A longer history or system prompt goes into a file that scenarios share."""


@dataclass
class Written:
    scenarios: list[str] = field(default_factory=list)
    """The names of the new files."""
    problems: list[str] = field(default_factory=list)


@dataclass
class Summary:
    """Of everything so far."""

    conversations: int = 0
    requests: int = 0
    scenarios: int = 0
    kept: int = 0
    """Tests that had a file already."""
    turns: int = 0
    """Those in which the user said something and the model replied."""
    tested_turns: int = 0
    unread: int = 0
    """Records that were refused whole, so that their turns are not counted."""
    without_tools: int = 0
    """Records with no tools and no calls. Their turns are not counted either."""
    repeats: int = 0
    """Runs that became part of an earlier one's test."""
    kinds: Counter[str] = field(default_factory=Counter)
    """Of the new scenarios."""
    failed_writes: int = 0
    """Scenarios in which a write failed."""
    settings_left_out: set[str] = field(default_factory=set)
    agents: list[str] = field(default_factory=list)
    is_write: dict[str, bool] = field(default_factory=dict)
    final_tools: set[str] = field(default_factory=set)
    guessed_schemas: bool = False
    reviewed: bool = True


class Importer:
    """`writes` and `reads` name tools whose kind is not to be guessed. `tools` and `system` are for `Log`.

    Without `reviewed`, the logged model is itself under test, so what it did is marked as not known to be right.
    """

    def __init__(
        self,
        out: Path,
        overwrite: bool = False,
        writes: Collection[str] = (),
        reads: Collection[str] = (),
        tools: Sequence[Tool] = (),
        system: str = "",
        reviewed: bool = True,
    ) -> None:
        self._folder, self._backlog, self._summary = Folder(out, overwrite), Backlog(), Summary(reviewed=reviewed)
        self._kinds, self._guessed = ToolKinds(writes, reads, tools), GuessedTools()
        self._log = Log([tool.model_dump(include={"name", "description", "parameters"}) for tool in tools], system)
        self._offered: dict[str, list[dict[str, Any]]] = {}
        self._agents: dict[str, Agent] = {}
        self._corrected, self._tool_names = [*writes, *reads], set[str]()
        self._tests: defaultdict[str, dict[str, Test]] = defaultdict(dict)
        """By request, and then by each behaviour that has joined it."""
        self._unwritten: dict[int, Test] = {}
        self._left_out: dict[int, Test] = {}
        self._load = lru_cache(maxsize=32)(self._backlog.load)
        self._messages = lru_cache(maxsize=1)(lambda number: messages_of(self._load(number).turns))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._backlog.close()

    def add_file(self, path: Path) -> Iterator[str]:
        """Or a folder. Gives each problem as it is met."""
        with working(f"Reading {excerpt(path.name, 40)}") as task:
            for source, found in self._log.read_path(path):
                yield from self._add(found, source)
                task.done += 1

    def add(self, record: Any, source: str) -> list[str]:
        return [problem for found in self._log.read(record) for problem in self._add(found, source)]

    def _add(self, conversation: Conversation | str, source: str) -> list[str]:
        """Take one conversation, or a longer version of an earlier one. Gives what had to be left out."""
        if isinstance(conversation, str):
            self._summary.unread += 1
            return [f"{source}: {conversation}."]
        tools, problems = conversation.tools, list(conversation.problems)
        calls = [call for turn in conversation.turns for call in turn.calls]
        for number, turn in enumerate(conversation.turns, 1):
            if turn.flaw or (turn.calls and not turn.prompt.strip()):
                problems.append(f"turn {number} was left out: {turn.flaw or 'the user said nothing'}")
        if conversation.turns and (tools or calls):
            agent = digest(tools) if tools else ""
            self._offered.setdefault(agent, tools)
            self._backlog.add(conversation, agent, source)
        elif not any(turn.flaw for turn in conversation.turns):
            problems.append(f"it has no {'user' if tools else 'tools and no calls'}, so there is nothing to test")
            self._summary.without_tools += not tools
        self._summary.requests += 1
        self._summary.conversations = self._backlog.count
        self._summary.settings_left_out.update(conversation.settings_left_out)
        self._kinds.learn(calls, conversation.final_tools)
        for call in () if tools else calls:
            self._guessed.learn(call)
            self._tool_names.add(call.tool)
        self._tool_names.update(tool["name"] for tool in tools)
        return [f"{source}: {problem}." for problem in dict.fromkeys(problems)]

    def check_folder(self) -> None:
        """Refuse a folder that cannot be written to, before there is anything to lose."""
        self._folder.check()

    def check_tool_names(self) -> None:
        """Refuse a name in `writes` or `reads` that no conversation has."""
        for name in self._corrected:
            if name not in self._tool_names:
                raise InputError(f"The log has no tool {excerpt(name)!r}. {suggest(name, sorted(self._tool_names))}")

    def write(self, finished_only: bool = False, sample: int | None = None, seed: int = 0) -> Written:
        """Write the tests that are new or have grown. A finished turn has its answer, or another turn after it."""
        written = Written()
        self._load.cache_clear()
        self._messages.cache_clear()
        with working("Comparing conversations") as task:
            for entry in self._backlog.waiting(finished_only):
                with _reported(written, entry.starts[0].source):
                    self._take(entry, finished_only, written)
                task.done += 1
        self._load.cache_clear()
        tests = list(self._unwritten.values())
        if sample is not None:
            drawn = set(map(id, sorted(tests, key=lambda test: digest(seed, test.request, test.behaviour))[:sample]))
            tests = [test for test in tests if id(test) in drawn]
        for test in tracked(tests, "Writing tests"):
            number, position, *_ = test.places[0]
            self._left_out[id(test)] = test
            with _reported(written, self._load(number).starts[position].source, position):
                written.scenarios += self._write(test)
                del self._left_out[id(test)]
            del self._unwritten[id(test)]
        return written

    def summary(self) -> Summary:
        tests = {id(test): test for each in self._tests.values() for test in each.values() if test.file is not None}
        in_part = {turn for test in self._left_out.values() if test.file is None for turn in test.turns}
        self._summary.tested_turns = len({turn for test in tests.values() for turn in test.turns} - in_part)
        self._summary.repeats = sum(len(test.turns) - 1 for test in tests.values())
        self._summary.agents = [agent.name for agent in self._agents.values()]
        return self._summary

    def _take(self, entry: Entry, finished_only: bool, written: Written) -> None:
        """Put its new calls into the world, and its new turns into tests."""
        if not any(turn.replies for turn in entry.turns):
            return
        agent = self._agent(entry.agent)
        calls = list(enumerate(call for turn in entry.turns for call in turn.calls))[entry.calls_taken :]
        answered = [(number, call) for number, call in calls if call.result is not None]
        known = [
            each for each in answered if each[1].tool in agent.tools and not agent.tools[each[1].tool].get("final")
        ]
        lines = ({"conversation": entry.name, "number": number, **as_run_call(call)} for number, call in known)
        self._folder.add_to_world(agent.world, lines)
        entry.calls_taken = answered[-1][0] + 1 if answered else entry.calls_taken
        for position in range(entry.turns_taken, len(entry.turns)):
            turn, start = entry.turns[position], entry.starts[position]
            if finished_only and turn is entry.turns[-1] and not is_finished(turn, agent.tools):
                return
            entry.turns_taken = position + 1
            self._summary.turns += bool(turn.prompt.strip() and (turn.replies or turn.flaw))
            if turn.prompt.strip() and turn.replies and not turn.flaw:
                with _reported(written, start.source, position):
                    runs = list(runs_in(turn, start.system, agent.tools))
                    request = entry.requests[position]
                    for at, run in enumerate(runs):
                        given = turn.replies[runs[at - 1].start if at else 0 : run.start]
                        calls_given = [as_run_call(call) for reply in given for call in reply.calls]
                        request = digest(request, calls_given) if given else request
                        self._join(run, request, entry, position)

    def _join(self, run: LoggedRun, request: str, entry: Entry, position: int) -> None:
        """Add the run to the test that it belongs to, or to a new one."""
        tests, place = self._tests[request], (entry.number, position, run.start, run.one_reply)

        def first_run(test: Test) -> LoggedRun:
            return self._run(test.places[0], entry)

        def belongs(test: Test) -> bool:
            first = first_run(test)
            same_state = first.system == run.system and first.meets_the_same(run)
            return first.one_reply == run.one_reply and (same_state or first.does_the_same(run))

        latest = dict.fromkeys(key for key, _ in zip(reversed(tests), range(_MOST_COMPARED), strict=False))
        test = tests.get(run.behaviour) or next((tests[key] for key in latest if belongs(tests[key])), None)
        if test is None:
            thin = (
                run.one_reply
                and len(run.turn.replies) == 1
                and not any(each.behaviour == FIRST_REPLY for each in tests.values())
            )
            test = Test(request, FIRST_REPLY if thin else run.behaviour, [place])
        else:
            first = first_run(test)
            # Some agents send a conversation back without its calls.
            stripped = first.calls and not run.calls and first.words == run.words
            new = digest(run.as_reference()) not in test.distinct and first.meets_the_same(run) and not stripped
            if new and len(test.places) < _MOST_REFERENCES:
                test.places.append(place)
        if test.places[-1] == place:
            test.distinct.add(digest(run.as_reference()))
        test.turns.append((entry.number, position))
        tests[run.behaviour] = self._unwritten[id(test)] = test

    def _run(self, place: tuple[int, int, int, bool], at_hand: Entry | None = None) -> LoggedRun:
        number, position, start, one_reply = place
        entry = at_hand if at_hand and at_hand.number == number else self._load(number)
        tools = self._agent(entry.agent).tools
        return LoggedRun(entry.turns[position], entry.starts[position].system, tools, start, one_reply)

    def _write(self, test: Test) -> list[str]:
        """Gives the name of its file, if that is new."""
        if test.file is None and self._folder.keeps(test.request, test.behaviour):
            test.file = ""
            self._summary.kept += 1
        if test.file is not None and not (test.file and self._folder.is_unedited(test.file)):
            return []
        number, position, *_ = test.places[0]
        entry, runs = self._load(number), list(map(self._run, test.places))
        file = test.file or self._folder.file_for(test.request, test.behaviour, name_of(runs[0], follows=position > 0))
        source = f"{entry.starts[position].source}, turn {position + 1}"
        given = self._beginning(entry, position, runs[0])
        text = scenario_text(Path(file).stem, source, runs, len(test.turns), given, self._summary.reviewed)
        self._folder.write_scenario(file, test.request, test.behaviour, text)
        if test.file:
            return []
        test.file = file
        self._summary.scenarios += 1
        self._summary.kinds[runs[0].kind] += 1
        self._summary.failed_writes += any(call.failed for call in runs[0].writes)
        return [file]

    def _beginning(self, entry: Entry, position: int, run: LoggedRun) -> dict[str, Any]:
        """The keys that say where a scenario begins."""
        agent, start = self._agent(entry.agent), entry.starts[position]
        given: dict[str, Any] = {"agent": agent.name}
        if digest(start.system) != agent.system_digest:
            long = len(start.system) > _LONGEST_INLINE
            given["system"] = {"file": self._folder.system_prompt(start.system)} if long else start.system or None
        chosen = dict.fromkeys(agent.settings) | start.settings
        if own := {key: value for key, value in chosen.items() if value != agent.settings.get(key)}:
            given["settings"] = own
        replies = [reply for turn in entry.turns[:position] for reply in turn.replies] + run.turn.replies[: run.start]
        given["logged"] = {"conversation": entry.name, "calls_before": sum(len(reply.calls) for reply in replies)}
        messages, starts = self._messages(entry.number)
        before, first, *later = starts[position]
        for key, low, high in (("history", 0, before), ("so_far", first, [first, *later][run.start])):
            if low < high and high - low < 10 and len(json.dumps(messages[low:high])) <= _LONGEST_INLINE:
                given[key] = messages[low:high]
            elif low < high:
                file = self._folder.conversation(entry.name, messages)
                given[key] = {"file": file} | ({"after": low} if low else {}) | {"messages": high}
        return given

    def _agent(self, key: str) -> Agent:
        offered = self._offered[key] or self._guessed.definitions()
        if (key_of_tools := key or digest(offered)) not in self._agents:
            typical = self._backlog.typical(key)
            tools = {tool["name"]: self._kinds.as_agent_tool(tool) for tool in offered}
            agent = self._agents[key_of_tools] = self._folder.agent(
                key_of_tools, typical.system, tools, typical.settings
            )
            self._summary.final_tools |= {name for name, tool in agent.tools.items() if tool.get("final")}
            others = (tool for tool in agent.tools.values() if not tool.get("final"))
            self._summary.is_write |= {tool["name"]: bool(tool.get("effect")) for tool in others}
            self._summary.guessed_schemas |= not key
        return self._agents[key_of_tools]


@contextmanager
def _reported(written: Written, source: str, position: int | None = None) -> Iterator[None]:
    """One bad turn must not hold back the later ones, since a recording cannot be made again."""
    try:
        yield
    except (Unreadable, RecursionError) as reason:
        written.problems.append(
            f"{source}: {'it' if position is None else f'turn {position + 1}'} was left out: {reason}."
        )
    except ToolsoakError:
        raise
    except Exception as bug:
        written.problems.append(f"{source}: {describe_bug(bug)}")
