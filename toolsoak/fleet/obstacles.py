"""What keeps the workers from a sweep, in words that say how to mend it."""

from collections.abc import Iterable, Mapping
from shlex import quote
from typing import Any

import sqlalchemy as sa

from toolsoak.servers.names import canonical
from toolsoak.store.judging import waiting_for_judge
from toolsoak.store.night_marks import save_obstacle
from toolsoak.store.sweeps import Sweep, list_sweeps
from toolsoak.store.tallies import tallies
from toolsoak.store.workers import STARTING, Worker, list_workers

_DOCTOR = "run `toolsoak doctor` there"


def record_obstacles(engine: sa.Engine) -> None:
    """By morning the server may be back, and only this tells why a night ran out of time."""
    for sweep in list_sweeps(engine, open_only=True):
        if sweep.server is None and (sweep.schedule or sweep.expires_at):
            reasons = obstacles_for_spec(sweep.spec, list_workers(engine))
            if (obstacle := "; ".join(reasons) or None) != sweep.obstacle:
                save_obstacle(engine, sweep.id, obstacle)


def obstacles_for_spec(spec: Mapping[str, Any], workers: list[Worker]) -> list[str]:
    """For all that a stored spec asks for."""
    wanted = [(model, target) for target in spec.get("on") or [None] for model in spec["models"]]
    if spec.get("judge") and not spec.get("judge_server"):
        wanted.append((spec["judge"], None))
    return _distinct(wanted, workers)


def obstacles_now(engine: sa.Engine, sweep: Sweep) -> list[str]:
    """For what a sweep of the workers still waits for."""
    wanted = [(lane.model, lane.target) for lane in tallies(engine, sweep.id) if lane.left and not lane.running]
    if sweep.judge and not sweep.judge_server and waiting_for_judge(engine, sweep.id)[0]:
        wanted.append((sweep.judge, None))
    return _distinct(wanted, list_workers(engine))


def _distinct(wanted: Iterable[tuple[str, str | None]], workers: list[Worker]) -> list[str]:
    return list(dict.fromkeys(filter(None, (obstacle_for(model, target, workers) for model, target in wanted))))


def obstacle_for(model: str, target: str | None, workers: list[Worker]) -> str | None:
    """What keeps every worker from running this model on this target."""
    matching = [worker for worker in workers if worker.matches(target)]
    if not matching and target:
        known = ", ".join(sorted({name for worker in workers for name in (worker.pool, worker.name)}))
        others = f" (there are {known})" if known else ""
        return f"no worker or pool is named {target}{others}; start one with `toolsoak worker --pool {quote(target)}`"
    if not matching:
        return "no worker has started yet; start one with `toolsoak worker`"
    where = "" if target is None else f" in pool {target}" if matching[0].pool == target else f" named {target}"
    alive = [worker for worker in matching if worker.alive]
    if any(worker.problem == STARTING or (worker.has(model) and not worker.problem) for worker in alive):
        return None
    if not alive:
        return f"no worker{where} is up; start one with `{_command_for(matching[0], target)}`"
    for worker in alive:
        # A worker that has never reached its server lists no models, and may well have this one.
        if worker.problem and (worker.has(model) or not worker.models):
            return f"worker {worker.name} is not claiming: {worker.problem.rstrip('.')}; {_DOCTOR}"
        if worker.will_pull(model):
            return f"worker {worker.name} has yet to pull {model}"
    for worker in alive:
        if failure := worker.pull_errors.get(canonical(model)):
            remedy = f"try `ollama pull {quote(model)}` there"
            return f"worker {worker.name} could not pull {model}: {failure.rstrip('.')}; {remedy}"
    if asleep := [worker for worker in matching if worker.has(model)]:
        names, command = ", ".join(worker.name for worker in asleep), _command_for(asleep[0], target)
        return f"the workers that have {model} are not up: {names}; start one with `{command}`"
    return (
        f"no worker{where} has {model}; see `toolsoak workers`, or start `{_command_for(matching[0], target)} --pull`"
    )


def _command_for(worker: Worker, target: str | None) -> str:
    """Starts a worker that the target names, as it does this one."""
    if target is None:
        return "toolsoak worker"
    return f"toolsoak worker {'--pool' if worker.pool == target else '--name'} {quote(target)}"
