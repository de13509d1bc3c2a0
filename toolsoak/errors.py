"""Failures that the user can act on. Each message names the cause and the fix."""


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
