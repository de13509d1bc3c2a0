"""The worker's log, on standard error."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from toolsoak.errors import UnavailableError
from toolsoak.outcome import Outcome
from toolsoak.runner.job import Attempted
from toolsoak.store.queue import JobKind
from toolsoak.text import excerpt, printable, redact

log = logging.getLogger("toolsoak.worker")


class _Harmless(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(redact(super().format(record)))


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Harmless("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    # Libraries stay quiet: the worker itself says, once, that a service went away and that it came back.
    logging.basicConfig(handlers=[handler], level=logging.CRITICAL, force=True)
    for name in ("celery.worker.request", "celery.worker.consumer"):  # to these, a lost ticket is critical
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    logging.getLogger("toolsoak").setLevel(logging.INFO)


class Outage:
    """Logs when something stops working and when it works again, and nothing in between."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._on = False

    @contextmanager
    def watch(self) -> Iterator[None]:
        try:
            yield
        except UnavailableError as error:
            if not self._on:
                log.warning("%s", error)
            self._on = True
        else:
            if self._on:
                log.info("%s is back.", self._what)
            self._on = False


def log_death(detail: object) -> None:
    log.warning("A child process died, and its trials return when their leases run out. %s", detail)


def log_bug(error: BaseException) -> None:
    log.error("toolsoak failed in a trial. Please report this.", exc_info=error)


def describe(attempted: Attempted) -> str:
    """The one line that each attempt gets."""
    claim, transcript, verdict = attempted.claim, attempted.transcript, attempted.verdict
    if claim.kind is JobKind.JUDGING:
        return attempted.judgement
    attempt = f" attempt {claim.attempt}" if claim.attempt > 1 else ""
    cell = f"sweep {claim.sweep_id}, {claim.model}, {claim.scenario}, {claim.variant}, #{claim.repetition}"
    if attempted.ending == "frozen":
        result = "put back, because this host stood still"
    elif attempted.ending == "crowded":
        result = "put back, to be run with the server to itself"
    elif attempted.ending == "stale" or transcript is None or verdict is None:
        result = "dropped, because it was cancelled or is another worker's now"
    else:
        result = f"{verdict.outcome} in {transcript.seconds:.2f} s{', put back' * (attempted.ending != 'recorded')}"
        if verdict.outcome is not Outcome.PASS:
            result += f": {excerpt(verdict.reason, 300)}"
    return f"trial {claim.trial_id}{attempt} ({cell}): {result}"
