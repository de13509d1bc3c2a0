"""Runs a tool server, and kills it with all that it started as soon as toolsoak lets go or dies.

The SDK gives each server a process group of its own, which a hard kill of toolsoak would miss. This file is run as
`guard.py LIFELINE COMMAND...` at the head of that group. LIFELINE is a named pipe that only toolsoak holds open.
"""

import os
import signal
import subprocess
import sys
import threading


def _kill_group(*_: object) -> None:
    os.killpg(os.getpid(), signal.SIGKILL)


def _watch(lifeline: str) -> None:
    try:
        pipe = os.open(lifeline, os.O_RDONLY | os.O_NONBLOCK)  # A plain open would wait for a writer that has died.
        os.set_blocking(pipe, True)
        os.read(pipe, 1)
    finally:
        _kill_group()


def _run(lifeline: str, command: list[str]) -> None:
    signal.signal(signal.SIGTERM, _kill_group)
    threading.Thread(target=_watch, args=(lifeline,), daemon=True).start()
    try:
        print(f"(exit status {subprocess.call(command)})", file=sys.stderr, flush=True)
    except OSError as error:
        print(f"its command {command[0]} cannot be run: {error.strerror}", file=sys.stderr, flush=True)
    finally:
        _kill_group()


if __name__ == "__main__":
    _run(sys.argv[1], sys.argv[2:])
