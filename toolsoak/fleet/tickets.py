"""Tickets: the Celery messages that wake workers.

A ticket names no trial. It only says "look in the database", so losing or doubling one is harmless.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import sqlalchemy as sa
from celery import Celery
from kombu.exceptions import KombuError
from redis import RedisError

from toolsoak.errors import InputError, UnavailableError
from toolsoak.store.workers import list_workers
from toolsoak.text import redact

TASK = "toolsoak.trial"
_SOCKET_SECONDS = 5


def queue_name(worker: str) -> str:
    return f"toolsoak.{worker}"


def celery_app(broker_url: str | None) -> Celery:
    """The settings that senders and workers share."""
    app = Celery("toolsoak", set_as_current=False)
    url = _with_certificate_check(_checked(broker_url))
    app.conf.update(
        # Unlike broker_url, these two do not yield to another project's CELERY_BROKER_URL.
        broker_read_url=url,
        broker_write_url=url,
        broker_transport_options={
            "socket_timeout": _SOCKET_SECONDS,
            "socket_connect_timeout": _SOCKET_SECONDS,
            "health_check_interval": 10,  # finds a connection that went dead while the host slept
            # Tickets need no redelivery, and an ack that fails while Redis is down would block the consumer for good.
            "ack_emulation": False,
            "max_retries": 0,  # a sender gives up at once; a worker's consumer has retries of its own
        },
        accept_content=["json"],
        task_ignore_result=True,
    )
    return app


def _checked(url: str | None) -> str:
    example = "such as redis://:PASSWORD@HOST:6379/0"
    if not url:
        raise InputError(f"Workers need a broker. Set TOOLSOAK_BROKER_URL to a Redis URL, {example}.")
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("redis", "rediss") and parts.port != 0 and int(parts.path.strip("/") or 0) >= 0
    except ValueError:
        valid = False
    if not valid:
        # The URL is not repeated, because a password cannot be found and hidden in one that does not parse.
        raise InputError(f"TOOLSOAK_BROKER_URL is not a Redis URL, {example}. Percent-encode / ? # in the password.")
    return url


def _with_certificate_check(url: str) -> str:
    """Kombu accepts any certificate unless the URL says otherwise."""
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    options = {"ssl_cert_reqs": "required"} | dict(parse_qsl(parts.query))
    if options["ssl_cert_reqs"] not in ("required", "CERT_REQUIRED", "optional", "CERT_OPTIONAL", "none", "CERT_NONE"):
        raise InputError("In TOOLSOAK_BROKER_URL, ssl_cert_reqs must be required, optional or none.")
    checks_name = "false" if options["ssl_cert_reqs"] in ("none", "CERT_NONE") else "true"
    return parts._replace(query=urlencode({"ssl_check_hostname": checks_name} | options)).geturl()


class Tickets:
    """One connection to the broker, for one thread. It is opened again after a failure."""

    def __init__(self, broker_url: str | None) -> None:
        self._app = celery_app(broker_url)
        self._shown_url = redact(broker_url or "")
        self._connection = self._app.connection_for_write()

    def check(self) -> None:
        with self._reaching():
            self._connection.ensure_connection(max_retries=0)

    def top_up(self, worker: str) -> None:
        """Leave one ticket in the worker's queue. Nobody sends more, so they cannot pile up."""
        queue = queue_name(worker)
        with self._reaching():
            channel: Any = self._connection.default_channel  # its stub lacks queue_declare
            if not channel.queue_declare(queue).message_count:
                self._app.send_task(TASK, queue=queue, connection=self._connection, ignore_result=True, retry=False)

    def close(self) -> None:
        self._connection.release()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (KombuError, RedisError, OSError) as error:
            self._connection.collect()
            self._connection = self._app.connection_for_write()
            fix = "Start Redis, or correct TOOLSOAK_BROKER_URL."
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                fix = (
                    "Use the host that its certificate names, and add ?ssl_ca_certs=FILE for an authority of your own."
                )
            message = f"Cannot use the broker at {self._shown_url}: {str(error).rstrip('.')}. {fix}"
            raise UnavailableError(message) from error


def check_broker(broker_url: str | None) -> None:
    """Raise unless the broker answers."""
    with closing(Tickets(broker_url)) as tickets:
        tickets.check()


def wake(engine: sa.Engine, broker_url: str | None) -> None:
    """Have every live worker look for trials now, and not at its next tick."""
    with closing(Tickets(broker_url)) as tickets:
        for worker in list_workers(engine):
            if worker.alive:
                tickets.top_up(worker.name)
