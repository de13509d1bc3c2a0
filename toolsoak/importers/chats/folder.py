"""The folder that an import writes to. Its files are the user's to edit, so none is replaced unasked."""

import hashlib
import json
import os
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from toolsoak.errors import InputError, ToolsoakError
from toolsoak.importers.chats.documents import Agent, agent_text
from toolsoak.importers.chats.request_settings import REQUEST_SETTINGS
from toolsoak.importers.chats.runs import Tools, digest
from toolsoak.scenario.agent_file import read_agent
from toolsoak.scenario.tree import MAX_BYTES
from toolsoak.whole_file import write_whole
from toolsoak.wire.model import Unreadable

_KEEP = "Keep this line: later imports find the file by it."
_AGENT_MARK = "Imported for the tools {} and the system prompt {}. " + _KEEP
_SCENARIO_MARK = re.compile(rb"# Imported as (?P<request>\w+)-(?P<behaviour>\w+)-(?P<content>\w+)\.")
FIRST_REPLY = "first"
"""Stands for the behaviour of a scenario whose log ended after the first reply."""


class Folder:
    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path, self._overwrite = path, overwrite
        self._earlier: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """The names of the scenarios' files, by their request and behaviour."""
        self._taken, self._repeats = {"agent"}, Counter[str]()
        self._in_world: dict[str, set[bytes]] = {}
        self._conversation: tuple[object, str] = None, ""
        """The messages that were last asked for, with their file."""
        with self._writing():
            for file in path.glob("*.yaml"):
                self._taken.add(file.stem.casefold())
                with suppress(IsADirectoryError), file.open("rb") as text:
                    if mark := _SCENARIO_MARK.search(text.readline(200)):
                        self._earlier[mark["request"].decode()][mark["behaviour"].decode()] = file.name

    def check(self) -> None:
        with self._writing():
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()

    def keeps(self, request: str, behaviour: str) -> bool:
        """Whether an earlier import has written this test, or a fuller one."""
        known = self._earlier.get(request, {})
        return (behaviour in known and not self._overwrite) or (
            behaviour == FIRST_REPLY and bool(known.keys() - {behaviour})
        )

    def file_for(self, request: str, behaviour: str, name: str) -> str:
        """A whole turn takes the place of its first reply, unless the user has edited that."""
        known = self._earlier[request]
        if behaviour not in known and FIRST_REPLY in known and self.is_unedited(known[FIRST_REPLY]):
            known[behaviour] = known.pop(FIRST_REPLY)
        if behaviour not in known:
            free = name
            while free.casefold() in self._taken:
                self._repeats[name] += 1
                free = f"{name}-{self._repeats[name] + 1}"
            self._taken.add(free.casefold())
            known[behaviour] = f"{free}.yaml"
        return known[behaviour]

    def is_unedited(self, name: str) -> bool:
        with self._writing(), suppress(FileNotFoundError):
            first, _, rest = (self.path / name).read_bytes().partition(b"\n")
            mark = _SCENARIO_MARK.match(first)
            return bool(mark and mark["content"].decode() == digest(rest.decode(errors="replace")))
        return False

    def write_scenario(self, name: str, request: str, behaviour: str, text: bytes) -> None:
        mark = f"# Imported as {request}-{behaviour}-{digest(text.decode())}. {_KEEP}\n"
        self._write(name, mark.encode() + text, ours=True)

    def system_prompt(self, system: str) -> str:
        """The name of its file, which the scenarios with this prompt share."""
        name = f"prompts/{digest(system)}.md"
        with self._writing():
            if self._overwrite or not (self.path / name).exists():
                self._write(name, _prompt_text(system))
        return name

    def conversation(self, key: str, messages: list[dict[str, Any]]) -> str:
        """The name of a file that begins with these messages. A file only ever grows, since scenarios point into it."""
        if self._conversation[0] is not messages:
            text = "".join(json.dumps(message, ensure_ascii=False) + "\n" for message in messages).encode()
            names = (f"conversations/{key}{f'-{number}' if number > 1 else ''}.jsonl" for number in count(1))
            self._conversation = messages, next(name for name in names if self._extend(name, text))
        return self._conversation[1]

    def _extend(self, name: str, text: bytes) -> bool:
        with self._writing():
            known = (self.path / name).read_bytes() if (self.path / name).exists() else b""
        if text != known and text.startswith(known):
            self._write(name, text, ours=True)
            return True
        return known.startswith(text)

    def add_to_world(self, name: str, calls: Iterable[dict[str, Any]]) -> None:
        with self._writing():
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            with open(self.path / name, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                if name not in self._in_world:
                    file.seek(0)
                    self._in_world[name], whole = set(), 0
                    for line in file:
                        if line.endswith(b"\n"):
                            self._in_world[name].add(hashlib.sha256(line).digest())
                            whole += len(line)
                        elif line.rstrip().endswith(b"}"):  # an editor dropped the last line's end
                            whole += len(line) + file.write(b"\n")
                    file.truncate(whole)  # a recording that was killed may have left half a line
                lines = (json.dumps(call, ensure_ascii=False).encode() + b"\n" for call in calls)
                new = {
                    key: line for line in lines if (key := hashlib.sha256(line).digest()) not in self._in_world[name]
                }
                known = self._in_world.pop(name)  # so that a failed write is cut off at the next one
                file.write(b"".join(new.values()))
            known.update(new)
            self._in_world[name] = known

    def agent(self, key: str, system: str, tools: Tools, settings: dict[str, Any]) -> Agent:
        """The agent file for the tools with that key, which is written if need be."""
        with self._writing():
            suffix = "" if self._may_use(key) else f"-{key}"
            name, world = f"agent{suffix}.yaml", f"world{suffix}.jsonl"
            kept = None if self._overwrite else self._system_digest(name, key)
        if kept:
            return Agent(name, world, kept, *self._as_edited(name, tools))
        files = ({"system": f"system{suffix}.md"} if system.strip() else {}) | {"world": world}
        text = agent_text(_AGENT_MARK.format(key, digest(system)), files, tools, settings)
        if "system" in files:
            self._write(files["system"], _prompt_text(system))
        self.add_to_world(world, ())
        self._write(name, text)
        return Agent(name, world, digest(system), tools, settings)

    def _as_edited(self, name: str, tools: Tools) -> tuple[Tools, dict[str, Any]]:
        """The tools as an earlier import's agent file marks them, and its settings that a request can choose."""
        with suppress(InputError):  # `check` says what is wrong with it
            agent = read_agent(self.path / name)[0]
            marks = {tool.name: tool.model_dump(include={"effect", "read_only", "final"}) for tool in agent.tools}
            settings = agent.settings.model_dump(include=REQUEST_SETTINGS, exclude_none=True)
            return {key: tool | marks.get(key, {}) for key, tool in tools.items()}, settings
        return tools, {}

    def _may_use(self, key: str) -> bool:
        """Whether the plain names are free, or taken by this very agent."""
        taken = any((self.path / name).exists() for name in ("agent.yaml", "system.md", f"agent-{key}.yaml"))
        return not taken or bool(self._system_digest("agent.yaml", key))

    def _system_digest(self, name: str, key: str) -> str | None:
        path = self.path / name
        pattern = rf"the tools {key} and the system prompt (\w+)"
        found = path.is_file() and re.search(pattern, path.read_text("utf-8", "replace"))
        return found[1] if found else None

    def _write(self, name: str, text: bytes, ours: bool = False) -> None:
        path = self.path / name
        with self._writing():
            if not (self._overwrite or ours) and path.exists() and path.read_bytes() != text:
                raise Unreadable(f"{path} exists with other content. --overwrite replaces it")
            for folder in dict.fromkeys((self.path, path.parent)):
                folder.mkdir(0o700, parents=True, exist_ok=True)
            # Waiting for the disk would take longer than all the rest of a large import.
            write_whole(path, [text], private=True, sync=path.exists())

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ToolsoakError(f"Cannot write to {self.path}: {error.strerror}.") from None


def _prompt_text(system: str) -> bytes:
    if len(text := system.encode(errors="replace")) > MAX_BYTES:
        raise Unreadable(f"its system prompt is over the limit of {MAX_BYTES:,} bytes")
    return text
