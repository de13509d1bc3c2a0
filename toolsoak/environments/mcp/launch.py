"""What stands behind a tool server's name. Only this machine's configuration says so, never a scenario."""

import json
import os
import re
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr, ValidationError

from toolsoak.inference.documents import dig
from toolsoak.inference.protocol import FaultError
from toolsoak.text import excerpt, redact
from toolsoak.transcript import Fault

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_SECRET_NAME = re.compile(r"key|token|secret|passw|auth|credential|cookie", re.IGNORECASE)
TRIAL_DIR = "${TRIAL_DIR}"
# The servers of the built-in suite `jobs`.
_INSTALL = {"filesystem": "npm install -g @modelcontextprotocol/server-filesystem", "git": "pip install mcp-server-git"}


def install_hint(name: str) -> str:
    """A sentence to add to a message, where toolsoak knows the server."""
    return f" Install it with `{_INSTALL[name]}`; docs/mcp.md has its entry to copy." if name in _INSTALL else ""


def refusal(message: str) -> FaultError:
    return FaultError(Fault(kind="permanent", message=message))


class Launch(BaseModel):
    """One entry of `mcpServers`. Keys that other MCP clients add are ignored."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = {}
    type: str | None = None
    before_trial: str | list[str] = []
    """A line for the shell, or a program and its arguments."""
    reuse: bool = False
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

    def without_secrets(self, result: str) -> str:
        """Only what is named like a secret: a folder given as an argument is a fair part of a tool's result."""
        options = [argument.partition("=")[::2] for argument in self.args]
        flags = [(flag, value) for flag, value in zip(self.args, self.args[1:], strict=False) if flag.startswith("-")]
        named = [*self.env.items(), *self.headers.items(), *options, *flags]
        values = [value for name, value in named if _SECRET_NAME.search(name)]
        settings = " ".join([*self.env.values(), *self.args, self.url or ""])
        values += re.findall(r"://[^/\s:]*:([^\s@]+)@", settings)
        return _hide(result, [part for value in values for part in (value, value.rpartition(" ")[2])])

    def without_settings(self, error: str) -> str:
        """In an error, anything configured may be the secret."""
        values = [*self.env.values(), *self.headers.values(), *self.args, self.url or ""]
        return redact(self.without_secrets(_hide(error, values)))


def _hide(text: str, secrets: list[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= 6:
            text = text.replace(secret, "***")
    return text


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
        launch = Launch.model_validate(_expand(servers[name]))
    except KeyError as error:
        raise refusal(f"{where} needs the environment variable {error.args[0]}, which is not set.") from None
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
    return {name: find_launch(name, path) for name in _read_servers(path)}


def _read_servers(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.expanduser().read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise refusal(f"Cannot read {path}: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise refusal(f"{path}:{error.lineno}: not valid JSON: {error.msg}.") from None
    except (ValueError, RecursionError):
        raise refusal(f"{path} is not JSON in UTF-8 or UTF-16.") from None
    return dig(document, dict, "mcpServers") or dig(document, dict, "servers") or {}


def _expand(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _expand(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_expand(member) for member in value]
    return _VARIABLE.sub(_look_up, value) if isinstance(value, str) else value


def _look_up(variable: re.Match[str]) -> str:
    name, default = variable.groups()
    if name == "TRIAL_DIR":
        return TRIAL_DIR
    return os.environ[name] if default is None else os.environ.get(name) or default
