"""`run` beside Inspect AI, on a scripted server. Each measure yields rows of the table."""

import json
from statistics import median

from benchmarks.contestants import TOOLSOAK, inspect, measure, toolsoak
from tests.scripted_server import ScriptedServer, call, delay, wire

ANSWER = "The ollama service is running on port 11434."
ONE_AT_A_TIME = ("--max-connections", 1)


def faultless(seconds=0):
    """A two-request trial whose replies each take this long."""

    def script(request):
        if request.body.get("stream", request.protocol == "ollama"):
            reply = ANSWER if request.results else call("get_service_details", service_name="ollama")
        else:
            reply = wire(_completion(request))
        return [delay(seconds), reply] if seconds else reply

    return script


def _completion(request):
    """Inspect AI does not stream."""
    function = {"name": "get_service_details", "arguments": '{"service_name": "ollama"}'}
    calls = {"content": None, "tool_calls": [{"id": "a1", "type": "function", "function": function}]}
    message = {"role": "assistant", **({"content": ANSWER} if request.results else calls)}
    choice = {"index": 0, "message": message, "finish_reason": "stop" if request.results else "tool_calls"}
    usage = {"prompt_tokens": 200, "completion_tokens": 9, "total_tokens": 209}
    head = {"id": "a", "object": "chat.completion", "created": 0, "model": request.model}
    return json.dumps({**head, "choices": [choice], "usage": usage}).encode()


def busy_share(server):
    return server.busy_seconds / (server.last_busy - server.first_busy)


def served(contestant, folder, trials, *options, seconds=0, models=("model",)):
    with ScriptedServer(faultless(seconds), models, record=False) as server:
        cost = contestant(folder, server.url, models, trials, *options)
    if server.served != 2 * trials * len(models):
        raise SystemExit(f"{contestant.__name__} made {server.served} requests in {trials * len(models)} trials.")
    return cost, server


def cost(folder):
    """Start-up, CPU per trial and memory."""
    one, per_trial, many = {}, {}, {}
    for contestant in (toolsoak, inspect):
        served(contestant, folder, 1)  # warms the bytecode, and creates the database
        starts = [served(contestant, folder, 1)[0] for _ in range(3)]
        one[contestant] = median(start.wall for start in starts)
        many[contestant] = served(contestant, folder, 1_000)[0]
        per_trial[contestant] = (many[contestant].cpu - median(start.cpu for start in starts)) / 999 * 1_000
    ours, theirs = per_trial[toolsoak], per_trial[inspect]
    yield (
        "CPU per trial",
        f"{ours:.1f} ms, {theirs / ours:.1f}× less",
        f"{theirs:.1f} ms",
        "8× less",
        theirs >= 8 * ours,
    )
    helped = median(measure([TOOLSOAK, "--help"]).wall for _ in range(5))
    yield "`--help`", f"{helped:.2f} s", "", "0.3 s", helped <= 0.3
    ours, theirs = one[toolsoak], one[inspect]
    yield "One trial, start to end", f"{ours:.2f} s, {theirs / ours:.1f}× less", f"{theirs:.1f} s", "1.5 s", ours <= 1.5
    few, most = many[toolsoak].megabytes, served(toolsoak, folder, 10_000)[0].megabytes
    ours, theirs = f"{few:.0f} and {most:.0f} MB", f"{many[inspect].megabytes:.0f} MB at 1,000"
    yield "Memory of `run`, 1,000 and 10,000 trials", ours, theirs, "150 MB, flat", most < min(150, 1.1 * few)


def busy(folder):
    ours = busy_share(served(toolsoak, folder, 100, "--slots", 1, seconds=0.1)[1])
    theirs = busy_share(served(inspect, folder, 100, *ONE_AT_A_TIME, seconds=0.1)[1])
    yield "Server busy under `run`", f"{ours:.1%}", f"{theirs:.1%}", "95%", ours >= 0.95


def switches(folder):
    def loads(contestant, *options):
        return len(served(contestant, folder, 20, *options, seconds=0.1, models=("a", "b", "c"))[1].loads)

    ours = loads(toolsoak)
    theirs = f"{loads(inspect)} by default, {loads(inspect, *ONE_AT_A_TIME)} with one connection"
    yield "Model loads, 3 models, 120 requests", str(ours), theirs, "3", ours == 3
