"""What ends a child that cannot end by itself."""

import asyncio
import math
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def alarm(stall_seconds: float, total_seconds: float) -> Iterator[None]:
    """Kill this process if its event loop stalls, or if the block outlasts `total_seconds`.

    The kernel does the killing, by SIGALRM's default action, so it works even when Python code cannot run.
    """
    loop = asyncio.get_running_loop()
    deadline = loop.time() + total_seconds
    timer: asyncio.TimerHandle

    def postpone() -> None:
        nonlocal timer
        if loop.time() < deadline:
            signal.alarm(math.ceil(stall_seconds))
        timer = loop.call_later(stall_seconds / 4, postpone)

    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    postpone()
    try:
        yield
    finally:
        timer.cancel()
        signal.alarm(0)


def die_with(parent: int) -> None:
    """Celery arranges this only on Linux, and only if the parent outlives the child's start."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, name="parent", daemon=True).start()
