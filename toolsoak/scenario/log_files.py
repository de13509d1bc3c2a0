"""The files of JSON Lines that scenarios from a log share: a conversation's messages, and the world's calls."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field

from toolsoak.errors import InputError
from toolsoak.mistake import Mistake
from toolsoak.scenario.history import PastMessage, given_messages
from toolsoak.scenario.part import Part
from toolsoak.scenario.text_files import file_under
from toolsoak.scenario.tree import Mapping, Place, read_text
from toolsoak.scenario.validation import validate
from toolsoak.scenario.world import World, WorldCall
from toolsoak.text import excerpt, plural

MAX_BYTES = 500_000_000

Entry = TypeVar("Entry", bound=Part)


class WorldFile(Part):
    file: str
    """Under the folder of the document that names it. Each line is one call, as JSON."""


class MessagesFile(Part):
    file: str
    """Under the folder of the document that names it. Each line is one message, as JSON."""
    after: int = Field(default=0, ge=0)
    """Leave out this many messages at the start."""
    messages: int | None = Field(default=None, ge=0)
    """Read no further than this many messages, counted from the file's start."""


@dataclass
class _Conversation:
    path: Path
    lines: list[int]
    messages: list[PastMessage]
    paired: int = 0
    """Up to here, every call is known to have its result."""

    def part(self, wanted: MessagesFile, place: Place) -> list[PastMessage]:
        start, count = wanted.after, len(self.messages)
        end = count if wanted.messages is None else wanted.messages
        if not count:
            raise place.error(f"{excerpt(wanted.file, 200)} is empty.")
        if end > count:
            raise place.error(f"{excerpt(wanted.file, 200)} has only {plural(count, 'message')}.")
        if start > end:
            raise place.error("`after` is past `messages`. Both count from the file's start.")
        for cut in (start, end):
            if 0 < cut < count and self.messages[cut].role == "tool":
                raise place.error(f"a cut after {plural(cut, 'message')} parts a call from its result.")
        if end > self.paired:
            self._check_pairs(self.paired, end)
            self.paired = end
        return self.messages[start:end]

    def _check_pairs(self, start: int, end: int) -> None:
        try:
            list(given_messages(self.messages[start:end]))
        except Mistake as mistake:
            raise Place(self.path, self.lines[start + int(mistake.where[0])]).error(str(mistake)) from None


class LogFiles:
    """Reads each file once."""

    def __init__(self) -> None:
        self._conversations: dict[tuple[Path, str], _Conversation] = {}
        self._worlds: dict[tuple[Path, str], World] = {}

    def named_in(self, tree: Mapping) -> dict[str, Any]:
        """The values of a scenario's keys that name such a file."""
        readers = {"history": self._messages, "so_far": self._messages, "world": self._world}
        named = (key for key in readers if isinstance(tree.get(key), Mapping) and "calls" not in tree[key])
        return {key: readers[key](tree[key], tree.places[key]) for key in named}

    def _messages(self, reference: Mapping, place: Place) -> list[PastMessage]:
        wanted = validate(reference, place, MessagesFile)
        if (key := (place.path.parent, wanted.file)) not in self._conversations:
            path = _path(wanted.file, place)
            entries = dict(_entries(path, PastMessage))
            self._conversations[key] = _Conversation(path, list(entries), list(entries.values()))
        return self._conversations[key].part(wanted, place)

    def _world(self, reference: Mapping, place: Place) -> World:
        name = validate(reference, place, WorldFile).file
        if (key := (place.path.parent, name)) not in self._worlds:
            self._worlds[key] = World(calls=[call for _, call in _entries(_path(name, place), WorldCall)])
        return self._worlds[key]


def _path(name: str, place: Place) -> Path:
    try:
        return file_under(place.path.parent, name)
    except InputError as error:
        raise place.error(str(error)) from None


def _entries(path: Path, model: type[Entry]) -> Iterator[tuple[int, Entry]]:
    """Each with its line."""
    for number, line in enumerate(read_text(path, MAX_BYTES).split("\n"), 1):
        if line.strip():
            place = Place(path, number)
            try:
                entry = json.loads(line)
            except (ValueError, RecursionError):
                entry = None
            if not isinstance(entry, dict):
                raise place.error("this line is not one whole JSON object, as every line of this file must be.")
            yield number, validate(entry, place, model)
