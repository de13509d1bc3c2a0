"""What every worker does every few seconds. No worker leads: each one reconciles and fires the schedules.

Each chore has a thread of its own, outside Celery's loop, so that no hung service holds up another's chore and the
heartbeat goes on while the broker is away.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from toolsoak.errors import ToolsoakError, UnavailableError
from toolsoak.fleet.obstacles import record_obstacles
from toolsoak.fleet.tickets import Tickets, wake
from toolsoak.nightly.roles import record_roles
from toolsoak.nightly.schedule import fire_due
from toolsoak.nightly.webhook import notify_finished
from toolsoak.runner.steering import steer
from toolsoak.store.requeue import reconcile
from toolsoak.store.workers import Registration
from toolsoak_worker.log import Outage, log
from toolsoak_worker.options import Options
from toolsoak_worker.server_models import ModelListing, Puller, storable

_NO_TICKETS = "Nothing can wake it."


class Chores:
    """`displaced` is called when another process has taken the worker's name."""

    def __init__(
        self, registration: Registration, options: Options, broker_url: str | None, displaced: Callable[[], None]
    ) -> None:
        self._registration, self._options, self._broker_url = registration, options, broker_url
        self._displaced = displaced
        self._database, self._broker = Outage("The database"), Outage("The broker")

    def start(self, until: threading.Event) -> None:
        engine = self._registration.engine
        chores: list[Callable[[], object]] = [
            self._heartbeat,
            ModelListing(self._registration, self._options),
            lambda: reconcile(engine, steer, self._options.times),
            self._fire_schedules,
            lambda: record_obstacles(engine),
            lambda: record_roles(engine),
            lambda: notify_finished(engine),
        ]
        if self._broker_url:
            chores.append(partial(self._send_tickets, Tickets(self._broker_url)))
        if self._options.pull:
            chores.append(Puller(self._registration, self._options))
        for chore in chores:
            threading.Thread(target=self._repeat, args=(chore, until), daemon=True).start()

    def _repeat(self, chore: Callable[[], object], until: threading.Event) -> None:
        logged = None
        while not until.is_set():
            try:
                with suppress(UnavailableError):  # the heartbeat and the tickets tell of outages
                    chore()
                logged = None
            except Exception as error:
                if repr(error) != logged:
                    log.error("%s", error, exc_info=not isinstance(error, ToolsoakError))
                logged = repr(error)
            until.wait(self._options.tick)

    def _heartbeat(self) -> None:
        with self._database.watch():
            if not self._registration.heartbeat():
                self._displaced()

    def _send_tickets(self, tickets: Tickets) -> None:
        problem = None
        with self._broker.watch():
            try:
                tickets.top_up(self._options.name)
            except UnavailableError as error:
                problem = storable(f"{_NO_TICKETS} {error}")
                raise
        self._report_broker(problem)  # outside the watch, where a database that is away too would pass for the broker

    def _report_broker(self, problem: str | None) -> None:
        """A worker that is busy goes on without tickets. An idle one would look ready for work that it never starts."""
        row = self._registration.read()
        if row is None or (problem and (row.problem or row.running)):
            return
        if problem or (row.problem or "").startswith(_NO_TICKETS):
            self._registration.report(problem)

    def _fire_schedules(self) -> None:
        if fired := fire_due(self._registration.engine):
            log.info("A schedule was due: sweep %s.", ", ".join(map(str, fired)))
            if self._broker_url:
                wake(self._registration.engine, self._broker_url)
