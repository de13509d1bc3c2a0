"""Creating a sweep, and telling the workers of it."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from toolsoak.config import Config
from toolsoak.errors import UnavailableError
from toolsoak.runner.steering import steer
from toolsoak.scenario.model import Scenario
from toolsoak.store.clock import current_time
from toolsoak.store.enqueue import enqueue
from toolsoak.store.searches import enqueue_search
from toolsoak.store.sweeps import Sweep, find_sweep
from toolsoak.sweep.placement import DEFAULT_SLOTS
from toolsoak.sweep.plan import Plan, are_from_a_log, plan_sweep
from toolsoak.sweep.search import SearchRequest, plan_for
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.status import unserved
from toolsoak.sweep.timing import next_occurrence, parse_until


def create_sweep(engine: sa.Engine, spec: SweepSpec, scenarios: Sequence[Scenario], **columns: Any) -> Sweep:
    return write_sweep(engine, plan_sweep(spec, scenarios), **columns)


def write_sweep(
    engine: sa.Engine,
    plan: Plan,
    *,
    server: str | None = None,
    for_resume: Mapping[str, Any] | None = None,
    schedule: str | None = None,
    due_at: datetime | None = None,
    expires_at: datetime | None = None,
    missed_runs: int = 0,
    accept_removed: bool = False,
) -> Sweep:
    """Write the whole sweep or nothing. With `server` it belongs to `run`, and workers leave it alone.

    `for_resume` is stored with the spec. A second sweep for one schedule and due time raises IntegrityError.
    """
    spec = plan.spec
    seed = secrets.randbelow(2**31) if spec.seed is None else spec.seed
    row = {
        "name": spec.name,
        "spec": spec.to_stored() | {"slots": DEFAULT_SLOTS} | dict(for_resume or {}),
        "seed": seed,
        "decide": spec.decide,
        "priority": spec.priority,
        "judge": spec.judge,
        "judge_server": spec.judge_server,
        "server": server,
        "schedule": schedule,
        "due_at": due_at,
        "expires_at": expires_at,
        "missed_runs": missed_runs,
        "accept_removed": accept_removed,
    }
    treatments = plan.lanes[0].treatments
    if plan.search:
        rule = plan.search.model_copy(update={"seed": seed}).model_dump(mode="json")
        row |= {"kind": "search", "decide": plan.search.goal.reliability, "stop_rule": rule}
        return find_sweep(engine, enqueue_search(engine, row, treatments, steer))
    overall = not spec.decide and are_from_a_log(each.scenario for each in treatments)
    row |= {"kind": "probe" if spec.probe else "grid", "stop_rule": {"overall": overall}}
    return find_sweep(engine, enqueue(engine, row, plan.lanes, spec.repetitions))


def submit(
    engine: sa.Engine,
    spec: SweepSpec,
    scenarios: Sequence[Scenario],
    request: SearchRequest | None = None,
    *,
    broker_url: str | None = None,
    expires_at: datetime | None = None,
) -> Sweep:
    """Create a sweep for the workers. The broker defaults to TOOLSOAK_BROKER_URL."""
    plan = plan_for(spec, scenarios, request)  # bad input is reported before an outage
    broker_url = checked_broker(broker_url)
    sweep = write_sweep(engine, plan, expires_at=expires_at)
    wake_workers(engine, broker_url)
    return sweep


def submit_search(
    engine: sa.Engine, spec: SweepSpec, scenarios: Sequence[Scenario], request: SearchRequest, until: str | None = None
) -> tuple[Sweep, list[str]]:
    """Returns the warnings too. From here on the workers steer it, each time that they record a result."""
    plan = plan_for(spec, scenarios, request)
    expires_at = None if until is None else next_occurrence(parse_until(until), current_time(engine))
    return submit(engine, spec, scenarios, request, expires_at=expires_at), plan.warnings + unserved(engine, plan.spec)


def checked_broker(broker_url: str | None) -> str | None:
    """None on one box, where workers look for work by themselves."""
    if broker_url := broker_url or Config().broker_url:
        from toolsoak.fleet.tickets import check_broker  # it imports celery, which one box does without

        check_broker(broker_url)
    return broker_url


def wake_workers(engine: sa.Engine, broker_url: str | None) -> None:
    if broker_url:
        from toolsoak.fleet.tickets import wake

        # The sweep is written by now, and idle workers look for work by themselves within seconds.
        with suppress(UnavailableError):
            wake(engine, broker_url)
