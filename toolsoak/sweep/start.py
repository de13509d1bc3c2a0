"""Starting a run in this process, or going on with a sweep. The command line and Python both come here."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Self

import sqlalchemy as sa

from toolsoak.errors import InputError, UnavailableError
from toolsoak.fleet.hardware import gpu_behind
from toolsoak.judge.connect import judge_on, open_judge
from toolsoak.runner.job import Attempted
from toolsoak.runner.steering import steer
from toolsoak.scenario.model import Scenario
from toolsoak.servers.models import OpenServer, choose_models, find_models, model_warnings, no_such_model
from toolsoak.servers.names import canonical
from toolsoak.servers.protocol import Server
from toolsoak.store.clock import current_time
from toolsoak.store.enqueue import add_repetitions, count_cells
from toolsoak.store.requeue import fail_model, requeue
from toolsoak.store.scenarios import pruned_in
from toolsoak.store.searches import change_search
from toolsoak.store.sweeps import Sweep, progress
from toolsoak.store.tallies import tallies
from toolsoak.sweep.failed_start import starting
from toolsoak.sweep.local import has_work, run_here
from toolsoak.sweep.placement import Address, Placement, connect_to, key_warnings
from toolsoak.sweep.plan import Plan, Target, check_size
from toolsoak.sweep.search import Listings, SearchRequest, plan_for, with_limits
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.submit import checked_broker, wake_workers, write_sweep
from toolsoak.sweep.timing import next_occurrence, parse_until
from toolsoak.text import plural
from toolsoak.transcript import Identity


class LocalRun:
    """Runs sweeps on these servers. Use it in `async with`: it connects when it first needs to."""

    def __init__(self, engine: sa.Engine, placement: Placement) -> None:
        self.engine, self._placement = engine, placement
        self._connected: dict[str | None, Server] = {}
        self._closing = AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._closing.aclose()

    @property
    def urls(self) -> list[str]:
        """Safe to show and to store."""
        return [server.url for server in self._connected.values()]

    async def pull(self, models: Sequence[str], announce: Callable[[str], None]) -> None:
        """Fetch each of those that no server has, onto the first."""
        named = [model for model in models if "*" not in model]
        opened = [await self._open(address, named) for address in self._placement.addresses]
        for model in named:
            if not any(canonical(model) in each.models for each in opened):
                announce(model)
                await opened[0].server.pull(model)

    async def create(
        self,
        spec: SweepSpec,
        scenarios: Sequence[Scenario],
        warn: Callable[[list[str]], None],
        until: str | None = None,
        request: SearchRequest | None = None,
    ) -> tuple[Sweep, Plan]:
        """Plan the sweep for what the servers have, and write it. With no model named, it takes them all.

        What has not run by `until`, a local time such as 07:00, expires. With a `request` it is a search.
        """
        addresses, model_map = self._placement.addresses, self._placement.model_map
        warn(key_warnings(addresses))
        with starting(self.engine, spec):
            expires_at = None if until is None else next_occurrence(parse_until(until), current_time(self.engine))
            opened = [await self._open(address, spec.models) for address in addresses]
            plan, absent = await _plan(spec, scenarios, opened, request)
            await _require_judge(spec, opened)
        ignored = ["`on` applies only under `toolsoak submit`. This sweep runs here."] if spec.on else []
        present = [model for model in plan.spec.models if model not in absent]
        warn(plan.warnings + model_warnings(present, opened, model_map) + ignored)
        stored = replace(self._placement, addresses=[Address(each.name, each.server.url) for each in opened])
        sweep = write_sweep(
            self.engine, plan, server=self.urls[0], for_resume=stored.to_stored(), expires_at=expires_at
        )
        for model in absent:
            cause = str(no_such_model(model, opened))
            warn([f"{cause} Its cells fail, and the others run."])
            fail_model(self.engine, sweep.id, model, cause)
        return sweep, plan

    async def finish(self, sweep: Sweep, on_attempt: Callable[[Attempted], None] = lambda attempted: None) -> None:
        """Run what is queued, on one server after the other, since they may share a GPU.

        A server that stays down raises UnavailableError once the others are done, and loses nothing.
        """
        outages = []
        for address in self._placement.addresses:
            try:
                await self._finish_on(address, sweep, on_attempt)
            except UnavailableError as error:
                outages.append(error)
        if outages:
            raise outages[0]
        if sweep.search and progress(self.engine, sweep.id).left:  # it has moved to another server, or a lost model
            await self.finish(sweep, on_attempt)

    async def _finish_on(self, address: Address, sweep: Sweep, on_attempt: Callable[[Attempted], None]) -> None:
        needed = [lane.model for lane in tallies(self.engine, sweep.id) if lane.left and lane.target == address.name]
        search = sweep.search
        searched = [each.model for each in search.models if each.target == address.name] if search else []
        if has_work(self.engine, sweep, address.name):
            opened = await self._open(address, searched or needed)
            missing = [model for model in needed if canonical(model) not in opened.models]
            if missing and (search or missing == needed):
                raise no_such_model(missing[0], [opened])
            for model in missing:
                fail_model(self.engine, sweep.id, model, str(no_such_model(model, [opened])), address.name)
            gpu, slots = gpu_behind(opened.server.url), self._placement.slots_on(address)
            await run_here(self.engine, opened, sweep, gpu=gpu, slots=slots, on_attempt=on_attempt)

    async def _open(self, address: Address, models: Sequence[str]) -> OpenServer:
        if address.name not in self._connected:
            server = await connect_to(address, alone=len(self._placement.addresses) == 1)
            self._closing.push_async_callback(server.aclose)
            self._connected[address.name] = server
        return await find_models(address.name, self._connected[address.name], models, self._placement.model_map)


async def _plan(
    spec: SweepSpec, scenarios: Sequence[Scenario], opened: Sequence[OpenServer], request: SearchRequest | None
) -> tuple[Plan, list[str]]:
    """With the models that no server has. They get cells too, but a search has no answer without them."""
    models, absent = choose_models(spec.models, opened)
    here = spec.model_copy(update={"models": models, "on": []})
    targets = [Target(each.name, each.server.backend, [*each.models, *map(canonical, absent)]) for each in opened]
    plan = plan_for(here, scenarios, request, targets, await _listings(opened) if request or spec.decide else None)
    if absent and plan.search:
        raise no_such_model(absent[0], opened)
    return plan, absent


async def _listings(opened: Sequence[OpenServer]) -> Listings:
    found: dict[tuple[str | None, str], Identity] = {}
    for each in opened:
        listed = {canonical(identity.served_model): identity for identity in await each.server.listed()}
        used = set(map(canonical, each.models.values()))
        found |= {(each.name, name): identity for name, identity in listed.items() if name not in used}
        found |= {
            (each.name, name): listed[canonical(own)] for name, own in each.models.items() if canonical(own) in listed
        }
    return found


async def _require_judge(spec: SweepSpec, opened: Sequence[OpenServer]) -> None:
    """Found missing now, and not after a night of trials."""
    if spec.judge and spec.judge_server:
        async with open_judge(spec.judge, spec.judge_server):
            return
    if spec.judge and opened[1:]:
        raise InputError("With several servers, say where the judge runs: --judge-server URL.", "judge_server")
    if spec.judge:
        await judge_on(opened[0].server, spec.judge)


def reopen(
    engine: sa.Engine,
    sweep: Sweep,
    *,
    retry_errors: bool = False,
    repetitions: int | None = None,
    budget: str | None = None,
    cell_ids: Collection[int] | None = None,
) -> None:
    """Queue what a sweep is missing, with those cells, or all, brought up to `repetitions`. Workers are told of theirs.

    To a search, `repetitions` and `budget` are its new limits.
    """
    if sweep.start_error:
        raise InputError(f"Sweep {sweep.id} could not start, so there is nothing to resume. Start it again.", "sweep")
    if pruned_in(engine, sweep.id):
        raise InputError(f"`db prune` has removed scenarios of sweep {sweep.id}. Start it again.", "sweep")
    if search := sweep.search:
        resumed = search.model_copy(update={"had_another_rule": False})
        change_search(engine, sweep.id, with_limits(resumed, budget, repetitions))
        repetitions = None
    elif budget is not None:
        raise InputError(f"Sweep {sweep.id} is not a search, so it has no budget. -n adds repetitions.", "budget")
    if repetitions is not None:
        if cell_ids is None and repetitions < (has := sweep.spec["repetitions"]):
            raise InputError(
                f"Sweep {sweep.id} has {plural(has, 'repetition')} already. -n is the new total, so give more.",
                "repetitions",
            )
        check_size(len(cell_ids or ()) or count_cells(engine, sweep.id), repetitions)
    broker_url = None if sweep.server else checked_broker(None)
    if repetitions:
        add_repetitions(engine, sweep.id, repetitions, cell_ids)
    requeue(engine, sweep.id, steer, retry_errors=retry_errors, take_over=bool(sweep.server))
    if not sweep.server:
        wake_workers(engine, broker_url)
