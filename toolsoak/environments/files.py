"""The trial's folder: laid out from the scenario's `files`, and compared with that at the end."""

import hashlib
import os
import stat
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toolsoak.environments.protocol import Environment, MisfitError
from toolsoak.environments.secrets import Secrets
from toolsoak.environments.workspace import Workspace
from toolsoak.scenario.fixtures import MAX_BYTES, bytes_of
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.state import FileState, is_git
from toolsoak.text import as_json

_UNNAMED_CHARACTERS = 100_000
"""How much text a transcript keeps of files that `state` does not name."""
_TEXTS = ("before", "text")
_KEPT_WHOLE = (".git/objects", ".git/logs")
"""A commit writes many files here, and nobody wants them listed."""


@dataclass(frozen=True)
class _Entry:
    kind: str
    digest: str = ""
    text: str | None = field(default=None, compare=False)


def lay_out(scenario: Scenario, workspace: Workspace) -> None:
    for name, content in scenario.files.items():
        path = workspace.folder / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_bytes(bytes_of(content))


class TrialFiles(Environment):
    """Reset it after the servers, so that what they and `before_trial` make counts as there from the start."""

    def __init__(self, scenario: Scenario, workspace: Workspace) -> None:
        self._scenario, self._workspace = scenario, workspace
        self._named = {state.file for state in scenario.state if isinstance(state, FileState)}
        self._before: dict[str, _Entry] = {}

    async def reset(self) -> None:
        if self._workspace.in_use:
            self._before = _read_tree(self._workspace.folder)
        elif self._scenario.files or self._named:
            message = "The scenario has files, but none of its MCP servers uses ${TRIAL_DIR} in its entry in mcp.json."
            raise MisfitError(message, ("files",) if self._scenario.files else ("expect", "state"))

    async def observe(self) -> dict[str, Any]:
        """Each path that is not as `files` wrote it, or that `state` names. See checks/state.py."""
        if not self._workspace.in_use:
            return {}
        after, room = _read_tree(self._workspace.folder), _UNNAMED_CHARACTERS
        seen: dict[str, dict[str, str]] = {}
        for path in sorted(self._before.keys() | after.keys() | self._named):
            old, new = self._before.get(path), after.get(path)
            if path in self._named:
                seen[path] = _report(old, new, with_text=True)
            elif is_git(path):
                whole = next((folder for folder in _KEPT_WHOLE if path.startswith(f"{folder}/")), None)
                if old != new:
                    seen[whole or path] = {"change": "changed"} if whole else _report(old, new, with_text=False)
            elif old != new:
                room -= sum(len(entry.text or "") for entry in (old, new) if entry)
                seen[path] = _report(old, new, with_text=room >= 0)
            elif new and new.kind != "folder" and (new.text is None or new.text != self._scenario.files.get(path)):
                seen[path] = _report(old, new, with_text=False)
        return {"files": self._without_secrets(seen)}

    def _without_secrets(self, seen: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        """What the scenario spells out is stored anyway, and hiding it would change the verdict."""
        scenario_text = as_json([self._scenario.files, [state.model_dump() for state in self._scenario.state]])
        secrets = Secrets(
            value for value in self._workspace.secrets.values if as_json(value)[1:-1] not in scenario_text
        )
        return {
            secrets.hide_in_name(path): report | {key: secrets.hide(report[key]) for key in _TEXTS if key in report}
            for path, report in seen.items()
        }


def _report(old: _Entry | None, new: _Entry | None, with_text: bool) -> dict[str, str]:
    change = ("none" if old == new else "changed" if old else "added") if new else "removed" if old else "absent"
    report = {"change": change}
    if (entry := new or old) and entry.kind != "text":
        report["kind"] = entry.kind
    if with_text and old and old != new and old.text is not None:
        report["before"] = old.text
    if with_text and new and new.text is not None:
        report["text"] = new.text
    return report


def _read_tree(folder: Path) -> dict[str, _Entry]:
    paths = (Path(root, name) for root, folders, files in os.walk(folder) for name in (*folders, *files))
    return {unicodedata.normalize("NFC", path.relative_to(folder).as_posix()): _read(path) for path in paths}


def _read(path: Path) -> _Entry:
    """No link is followed, so nothing from outside the folder can reach a transcript."""
    try:
        status = path.lstat()
        if stat.S_ISDIR(status.st_mode):
            return _Entry("folder")
        if not stat.S_ISREG(status.st_mode):
            return _Entry("link", str(path.readlink())) if path.is_symlink() else _Entry("special file")
        with path.open("rb") as file:
            digest = f"{status.st_mode:o} {hashlib.file_digest(file, 'sha256').hexdigest()}"
        if status.st_size > MAX_BYTES:
            return _Entry("large file", digest)
        return _Entry("text", digest, path.read_bytes().decode())
    except UnicodeDecodeError:
        return _Entry("binary file", digest)
    except OSError:
        return _Entry("unreadable file")
