"""A worker without a broker. Its child looks in the database by itself, and is replaced if it dies."""

import multiprocessing
import os
import signal
import threading
import time
from multiprocessing.process import BaseProcess

from toolsoak.errors import UnavailableError
from toolsoak.store.database import open_database
from toolsoak.store.workers import Registration
from toolsoak_worker import watchdog
from toolsoak_worker.child import Child
from toolsoak_worker.log import log, log_bug, log_death, start_logging
from toolsoak_worker.options import Options

_POLL_SECONDS = 1


class PollingChildren:
    def __init__(self, options: Options, instance: str) -> None:
        self._options, self._instance = options, instance
        self._stopping = threading.Event()
        self._child: BaseProcess | None = None

    def run(self) -> None:
        self._child = self._start()
        while not self._stopping.is_set():
            if self._child.exitcode is not None:
                log_death(f"Its exit status was {self._child.exitcode}.")
                self._child = self._start()
            time.sleep(0.25)
        self._child.terminate()
        self._child.join()

    def stop(self) -> None:
        self._stopping.set()

    def pids(self) -> list[int]:
        return [self._child.pid] if self._child and self._child.pid and self._child.is_alive() else []

    def _start(self) -> BaseProcess:
        arguments = (self._options, self._instance, os.getpid())
        child = multiprocessing.get_context("spawn").Process(target=_poll, args=arguments)  # fork crashes on macOS
        child.start()
        return child


def _poll(options: Options, instance: str, parent: int) -> None:
    for number in (signal.SIGINT, signal.SIGHUP):  # a terminal sends these to the parent too, which decides
        signal.signal(number, lambda *_: None)
    watchdog.die_with(parent)
    start_logging()
    child = None
    while not (child and child.stopping):
        try:
            child = child or Child(Registration(open_database(), options.name, instance), options)
            child.run_trials()
        except UnavailableError as error:
            log.debug("%s", error)  # the parent tells of outages
        except Exception as error:
            log_bug(error)
        if not (child and child.stopping):
            time.sleep(min(_POLL_SECONDS, options.tick))
    child.close()
