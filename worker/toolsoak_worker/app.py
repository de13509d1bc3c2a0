"""The Celery side: one task, its settings, and what a child does when it starts."""

import os
import time
from functools import cache
from typing import Any

import billiard
from billiard.exceptions import WorkerLostError
from celery import Celery, current_app, shared_task, signals
from celery.worker import state

from toolsoak.config import Config
from toolsoak.errors import UnavailableError
from toolsoak.store.database import open_database
from toolsoak.store.workers import Registration
from toolsoak.sweep.tickets import TASK, Tickets, celery_app, queue_name
from toolsoak_worker import backstop
from toolsoak_worker.log import log, log_bug, log_death, start_logging
from toolsoak_worker.options import Options
from toolsoak_worker.slot import Slot


class CeleryChildren:
    def __init__(self, broker_url: str, options: Options, instance: str) -> None:
        self._app, self._name = worker_app(broker_url, options, instance), options.name

    def run(self) -> None:
        self._app.set_current()
        # The bare controller, because Celery's own signal handlers would wait for the trial to end.
        self._app.WorkController(
            hostname=f"toolsoak@{self._name}", without_mingle=True, without_gossip=True, without_heartbeat=True
        ).start()

    def stop(self) -> None:
        state.should_stop = 0  # type: ignore[assignment]  # the exit status, which the stub omits

    def pids(self) -> list[int]:
        return [child.pid for child in billiard.active_children() if child.pid]


def worker_app(broker_url: str | None, options: Options, instance: str) -> Celery:
    app = celery_app(broker_url)
    app.conf.update(
        imports=[__name__],
        task_default_queue=queue_name(options.name),
        task_acks_late=False,  # the lease brings a trial back; a redelivered ticket would add nothing
        worker_concurrency=options.slots,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_enable_remote_control=False,
        worker_pool_start_method="spawn",  # fork crashes on macOS
        worker_proc_alive_timeout=120,
        worker_lost_wait=1,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        # A spawned child gets its settings from here, and its secrets from the environment.
        toolsoak_options=options,
        toolsoak_instance=instance,
        toolsoak_parent=os.getpid(),
    )
    return app


class _Child:
    def __init__(self, options: Options, instance: str) -> None:
        self._options, self._tickets = options, Tickets(Config().broker_url)
        self._slot = Slot(Registration(open_database(), options.name, instance), options)
        self._broker_rests_until = 0.0

    def answer_ticket(self) -> None:
        # While the broker is away no ticket can come, so the child goes on by itself.
        while not self._slot.stopping and self._slot.run_trial() and not self._send_next_ticket():
            pass

    def close(self) -> None:
        self._slot.close()

    def _send_next_ticket(self) -> bool:
        if time.monotonic() < self._broker_rests_until:
            return False
        try:
            self._tickets.top_up(self._options.name, self._options.slots)
        except UnavailableError:
            self._broker_rests_until = time.monotonic() + self._options.lease  # each try may cost a time-out
            return False
        return True


@cache
def _child() -> _Child:
    """Made at the first ticket, so that a child which starts during an outage does not die of it."""
    return _Child(current_app.conf.toolsoak_options, current_app.conf.toolsoak_instance)


@shared_task(name=TASK)
def trial() -> None:
    try:
        _child().answer_ticket()
    except UnavailableError as error:
        log.warning("%s", error)


@signals.setup_logging.connect
def _set_up_logging(**_: Any) -> None:
    start_logging()


@signals.worker_process_init.connect
def _start_child(**_: Any) -> None:
    backstop.die_with(current_app.conf.toolsoak_parent)


@signals.worker_process_shutdown.connect
def _end_child(**_: Any) -> None:
    if _child.cache_info().currsize:
        _child().close()


@signals.task_failure.connect
def _log_failure(exception: BaseException, **_: Any) -> None:
    if isinstance(exception, WorkerLostError):
        log_death(exception)
    else:
        log_bug(exception)
