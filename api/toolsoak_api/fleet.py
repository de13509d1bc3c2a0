"""/api/workers, /api/schedules and /api/scenarios: what can run, where and when."""

from datetime import datetime

from fastapi import APIRouter, Request
from pydantic import ConfigDict

from toolsoak.nightly.schedule import add_schedule
from toolsoak.scenario.catalog import builtin_scenarios, find_builtin
from toolsoak.store.schedules import Schedule, find_schedule, list_schedules, remove_schedule
from toolsoak.store.workers import State, list_workers
from toolsoak.sweep.spec import Name, SweepSpec
from toolsoak.sweep.timing import Timing
from toolsoak.sweep.warnings import name_warnings
from toolsoak_api.parameters import Database
from toolsoak_api.responses import Body
from toolsoak_api.warnings import warn

router = APIRouter(tags=["fleet"])


class Worker(Body):
    name: str
    state: State
    pool: str
    gpu: str | None
    gpu_memory_bytes: int | None
    backend: str | None
    models: list[str]
    loaded_model: str | None
    slots: int
    running: int
    """How many trials it holds."""
    problem: str | None
    """Why it is not claiming."""
    seen_at: datetime


class Workers(Body):
    workers: list[Worker]


class Schedules(Body):
    schedules: list[Schedule]


class NewSchedule(Body):
    model_config = ConfigDict(extra="forbid")

    name: Name
    cron: Name
    timezone: Name = "UTC"
    until: Name | None = None
    """HH:MM. What has not run by then expires."""
    notify: bool = True
    """Post each run's summary to the workers' own webhook, if they have one."""
    spec: SweepSpec


class BuiltinScenario(Body):
    name: str
    description: str
    suites: list[str]
    tags: list[str]


class Scenarios(Body):
    scenarios: list[BuiltinScenario]


@router.get("/workers")
def get_workers(engine: Database) -> Workers:
    return Workers.model_validate({"workers": list_workers(engine)}, from_attributes=True)


@router.get("/schedules")
def get_schedules(engine: Database) -> Schedules:
    return Schedules(schedules=list_schedules(engine))


@router.post("/schedules", status_code=201)
def create_schedule(new: NewSchedule, engine: Database, request: Request) -> Schedule:
    """`spec.scenarios` are built-in names and suites, never paths."""
    timing = Timing.parse(new.cron, new.timezone, new.until)
    scenarios = find_builtin(list(dict.fromkeys(new.spec.scenarios)))
    schedule = add_schedule(engine, new.name, timing, new.spec, scenarios, notify=new.notify)
    warn(request, name_warnings(schedule.name))
    return schedule


@router.get("/schedules/{name:path}")
def get_schedule(engine: Database, name: str) -> Schedule:
    return find_schedule(engine, name)


@router.delete("/schedules/{name:path}", status_code=204)
def delete_schedule(engine: Database, name: str) -> None:
    """Its sweeps stay, and one that is under way goes on."""
    remove_schedule(engine, name)


@router.get("/scenarios")
def get_scenarios() -> Scenarios:
    """The built-in scenarios, which are the ones that a request can name."""
    return Scenarios.model_validate({"scenarios": builtin_scenarios()}, from_attributes=True)
