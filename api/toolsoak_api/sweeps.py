"""/api/sweeps: submitting, following and cancelling."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, Query, Request, Response

from toolsoak.errors import InputError, UnavailableError
from toolsoak.judge.connect import is_own_judge_server
from toolsoak.scenario.catalog import find_builtin
from toolsoak.store.browse import Id
from toolsoak.store.sweeps import Progress, Sweep, SweepKind, cancel, list_sweeps, progress_of
from toolsoak.sweep.plan import plan_sweep
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.status import Status, Wait, sweep_status, unserved
from toolsoak.sweep.submit import submit
from toolsoak_api.parameters import Database, NamedSweep, SweepCount
from toolsoak_api.responses import Body

router = APIRouter(prefix="/sweeps", tags=["sweeps"])


class SweepSummary(Body):
    id: int
    name: str | None
    state: Literal["open", "finished", "cancelled"]
    kind: SweepKind
    schedule: str | None
    seed: int
    spec: dict[str, Any]
    created_at: datetime
    expires_at: datetime | None
    finished_at: datetime | None
    progress: Progress
    start_error: str | None
    """Why it could not start."""

    @classmethod
    def of(cls, sweep: Sweep, progress: Progress, **more: Any) -> Self:
        return cls.model_validate({**asdict(sweep), "state": sweep.state, "progress": progress, **more})


class SweepDetail(SweepSummary):
    seconds_left: float | None
    """A guess. Null when there is none to make."""
    waits: list[Wait]

    @classmethod
    def of_status(cls, status: Status, **more: Any) -> Self:
        return cls.of(status.sweep, status.progress, seconds_left=status.seconds_left, waits=status.waits, **more)


class Submitted(SweepDetail):
    warnings: list[str]


class SweepPage(Body):
    sweeps: list[SweepSummary]
    next: int | None
    """Pass it as `after` for the next page. Null on the last."""


@router.post("", status_code=201)
def submit_sweep(spec: SweepSpec, engine: Database, request: Request, response: Response) -> Submitted:
    """Enqueue a sweep for the workers. `scenarios` are built-in names and suites, never paths."""
    if spec.judge_server and not is_own_judge_server(spec.judge_server):
        raise InputError("A request can name only the API's own TOOLSOAK_JUDGE_SERVER.", "judge_server")
    scenarios = find_builtin(list(dict.fromkeys(spec.scenarios)))
    plan = plan_sweep(spec, scenarios)
    warnings = plan.warnings + unserved(engine, plan.spec)
    try:
        sweep = submit(engine, spec, scenarios, broker_url=request.app.state.broker_url)
    except InputError as error:  # the request has been checked, so this is about the server's own broker setting
        raise UnavailableError(str(error)) from error
    response.headers["location"] = f"/api/sweeps/{sweep.id}"
    return Submitted.of_status(sweep_status(engine, sweep), warnings=warnings)


@router.get("")
def get_sweeps(engine: Database, limit: SweepCount = 20, after: Annotated[Id | None, Query()] = None) -> SweepPage:
    """Newest first."""
    found = list_sweeps(engine, limit=limit + 1, before=after)
    shown = found[:limit]
    counts = progress_of(engine, [sweep.id for sweep in shown])
    return SweepPage(
        sweeps=[SweepSummary.of(sweep, counts[sweep.id]) for sweep in shown],
        next=shown[-1].id if len(found) > limit else None,
    )


@router.get("/{sweep:name}")
def get_sweep(engine: Database, sweep: NamedSweep) -> SweepDetail:
    """Its progress, the time left, and why any of it waits."""
    return SweepDetail.of_status(sweep_status(engine, sweep))


@router.post("/{sweep:name}/cancel")
def cancel_sweep(engine: Database, sweep: NamedSweep) -> SweepDetail:
    """Stop what has not finished. A sweep that has ended stays as it is."""
    cancel(engine, sweep.id)
    return SweepDetail.of_status(sweep_status(engine, sweep))
