"""What every command prints through: consoles, progress of slow steps, and output that copes with a full disk."""

import errno
import io
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from toolsoak import progress
from toolsoak.text import printable

if TYPE_CHECKING:
    from rich.console import Console

_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
_QUIET_SECONDS = 1.5
LOG_SECONDS = 15


def console(*, stderr: bool = False) -> "Console":
    """Markup is off, so style with `rich.text.Text`; pass a model's words through `printable` first."""
    from rich.console import Console  # --help does without it

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextmanager
def showing_progress() -> Iterator[None]:
    line = _ProgressLine()
    token = progress.watcher.set(line.watch)
    try:
        yield
    finally:
        line.watch(None)
        progress.watcher.reset(token)


class _ProgressLine:
    """On stderr, once the command has been at it for a moment: rewritten on a terminal, else logged now and then."""

    def __init__(self) -> None:
        self._quiet_until = time.monotonic() + _QUIET_SECONDS
        self._showing: tuple[threading.Thread, threading.Event] | None = None

    def watch(self, task: progress.Task | None) -> None:
        showing, self._showing = self._showing, None
        if showing:
            showing[1].set()
            showing[0].join()
        if task and sys.stderr:
            ended = threading.Event()
            self._showing = threading.Thread(target=self._show, args=(task, ended), daemon=True), ended
            self._showing[0].start()

    def _show(self, task: progress.Task, ended: threading.Event) -> None:
        if ended.wait(max(0.5, self._quiet_until - time.monotonic())):
            return
        rewrites = sys.stderr.isatty()
        with suppress(OSError):
            while not ended.is_set():
                count = f": {task.done:,} of {task.total:,}" if task.total else f": {task.done:,}" if task.done else ""
                text = f"{task.label}{count or '...'}"
                print(f"\r{text}\x1b[K" if rewrites else f"{text}\n", end="", file=sys.stderr, flush=True)
                ended.wait(0.2 if rewrites else LOG_SECONDS)
            if rewrites:
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)


@contextmanager
def guarded_output() -> Iterator[None]:
    """A character that the stream lacks is escaped, and a full disk ends the command with one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            yield
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except OSError as error:
        if error.errno in _DISK_FAULTS:
            with suppress(OSError):
                message = f"Error: Cannot write {error.filename or 'the output'}: {error.strerror}."
                print(printable(message), file=sys.stderr)
        elif error.errno != errno.EPIPE:
            raise
        _drop_unwritten()
        sys.exit(1)


def _drop_unwritten() -> None:
    """Or Python would try again as it exits, and fail with a report of its own."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
