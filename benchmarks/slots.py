"""--slots auto, on a scripted server that batches and on one that queues. Each measure yields rows of the table."""

from benchmarks.beside_inspect import faultless, served
from benchmarks.contestants import inspect, query, toolsoak
from tests.scripted_server import Parallel, ScriptedServer, call


def batching(folder):
    """Whole commands, start-up included. The server takes any number of requests at once."""
    walls = {}
    for contestant, *options in ((toolsoak, "--slots", "auto"), (inspect,)):
        served(contestant, folder, 1)  # warms the bytecode, and creates the database
        walls[contestant] = served(contestant, folder, 160, *options, seconds=0.5)[0].wall
    ours, theirs = walls[toolsoak], walls[inspect]
    measure = "160 trials on a server that batches, 0.5 s replies"
    yield measure, f"{ours:.1f} s, {theirs / ours:.2f}× faster", f"{theirs:.1f} s", "1.2× faster", theirs >= 1.2 * ours


def queueing(folder):
    """The model fails by its seed, so that the two runs have verdicts of both kinds to agree on."""

    def fallible(request):
        return faultless()(request) if request.seed % 4 or request.results else call("list_everything")

    def run(slots, trials):
        with ScriptedServer(Parallel(1, 0.1, fallible), record=False) as server:
            wall = toolsoak(folder, server.url, ["model"], trials, "--slots", slots, "--seed", 1).wall
        latest = "SELECT outcome FROM results WHERE sweep_id = (SELECT max(id) FROM sweeps) ORDER BY repetition"
        return wall, query(folder, latest)

    run(1, 1)
    (one, wanted), (auto, given) = run(1, 100), run("auto", 100)
    changed = sum(a != b for a, b in zip(wanted, given, strict=True))
    ours, met = f"{auto / one - 1:+.1%} time, {changed} verdicts changed", auto <= 1.05 * one and not changed
    yield "`--slots auto` beside one slot, on a server that queues", ours, "", "within 5%, and none", met
