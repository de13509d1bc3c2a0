import json

import httpx
import pytest

from tests.api.stored import HOSTILE, HOSTILE_REPLY, store_sweeps
from tests.dashboard import serving
from tests.rig import SCENARIO, Rig, eventually, right_outcome
from tests.services import Redis
from tests.sweeps import passed_transcript, rows, sweep_of
from toolsoak.store import tables
from toolsoak.store.database import open_database


def test_a_sweep_submitted_over_http_is_run_by_a_worker(postgres_url, redis_url, tmp_path):
    with (
        Rig(postgres_url, redis_url, tmp_path, lease=60) as rig,
        serving(postgres_url) as site,
        httpx.Client(base_url=site, timeout=120) as client,
    ):
        response = client.post("/api/sweeps", json={"models": ["model"], "scenarios": [SCENARIO], "on": ["rtx"]})
        assert response.status_code == 201, response.text
        assert "no worker or pool is named rtx" in response.json()["warnings"][0]
        assert "no worker or pool is named rtx" in client.get("/fleet").text

        rig.worker("box", rig.server().url, "--pool", "rtx")
        sweep = response.headers["location"]
        eventually(lambda: client.get(sweep).json()["state"] == "finished")

        trials = client.get("/api/trials", params={"sweep_id": response.json()["id"]}).json()["trials"]
        expected = [right_outcome(trial["seed"]) for trial in trials]
        assert len(trials) == 10 and [trial["outcome"] for trial in trials] == expected
        [cell] = client.get(f"{sweep}/report").json()["cells"]
        assert (cell["target"], cell["scored"], cell["passed"]) == ("rtx", 10, expected.count("pass"))
        trial = f"/api/trials/{trials[0]['trial_id']}"
        assert client.get(trial).json()["attempts"][-1]["worker"] == "box"
        assert client.get(f"{trial}/transcript").json()["prompts"] == ["Tell me about the ollama service"]
        [worker] = client.get("/api/workers").json()["workers"]
        assert (worker["name"], worker["pool"], worker["models"]) == ("box", "rtx", ["model"])
        assert "pool rtx" in client.get("/fleet").text
        assert 'toolsoak_worker_up{worker="box",pool="rtx"} 1\n' in client.get("/metrics").text


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("/api/sweeps/ordinary/report", ["report", 1]),
        ("/api/sweeps/1/report?model=mud*", ["report", 1, "-m", "mud*"]),
        ("/api/history?name=ordinary&limit=5", ["report", "ordinary", "--history", 5]),
        ("/api/compare?a=muddled&b=steady&sweep=1", ["compare", "muddled", "steady", "--sweep", 1]),
        ("/api/sweeps/1/recommendation?max_memory=2GB", ["recommend", 1, "--max-memory", "2GB"]),
    ],
)
def test_the_api_and_the_cli_agree(client, cli, path, command):
    response = client.get(path)
    assert response.status_code == 200
    assert response.json() == json.loads(cli(*command, "--format", "json").stdout)


def test_trials_are_filtered_and_paged_as_the_results_view_says(database_url, connect):
    store_sweeps(database_url)
    client, engine = connect(database_url), open_database(database_url)

    def walk(**query):
        page = client.get("/api/trials", params={**query, "limit": 12}).json()
        assert page["trials"] or "after" not in query
        return [trial["trial_id"] for trial in page["trials"]] + (
            walk(**query | {"after": page["next"]}) if page["next"] else []
        )

    for query, condition, count in [
        ({}, "true", 76),
        ({"sweep_id": 1, "model": "muddled"}, "sweep_id = 1 AND model = 'muddled'", 24),
        ({"outcome": "wrong_tool", "scenario": ""}, "outcome = 'wrong_tool'", 6),
        ({"scored": False, "variant": "baseline"}, "NOT scored AND variant = 'baseline'", 12),
        ({"sweep_id": 2, "passed": True}, "sweep_id = 2 AND passed", 2),
        ({"model": HOSTILE}, "sweep_id = 2 AND model <> 'steady'", 2),
        ({"model": "\0"}, "false", 0),
        ({"sweep_id": 2**63 - 1}, "false", 0),
    ]:
        found = walk(**query)
        assert len(found) == count, query
        assert [(each,) for each in sorted(found)] == rows(
            engine, f"SELECT trial_id FROM results WHERE {condition} ORDER BY 1"
        )
    rows(engine, "UPDATE trials SET flags = 'extra_calls,recovered' WHERE id = 3")
    assert 3 in walk(flag="recovered") and not walk(flag="slow_host")
    for path in "/", "/sweeps", "/sweeps/1", "/cells/1", "/trials", "/trials/1", "/history", "/fleet", "/metrics":
        assert client.get(path).status_code == 200


def test_sweeps_are_listed_and_cancelled(client, stored_url):
    sweep = sweep_of(open_database(stored_url), n=4)
    first = client.get("/api/sweeps?limit=2").json()
    rest = client.get(f"/api/sweeps?limit=1&after={first['next']}").json()
    assert ([each["id"] for each in first["sweeps"] + rest["sweeps"]], rest["next"]) == ([3, 2, 1], None)
    assert "toolsoak_trials_queued 4\n" in client.get("/metrics").text
    assert client.get("/api/trials/77").json() == {"trial_id": 77, "state": "queued", "result": None, "attempts": []}
    assert "it is queued" in client.get("/api/trials/77/transcript").json()["detail"]

    for _ in range(2):
        cancelled = client.post(f"/api/sweeps/{sweep.id}/cancel").json()
        assert (cancelled["state"], cancelled["progress"]["cancelled"]) == ("cancelled", 4)
    assert client.post("/api/sweeps/1/cancel").json()["state"] == "finished"


def test_schedules(client):
    new = {"name": "ordinary", "cron": "0 1 * * *", "timezone": "Europe/Oslo", "spec": {"models": ["steady"]}}
    created = client.post("/api/schedules", json=new)
    assert created.status_code == 201
    assert client.get("/api/schedules").json() == {"schedules": [created.json()]}
    assert client.get("/api/schedules/ordinary").json()["timezone"] == "Europe/Oslo"
    assert "0 1 * * *" in client.get("/fleet").text
    labels = 'schedule="ordinary",model="muddled",variant="baseline",target=""'
    assert f"toolsoak_reliability{{{labels}}} 0.0\n" in client.get("/metrics").text
    for field, value in [("name", "ordinary"), ("cron", "at night"), ("timezone", "../../etc"), ("until", "25:00")]:
        response = client.post("/api/schedules", json=new | {field: value})
        assert (response.status_code, response.json()["field"]) == (422, field)
    assert [client.delete("/api/schedules/ordinary").status_code for _ in range(2)] == [204, 404]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"models": []}, "models"),
        ({"models": ["a\0"]}, "models.0"),
        ({"models": ["\ud800"]}, "models.0"),
        ({"repetitions": 0}, "repetitions"),
        ({"repetitions": 10**30}, "repetitions"),
        ({"temperature": float("nan")}, "temperature"),
        ({"variants": ["window=x"]}, "variants"),
        ({"scenarios": ["no-such"]}, "scenarios"),
        ({"server": "http://gpu-box.example"}, "server"),
        ({"command": "true"}, "command"),
    ],
)
def test_a_bad_sweep_names_its_field_and_writes_nothing(client, body, field):
    content = json.dumps({"models": ["steady"]} | body)
    response = client.post("/api/sweeps", content=content, headers={"content-type": "application/json"})
    assert (response.status_code, response.json()["field"]) == (422, field)
    assert len(client.get("/api/sweeps").json()["sweeps"]) == 2


def test_a_scenario_is_never_a_path(client, cli, tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text("name: mine\nprompt: Hello.\nexpect: {calls: []}\n")
    assert cli("check", path).exit_code == 0
    spec = {"models": ["steady"], "scenarios": [str(path)]}
    for url, body in ("/api/sweeps", spec), ("/api/schedules", {"name": "n", "cron": "0 1 * * *", "spec": spec}):
        response = client.post(url, json=body)
        assert response.status_code == 422 and "There is no scenario or suite" in response.json()["detail"]


@pytest.mark.parametrize(
    ("path", "status", "field"),
    [
        ("/api/trials?limit=501", 422, "limit"),
        ("/api/trials?outcome=crash", 422, "outcome"),
        ("/api/trials?modle=steady", 422, "modle"),
        ("/api/trials?after=999", 404, "after"),
        ("/api/trials/999", 404, "trial"),
        (f"/api/trials/{2**64}", 422, "trial"),
        ("/api/sweeps/99", 404, "sweep"),
        ("/api/sweeps/1/export?format=pdf", 422, "format"),
        ("/api/sweeps/1/report?model=nobody", 422, "model"),
        ("/api/sweeps/1/recommendation?max_memory=big", 422, "max_memory"),
        ("/api/compare?a=steady", 422, "b"),
    ],
)
def test_a_bad_parameter_is_named(client, path, status, field):
    response = client.get(path)
    assert (response.status_code, response.json()["field"]) == (status, field)


@pytest.mark.parametrize(
    ("content", "media_type", "status", "field"),
    [
        (b'{"models": ["a"]}', "application/x-www-form-urlencoded", 415, "Content-Type"),
        (b'{"models": ', "application/json", 422, "body"),
        (b"[" * 50_000, "application/json", 400, "body"),
        (b"\xff\xfe\xfd", "application/json", 400, "body"),
    ],
    ids=["form", "cut", "deep", "binary"],
)
def test_a_body_that_is_not_json(client, content, media_type, status, field):
    response = client.post("/api/sweeps", content=content, headers={"content-type": media_type})
    assert (response.status_code, response.json()["field"]) == (status, field)


def test_submitting_needs_no_broker_but_one_that_is_set_must_answer(connect, stored_url):
    with Redis() as stopped:
        pass
    client = connect(stored_url, broker_url=stopped.url)
    response = client.post("/api/sweeps", json={"models": ["steady"]})
    assert response.status_code == 503 and "TOOLSOAK_BROKER_URL" in response.json()["detail"]
    assert len(client.get("/api/sweeps").json()["sweeps"]) == 2
    response = connect(stored_url, broker_url=None).post("/api/sweeps", json={"models": ["steady"]})
    assert (response.status_code, response.json()["progress"]["queued"] > 0) == (201, True)


def test_a_transcript_is_valid_json_whatever_the_model_wrote(client, stored_url):
    trial = client.get("/api/trials", params={"model": HOSTILE}).json()["trials"][0]["trial_id"]
    assert client.get(f"/api/trials/{trial}/transcript").json()["turns"][0]["reply"]["text"] == HOSTILE_REPLY

    transcript = passed_transcript()
    transcript.turns[0].reply.calls[0].arguments = {"n": float("nan")}
    rows(open_database(stored_url), tables.transcripts.update().values(document=transcript.to_json()))
    assert client.get("/api/trials/1/transcript").json()["turns"][0]["reply"]["calls"][0]["arguments"] == {"n": "NaN"}
