"""`--slots auto` is the default, remembers what it found, and leaves stored sweeps and schedules as they were."""

import asyncio
from contextlib import aclosing
from datetime import timedelta

import pytest

from tests.scripted_server import Parallel
from tests.sweeps import column, passing, rows, scenario, sweep_of
from toolsoak.nightly.schedule import add_schedule, fire_due
from toolsoak.runner.runner import Runner
from toolsoak.servers.connect import connect
from toolsoak.store import tables
from toolsoak.store.clock import now
from toolsoak.store.database import open_database
from toolsoak.store.queue import Claimant, QueueTimes
from toolsoak.store.slots import recall_slots, remember_slots
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.timing import Timing

pytestmark = pytest.mark.usefixtures("default_slots", "skip_delays")


def slots_of(engine, sweep_id):
    return column(engine, f"SELECT slots FROM results WHERE sweep_id = {sweep_id} ORDER BY trial_id")


def as_an_older_release_stored(engine, table):
    ((spec,),) = rows(engine, table.select().with_only_columns(table.c.spec))
    rows(engine, table.update().values(spec={key: value for key, value in spec.items() if key != "slots"}))


def work(engine, server, slots):
    async def steps():
        times = QueueTimes(lease=100_000, freeze=3600)
        async with (
            aclosing(await connect(server.url)) as connected,
            aclosing(Runner(engine, connected, Claimant("box"), times, slots=slots)) as runner,
        ):
            while await runner.step({"model": "model"}):
                pass

    asyncio.run(steps())


@pytest.mark.parametrize(("parallel", "trials"), [(1, 12), (4, 40)])
def test_run_finds_the_number_and_the_next_run_starts_from_it(cli, engine, server, ping, parallel, trials):
    server.script = Parallel(parallel, 3, passing)
    for count in (trials, 9):
        assert cli("run", "--server", server.url, "-s", ping, "-n", count).exit_code == 0
    assert column(engine, "SELECT slots FROM best_slots") == [parallel]
    assert (max(slots_of(engine, 1)) > parallel, max(slots_of(engine, 2))) == (True, parallel)
    assert rows(engine, "SELECT DISTINCT outcome FROM results") == [("pass",)]


@pytest.mark.parametrize(("is_old", "given", "most"), [(False, None, 4), (True, None, 1), (True, "auto", 4)])
def test_a_worker_shares_its_server_except_for_an_older_schedule(engine, server, is_old, given, most):
    spec = SweepSpec(models=["model"], repetitions=5)
    schedule = add_schedule(engine, "nightly", Timing("0 1 * * *", "UTC"), spec, [scenario()])
    if is_old:
        as_an_older_release_stored(engine, tables.schedules)
    fire_due(engine, schedule.next_due + timedelta(seconds=1))
    server.script = Parallel(4, 3, passing)
    work(engine, server, given)
    assert max(slots_of(engine, 1)) == most


def test_an_older_sweep_is_resumed_one_trial_at_a_time(cli, engine, server):
    server.script = Parallel(4, 3, passing)
    sweep_of(engine, n=5, server=server.url)
    as_an_older_release_stored(engine, tables.sweeps)
    cli("resume")
    assert slots_of(engine, 1) == [1] * 5


def test_a_number_holds_for_one_server_and_model_and_for_a_week(database_url):
    engine = open_database()
    for slots in (4, 8):
        remember_slots(engine, "a", "m", slots)
    assert [recall_slots(engine, *each) for each in ("am", "an", "bm")] == [8, None, None]
    rows(engine, tables.best_slots.update().values(found_at=now(-8 * 86_400.0)))
    assert recall_slots(engine, "a", "m") is None
