"""The command that a server's entry in mcp.json wants run before each trial."""

import asyncio
import os
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress

from toolsoak.environments.mcp.launch import Launch, refusal
from toolsoak.text import excerpt

SECONDS = 60


async def run_before_trial(name: str, launch: Launch) -> None:
    if not launch.before_trial:
        return
    try:
        problem = await _run(launch)
    except TimeoutError:
        problem = f"it took over {SECONDS} s"
    except OSError as error:
        problem = f"it cannot be run: {error.strerror}"
    if problem:
        raise refusal(
            f"The before_trial of MCP server '{name}' failed: {excerpt(launch.without_settings(problem), 400)}"
        )


async def _run(launch: Launch) -> str | None:
    """What went wrong, if anything did."""
    from mcp.client.stdio import get_default_environment

    command = ["sh", "-c", launch.before_trial] if isinstance(launch.before_trial, str) else launch.before_trial
    inherited = {name: value for name, value in get_default_environment().items() if name not in launch.unset}
    with ExitStack() as files:
        output = files.enter_context(tempfile.TemporaryFile())
        process = await asyncio.create_subprocess_exec(
            *command,
            # A scenario's files must not reach the command of a server that did not ask for them.
            cwd=launch.folder or files.enter_context(tempfile.TemporaryDirectory(prefix="toolsoak-")),
            env=inherited | launch.env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            status = await asyncio.wait_for(process.wait(), SECONDS)
        finally:
            with suppress(ProcessLookupError, PermissionError):  # what it left running would outlive the trial
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        output.seek(max(0, output.tell() - 65_536))
        last_words = output.read().decode(errors="replace").splitlines()[-2:]
    return " ".join([*last_words, f"(exit status {status})"]) if status else None
