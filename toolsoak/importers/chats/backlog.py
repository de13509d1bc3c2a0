"""The conversations of an import. They wait on disk, so that memory does not grow with the log."""

import pickle
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from toolsoak.errors import ToolsoakError
from toolsoak.importers.chats.conversation import Conversation, LoggedTurn
from toolsoak.importers.chats.runs import digest


@dataclass(frozen=True)
class Start:
    """What the first request of a turn held. A later one may show the clock, or a state, after the model acted."""

    system: str
    settings: dict[str, Any]
    source: str


@dataclass
class Entry:
    number: int
    name: str
    """What the world and the scenarios call it."""
    agent: str
    turns: list[LoggedTurn]
    starts: list[Start]
    """One for each turn."""
    requests: list[str] = field(default_factory=list)
    """For each turn, a key that is the same wherever the same was asked after the same history."""
    turns_taken: int = 0
    calls_taken: int = 0


class Backlog:
    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)  # a temporary file with no name
        self._run("CREATE TABLE entries (number INTEGER PRIMARY KEY, entry BLOB)")
        self._by_end: defaultdict[str, list[int]] = defaultdict(list)
        self._changed: dict[int, None] = {}
        self._unfinished: dict[int, None] = {}
        self._systems: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._first_with: dict[tuple[str, str], int] = {}
        self._openings = Counter[str]()
        self.count = 0

    def close(self) -> None:
        self._database.close()

    def add(self, conversation: Conversation, agent: str, source: str) -> None:
        """A conversation that goes on from where an earlier one ends takes that one's place."""
        requests, steps = _keys(agent, conversation.turns)
        start = Start(conversation.system, conversation.settings, source)
        if shorter := next((self._by_end[key] for key in reversed(steps[:-1]) if self._by_end.get(key)), None):
            entry = self.load(shorter.pop())
        else:
            self.count += 1
            system = digest(conversation.system)
            self._openings[opening := digest(system, requests[0])] += 1
            name = opening + f"-{self._openings[opening]}" * (self._openings[opening] > 1)
            entry = Entry(self.count, name, agent, [], [])
            self._systems[agent][system] += 1
            self._first_with.setdefault((agent, system), entry.number)
        entry.turns, entry.requests = conversation.turns, requests
        entry.starts += [start] * (len(entry.turns) - len(entry.starts))
        self._by_end[steps[-1]].append(entry.number)
        self._changed[entry.number] = None
        self.save(entry)

    def waiting(self, finished_only: bool) -> Iterator[Entry]:
        """Those that grew and, without `finished_only`, those whose last turn was put off."""
        for number in sorted(self._changed if finished_only else self._changed | self._unfinished):
            entry = self.load(number)
            try:
                yield entry
            finally:
                self.save(entry)
            self._changed.pop(number, None)
            self._unfinished.pop(number, None)
            if entry.turns_taken < len(entry.turns) and finished_only:
                self._unfinished[number] = None

    def typical(self, agent: str) -> Start:
        """One that has the agent's most common system prompt."""
        ((system, _),) = self._systems[agent].most_common(1)
        return self.load(self._first_with[agent, system]).starts[0]

    def load(self, number: int) -> Entry:
        ((stored,),) = self._run("SELECT entry FROM entries WHERE number = ?", number)
        entry: Entry = pickle.loads(stored)
        return entry

    def save(self, entry: Entry) -> None:
        self._run("INSERT OR REPLACE INTO entries VALUES (?, ?)", entry.number, pickle.dumps(entry))

    def _run(self, statement: str, *values: Any) -> list[Any]:
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.OperationalError as error:
            fix = "Make room there, or set TMPDIR to another folder."
            raise ToolsoakError(f"Cannot keep the log in the temporary folder: {error}. {fix}") from None


def _keys(agent: str, turns: list[LoggedTurn]) -> tuple[list[str], list[str]]:
    """Of each turn's request, and of the conversation as it stood after each message."""
    requests, steps = [], [agent]
    for turn in turns:
        steps.append(digest(steps[-1], turn.prompt.casefold().split()))
        requests.append(steps[-1])
        for reply in turn.replies:
            # Agents often drop the words beside a call when they send it back.
            steps.append(digest(steps[-1], [(call.tool, call.arguments) for call in reply.calls] or reply.text))
            if any(call.result is not None for call in reply.calls):
                steps.append(digest(steps[-1], [call.result for call in reply.calls]))
    return requests, steps[1:]
