"""A worker's life, from the checks at its start to handing its trials back."""

import os
import signal
import threading
import time
from contextlib import suppress
from typing import Protocol

from toolsoak.config import Config
from toolsoak.errors import ToolsoakError, UnavailableError
from toolsoak.fleet.tickets import check_broker
from toolsoak.runner.steering import steer
from toolsoak.servers.link import parse_url
from toolsoak.store.database import open_database, shown_url
from toolsoak.store.requeue import release_worker
from toolsoak.store.workers import Registration
from toolsoak.text import plural
from toolsoak_worker.celery_app import CeleryChildren
from toolsoak_worker.child import GRACE_SECONDS
from toolsoak_worker.chores import Chores
from toolsoak_worker.log import log, start_logging
from toolsoak_worker.options import Options
from toolsoak_worker.polling import PollingChildren
from toolsoak_worker.registration import register


class Children(Protocol):
    """Trials run in a child process, so that one which hangs can be killed."""

    def run(self) -> None:
        """Keep one going until `stop`."""

    def stop(self) -> None: ...

    def pids(self) -> list[int]: ...


def work(options: Options) -> None:
    """Run trials until SIGTERM or Ctrl-C. Only the inference server may be down at the start."""
    if options.server:
        parse_url(options.server)
    broker_url = Config().broker_url
    if broker_url:
        check_broker(broker_url)
    engine = open_database()
    start_logging()
    registration = register(engine, options)
    gpu = options.hardware.gpu or "no GPU"
    slots = plural(options.slots, "slot") if isinstance(options.slots, int) else "as many slots as help"
    log.info("Worker %s in pool %s, with %s and %s.", options.name, options.pool, gpu, slots)
    if not broker_url:
        log.info("There is no broker, so it looks for work in %s by itself.", shown_url(engine))
    elif engine.dialect.name == "sqlite":
        log.warning("The database is %s, which other machines cannot see. A fleet needs Postgres.", shown_url(engine))
    _Supervisor(registration, options, broker_url).run()


class _Supervisor:
    def __init__(self, registration: Registration, options: Options, broker_url: str | None) -> None:
        self._registration, self._options, self._broker_url = registration, options, broker_url
        self._stopping = threading.Event()
        self._failure: str | None = None
        self._children: Children = (
            CeleryChildren(broker_url, options, registration.instance)
            if broker_url
            else PollingChildren(options, registration.instance)
        )

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, lambda *_: self._stop())
        threading.Thread(target=self._enforce_stop, daemon=True).start()
        Chores(self._registration, self._options, self._broker_url, self._stop_as_replaced).start(until=self._stopping)
        self._children.run()
        if not self._stopping.is_set():
            self._failure = "Celery stopped by itself. The log above says why."
            self._stop()
        self._sign_off()
        if self._failure:
            raise ToolsoakError(self._failure)

    def _stop(self) -> None:
        if not self._stopping.is_set():
            self._children.stop()
            self._stopping.set()

    def _stop_as_replaced(self) -> None:
        self._failure = f"The name {self._options.name} was taken or forgotten while this worker was out of reach."
        self._stop()

    def _enforce_stop(self) -> None:
        """Have the children hand their trials back, and let no hung child or service keep the worker from ending."""
        self._stopping.wait()
        log.info("Stopping, and handing back any running trial.")
        self._signal_children(signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        self._signal_children(signal.SIGKILL)
        leaving = threading.Thread(target=self._sign_off, daemon=True)
        leaving.start()
        leaving.join(GRACE_SECONDS)
        if self._failure:
            log.error("%s", self._failure)
        os._exit(1 if self._failure else 0)

    def _sign_off(self) -> None:
        try:
            if self._registration.heartbeat():
                release_worker(self._registration.engine, self._options.name, "handed_back", steer, self._options.times)
                self._registration.sign_off()
        except UnavailableError as error:
            log.warning("Any running trial returns when its lease runs out. %s", error)
        log.info("Stopped.")

    def _signal_children(self, number: signal.Signals) -> None:
        for pid in self._children.pids():
            with suppress(ProcessLookupError):
                os.kill(pid, number)
