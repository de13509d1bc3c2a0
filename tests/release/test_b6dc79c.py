"""What release b6dc79c added to the database goes on working: searches, judges, probes, variants and imports."""

from datetime import UTC, datetime, timedelta

import pytest
from fastapi.testclient import TestClient

import toolsoak
from tests.release import plays, stored
from tests.release.stored import FILES, SECOND, run, run_json
from tests.scripted_server import Model, ScriptedServer
from toolsoak.nightly.schedule import fire_due
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep
from toolsoak_api.app import create_app

IMPORTED = FILES / SECOND / "imported"
V2 = {"name": "v2", "system_suffix": "Be brief.", "descriptions": {"ping": "Reach a host."}}
V2 |= {"options": {"typical_p": 0.5}, "with": ["window=4"]}


@pytest.fixture
def release():
    return SECOND


@pytest.fixture
def server():
    models = [Model(name, size=(2 if name == "good" else 1) * 10**9) for name in plays.MODELS]
    with ScriptedServer(plays.script, models=models) as server:
        yield server


def outcomes(sweep):
    return [(trial.model, trial.outcome) for trial in toolsoak.read_trials(sweep)]


def test_a_finished_search_keeps_its_choice(release_url):
    found = run_json("recommend", "found")
    assert (found["verdict"], found["choice"]["model"]) == ("recommended", "good")
    assert toolsoak.read_search("found").choice.model == "good"


def test_a_half_run_search_goes_on_to_its_choice(release_url, server):
    assert toolsoak.read_search("half-found").choice is None
    before = {trial.trial_id: trial.outcome for trial in toolsoak.read_trials("half-found")}
    run("resume", "half-found", "--server", server.url)
    assert toolsoak.read_search("half-found").choice.model == "good"
    assert before.items() < {trial.trial_id: trial.outcome for trial in toolsoak.read_trials("half-found")}.items()
    assert {request.model for request in server.requests} == {"good"}


@pytest.fixture
def as_overall(monkeypatch):
    """The release's searches, as if run with --overall, and for a goal that their trials fall short of."""
    rows = stored.pinned(f"{SECOND}/rows")
    for sweep in rows["sweeps"]:
        if search := sweep["spec"].get("search"):
            search["goal"] |= {"overall": True, "reliability": 0.8}
    monkeypatch.setattr(stored, "pinned", lambda name: rows)


@pytest.mark.parametrize("name", ["found", "half-found"])
def test_an_overall_search_that_lacks_trials_says_why_and_is_resumed(as_overall, release_url, server, name):
    found = run_json("recommend", name, statuses=(0, 1))
    assert found["choice"] is None and "earlier version" in found["summary"]
    assert found["next_steps"][0]["command"] == f"toolsoak resume {found['sweep_id']}"
    assert "needs to be resumed" in run("report", name, "--format", "html", statuses=(0, 1))
    run("resume", name, "--server", server.url)
    assert run_json("recommend", name)["choice"]["model"] == "good"


def test_grading_again_changes_no_outcome_and_needs_no_judge(release_url):
    sweeps = ["own", "probe", "judged", "imported", "found"]
    before = [*map(outcomes, sweeps)]
    run("regrade", "--all")
    assert [*map(outcomes, sweeps)] == before
    assert {trial.judge for trial in toolsoak.read_trials("judged")} == {"judge (10e86c6514d4)"}


def test_passes_that_waited_for_their_judge_are_read(release_url, server):
    run("resume", "unjudged", "--server", server.url)
    assert sorted(outcomes("unjudged")) == [("embroiders", "invented_fact")] * 2 + [("pings", "pass")] * 2
    assert all(trial.judge for trial in toolsoak.read_trials("unjudged"))


def test_a_probe_takes_more_repetitions(release_url, server):
    before = outcomes("probe")
    run("resume", "probe", "-n", 2, "--server", server.url)
    assert sorted(outcomes("probe")) == sorted(before * 2)


def test_a_variant_of_the_users_runs_again_and_stays_in_its_schedule(release_url, server):
    run("resume", "own", "-n", 2, "--server", server.url)
    sent = server.requests[0]
    assert (sent.system, sent.offers["ping"]["description"]) == ("Be brief.", "Reach a host.")
    assert sent.body["options"]["typical_p"] == 0.5
    assert "× v2 ×" in run("schedule", "list")
    with TestClient(create_app(open_database()), base_url="http://localhost") as client:
        assert "<small>v2</small>" in client.get("/sweeps").text
    (schedule,) = [each for each in run_json("schedule", "list") if each["name"] == "own"]
    assert schedule["spec"]["variants"] == [V2]


def test_sweeps_and_schedules_keep_the_default_settings_that_they_had(release_url, server):
    run("resume", "own", "-n", 2, "--server", server.url)
    assert {(request.temperature, request.context) for request in server.requests} == {(0.7, 16_384)}
    run("schedule", "update", "own", "-n", 1, "--variant", "baseline", "-s", "greeting")
    engine = open_database()
    nights = [find_sweep(engine, each) for each in fire_due(engine, datetime.now(UTC) + timedelta(days=2))]
    assert {night.name: night.spec["defaults"] for night in nights}["own"] == {"temperature": 0.7, "context": 16_384}


def test_an_imported_folder_still_tells_a_right_model_from_a_wrong_one(sqlite_url, server):
    report = toolsoak.run_sweep(server=server.url, scenarios=[IMPORTED], models=["serves", "stalls"], repetitions=1)
    assert {(cell.model, cell.passed) for cell in report.cells} == {("serves", 1), ("stalls", 0)}
    assert len(report.cells) == 8
