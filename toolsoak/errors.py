"""Failures that the user can act on. Each message names the cause and the fix."""

import traceback
from pathlib import Path

from toolsoak.text import excerpt


class ToolsoakError(Exception):
    """The command could not do its job."""

    exit_status = 1


class InputError(ToolsoakError):
    """Bad usage or a bad file. `field` is the option or request field at fault, where there is one."""

    exit_status = 2

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class NotFoundError(InputError):
    """No sweep, trial or schedule goes by that name."""


class UnavailableError(ToolsoakError):
    """The database, the broker or an inference server cannot be used right now."""


def describe_bug(error: BaseException) -> str:
    """An exception of toolsoak's own, in one line that a bug report can start from."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(Path(__file__).parent)]
    where = f" in {Path(ours[-1].filename).name}, line {ours[-1].lineno}" if ours else ""
    return f"toolsoak failed{where}, with {excerpt(repr(error), 200)}"
