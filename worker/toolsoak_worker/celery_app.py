"""The Celery side: one task, its settings, and what a child does when it starts."""

import os
from functools import cache
from typing import Any

import billiard
from billiard.exceptions import WorkerLostError
from celery import Celery, current_app, shared_task, signals
from celery.worker import state

from toolsoak.errors import UnavailableError
from toolsoak.fleet.tickets import TASK, celery_app, queue_name
from toolsoak.store.database import open_database
from toolsoak.store.workers import Registration
from toolsoak_worker import watchdog
from toolsoak_worker.child import Child
from toolsoak_worker.log import log, log_bug, log_death, start_logging
from toolsoak_worker.options import Options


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
        worker_concurrency=1,  # the one child has all the slots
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


@cache
def _child() -> Child:
    """Made at the first ticket, so that a child which starts during an outage does not die of it."""
    options: Options = current_app.conf.toolsoak_options
    return Child(Registration(open_database(), options.name, current_app.conf.toolsoak_instance), options)


@shared_task(name=TASK)
def trial() -> None:
    try:
        _child().run_trials()
    except UnavailableError as error:
        log.warning("%s", error)


@signals.setup_logging.connect
def _set_up_logging(**_: Any) -> None:
    start_logging()


@signals.worker_process_init.connect
def _start_child(**_: Any) -> None:
    watchdog.die_with(current_app.conf.toolsoak_parent)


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
