"""No false green: the gate, the webhook, /metrics and the pages tell one story of a night."""

import json
import re
from datetime import UTC, datetime, timedelta
from html import unescape
from xml.etree import ElementTree

import pytest
import sqlalchemy as sa
from fastapi.testclient import TestClient

from tests.report.conftest import Results
from tests.scripted_server import Model, ScriptedServer, fail
from toolsoak.errors import ToolsoakError
from toolsoak.fleet.obstacles import record_obstacles
from toolsoak.nightly.schedule import fire_due
from toolsoak.nightly.webhook import notify_finished, summary
from toolsoak.store import tables
from toolsoak.store.schedules import find_schedule
from toolsoak.store.sweeps import close_finished, expire, find_sweep, list_sweeps
from toolsoak_api.app import create_app

DAY = timedelta(days=1)
only_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


class Nightly:
    """A schedule of three scenarios, and all that a user can look at in the morning."""

    def __init__(self, cli, engine, server, hook, client, file):
        self.cli, self.engine, self.server, self.hook, self.client, self.file = cli, engine, server, hook, client, file

    def fire(self, at=None):
        return fire_due(self.engine, at or find_schedule(self.engine, "nightly").next_due)[-1]

    def scheduled(self, at=None):
        sweep = self.fire(at)
        self.change("sweeps", server=self.server.url)  # so that `resume` runs it here, in place of a worker
        self.cli("resume", sweep)
        notify_finished(self.engine)

    def run(self, *options, server=None):
        return self.cli("run", self.file, "--server", server or self.server.url, *options)

    def change(self, table, **values):
        with self.engine.begin() as connection:
            connection.execute(getattr(tables, table).update().values(values))

    def expect(self, states, *words, rates, posted=True):
        """Everywhere the same states, date and words. `rates` are the models that have a current rate."""
        sweep = find_sweep(self.engine, "nightly")
        gate = self.cli("gate", "nightly", "--format", "json")
        assert (gate.exit_code, json.loads(gate.stdout)["states"]) == (int(states != ["good"]), states)
        junit = ElementTree.fromstring(self.cli("gate", "nightly", "--format", "junit").stdout)
        assert (junit.get("failures") == "0") == (states == ["good"])

        notify_finished(self.engine)
        post = self.hook.posts[-1] if posted else summary(self.engine, sweep)
        assert (post["sweep_id"], post["passed"], post["states"]) == (sweep.id, states == ["good"], states)

        metrics = self.client.get("/metrics").text
        assert re.findall(r'toolsoak_night\{name="nightly".*state="(\w+)"\} 1', metrics) == states
        assert re.search(rf'start_time_seconds\{{name="nightly".*\}} {sweep.created_at.timestamp()}', metrics)
        assert re.findall(r'toolsoak_reliability\{schedule="nightly",model="(\w+)"', metrics) == rates

        pages = [self.client.get(path).text for path in ("/history", f"/sweeps/{sweep.id}")]
        assert all(f'data-states="{" ".join(states)}"' in page for page in pages)
        for path in ("/", "/fleet"):
            assert ('data-states="' in (page := self.client.get(path).text).replace('data-states="good"', "")) == (
                states != ["good"]
            )
            assert states == ["good"] or f'data-states="{" ".join(states)}"' in page
        texts = [self.cli("gate", "nightly").stdout, post["content"], *(re.sub("<.*?>", "", each) for each in pages)]
        for text in texts:
            plain = " ".join(unescape(text).replace("`", "").split())
            assert [each for each in (f"{sweep.created_at:%Y-%m-%d %H:%M} UTC", *words) if each not in plain] == []


@pytest.fixture
def nightly(cli, engine, server, hook, tmp_path):
    file = tmp_path / "nightly.yaml"
    file.write_text("models: [good]\nscenarios: [greeting, list-services, service-details]\nrepetitions: 2\n")
    assert cli("schedule", "add", "nightly", file, "--cron", "0 1 * * *", "--tz", "UTC").exit_code == 0
    with TestClient(create_app(engine), base_url="http://localhost") as client:
        nightly = Nightly(cli, engine, server, hook, client, file)
        nightly.scheduled()
        yield nightly


@pytest.fixture
def stopped_server():
    with ScriptedServer("Hello.", ["good"]) as server:
        pass
    return server.url


def test_a_run_that_cannot_start_is_red(nightly, stopped_server, cli):
    nightly.expect(["good"], "passed all", rates=["good"])
    assert nightly.run(server=stopped_server).exit_code == 1
    nightly.expect(["broken"], "could not start", stopped_server, rates=[])
    assert "no rate: could not start" in nightly.client.get("/history").text
    assert "could not start" in nightly.client.get("/sweeps").text
    for command in (["report"], ["report", "--format", "html"], ["report", "--format", "markdown"], ["status"]):
        assert "could not start" in " ".join(cli(*command).stdout.split())
    for command in (["resume"], ["gate", "--accept-removed"]):
        assert "could not start" in cli(*command).stderr
    assert cli("gate", "-m", "good", "--floor", 0).exit_code == 1
    nightly.run()
    nightly.expect(["good"], rates=["good"])


@only_sqlite
def test_a_broken_file_is_a_failed_start_but_a_typo_leaves_no_trace(nightly, cli):
    assert "Did you mean good?" in cli("run", "--server", nightly.server.url, "-m", "goood").stderr
    assert cli("run", "--server", nightly.server.url, "-s", "greting", "--name", "new").exit_code == 2
    assert len(list_sweeps(nightly.engine)) == 1
    nightly.file.write_text("models: [good]\nscenarios: [gone.yaml]\n")
    assert nightly.run().exit_code == 2
    nightly.expect(["broken"], "There is no file", rates=[])
    assert cli("submit", nightly.file).exit_code == 2
    assert len(list_sweeps(nightly.engine)) == 3


def test_a_missing_model_fails_its_own_cells_and_the_others_run(nightly, cli):
    result = nightly.run("-m", "good", "-m", "later")
    assert result.exit_code == 1
    assert "has no chat model 'later'" in result.stderr
    nightly.expect(["broken"], "FAILED later", "no chat model 'later'", "resume 2 --retry-errors", rates=["good"])
    assert "has no chat model" in cli("resume", "--retry-errors").stderr
    nightly.server.models["later"] = Model("later")
    assert cli("resume", "--retry-errors").exit_code == 0
    assert cli("gate", "nightly").exit_code == 0


def test_missed_runs_are_red_and_named(nightly, cli):
    first = find_schedule(nightly.engine, "nightly").next_due - 3 * DAY
    nightly.change("sweeps", due_at=first - DAY)
    nightly.change("schedules", next_due=first)
    dues = f"{first:%Y-%m-%d} 01:00 UTC, {first + DAY:%Y-%m-%d} 01:00 UTC"
    if datetime.now(UTC) - (first + DAY) < timedelta(minutes=6):
        pytest.skip("The second run has only just fallen due.")
    nightly.expect(["missed"], f"missed 2 runs, due at {dues}", rates=[], posted=False)
    assert "has missed 2 runs" in nightly.client.get("/fleet").text

    nightly.scheduled(datetime.now(UTC))  # a worker is back
    nightly.expect(["good"], rates=["good"])
    assert "missed 1 run before this one" in nightly.hook.posts[-1]["text"]


@only_sqlite
def test_a_schedule_that_never_ran_is_red_once_it_is_overdue(nightly, cli):
    cli("schedule", "add", "other", "--cron", "@daily", "-m", "good")
    assert cli("gate", "other").exit_code == 2
    nightly.change("schedules", next_due=datetime.now(UTC) - timedelta(minutes=1))
    assert cli("gate", "nightly").exit_code == 0
    nightly.change("schedules", next_due=datetime.now(UTC) - DAY)
    assert cli("gate", "other").exit_code == 1
    assert 'toolsoak_night{name="other",scheduled="true",state="missed"} 1' in nightly.client.get("/metrics").text
    assert "has never run" in nightly.client.get("/history?name=other").text


@only_sqlite
@pytest.mark.parametrize("name", ["other", "2026"])
def test_a_missed_first_run_is_given_with_its_time(nightly, cli, name):
    cli("schedule", "add", name, "--cron", "@daily", "-m", "good")
    nightly.change("schedules", next_due=(due := datetime.now(UTC) - DAY))
    for command in ("gate", "status"):
        result = cli(command, name)
        assert result.exit_code == 1
        assert f"due at {due:%Y-%m-%d %H:%M} UTC" in " ".join(result.stderr.split())


@only_sqlite
def test_status_tells_of_missed_runs(nightly, cli):
    cli("schedule", "add", "other", "--cron", "@daily", "-m", "good")
    assert "missed" not in cli("status").output
    nightly.change("schedules", next_due=datetime.now(UTC) - DAY)
    assert re.findall(r"The schedule (\w+) has missed", cli("status").stdout) == ["nightly", "other"]
    assert re.findall(r"The schedule (\w+) has missed", cli("status", "nightly").stdout) == ["nightly"]
    as_json = cli("status", "--format", "json")
    assert len(json.loads(as_json.stdout)) == 1
    assert "nightly has missed" in as_json.stderr


@only_sqlite
def test_a_model_without_tools_is_red_for_what_was_not_scored(nightly, cli):
    nightly.server.models["good"] = Model("good", tools=False)
    nightly.scheduled()
    nightly.expect(["broken"], "unsupported", "start a new sweep", rates=[])
    headline = "<h2>It ran, but too little could be scored</h2>"
    assert headline in nightly.client.get("/sweeps/2").text
    nightly.run("-s", "list-services")
    assert "<h2>It did not run in full</h2>" in nightly.client.get("/sweeps/3").text


@only_sqlite
def test_max_age(nightly, cli):
    nightly.change("sweeps", created_at=datetime.now(UTC) - timedelta(hours=27))
    assert [cli("gate", "--max-age", age).exit_code for age in ("26h", "1d4h", "1.5d", "26", "-1h")] == [1, 0, 0, 2, 2]
    assert "It is 27 h old, and --max-age is 26 h" in cli("gate", "--max-age", "26h").stdout


def test_a_rerun_of_one_scenario_is_red_until_the_removal_is_accepted(nightly, cli):
    nightly.run("-s", "greeting")
    nightly.expect(["broken"], "list-services, service-details", "sweep 1 had it", "--accept-removed", rates=[])
    for options, status in [(["--floor", 0.5], 1), (["--baseline", 1], 1), (["-s", "greeting"], 0)]:
        assert cli("gate", "nightly", *options).exit_code == status
    assert cli("gate", "nightly", "--accept-removed").exit_code == 0
    nightly.expect(["good"], rates=["good"], posted=False)
    nightly.run("-s", "greeting")
    assert [cli("gate", *options).exit_code for options in ([], ["--baseline", 1])] == [0, 0]
    nightly.run("-s", "list-services")
    assert cli("gate").exit_code == 1


@only_sqlite
def test_no_number_of_partial_runs_turns_green(nightly, cli):
    for _ in range(8):
        nightly.run("-s", "greeting", "-n", 1)
    assert cli("gate").exit_code == 1


@only_sqlite
def test_a_removal_from_the_schedule_is_accepted_ahead_and_only_once(nightly, cli):
    assert "--accept-removed" in cli("schedule", "update", "nightly", "-s", "greeting", "-s", "list-services").stderr
    assert "fail the gate" not in cli("schedule", "update", "nightly", "--accept-removed").stderr
    nightly.scheduled()
    nightly.expect(["good"], rates=["good"])
    cli("schedule", "update", "nightly", "-s", "greeting")
    nightly.scheduled()
    nightly.expect(["broken"], "sweep 2 had it", rates=[])


def test_a_night_with_nothing_scored_has_no_rate(nightly, cli):
    nightly.scheduled()
    expire(nightly.engine, nightly.fire())
    nightly.expect(["broken"], "0 of 2 trials scored", "toolsoak resume 3", rates=[])
    assert "no rate: nothing scored" in nightly.client.get("/history").text
    (series,) = json.loads(cli("report", "nightly", "--history", 7, "--format", "json").stdout)["series"]
    assert [[each["sweep_id"] for each in series[part]] for part in ("points", "gaps")] == [[1, 2], [3]]
    assert "nothing scored" in cli("report", "nightly", "--history", 7).stdout


@only_sqlite
def test_a_night_whose_trials_all_end_unscored_has_no_rate(nightly):
    nightly.scheduled()
    nightly.server.script = fail(400, "the input length exceeds the context length")
    nightly.scheduled()
    nightly.expect(["broken"], "0 of 2 trials scored", "context_overflow", rates=[])
    assert "no rate: nothing scored" in nightly.client.get("/history").text


@only_sqlite
def test_a_worse_night(nightly):
    nightly.run("-n", 5)
    nightly.server.script = "No idea."
    nightly.run("-n", 5)
    nightly.expect(["worse"], "FAILED good", rates=["good"])


@only_sqlite
def test_a_night_under_way_is_broken_only_if_it_cannot_finish(nightly, cli):
    def states():
        return json.loads(cli("gate", "--format", "json").stdout)["states"]

    def seems_to_run():
        nightly.change("sweeps", server=nightly.server.url, created_at=datetime.now(UTC) + DAY)

    nightly.fire()
    nightly.expect(["broken"], "no worker has started yet", rates=[], posted=False)
    seems_to_run()
    assert states() == ["running"]
    nightly.fire()  # which ends the one before
    seems_to_run()
    assert states() == ["broken"]


@only_sqlite
def test_a_schedule_that_cannot_start_is_posted_once(nightly):
    spec = find_schedule(nightly.engine, "nightly").spec
    nightly.change("schedules", spec=spec | {"from_the_future": 1})
    for _ in range(2):
        with pytest.raises(ToolsoakError, match="Cannot start the schedule"):
            nightly.fire()
    nightly.expect(["broken"], "another version", "schedule update", rates=[])
    assert len(nightly.hook.posts) == 2


@only_sqlite
def test_a_rerun_with_few_repetitions_is_red_until_that_is_accepted(nightly, cli):
    nightly.run("-n", 5)
    nightly.run("-n", 1)
    nightly.expect(["broken"], "1 repetition where earlier sweeps had 5", "toolsoak resume 3 -n 5", rates=["good"])
    assert cli("gate", "nightly", "--accept-removed").exit_code == 0
    nightly.run("-n", 1)
    assert cli("gate", "nightly").exit_code == 0


@only_sqlite
def test_a_night_that_ran_all_that_its_schedule_asks_is_whole(nightly, cli):
    assert cli("resume", 1, "-n", 9).exit_code == 0
    nightly.scheduled()
    nightly.expect(["good"], rates=["good"])
    nightly.run()
    nightly.expect(["good"], rates=["good"])


@only_sqlite
def test_a_night_from_cron_is_whole_however_far_the_one_before_was_extended(nightly, cli):
    assert cli("schedule", "remove", "nightly").exit_code == 0
    for total in (5, 6):
        assert cli("resume", 1, "-n", total).exit_code == 0
    nightly.run("--name", "nightly")
    assert cli("gate", "nightly").exit_code == 0 and find_sweep(nightly.engine, "nightly").id == 2


@only_sqlite
def test_a_search_or_a_probe_from_the_nightly_file_is_no_night(nightly, cli):
    nightly.run("-n", 5)
    right, nightly.server.script = nightly.server.script, "No idea."
    nightly.run("-n", 5)
    notify_finished(nightly.engine)
    nightly.server.script, posts = right, len(nightly.hook.posts)
    cli("find", nightly.file, "--server", nightly.server.url, "-n", 50, "--reliability", 0.5)
    nightly.run("--probe")
    assert [sweep.name for sweep in list_sweeps(nightly.engine)] == ["nightly"] * 5
    gate = json.loads(cli("gate", "nightly", "--format", "json").stdout)
    assert (gate["sweep_id"], gate["states"]) == (3, ["worse"])
    assert re.findall(r'toolsoak_night\{name="nightly".*state="(\w+)"\} 1', nightly.client.get("/metrics").text) == [
        "worse"
    ]
    notify_finished(nightly.engine)
    assert len(nightly.hook.posts) == posts


@only_sqlite
def test_a_night_that_ran_nearly_in_full_is_red_unless_a_share_is_asked_for(nightly, cli):
    nightly.run("-n", 10)
    with nightly.engine.begin() as connection:
        connection.execute(
            tables.trials.update().where(tables.trials.c.repetition == 10).values(state="expired", outcome=None)
        )
    nightly.expect(["broken"], "9 of 10 trials scored: 1 not run", rates=["good"])
    assert cli("gate", "nightly", "--min-scored", 0.8).exit_code == 0


@only_sqlite
def test_a_drop_is_seen_after_a_week_without_its_cell(nightly):
    nightly.run("-n", 6)
    for _ in range(7):
        nightly.run("-s", "greeting")
    nightly.server.script = "No idea."
    nightly.run("-n", 6)
    nightly.expect(["worse"], "list-services", rates=["good"])


@only_sqlite
@pytest.mark.parametrize("option", [("--slots", 0), ("--map", "x"), ("--until", "25:00")])
def test_a_wrong_option_is_a_failed_start(nightly, option):
    assert nightly.run(*option).exit_code == 2
    nightly.expect(["broken"], "could not start", rates=[])


def test_a_lasting_drop_stays_red_until_it_is_accepted(nightly, cli):
    nightly.run("-n", 5)
    right, nightly.server.script = nightly.server.script, "No idea."
    for _ in range(8):
        nightly.run("-n", 5)
    nightly.expect(["worse"], "gate 10 --accept-drop", rates=["good"])
    assert cli("gate", "nightly", "--history", 7).exit_code == 0
    chosen = cli("gate", 3, "--history", 7)
    assert (chosen.exit_code, "--accept-drop" in chosen.stdout) == (1, False)
    assert cli("gate", "nightly", "--accept-drop").exit_code == 0
    for script in ("No idea.", right):
        nightly.server.script = script
        nightly.run("-n", 5)
        nightly.expect(["good"], rates=["good"])


def test_the_morning_after_knows_why_a_night_ran_out_of_time(nightly, cli):
    sweep = nightly.fire()
    record_obstacles(nightly.engine)
    expire(nightly.engine, sweep)
    nightly.expect(["broken"], "When its time ran out, no worker has started yet", rates=[])
    nightly.change("sweeps", server=nightly.server.url)
    cli("resume", sweep)
    nightly.expect(["good"], rates=["good"])  # which is posted too


@only_sqlite
def test_a_model_that_passes_nothing_is_red_until_that_is_accepted(nightly, cli):
    nightly.server.script = ""
    nightly.scheduled()
    nightly.change("sweeps", name=sa.case((tables.sweeps.c.id == 2, "nightly")), schedule=None)  # as if its first
    nightly.change("sweeps", schedule=tables.sweeps.c.name)
    for _ in range(2):
        nightly.scheduled()
        nightly.expect(["worse"], "none of 6 trials passed", "--accept-drop", rates=["good"])
    assert cli("gate", "nightly", "--accept-drop").exit_code == 0
    nightly.scheduled()
    nightly.expect(["good"], rates=["good"])


@only_sqlite
@pytest.mark.parametrize("where", ["schedule", "file"])
def test_a_stored_floor_holds_everywhere(nightly, cli, where):
    if where == "file":
        nightly.file.write_text(f"{nightly.file.read_text()}floor: 0.9\n")
    assert cli("schedule", "update", "nightly", *["--floor", "90%"] * (where == "schedule")).exit_code == 0
    nightly.scheduled()
    nightly.expect(["good"], rates=["good"])
    nightly.server.script = "Hello!"  # right for the greeting alone, in too few trials to show as a drop
    nightly.scheduled()
    nightly.expect(["worse"], "under the floor of 90%", rates=["good"])
    assert json.loads(cli("gate", "--format", "json").stdout)["history_sweep_ids"] == [1, 2]


@only_sqlite
def test_a_night_run_by_hand_ends_with_the_gate_and_chooses_no_model(nightly, cli):
    said = nightly.run().stdout
    assert "State: good." in said and said.count("Answers were checked by") == 1
    assert "No model is proven" not in said
    assert "No model is proven" in cli("run", nightly.file, "--server", nightly.server.url, "--name", "other").stdout


@only_sqlite
def test_a_slow_slide_is_red_everywhere(nightly):
    results = Results(nightly.engine)
    nightly.change("sweeps", name=None, schedule=None)
    for failures in range(1, 15):
        results.add({("good", "s"): "x" * failures + "." * (20 - failures)}, name="nightly")
    close_finished(nightly.engine)
    nightly.change("sweeps", history_role="usual")  # as if no night had shown a drop from the week before it
    nightly.expect(["worse"], "in the accepted level", "--accept-drop", rates=["good"], posted=False)


@only_sqlite
def test_a_later_sweep_of_another_name_hides_no_bad_night(nightly):
    expire(nightly.engine, nightly.fire())
    nightly.run("--name", "experiment")
    assert "nightly: It did not run in full" in nightly.client.get("/").text
    nightly.expect(["broken"], rates=[])


@only_sqlite
def test_a_missed_night_stays_missed_until_a_night_has_run(nightly, cli):
    now = datetime.now(UTC)
    hours = [f"{now - timedelta(hours=ago):%H}" for ago in (4, 3, 2)]
    nightly.change("sweeps", due_at=now - 2 * DAY)
    nightly.change("schedules", next_due=(due := now.replace(minute=0, second=0, microsecond=0) - timedelta(hours=3)))
    cli("schedule", "update", "nightly", "--cron", f"0 {hours[0]} * * *", "--until", f"{hours[2]}:00")
    words = f"due at {due:%Y-%m-%d %H:%M} UTC"
    nightly.expect(["missed"], words, rates=[], posted=False)
    expire(nightly.engine, nightly.fire(now))  # a worker is back, after the night's end
    nightly.expect(["missed"], words, "no worker was up", rates=[])
    nightly.run()
    nightly.expect(["good"], rates=["good"])


@only_sqlite
def test_the_history_of_a_night_under_way_refreshes_and_fails_nothing(nightly):
    nightly.fire()
    nightly.change("sweeps", server=nightly.server.url, created_at=datetime.now(UTC) + DAY, due_at=None)
    page = nightly.client.get("/history").text
    assert ('data-states="running"' in page, '"content" data-live' in page, "FAILED" in page) == (True, True, False)


@only_sqlite
def test_two_digests_of_one_night_are_drawn_apart(nightly, cli):
    other = ("x", {"identity": {"model_digest": "b" * 64}})
    for _ in range(2):
        Results(nightly.engine).add({("m", "s"): [".", ".", other]}, name="mixed")
    names = re.findall(
        r'<h3>m \(.*, (\w+)\)</h3>\n<span><b class="score">(\d+)%', nightly.client.get("/history?name=mixed").text
    )
    assert names == [("a" * 12, "100"), ("b" * 12, "0")]
    assert "b" * 12 in cli("report", "mixed", "--history", 3).stdout


@only_sqlite
def test_a_name_with_a_slash_has_an_address(nightly):
    nightly.run("--name", "team/agent")
    for path in ("/sweeps/team/agent", "/sweeps/team%2Fagent", "/api/sweeps/team%2Fagent/report", "/api/sweeps/2/"):
        response = nightly.client.get(path)
        assert (response.status_code, "team/agent" in response.text) == (200, True), path


@only_sqlite
def test_a_schedule_whose_name_is_an_id_is_not_hidden_by_that_sweep(nightly, cli):
    cli("schedule", "add", "1", nightly.file, "--cron", "@daily")
    cli("schedule", "remove", "nightly")
    expire(nightly.engine, fire_due(nightly.engine, find_schedule(nightly.engine, "1").next_due)[0])
    nightly.run("--name", "later")
    gate = json.loads(cli("gate", "1", "--format", "json").stdout)
    assert (gate["sweep_id"], gate["states"]) == (2, ["broken"])
    assert cli("status", "1").stdout.startswith("Sweep 2 (1)")
    assert "1: It did not run in full" in nightly.client.get("/").text
