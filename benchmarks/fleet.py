"""Workers and the queue, on real Postgres and Redis. Each measure yields rows of the table."""

import time
from contextlib import contextmanager
from functools import partial
from statistics import median
from timeit import timeit

from benchmarks import history
from benchmarks.beside_inspect import busy_share, faultless
from benchmarks.contestants import TOOLSOAK, measure
from tests.rig import Rig
from tests.services import Postgres, Redis
from toolsoak.report.cells import sweep_report
from toolsoak.store.queue import DEFAULT_TIMES, Claimant, claim
from toolsoak.store.sweeps import find_sweep


@contextmanager
def _rig(folder):
    with (
        Postgres(durable=True) as postgres,
        Redis() as broker,
        Rig(postgres.create_database(), broker.url, folder, DEFAULT_TIMES.lease) as rig,
    ):
        yield rig


def _finish(rig, sweep):
    while not find_sweep(rig.engine, sweep).finished_at:
        time.sleep(0.5)  # seldom, since this process shares the cores


def _start(rig, count, seconds, pool, models=("model",)):
    """Workers that have each run a trial, with a server of their own."""
    servers = [rig.server(faultless(seconds), models, record=False) for _ in range(count)]
    names = [f"{pool}-{place}" for place in range(count)]
    workers = [rig.worker(name, server.url, "--pool", pool) for name, server in zip(names, servers, strict=True)]
    for name in names:
        rig.row(name)
    _finish(rig, rig.submit(1, models[:1], on=names))
    for server in servers:
        server.busy_seconds, server.first_busy = 0, None
    return servers, workers


def worker(folder):
    """Two overlapping sweeps of three models, then memory."""
    with _rig(folder) as rig:
        models = ("a", "b", "c")
        [server], [process] = _start(rig, 1, 0.1, "one", models)
        for sweep in [rig.submit(20, models), rig.submit(20, models)]:
            _finish(rig, sweep)
        share, loads = busy_share(server), len(server.loads)
        yield "Server busy under a worker", f"{share:.1%}", "", "95%", share >= 0.95
        yield "Model loads, two overlapping sweeps of 3", str(loads), "", "3", loads == 3
        server.script, sizes = faultless(), []
        for trials in (1_000, 9_000):
            _finish(rig, rig.submit(trials, models[:1]))
            sizes.append(max(child.memory_info().rss for child in process.children()) / 1e6)
        flat = sizes[1] < min(150, 1.1 * sizes[0])
        yield "Memory of a worker's child, likewise", f"{sizes[0]:.0f} and {sizes[1]:.0f} MB", "", "150 MB, flat", flat


def scaling(folder):
    rates = {}
    with _rig(folder) as rig:
        for count in (1, 8):
            servers = _start(rig, count, 1, f"pool{count}")[0]
            _finish(rig, rig.submit(15 * count, on=[f"pool{count}"]))
            span = max(server.last_busy for server in servers) - min(server.first_busy for server in servers)
            rates[count] = 15 * count / span
    gain = rates[8] / rates[1]
    yield "8 workers beside one, 1 s replies", f"{gain:.2f}×", "", "7.5×", gain >= 7.5


def submit(folder):
    with _rig(folder) as rig:
        environment = {"TOOLSOAK_DATABASE_URL": rig.database_url, "TOOLSOAK_BROKER_URL": rig.broker_url}
        models = [part for number in range(10) for part in ("-m", f"model-{number}")]
        seconds = measure([TOOLSOAK, "submit", *models, "-s", "service-details", "-n", 10_000], environment).wall
        [(count,)] = rig.query("SELECT count(*) FROM trials")
    yield f"`submit` of {count:,} trials", f"{seconds:.1f} s", "", "5 s", seconds <= 5


def stored(folder):
    """Both databases are up at once and take turns, so that a passing disturbance falls on both."""
    with _rig(folder) as small, _rig(folder) as large:
        rigs = (small, large)
        last = [
            find_sweep(rig.engine, history.fill(rig.engine, n)) for rig, n in zip(rigs, (10**4, 10**6), strict=True)
        ]
        for rig in rigs:
            rig.submit(500)

        def claiming(place):
            if not claim(rigs[place].engine, Claimant("box"), {"model"}, DEFAULT_TIMES):
                raise SystemExit("Nothing was there to claim.")

        def reporting(place):
            sweep_report(rigs[place].engine, last[place])

        for name, action, rounds in (("Claiming a trial", claiming, 400), ("Reporting one sweep", reporting, 9)):
            # timeit holds off the garbage collector, whose long passes would fall on the same side each round.
            timings = [[timeit(partial(action, place), number=1) for place in (0, 1)] for _ in range(rounds)]
            few, many = (median(column) * 1_000 for column in zip(*timings, strict=True))
            ours = f"{many / few:.2f}× ({many:.3g} and {few:.3g} ms)"
            yield f"{name}, 1M stored beside 10,000", ours, "", "1.5×", many <= 1.5 * few
