"""The folder that an import writes to. Its files are the user's to edit, so none is replaced unasked."""

import hashlib
import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from toolsoak.errors import InputError, ToolsoakError
from toolsoak.importers.chats.conversation import Unreadable
from toolsoak.importers.chats.documents import AgentFile, agent_text
from toolsoak.importers.chats.request_settings import REQUEST_SETTINGS
from toolsoak.scenario.agent_file import read_agent
from toolsoak.scenario.tree import MAX_BYTES
from toolsoak.whole_file import write_whole

DIGEST_LENGTH = 10
_MARK = "Imported with tools {} and system prompt {}. Keep this line: later imports find the file by it."


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:DIGEST_LENGTH]


class Folder:
    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path, self._overwrite = path, overwrite
        with self._writing():
            self._scenarios = {file.stem[-DIGEST_LENGTH:]: file.name for file in path.glob("*-*.yaml")}
        self._written: dict[str, bytes] = {}

    def check(self) -> None:
        with self._writing():
            self.path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()

    def wrote(self, key: str) -> bool:
        return key in self._written

    def keeps(self, key: str) -> bool:
        """Whether that turn's file is to stay as it is: an earlier import's, or ours that was edited or deleted."""
        if not self.wrote(key):
            return key in self._scenarios and not self._overwrite
        path = self.path / self._scenarios[key]
        with self._writing():
            return not path.is_file() or hashlib.sha256(path.read_bytes()).digest() != self._written[key]

    def write_scenario(self, key: str, name: str, text: bytes) -> Path:
        path = self._write(f"{name}.yaml", text, ours=self.wrote(key))
        if (old := self._scenarios.get(key, path.name)) != path.name:
            with self._writing():
                (self.path / old).unlink(missing_ok=True)
        self._scenarios[key], self._written[key] = path.name, hashlib.sha256(text).digest()
        return path

    def agent(self, key: str, system: str, tools: list[dict[str, Any]], settings: dict[str, Any]) -> AgentFile:
        """The agent file for the tools with that key, which is written if need be."""
        with self._writing():
            suffix = "" if self._may_use(key) else f"-{key}"
            name, system_name = f"agent{suffix}.yaml", f"system{suffix}.md"
            kept = None if self._overwrite else self._system_digest(name, key)
        if not kept:
            text = agent_text(_MARK.format(key, digest(system)), system_name if system else None, tools, settings)
            if len(prompt := system.encode(errors="replace")) > MAX_BYTES:
                raise Unreadable(f"its system prompt is over the limit of {MAX_BYTES:,} bytes")
            if system:
                self._write(system_name, prompt)
            self._write(name, text)
        return AgentFile(name, kept or digest(system), tools, self._settings_in(name) if kept else settings)

    def _settings_in(self, name: str) -> dict[str, Any]:
        """Those that a request can choose, of an agent file that an earlier import wrote."""
        with suppress(InputError):  # `check` says what is wrong with it
            return read_agent(self.path / name)[0].settings.model_dump(include=REQUEST_SETTINGS, exclude_none=True)
        return {}

    def _may_use(self, key: str) -> bool:
        """Whether the plain names are free, or taken by this very agent."""
        taken = any((self.path / name).exists() for name in ("agent.yaml", "system.md", f"agent-{key}.yaml"))
        return not taken or bool(self._system_digest("agent.yaml", key))

    def _system_digest(self, name: str, key: str) -> str | None:
        path = self.path / name
        found = path.is_file() and re.search(
            rf"tools {key} and system prompt (\w+)", path.read_text("utf-8", "replace")
        )
        return found[1] if found else None

    def _write(self, name: str, text: bytes, ours: bool = False) -> Path:
        path = self.path / name
        with self._writing():
            if not (self._overwrite or ours) and path.exists() and path.read_bytes() != text:
                raise Unreadable(f"{path} exists with other content. --overwrite replaces it")
            self.path.mkdir(parents=True, exist_ok=True)
            write_whole(path, [text])
        return path

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ToolsoakError(f"Cannot write to {self.path}: {error.strerror}.") from None
