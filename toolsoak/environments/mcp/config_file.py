"""Reads mcp.json, as toolsoak's docs give it or as another MCP client keeps it."""

import io
import json
import os
import re
from pathlib import Path
from typing import Any

import pyjson5

from toolsoak.text import decode
from toolsoak.wire.values import dig

_VARIABLE = re.compile(r"\$\{(?:(?P<asked>(?:input|command|config):[^}]*)|(?:env:)?(?P<name>\w+|/)(?::-([^}]*))?)\}")
_PLACES = (["mcpServers"], ["servers"], ["mcp", "servers"])
_EDITORS_FOLDERS = (".vscode", ".cursor")


class EntryError(Exception):
    """Its text goes on from the server's name."""


def read_servers(path: Path) -> dict[str, Any]:
    """Raises OSError, or ValueError with a message that quotes nothing of the file."""
    try:
        document = pyjson5.loads(text := _read_text(path))
    except pyjson5.Json5DecoderException as error:
        stop = max(map(int, re.findall(r"near (\d+)", error.message or "")), default=0)
        line = text.count("\n", 0, stop) + 1
        raise ValueError(f"{path}:{line}: not valid JSON. Check the quotes, commas and brackets.") from None
    except UnicodeError:
        raise ValueError(f"{path} is not JSON in UTF-8 or UTF-16.") from None
    return next(filter(None, (dig(document, dict, *keys) for keys in _PLACES)), {})


def _read_text(path: Path) -> str:
    return decode(path.expanduser().read_bytes())


def is_disabled(entry: Any) -> bool:
    return isinstance(entry, dict) and (entry.get("disabled") is True or entry.get("enabled") is False)


def resolve(entry: Any, keys: set[str], path: Path) -> Any:
    """The entry's `keys`, with variables filled in and `envFile` read."""
    if not isinstance(entry, dict):
        return entry
    if is_disabled(entry):
        raise EntryError('is disabled. Remove "disabled" or "enabled" from its entry.')
    if entry.get("sandboxEnabled"):
        raise EntryError('has "sandboxEnabled", and toolsoak has no sandbox. Remove the key to run it without one.')
    variables = _Variables(path.expanduser().absolute().parent)
    given = {key: variables.fill(entry[key]) for key in keys | {"envFile"} if entry.get(key) is not None}
    env = given.get("env", {})
    if isinstance(env, dict):
        env = _read_env_file(given.pop("envFile"), variables.project) | env if "envFile" in given else env
        given["unset"] = [name for name, value in env.items() if value is None]
        given["env"] = {name: _as_text(value) for name, value in env.items() if value is not None}
    return given | {"from_environment": variables.read}


def _as_text(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, bool) else value


def _read_env_file(name: Any, folder: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    path = folder / Path(str(name)).expanduser()
    try:
        values = dotenv_values(stream=io.StringIO(_read_text(path)), interpolate=False)
    except (OSError, ValueError) as error:
        raise EntryError(f"cannot read its envFile {path}: {getattr(error, 'strerror', 'it is not UTF-8')}.") from None
    return {key: value for key, value in values.items() if value is not None}


class _Variables:
    def __init__(self, folder: Path) -> None:
        self.read: dict[str, str] = {}
        """What was taken from the environment."""
        self.project = folder.parent if folder.name in _EDITORS_FOLDERS else folder
        self._known = {"TRIAL_DIR": "${TRIAL_DIR}", "userHome": str(Path.home()), "pathSeparator": os.sep, "/": os.sep}
        # Anywhere else the file has been copied out of its project, and a guess would hand a server the wrong folder.
        if folder.name in _EDITORS_FOLDERS:
            self._known |= {"workspaceFolder": str(self.project), "workspaceFolderBasename": self.project.name}

    def fill(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.fill(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self.fill(member) for member in value]
        return _VARIABLE.sub(self._look_up, value) if isinstance(value, str) else value

    def _look_up(self, variable: re.Match[str]) -> str:
        asked, name, default = variable.groups()
        if name in self._known:
            return self._known[name]
        if asked or (name.startswith("workspaceFolder") and name not in os.environ):
            fix = "Write the value there, or ${NAME} to read it from the environment."
            raise EntryError(f"uses {variable[0]}, which only an editor can fill in. {fix}")
        if default is None and name not in os.environ:
            raise EntryError(f"needs the environment variable {name}, which is not set.")
        self.read[name] = os.environ.get(name) or default or ""
        return self.read[name]
