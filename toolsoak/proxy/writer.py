"""Turns exchanges into files, on a thread of its own, so that the agent never waits for it or meets its failures."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from toolsoak.errors import ToolsoakError, describe_bug
from toolsoak.importers.chats.importer import Importer
from toolsoak.importers.chats.log import cause_of
from toolsoak.proxy.exchange import Exchange
from toolsoak.text import plural
from toolsoak.wire.model import Unreadable

_MOST_WAITING = 1_000


class Writer:
    """`say` gets each new file and each problem. Leaving the block writes the turns that never finished."""

    def __init__(self, importer: Importer, say: Callable[[str], None]) -> None:
        self._importer, self._say = importer, say
        self._waiting: queue.Queue[Exchange | None] = queue.Queue(_MOST_WAITING)
        self._thread = threading.Thread(target=self._work)
        self._said: set[str] = set()
        self._dropped = 0

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._waiting.put(None)
        self._thread.join()
        if self._dropped:
            self._tell(f"Left out {plural(self._dropped, 'request')} that came faster than files could be written.")
        self._write(finished_only=False)

    def take(self, exchange: Exchange) -> None:
        try:
            self._waiting.put_nowait(exchange)
        except queue.Full:
            self._dropped += 1

    def _work(self) -> None:
        for number, exchange in enumerate(iter(self._waiting.get, None), 1):
            source = f"request {number}"
            try:
                self._list(self._importer.add(exchange.as_record(), source))
                self._write(finished_only=True)
            except Unreadable as reason:
                self._list([f"{source}: not recorded, because {reason}."])
            except ToolsoakError as error:
                self._list([f"{source}: {error} It is tried again at the next request, and at the end."])
            except Exception as error:  # one request must not end the recording
                self._list([f"{source}: {describe_bug(error)}"])

    def _write(self, finished_only: bool) -> None:
        written = self._importer.write(finished_only)
        self._list(written.problems)
        for name in written.scenarios:
            self._tell(f"Wrote {name}")

    def _list(self, problems: list[str]) -> None:
        """Each once, although every request repeats the conversation so far."""
        for problem in problems:
            if (cause := cause_of(problem)) not in self._said:
                self._said.add(cause)
                self._tell(problem)

    def _tell(self, line: str) -> None:
        with suppress(OSError):  # the terminal may be gone, or the log's disk full
            self._say(line)
