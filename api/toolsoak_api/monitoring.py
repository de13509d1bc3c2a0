"""/healthz, and /metrics in Prometheus's text format."""

import queue
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import get_args

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from sqlalchemy import Engine

from toolsoak.errors import UnavailableError
from toolsoak.gate.history import current_rates
from toolsoak.gate.nights import Watched, watched
from toolsoak.gate.result import GateResult, State
from toolsoak.outcome import Outcome
from toolsoak.render.gate import describe_night
from toolsoak.store.browse import count_by_outcome
from toolsoak.store.clock import current_time
from toolsoak.store.sweeps import list_sweeps, progress_of
from toolsoak.store.workers import list_workers
from toolsoak.text import printable
from toolsoak_api.parameters import Database

router = APIRouter(tags=["monitoring"])

HEALTH_SECONDS = 3.0

_Sample = tuple[dict[str, str | None], float]
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


class Health:
    """Asks the database on a thread of its own, once at a time, since one that is frozen never answers."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._asking = engine, threading.Lock()

    def answers(self) -> bool:
        answered: queue.SimpleQueue[bool] = queue.SimpleQueue()
        if not self._asking.acquire(timeout=HEALTH_SECONDS):
            return False
        threading.Thread(target=self._ask, args=[answered], daemon=True).start()
        with suppress(queue.Empty):
            return answered.get(timeout=HEALTH_SECONDS)
        return False

    def _ask(self, answered: "queue.SimpleQueue[bool]") -> None:
        try:
            answered.put(bool(current_time(self._engine)))
        except UnavailableError:
            answered.put(False)
        finally:
            self._asking.release()


@router.get("/healthz")
def get_health(request: Request) -> dict[str, str]:
    """Whether the database answers within a few seconds. It needs no token, so it tells nothing else."""
    if not request.app.state.health.answers():
        raise UnavailableError("The database does not answer.")
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(engine: Database) -> PlainTextResponse:
    """Gauges for Prometheus."""
    every = watched(engine)
    lines = [*_queue(engine), *_workers(engine), *_nights(every), *_reliability(engine, every)]
    return PlainTextResponse("\n".join(lines) + "\n", media_type="text/plain; version=0.0.4")


def _queue(engine: Engine) -> Iterator[str]:
    counts = progress_of(engine, [sweep.id for sweep in list_sweeps(engine, limit=None, open_only=True)]).values()
    outcomes = count_by_outcome(engine)
    yield from _gauge("sweeps_open", "Sweeps with trials left to run.", [({}, len(counts))])
    yield from _gauge("trials_queued", "Trials that wait.", [({}, sum(each.queued for each in counts))])
    yield from _gauge("trials_running", "Trials under way.", [({}, sum(each.running for each in counts))])
    finished: list[_Sample] = [({"outcome": outcome}, outcomes.get(outcome, 0)) for outcome in Outcome]
    yield from _gauge("trials_finished", "Stored results.", finished)


def _workers(engine: Engine) -> Iterator[str]:
    workers = list_workers(engine)
    for name, meaning, values in (
        ("worker_up", "1 while the worker reports in.", [worker.alive for worker in workers]),
        ("worker_paused", "1 while it is up but not claiming.", [worker.state == "paused" for worker in workers]),
        ("worker_trials_running", "The trials that it holds.", [worker.running for worker in workers]),
    ):
        labels: list[dict[str, str | None]] = [{"worker": worker.name, "pool": worker.pool} for worker in workers]
        yield from _gauge(name, meaning, zip(labels, map(int, values), strict=True))


def _nights(every: list[Watched]) -> Iterator[str]:
    states: list[_Sample] = []
    starts: list[_Sample] = []
    for each in every:
        labels: dict[str, str | None] = {"name": each.name, "scheduled": str(each.scheduled).lower()}
        night = describe_night(each.night)
        states += [(labels | {"state": state}, int(state in night.states)) for state in get_args(State)]
        if night.created_at:
            starts.append((labels, night.created_at.timestamp()))
    yield from _gauge("night", "1 for each state that the gate gives the latest sweep of this name.", states)
    yield from _gauge("night_start_time_seconds", "When that sweep started.", starts)


def _reliability(engine: Engine, every: list[Watched]) -> Iterator[str]:
    latest = [
        ({"schedule": each.name, "model": series.model, "variant": series.variant, "target": series.target}, point)
        for each in every
        if each.scheduled and isinstance(each.night, GateResult)
        for series in current_rates(engine, each.name, each.night)
        for point in [max(series.points, key=lambda point: point.scored)]
    ]
    for name, meaning, field in (
        (
            "reliability",
            "The score across scenarios in a schedule's latest sweep, if every undecided trial is wrong.",
            "rate",
        ),
        ("reliability_at_best", "The same, if every undecided trial is right.", "rate_high"),
        ("undecided", "Its trials that wait for an answer in `toolsoak review`.", "undecided"),
        ("reliability_low", "The lower end of the score's 95% interval.", "low"),
        ("reliability_high", "The upper end of its 95% interval.", "high"),
    ):
        yield from _gauge(name, meaning, [(labels, getattr(point, field)) for labels, point in latest])


def _gauge(name: str, meaning: str, samples: Iterable[_Sample]) -> Iterator[str]:
    yield f"# HELP toolsoak_{name} {meaning}"
    yield f"# TYPE toolsoak_{name} gauge"
    for labels, value in samples:
        pairs = ",".join(f'{key}="{printable(text or "").translate(_ESCAPES)}"' for key, text in labels.items())
        yield f"toolsoak_{name}{pairs and f'{{{pairs}}}'} {value}"
