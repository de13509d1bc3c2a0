"""Importing, checking, starting and storing the tests of a large log. It needs the airline logs in ../shared/logs."""

import json
import os
import re
import subprocess
import threading
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks.contestants import TOOLSOAK, measure, query, toolsoak
from tests.scripted_server import ScriptedServer, call, silent

LOGS = Path(__file__).parents[2] / "shared" / "logs"


def conversations(count):
    """The 40 logged ones again and again, each time with other customers, so that no turn repeats."""
    lines = [line for path in sorted(LOGS.glob("airline*.jsonl")) for line in path.read_text().splitlines()]
    for number, line in enumerate(islice(cycle(lines), count)):
        conversation = json.loads(re.sub(r"(?<=[a-z]_)\d{4}\b", str(1000 + number), line))
        for message in conversation["messages"]:
            if message["role"] == "user":
                message["content"] += f" (Ticket {number}.)"
        yield conversation


def long_conversation(turns):
    first, *_ = conversations(1)
    messages = first["messages"][:1]
    for turn in range(turns):
        made = {"name": "cancel_reservation", "arguments": json.dumps({"reservation_id": f"R{turn:05}"})}
        result = {"reservation_id": f"R{turn:05}", "status": "cancelled", "note": "Refunds take a week. " * 10}
        messages += [
            {"role": "user", "content": f"Please cancel reservation R{turn:05}."},
            {"role": "assistant", "tool_calls": [{"id": f"c{turn}", "type": "function", "function": made}]},
            {"role": "tool", "tool_call_id": f"c{turn}", "content": json.dumps(result)},
            {"role": "assistant", "content": f"Reservation R{turn:05} is cancelled."},
        ]
    return [first | {"messages": messages}]


def imported(folder, name, logged):
    """The folder of tests, and what its import cost."""
    log, out = folder / f"{name}.jsonl", folder / name
    log.write_text("".join(json.dumps(each) + "\n" for each in logged))
    return out, measure([TOOLSOAK, "import", "chats", log, "--out", out])


def until_first_trial(folder, tests):
    """The CPU seconds and megabytes that `run` has taken when its first request arrives."""
    asked = threading.Event()
    with ScriptedServer(lambda request: asked.set() or silent()) as server:
        command = [TOOLSOAK, "run", "--server", server.url, "-m", "model", "-s", tests]
        environment = os.environ | {"TOOLSOAK_DATABASE_URL": f"sqlite:///{folder}/started.db"}
        with psutil.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
            peak = 0
            while not asked.wait(0.02):
                if process.poll() is not None:
                    raise SystemExit("`run` ended before its first trial.")
                peak = max(peak, process.memory_info().rss)
            spent = sum(process.cpu_times()[:2])
            process.kill()
    return spent, peak / 1e6


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def count_tests(folder):
    return sum(not path.name.startswith("agent") for path in folder.glob("*.yaml"))


def large_log(folder):
    tests, cost = imported(folder, "large", conversations(2_000))
    count = f"{count_tests(tests):,} tests"
    yield f"CPU to import 2,000 conversations ({count})", f"{cost.cpu:.1f} s", "", "30 s", cost.cpu <= 30
    cpu, megabytes = until_first_trial(folder, tests)
    figure, met = f"{cpu:.1f} s, {megabytes:.0f} MB", cpu <= 10 and megabytes <= 400
    yield "`run` on them, until the first trial", figure, "", "10 s, 400 MB", met


def checking(folder):
    tests, _ = imported(folder, "medium", conversations(200))
    database = {"TOOLSOAK_DATABASE_URL": f"sqlite:///{folder}/toolsoak.db"}
    schedule = ["schedule", "add", "nightly", "--cron", "0 1 * * *", "-m", "model", "-s"]
    for name, command in (("check", ["check"]), ("schedule add", schedule)):
        cpu = measure([TOOLSOAK, *command, tests], database).cpu
        yield f"CPU of `{name}` on {count_tests(tests):,} tests", f"{cpu:.1f} s", "", "5 s", cpu <= 5


def long_talk(folder):
    (short, little), (long, much) = (imported(folder, f"turns-{n}", long_conversation(n)) for n in (30, 300))
    time, size = much.cpu / little.cpu, size_of(long) / size_of(short)
    figure = f"{time:.1f}× the CPU, {size:.1f}× the bytes"
    yield "Importing one conversation of 300 turns, beside one of 30", figure, "", "12×", max(time, size) <= 12


def bytes_per_trial(folder):
    tests, _ = imported(folder, "small", conversations(10))

    def looks_up(request):
        is_new_turn = request.history[-1]["role"] == "user"
        return call("get_user_details", user_id="mia_li_1000") if is_new_turn else "I have looked that up. " * 10

    with ScriptedServer(looks_up, record=False) as server:
        toolsoak(folder, server.url, ["model"], 10, scenario=tests)
    ((trials,),) = query(folder, "SELECT count(*) FROM results")
    each = (folder / "toolsoak.db").stat().st_size / trials / 1e3
    name = f"The whole database, over {trials} trials with a 6 KB prompt and 14 tools"
    yield name, f"{each:.1f} KB a trial", "", "4 KB", each <= 4


def large_logs_skipped(folder):
    yield "Large logs", f"not run, for lack of {LOGS}", "", "", True


MEASURES = (large_log, checking, long_talk, bytes_per_trial) if LOGS.exists() else (large_logs_skipped,)
