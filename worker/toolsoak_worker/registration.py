"""Taking a name in the fleet, which no two live workers may share."""

import os
import secrets
import socket
import time

import sqlalchemy as sa

from toolsoak.errors import ToolsoakError
from toolsoak.runner.steering import steer
from toolsoak.store.requeue import release_worker
from toolsoak.store.workers import ALIVE_SECONDS, STARTING, Registration, Worker, find_worker
from toolsoak_worker.log import log
from toolsoak_worker.options import Options


def register(engine: sa.Engine, options: Options) -> Registration:
    registration = Registration(engine, options.name, f"{socket.gethostname()} {os.getpid()} {secrets.token_hex(4)}")
    taken = registration.take(
        _wait_until_free(engine, options.name),
        pool=options.pool,
        gpu=options.hardware.gpu,
        gpu_memory_bytes=options.hardware.memory_bytes,
        server="",
        problem=STARTING,
        pulls=options.pull,
        slots=options.slots if isinstance(options.slots, int) else 1,
    )
    if not taken:
        raise ToolsoakError(f"A worker named {options.name} is already running. Stop it, or choose another --name.")
    release_worker(engine, options.name, "lost", steer, options.times)
    return registration


def _wait_until_free(engine: sa.Engine, name: str) -> Worker | None:
    """The name's row as it was first found, once its holder has proved dead or has reported in again."""
    first = latest = find_worker(engine, name)
    if first and first.alive and not _died_here(first):
        log.info("Another worker named %s was seen just now. Waiting up to %d s for it.", name, ALIVE_SECONDS)
        while latest and latest.alive and latest.seen_at == first.seen_at:
            time.sleep(0.25)
            latest = find_worker(engine, name)
        if not (latest and latest.alive):
            return latest
    return first


def _died_here(worker: Worker) -> bool:
    host, pid, _ = worker.instance.rsplit(" ", 2)
    if host != socket.gethostname():
        return False
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        pass  # another user's process
    return False
