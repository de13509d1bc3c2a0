"""The turns that wait to be written. They wait on disk, so that memory does not grow with the log."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from toolsoak.importers.chats.conversation import Conversation
from toolsoak.importers.chats.folder import digest

_CONVERSATION = TypeAdapter(Conversation)
_TABLES = """
CREATE TABLE conversations (id INTEGER PRIMARY KEY, source TEXT, agent TEXT, system TEXT, document TEXT);
CREATE TABLE turns (key TEXT PRIMARY KEY, conversation INTEGER, position INTEGER, finished INTEGER, length INTEGER,
                    settings TEXT, done INTEGER DEFAULT 0, seen INTEGER DEFAULT 0);
CREATE INDEX by_conversation ON turns (conversation, position);
CREATE INDEX by_agent ON conversations (agent, system);
"""
_KEEP_THE_LONGER = """
INSERT INTO turns (key, conversation, position, finished, length, settings) VALUES (?, ?, ?, ?, ?, ?)
ON CONFLICT (key) DO UPDATE SET conversation = excluded.conversation, finished = excluded.finished,
                                length = excluded.length, done = 0
WHERE (excluded.finished, excluded.length) > (finished, length)
"""


@dataclass(frozen=True)
class Waiting:
    key: str
    source: str
    agent: str
    conversation: Conversation
    position: int
    settings: dict[str, Any]
    """Of the first request that held this turn. A later one may have chosen others."""
    seen: bool
    """It was given out before, when its conversation was shorter."""


class Backlog:
    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)  # a temporary file with no name
        self._database.executescript(_TABLES)
        self._database.create_function("digest", 2, digest, deterministic=True)
        self.duplicates = 0

    def close(self) -> None:
        self._database.close()

    def add(self, conversation: Conversation, agent: str, positions: list[int], source: str) -> None:
        """A turn is the same as another if all that leads up to it is. The longer conversation knows more of it."""
        run = self._database.execute
        number = run("INSERT INTO conversations (source) VALUES (?)", [json.dumps(source)]).lastrowid
        turns, so_far, taken = conversation.turns, digest(agent, conversation.system), 0
        length = sum(1 + len(turn.replies) + sum(call.result is not None for call in turn.calls) for turn in turns)
        for position, turn in enumerate(turns):
            key = digest(so_far, turn.prompt.casefold().split())
            if position in positions:
                deciding = turn if turn.calls else turns[position : position + 2][-1]  # a write may follow a question
                self.duplicates += bool(run("SELECT 1 FROM turns WHERE key = ?", [key]).fetchone())
                own = [key, number, position, deciding.answer is not None, length, json.dumps(conversation.settings)]
                taken += run(_KEEP_THE_LONGER, own).rowcount
            calls = [(call.tool, call.arguments, call.result) for call in turn.calls]
            so_far = digest(key, [reply.text for reply in turn.replies], calls)
        if taken:
            row = [agent, digest(conversation.system), json.dumps(_CONVERSATION.dump_python(conversation)), number]
            run("UPDATE conversations SET agent = ?, system = ?, document = ? WHERE id = ?", row)
        else:
            run("DELETE FROM conversations WHERE id = ?", [number])

    def waiting(self, finished_only: bool, shuffled_by: int | None = None) -> Iterator[Waiting]:
        """Each counts as done once the next is asked for. One that grew after that comes again with the unfinished."""
        run = self._database.execute
        run("DELETE FROM conversations WHERE id NOT IN (SELECT conversation FROM turns WHERE NOT done)")
        order = "conversation, position" if shuffled_by is None else "digest(:seed, key)"
        wanted = "NOT done AND finished AND NOT seen" if finished_only else "NOT done"
        query = f"SELECT key, conversation, position, settings, seen FROM turns WHERE {wanted} ORDER BY {order}"
        for key, number, position, settings, seen in run(query, {"seed": shuffled_by}):
            source, agent, text = run(
                "SELECT source, agent, document FROM conversations WHERE id = ?", [number]
            ).fetchone()
            conversation = _CONVERSATION.validate_python(json.loads(text))
            yield Waiting(key, json.loads(source), agent, conversation, position, json.loads(settings), bool(seen))
            run("UPDATE turns SET done = 1, seen = 1 WHERE key = ?", [key])

    def typical(self, agent: str) -> Conversation:
        """One that has the agent's most common system prompt."""
        common = "SELECT min(id) FROM conversations WHERE agent = ? GROUP BY system ORDER BY count(*) DESC, 1 LIMIT 1"
        (text,) = self._database.execute(
            f"SELECT document FROM conversations WHERE id = ({common})", [agent]
        ).fetchone()
        return _CONVERSATION.validate_python(json.loads(text))
