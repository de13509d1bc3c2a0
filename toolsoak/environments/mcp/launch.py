"""What stands behind a tool server's name. Only this machine's configuration says so, never a scenario."""

import json
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr, ValidationError

from toolsoak.environments.mcp.config_file import EntryError, is_disabled, read_servers, resolve
from toolsoak.environments.secrets import Secrets, secrets_in, secrets_in_option
from toolsoak.servers.protocol import FaultError
from toolsoak.text import excerpt, redact
from toolsoak.transcript import Fault

TRIAL_DIR = "${TRIAL_DIR}"
# The servers of the built-in suite `jobs`.
_INSTALL = {"filesystem": "npm install -g @modelcontextprotocol/server-filesystem", "git": "pip install mcp-server-git"}


def install_hint(name: str) -> str:
    """A sentence to add to a message, where toolsoak knows the server."""
    return f" Install it with `{_INSTALL[name]}`; docs/mcp.md has its entry to copy." if name in _INSTALL else ""


def refusal(message: str) -> FaultError:
    return FaultError(Fault(kind="permanent", message=message))


@cache
def require_sdk() -> None:
    """Installing a tool server beside toolsoak can replace the SDK, and pip only warns of that."""
    if not (installed := version("mcp")).startswith("2."):
        raise refusal(
            f"toolsoak needs version 2 of the MCP SDK, and {installed} is installed. Run: pip install 'mcp>=2.4,<3'. "
            "Give a tool server that needs another version an environment of its own, with pipx or `uv tool`."
        )


class Launch(BaseModel):
    """One entry of `mcpServers`. Keys that other MCP clients add are ignored."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    unset: list[str] = []
    """The variables that are null in `env`."""
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = {}
    type: str | None = None
    before_trial: str | list[str] = []
    """A line for the shell, or a program and its arguments."""
    reuse: bool = False
    not_secret: list[str] = []
    """The variables and headers whose values the model may see."""
    from_environment: dict[str, str] = {}
    """What each `${NAME}` in the entry stood for."""
    _folder: Path | None = PrivateAttr(default=None)

    @property
    def uses_trial_dir(self) -> bool:
        return TRIAL_DIR in json.dumps(self.model_dump())

    @property
    def folder(self) -> Path | None:
        """What `${TRIAL_DIR}` was replaced with."""
        return self._folder

    def in_folder(self, folder: Path) -> Self:
        launch = self.model_validate(with_trial_dir(self.model_dump(exclude_unset=True), folder))
        launch._folder = folder
        return launch

    def secrets(self) -> Secrets:
        values = [*self.env.items(), *self.headers.items()]
        flags = [flag if re.fullmatch(r"-[\w-]+", flag) else "" for flag in ["", *self.args]]
        options = [(flag, value) for flag, value in zip(flags, self.args, strict=False) if not value.startswith("-")]
        options += [value.partition("=")[::2] for value in self.args if value.startswith("-")]
        options += [("", self.url or ""), *self.from_environment.items()]
        return Secrets(
            secret
            for find, pairs in ((secrets_in, values), (secrets_in_option, options))
            for name, value in pairs
            if name not in self.not_secret and not (self.folder and value.startswith(str(self.folder)))
            for secret in find(name, value)
        )

    def without_settings(self, error: str) -> str:
        """In an error, anything configured may be the secret."""
        values = [*self.env.values(), *self.headers.values(), *self.args, self.url or ""]
        return redact(Secrets([*self.secrets().values, *(value for value in values if len(value) >= 6)]).hide(error))


def with_trial_dir(value: Any, folder: Path) -> Any:
    """A JSON value with `${TRIAL_DIR}` replaced in all of its texts."""
    return json.loads(json.dumps(value).replace(TRIAL_DIR, json.dumps(str(folder))[1:-1]))


def find_launch(name: str, path: Path) -> Launch:
    where = f"MCP server '{excerpt(name)}' in {path}"
    servers = _read_servers(path)
    if name not in servers:
        known = excerpt(", ".join([*servers, "email"]), 200)
        fix = install_hint(name) or f' Add it under "mcpServers" there, or use one of: {known}.'
        raise refusal(f"There is no {where}.{fix}")
    try:
        launch = Launch.model_validate(resolve(servers[name], set(Launch.model_fields), path))
    except EntryError as error:
        raise refusal(f"{where} {error}") from None
    except ValidationError as error:
        # Pydantic's own text would quote the value.
        first = error.errors()[0]
        raise refusal(f"{where}: {'.'.join(map(str, first['loc'])) or 'entry'}: {first['msg']}.") from None
    if bool(launch.command) == bool(launch.url):
        raise refusal(f'{where} needs either "command" or "url".')
    if launch.type == "sse":
        raise refusal(f"{where} uses the old SSE transport. Give the URL of its streamable HTTP endpoint.")
    if not all(re.fullmatch(r"[!-~]([ -~]*[!-~])?", value) for value in launch.headers.values()):
        raise refusal(f"{where} has a header that is empty, or holds a line break, outer spaces or non-ASCII text.")
    return launch


def launches(path: Path) -> dict[str, Launch]:
    return {name: find_launch(name, path) for name, entry in _read_servers(path).items() if not is_disabled(entry)}


def _read_servers(path: Path) -> dict[str, Any]:
    try:
        return read_servers(path)
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise refusal(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise refusal(str(error)) from None
