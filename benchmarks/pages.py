"""Times every page of the dashboard, and the API's reads, on Postgres with a short and a long nightly history.

    python -m benchmarks.pages

It starts its own Postgres and `toolsoak serve`. One more night is queued, so that the live pages have work to show.
It exits 1 if a median is over one second with the long history.
"""

import argparse
import statistics
import sys
import time

import httpx

from benchmarks.history import MODELS, add_wide_sweep, fill, scenarios
from tests.dashboard import serving
from tests.services import Postgres
from toolsoak.nightly.roles import record_roles
from toolsoak.nightly.schedule import add_schedule
from toolsoak.store.database import open_database, upgrade
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.submit import create_sweep
from toolsoak.sweep.timing import Timing

LIMIT_SECONDS = 1
PATHS = """
    / /sweeps /sweeps?after=3 /sweeps/{sweep_id} /sweeps/1 /cells/{cell_id} /cells/1 /trials/{trial_id} /trials
    /trials?sweep_id=1 /trials?after=500 /trials?outcome=loop /trials?model={model}&scenario={scenario}&passed=false
    /trials?outcome=schema_echo /trials?worker=nobody /trials?flag=recovered /history /history?name=
    /history?model={model} /history?model={model}&scenario={scenario} /fleet /healthz /metrics /api/sweeps?limit=100
    /api/sweeps/{sweep_id}/report /api/sweeps/{sweep_id}/recommendation /api/sweeps/{sweep_id}/export?format=html
    /api/sweeps/{sweep_id}/export?format=jsonl /api/trials?limit=500 /api/trials/{trial_id}/transcript /api/history
    /api/compare?by=sweep&a=1&b={sweep_id} /api/workers
"""


def prepare(url, trials):
    upgrade(url)
    engine = open_database(url)
    fill(engine, trials)
    record_roles(engine)  # as a worker would have
    spec = SweepSpec(name="nightly", models=MODELS)
    add_schedule(engine, "nightly", Timing.parse("0 1 * * *", "UTC", None), spec, scenarios())
    create_sweep(engine, spec, scenarios())
    engine.dispose()


def time_pages(url, rounds):
    """By path, the seconds that each request took. Rounds go over all paths, so that a busy moment is shared out."""
    seconds = {path: [] for path in PATHS.split()}
    with serving(url, TOOLSOAK_API_TOKEN="") as site, httpx.Client(base_url=site, timeout=120) as client:
        [latest] = client.get("/api/trials?limit=1").json()["trials"]
        for _ in range(rounds):
            for path, taken in seconds.items():
                start = time.perf_counter()
                client.get(path.format(**latest)).raise_for_status()
                taken.append(time.perf_counter() - start)
    return seconds


def time_wide_sweep(url):
    """The page of a sweep from a large log: at first sight, and then sorted and filtered."""
    engine = open_database(url)
    sweep = add_wide_sweep(engine, 8800, models=4, repetitions=3)
    engine.dispose()
    with serving(url, TOOLSOAK_API_TOKEN="") as site, httpx.Client(base_url=site, timeout=120) as client:
        for query in ("", "?page=2", "?failures=true&tag=writes", "?min_reliability=0.8"):
            seconds = client.get(f"/sweeps/{sweep}{query}").raise_for_status().elapsed.total_seconds()
            print(f"8,800 scenarios x 4 models x 3 repetitions, /sweeps/{sweep}{query}: {seconds:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    timings = []
    with Postgres() as postgres:
        for trials in 10_000, arguments.trials:
            prepare(url := postgres.create_database(), trials)
            timings.append(time_pages(url, arguments.rounds))
        time_wide_sweep(url)
    print(f"| Path | Median at {arguments.trials:,} trials | Slowest | Ratio to 10,000 |\n|---|---|---|---|")
    short, long = ({path: statistics.median(taken) for path, taken in timing.items()} for timing in timings)
    for path, median in long.items():
        print(f"| `{path}` | {median:.3f} s | {max(timings[1][path]):.3f} s | {median / short[path]:.1f} |")
    if slow := [path for path, median in long.items() if median > LIMIT_SECONDS]:
        sys.exit(f"Over {LIMIT_SECONDS} s: {', '.join(slow)}")


if __name__ == "__main__":
    main()
