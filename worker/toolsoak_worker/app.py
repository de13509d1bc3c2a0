"""The Celery side: one task, its settings, and what a child does when it starts."""

import os
import signal
from functools import cache
from typing import Any

from billiard.exceptions import WorkerLostError
from celery import Celery, current_app, shared_task, signals

from toolsoak.errors import UnavailableError
from toolsoak.store.database import open_database
from toolsoak.store.workers import Registration
from toolsoak.sweep.tickets import TASK, celery_app, queue_name
from toolsoak_worker import backstop
from toolsoak_worker.log import log, start_logging
from toolsoak_worker.options import Options
from toolsoak_worker.slot import Slot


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


@cache
def _slot() -> Slot:
    """Made at the first ticket, so that a child which starts during an outage does not die of it."""
    options: Options = current_app.conf.toolsoak_options
    slot = Slot(Registration(open_database(), options.name, current_app.conf.toolsoak_instance), options)
    signal.signal(signal.SIGTERM, lambda *_: slot.stop())
    return slot


@shared_task(name=TASK)
def trial() -> None:
    try:
        _slot().answer_ticket()
    except UnavailableError as error:
        log.warning("%s", error)


@signals.setup_logging.connect
def _set_up_logging(**_: Any) -> None:
    start_logging()


@signals.worker_process_init.connect
def _start_child(**_: Any) -> None:
    backstop.die_with(current_app.conf.toolsoak_parent)


@signals.task_failure.connect
def _log_failure(exception: BaseException, **_: Any) -> None:
    if isinstance(exception, WorkerLostError):
        log.warning("A child process died, and its trial returns when the lease runs out. %s", exception)
    else:
        log.error("toolsoak failed in a trial. Please report this.", exc_info=exception)
