"""A server on a private loopback port, which ends with this process, however that ends."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from toolsoak.errors import UnavailableError
from toolsoak.text import excerpt

_START_SECONDS = 120
_STOP_SECONDS = 10
# Its input closes when we die, even by SIGKILL.
_WATCHER = 'read -r _; kill -s "$1" -- "-$2"'


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
        return port


class Daemon:
    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        answers: Callable[[], bool],
        orphan_signal: signal.Signals = signal.SIGKILL,
        **options: Any,
    ) -> None:
        """Start it, and return once it `answers`. `options` go to Popen."""
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True, **options
            )
        self._watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER, "watcher", orphan_signal.name.removeprefix("SIG"), str(self.process.pid)],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            if not self._comes_up(answers):
                last_words = excerpt(log.read_text(errors="replace")[-300:], 300)
                raise UnavailableError(f"{Path(command[0]).name} did not start. Its log, {log}, ends: {last_words}")
        except BaseException:
            self.stop()
            raise

    def _comes_up(self, answers: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + _START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            if answers():
                return True
            time.sleep(0.05)
        return False

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        self.process.send_signal(how)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(_STOP_SECONDS)
        with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a dead group
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._watcher.kill()
        self._watcher.communicate()
