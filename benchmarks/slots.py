"""--slots auto, on a scripted server that batches and on one that queues. Each measure yields rows of the table."""

from benchmarks.beside_inspect import faultless, served
from benchmarks.contestants import inspect, query, toolsoak
from tests.scripted_server import Parallel, ScriptedServer, call


def batching(folder):
    """Whole commands with their defaults, start-up included. The server takes any number of requests at once."""

    def wall(contestant, server):
        before, seconds = server.served, contestant(folder, server.url, ["model"], 160).wall
        if server.served - before != 2 * 160:
            raise SystemExit(f"{contestant.__name__} made {server.served - before} requests in 160 trials.")
        return seconds

    for contestant in (toolsoak, inspect):
        served(contestant, folder, 1)  # warms the bytecode, and creates the database
    with ScriptedServer(faultless(0.5), record=False) as server:
        first, again, theirs = (wall(contestant, server) for contestant in (toolsoak, toolsoak, inspect))
    measures = "160 trials on a server that batches, 0.5 s replies, with defaults", "Again, with its slots remembered"
    for measure, ours in zip(measures, (first, again), strict=True):
        yield measure, f"{ours:.1f} s, {theirs / ours:.2f}× faster", f"{theirs:.1f} s", "1.5×", theirs >= 1.5 * ours


def queueing(folder):
    """The model fails by its seed, so that the two runs have verdicts of both kinds to agree on."""

    def fallible(request):
        return faultless()(request) if request.seed % 4 or request.results else call("list_everything")

    def run(trials, *options):
        with ScriptedServer(Parallel(1, 0.1, fallible), record=False) as server:
            wall = toolsoak(folder, server.url, ["model"], trials, "--seed", 1, *options).wall
        latest = "SELECT outcome FROM results WHERE sweep_id = (SELECT max(id) FROM sweeps) ORDER BY repetition"
        return wall, query(folder, latest)

    run(1)
    (one, wanted), (auto, given) = run(100, "--slots", 1), run(100)
    changed = sum(a != b for a, b in zip(wanted, given, strict=True))
    ours, met = f"{auto / one - 1:+.1%} time, {changed} verdicts changed", auto <= 1.05 * one and not changed
    yield "The default beside `--slots 1`, on a server that queues", ours, "", "within 5%, and none", met
