"""Which worker runs which trial, and in what order."""

import json
import re
import threading
from collections import Counter

import redis

from tests.rig import SCENARIO, eventually, seeded_model
from tests.scripted_server import Model
from toolsoak.fleet.tickets import queue_name, wake


def test_two_pools_share_a_sweep_and_a_pinned_one_stays_in_its_pool(rig, finish_right, cli):
    both_busy = threading.Barrier(2)

    def meeting():
        first = threading.Lock()

        def script(request):
            if first.acquire(blocking=False):
                both_busy.wait(120)
            return seeded_model(request)

        return script

    workers = [
        rig.worker("box", rig.server(meeting(), ["model", "big"]).url, "--pool", "rtx"),
        rig.worker("mac", rig.server(meeting()).url + "/v1", "--pool", "m-series"),
    ]
    submitted = cli("submit", "-m", "model:latest", "-s", SCENARIO, "-n", 20, "--wait")
    assert submitted.exit_code == 0, submitted.output
    shared = finish_right(1, 20)
    assert {(r.worker, r.pool, r.backend) for r in shared} == {("box", "rtx", "ollama"), ("mac", "m-series", "openai")}

    assert {r.worker for r in finish_right(rig.submit(10, on=["m-series"]), 10)} == {"mac"}
    assert {r.worker for r in finish_right(rig.submit(10, ["big"]), 10)} == {"box"}
    on_each = finish_right(rig.submit(5, on=["box", "m-series"]), 10)
    assert Counter((r.target, r.worker) for r in on_each) == {("box", "box"): 5, ("m-series", "mac"): 5}

    def logged():
        return re.findall(r"trial (\d+).*\): \w+ in [\d.]+ s", "".join(worker.log for worker in workers))

    eventually(lambda: len(logged()) >= 50)
    assert sorted(map(int, logged())) == list(range(1, 51))
    listed = json.loads(cli("workers", "--format", "json").output)
    assert {row["name"]: (row["pool"], row["models"]) for row in listed} == {
        "box": ("rtx", ["big", "model"]),
        "mac": ("m-series", ["model"]),
    }


def test_overlapping_sweeps_load_each_model_once_and_tickets_do_not_pile_up(rig, gate, finish_right):
    models = ["small", "medium", "large"]
    server = rig.server(gate, models)
    first = rig.submit(5, models)
    rig.worker("a", server.url)
    gate.wait()
    second = rig.submit(5, models[::-1])
    for _ in range(20):
        wake(rig.engine, rig.broker_url)
    with redis.Redis.from_url(rig.broker_url) as client:
        assert 1 <= client.llen(queue_name("a")) <= 2  # the tick may top it up at the same moment
    gate.open()
    finish_right(first, 15)
    finish_right(second, 15)
    assert server.loads == models


def test_a_sweep_of_higher_priority_passes_the_running_one(rig, gate, finish_right):
    nightly = rig.submit(10, ["large"])
    rig.worker("a", rig.server(gate, ["small", "large"]).url)
    gate.wait()
    quick = rig.submit(3, ["small"], priority=5)
    gate.open()
    results = sorted(finish_right(nightly, 10) + finish_right(quick, 3), key=lambda result: result.finished_at)
    assert [result.sweep_id for result in results[1:4]] == [quick] * 3


def test_slots_run_trials_at_once_and_share_one_loaded_model(rig, finish_right):
    all_slots = {model: threading.Event() for model in ("small", "large")}

    def script(request):
        if server.active == 3:
            all_slots[request.model].set()
        all_slots[request.model].wait(120)
        return seeded_model(request)

    server = rig.server(script, list(all_slots))
    sweep = rig.submit(9, list(all_slots))
    rig.worker("a", server.url, "--slots", 3)
    finish_right(sweep, 18)
    assert all(event.is_set() for event in all_slots.values())
    assert server.loads == ["small", "large"]


def test_a_worker_outwaits_its_server_notices_new_models_and_maps_names(rig, finish_right):
    server = rig.server(models=["other"])
    server.stop()
    sweep = rig.submit(3, ["qwen3:8b"])
    worker = rig.worker("a", server.url, "--map", "qwen3:8b=Qwen3-8B-4bit")
    rig.row("a", lambda row: row.state == "paused" and server.url in row.problem)
    server.start()
    assert rig.row("a", lambda row: row.state == "idle").models == ["other"]
    eventually(lambda: "the name Qwen3-8B-4bit, which the server does not have" in worker.log)
    assert rig.query("SELECT * FROM attempts") == []
    server.models = server.models | {"Qwen3-8B-4bit": Model("Qwen3-8B-4bit")}
    assert {result.model for result in finish_right(sweep, 3)} == {"qwen3:8b"}
    assert {request.model for request in server.requests} == {"Qwen3-8B-4bit"}


def test_pull_fetches_what_is_meant_for_this_worker_and_says_what_it_cannot(rig, finish_right, cli):
    server = rig.server(pullable=["new", "elsewhere"])
    rig.submit(1, ["elsewhere"], on=["another-pool"])
    rig.submit(1, ["misspelt"])
    sweep = rig.submit(3, ["new"])
    rig.worker("a", server.url, "--pull")
    finish_right(sweep, 3)
    row = rig.row("a")
    assert row.models == ["model", "new"]
    assert not row.serves("misspelt", None)
    assert "cannot pull misspelt" in cli("workers").output
    assert server.paths.count("/api/pull") == 2
