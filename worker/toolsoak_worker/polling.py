"""A worker without a broker. Its children look in the database by themselves, and one that dies is replaced."""

import multiprocessing
import os
import signal
import threading
import time
from multiprocessing.process import BaseProcess

from toolsoak.errors import UnavailableError
from toolsoak.store.database import open_database
from toolsoak.store.workers import Registration
from toolsoak_worker import backstop
from toolsoak_worker.log import log, log_bug, log_death, start_logging
from toolsoak_worker.options import Options
from toolsoak_worker.slot import Slot

_POLL_SECONDS = 1


class PollingChildren:
    def __init__(self, options: Options, instance: str) -> None:
        self._options, self._instance = options, instance
        self._stopping = threading.Event()
        self._children: list[BaseProcess] = []

    def run(self) -> None:
        self._children = [self._start() for _ in range(self._options.slots)]
        while not self._stopping.is_set():
            for place, child in enumerate(self._children):
                if child.exitcode is not None:
                    log_death(f"Its exit status was {child.exitcode}.")
                    self._children[place] = self._start()
            time.sleep(0.25)
        for child in self._children:
            child.terminate()
            child.join()

    def stop(self) -> None:
        self._stopping.set()

    def pids(self) -> list[int]:
        return [child.pid for child in self._children if child.pid and child.is_alive()]

    def _start(self) -> BaseProcess:
        arguments = (self._options, self._instance, os.getpid())
        child = multiprocessing.get_context("spawn").Process(target=_poll, args=arguments)  # fork crashes on macOS
        child.start()
        return child


def _poll(options: Options, instance: str, parent: int) -> None:
    for number in (signal.SIGINT, signal.SIGHUP):  # a terminal sends these to the parent too, which decides
        signal.signal(number, lambda *_: None)
    backstop.die_with(parent)
    start_logging()
    slot = None
    while not (slot and slot.stopping):
        try:
            slot = slot or Slot(Registration(open_database(), options.name, instance), options)
            if slot.run_trial() or slot.stopping:
                continue
        except UnavailableError as error:
            log.debug("%s", error)  # the parent tells of outages
        except Exception as error:
            log_bug(error)
        time.sleep(min(_POLL_SECONDS, options.tick))
    slot.close()
