"""A search with a judge, on the workers, from Python and on the dashboard."""

import json

import pytest
from fastapi.testclient import TestClient

import toolsoak
from tests.rig import Rig, eventually
from tests.scripted_server import Model, fail
from tests.sweeps import column, finish, passing, sweep_of
from toolsoak.judge.prompts import INSTRUCTIONS
from toolsoak.outcome import Outcome
from toolsoak.store.queue import DEFAULT_TIMES, Claimant, claim
from toolsoak.store.sweeps import find_sweep
from toolsoak.sweep.search import load_search
from toolsoak.sweep.submit import submit_search
from toolsoak_api.app import create_app


def submit(engine, scenarios, *models, **options):
    """As `find --on` does before it waits."""
    asked = load_search(None, here=False, reliability=0.7, models=models, scenarios=[scenarios], **options)
    return submit_search(engine, *asked)[0]


def judged_by(judge):
    """Every model makes its calls, and `small` then makes something up."""

    def script(request):
        if request.system == INSTRUCTIONS:
            return judge(request)
        return "It answered from the moon." if request.results and request.model == "small" else passing(request)

    return script


def test_passes_count_only_once_the_judge_has_read_them(database_url, found, server):
    server.script = judged_by(lambda request: "No" if "moon" in request.prompt.rpartition("QUESTION")[2] else "Yes.")
    server.models["judge"] = Model("judge")
    result = found("--judge", "judge", "-m", "small", "-m", "medium", "--variant", "baseline")
    small, medium = result["tried"]
    assert (small["status"], medium["status"]) == ("unreliable", "recommended")
    assert "invented_fact" in small["reason"]
    assert small["scored"] <= 10
    assert len(server.loads) <= 10


@pytest.mark.usefixtures("skip_delays")
def test_a_judge_that_fails_proves_nothing(engine, find, server):
    server.script = judged_by(lambda request: fail(400, "No such thing."))
    server.models["judge"] = Model("judge")
    result = json.loads(find("--judge", "judge", "-m", "medium", "--format", "json").stdout)
    assert (result["choice"], result["tried"][0]["status"]) == (None, "unmeasured")


def test_trials_that_end_out_of_order_wait_for_the_earlier_ones(engine, scenarios):
    sweep = submit(engine, scenarios / "ping.json", "model")

    def take():
        return claim(engine, Claimant("worker"), {"model"}, DEFAULT_TIMES)

    finish(engine, take())
    slow = take()
    while quick := take():
        finish(engine, quick)
    assert toolsoak.read_search().choice is None
    assert find_sweep(engine, sweep.id).state == "open"
    finish(engine, slow)
    assert toolsoak.read_search().choice.model == "model"
    assert find_sweep(engine, sweep.id).state == "finished"


def test_workers_carry_a_search_with_nobody_watching(migrated_postgres_url, server, scenarios, tmp_path):
    with Rig(migrated_postgres_url, None, tmp_path, lease=8) as rig:
        sweep = submit(rig.engine, scenarios, "large", "medium", "small", on=["gpu"])
        rig.worker("one", server.url, "--pool", "gpu", "--slots", 3)
        eventually(lambda: find_sweep(rig.engine, sweep.id).finished_at)
        assert column(rig.engine, "SELECT count(*) FROM results WHERE model = 'large'") == [1]
    choice = toolsoak.read_search().choice
    assert (choice.model, choice.variant, choice.target) == ("medium", "directive-prompt", "gpu")


def test_from_python(engine, server, scenarios):
    found = toolsoak.find_model(server=server.url, scenarios=[scenarios], reliability=0.7, max_memory="5GB")
    assert (found.choice.model, found.choice.variant) == ("medium", "directive-prompt")
    assert toolsoak.read_search(found.sweep_id) == found
    with pytest.raises(toolsoak.InputError, match="at least 34 trials"):
        toolsoak.find_model(server=server.url, scenarios=[scenarios], reliability=0.7, budget=5)


def test_the_api_and_the_dashboard_follow_it(engine, scenarios):
    submit(engine, scenarios, "<b>one</b>", variants=["baseline", "directive-prompt"])

    def play(outcome, most):
        for _ in range(most):
            if taken := claim(engine, Claimant("worker"), {"<b>one</b>"}, DEFAULT_TIMES):
                finish(engine, taken, outcome if taken.variant == "baseline" else Outcome.PASS)

    with TestClient(create_app(engine), base_url="http://localhost") as client:
        assert "Searching." in client.get("/sweeps/1").text
        play(Outcome.NO_CALL, 10)
        state, page = client.get("/api/sweeps/1/search").json(), client.get("/sweeps/1").text
        assert (state["state"], state["leader"]["variant"]) == ("searching", "directive-prompt")
        assert state["trials"] + state["trials_left"] == 34 + state["tried"][0]["scored"]
        assert all(part in page for part in (" data-live>", "with directive-prompt leads", "(no_call)"))
        assert "<b>one" not in page
        play(Outcome.PASS, 50)
        page = client.get("/sweeps/1").text
        assert all(part in page for part in ("You can trust", "toolsoak export 1"))
        assert " data-live>" not in page
        assert client.get("/api/sweeps/1/recommendation").json()["choice"]["variant"] == "directive-prompt"
        assert client.get(f"/api/sweeps/{sweep_of(engine).id}/search").status_code == 404
