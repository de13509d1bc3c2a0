"""The soak: trials through real workers, Postgres and Redis, under a seeded series of faults.

    python -m benchmarks.soak [--trials 10000] [--faults 100] [--seed 1]

The scripted model's right outcome follows from each trial's seed, so a fault that changes a verdict is counted.
It exits with 1 if any trial was lost, doubled or misblamed.
"""

import random
import signal
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import click

from tests.relay import Relay
from tests.rig import Rig, eventually, seeded_model
from tests.scripted_server import delay, silent
from tests.services import Postgres, Redis

LEASE = 4
TIME_LIMIT = 4
REPLY_SECONDS = 0.1
MODELS = ["small", "large"]
SLOTS = {"a": 1, "b": 1, "c": 2}


def paced_model(request):
    return [delay(REPLY_SECONDS), seeded_model(request)]


class Host:
    """A worker, with its own inference server and its own cables to Postgres and Redis."""

    def __init__(self, name, rig, postgres, broker):
        self.name, self.rig, self.postgres, self.broker = name, rig, postgres, broker
        self.server = rig.server(paced_model, MODELS, record=False)
        self.cables = [rig.enter_context(closing(Relay(service.port))) for service in (postgres, broker)]
        self.start()

    def start(self):
        to_database, to_broker = self.cables
        self.worker = self.rig.worker(
            self.name,
            self.server.url,
            f"--slots={SLOTS[self.name]}",
            database_url=to_database.via(self.rig.database_url),
            broker_url=to_broker.via(self.rig.broker_url),
        )


def killed_child(host, seconds):
    host.worker.children()[0].kill()


def killed_worker(host, seconds):
    host.worker.kill()
    time.sleep(seconds / 2)
    host.start()


def sigterm(host, seconds):
    host.worker.process.terminate()
    assert host.worker.process.wait(30) == 0
    host.start()


def frozen_host(host, seconds):
    host.worker.signal_host(signal.SIGSTOP)
    time.sleep(seconds)
    host.worker.signal_host(signal.SIGCONT)


def redis_restart(host, seconds):
    host.broker.stop(crash=True)
    time.sleep(seconds / 2)
    host.broker.start()


def redis_flush(host, seconds):
    host.broker.flush()


def postgres_restart(host, seconds):
    host.postgres.stop(crash=True)
    time.sleep(seconds)
    host.postgres.start()


def partition(host, seconds):
    for cable in host.cables:
        cable.cut()
    time.sleep(seconds)
    for cable in host.cables:
        cable.heal()


def dead_server(host, seconds):
    host.server.stop()
    time.sleep(seconds / 2)
    host.server.script, host.server.probe = paced_model, "ok"
    host.server.start()


def hung_server(host, seconds):
    host.server.script = host.server.probe = silent()
    time.sleep(TIME_LIMIT + 1)
    dead_server(host, 1)


FAULTS = [killed_child, killed_worker, sigterm, frozen_host, redis_restart, redis_flush]
FAULTS += [postgres_restart, partition, dead_server, hung_server]


def strike(rig, hosts, plan, trials, dice):
    """Give each fault a sweep of its own, and aim it at a host in the middle of a reply. Returns the sweeps."""
    sweeps = []
    for index, fault in enumerate(plan):
        share = trials * (index + 1) // len(plan) - trials * index // len(plan)
        eventually(lambda share=share: rig.query("SELECT count(*) FROM trials WHERE outcome IS NULL")[0][0] <= share)
        sweeps.append(rig.submit(share, [dice.choice(MODELS)], seed=dice.randrange(2**31), time_limit=TIME_LIMIT))
        preferred, seconds = dice.sample(hosts, len(hosts)), dice.uniform(0.5, 1.75 * LEASE)
        host = eventually(lambda preferred=preferred: next((host for host in preferred if host.server.active), None))
        click.echo(f"{index + 1:4} {fault.__name__} at {host.name}", err=True)
        fault(host, seconds)
    return sweeps


def soak(rig, hosts, plan, trials, dice):
    eventually(lambda: len(rig.query("SELECT 1 FROM workers WHERE backend IS NOT NULL")) == len(hosts))
    sweeps = strike(rig, hosts, plan, trials, dice)
    wrong = Counter()
    for sweep in sweeps:
        try:
            rig.finish(sweep)
        except TimeoutError:
            break  # the audit counts what is missing
    for sweep in sweeps:
        wrong.update({kind: len(ids) for kind, ids in rig.audit(sweep).items()})
    return {
        "trials": rig.query("SELECT count(*) FROM trials")[0][0],
        "faults": f"{len(plan)} {dict(sorted(Counter(fault.__name__ for fault in plan).items()))}",
        "attempts": dict(rig.query("SELECT ending, count(*) FROM attempts GROUP BY 1 ORDER BY 2 DESC")),
        "outcomes": dict(rig.query("SELECT outcome, count(*) FROM results GROUP BY 1 ORDER BY 2 DESC")),
        **wrong,
        "tracebacks": sum(worker.log.count("Traceback") for worker in rig.workers),
        "workers that did not come back": [host.name for host in hosts if not takes_work(rig, host)],
    }


def takes_work(rig, host):
    try:
        return rig.finish(rig.submit(1, MODELS[:1], on=[host.name]))
    except TimeoutError:
        return False


@click.command(help=__doc__)
@click.option("--trials", type=click.IntRange(1), default=10_000, show_default=True)
@click.option("--faults", type=click.IntRange(1), default=100, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(trials, faults, seed):
    if trials < 20 * faults:
        raise click.UsageError("Give each fault at least 20 trials, so that it finds one to strike.")
    dice, started = random.Random(seed), time.monotonic()
    plan = dice.sample([FAULTS[index % len(FAULTS)] for index in range(faults)], faults)
    logs = Path(tempfile.mkdtemp(prefix="toolsoak-soak-"))
    click.echo(f"The workers' logs are in {logs}", err=True)
    with Postgres() as postgres, Redis() as broker, Rig(postgres.create_database(), broker.url, logs, LEASE) as rig:
        figures = soak(rig, [Host(name, rig, postgres, broker) for name in SLOTS], plan, trials, dice)
    for name, figure in (figures | {"seconds": round(time.monotonic() - started)}).items():
        click.echo(f"{name}: {figure}")
    failures = ("lost", "doubled", "misblamed", "tracebacks", "workers that did not come back")
    raise SystemExit(int(any(figures[name] for name in failures)))


if __name__ == "__main__":
    main()
