import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from fastapi.testclient import TestClient

from toolsoak.errors import ToolsoakError
from toolsoak.nightly.schedule import fire_due
from toolsoak.scenario.model import Scenario
from toolsoak.store import tables
from toolsoak.store.schedules import find_schedule, list_schedules, replace_schedule, scenarios_of
from toolsoak.store.sweeps import expire, find_sweep, list_sweeps, progress
from toolsoak.sweep.timing import Timing
from toolsoak_api.app import create_app

SCENARIO = "name: mine\nprompt: {}\ntools: [{{name: ping, description: Ping., returns: pong}}]\nexpect: {{calls: []}}\n"
DAY, HOUR = timedelta(days=1), timedelta(hours=1)
only_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.fixture
def add(cli, engine):
    def schedule(*options, name="nightly", cron="0 1 * * *"):
        sweep = ("-m", "good", "-s", "greeting", "-n", 2)
        result = cli("schedule", "add", name, "--cron", cron, "--timezone", "UTC", *sweep, *options)
        assert result.exit_code == 0, result.output
        return find_schedule(engine, name)

    return schedule


def set_schedule(engine, name="nightly", **values):
    with engine.begin() as connection:
        connection.execute(tables.schedules.update().where(tables.schedules.c.name == name).values(values))


@pytest.mark.parametrize(
    ("cron", "after", "dues"),
    [
        ("30 2 * * *", "2025-03-29 00:00", ["2025-03-29 01:30", "2025-03-30 01:00", "2025-03-31 00:30"]),
        ("30 2 * * *", "2025-10-25 00:00", ["2025-10-25 00:30", "2025-10-26 00:30", "2025-10-27 01:30"]),
        ("30 2 * * *", "2025-10-26 01:10", ["2025-10-27 01:30"]),
        ("0,30 2 * * *", "2025-03-30 00:00", ["2025-03-30 01:00", "2025-03-31 00:00"]),
        ("@hourly", "2025-10-25 23:30", ["2025-10-26 00:00", "2025-10-26 01:00", "2025-10-26 02:00"]),
    ],
    ids=["skipped hour", "repeated hour", "asked in the repeated hour", "two in the skipped hour", "hourly"],
)
def test_daylight_saving_in_berlin(cron, after, dues):
    timing, moment = Timing.parse(cron, "Europe/Berlin"), utc(after)
    assert [moment := timing.next_due(moment) for _ in dues] == [*map(utc, dues)]


@pytest.mark.parametrize("zone", ["America/New_York", "America/Santiago", "Australia/Lord_Howe", "Europe/London"])
@pytest.mark.parametrize("cron", ["0 0 * * *", "30 1 * * *", "15 2 * * *"])
def test_a_nightly_schedule_is_due_once_on_each_day_of_a_year(zone, cron):
    timing, moment = Timing.parse(cron, zone), datetime(2024, 12, 31, 23, tzinfo=ZoneInfo(zone))
    days = [(moment := timing.next_due(moment)).astimezone(ZoneInfo(zone)).date() for _ in range(365)]
    assert days == [utc("2025-01-01").date() + n * DAY for n in range(365)]


@pytest.mark.parametrize(
    ("cron", "until", "due", "end"),
    [
        ("0 23 * * *", "7:00", "2025-03-29 22:00", "2025-03-30 05:00"),
        ("0 23 * * *", "07:00", "2025-10-25 21:00", "2025-10-26 06:00"),
        ("0 23 * * *", None, "2025-10-25 21:00", "2025-10-26 22:00"),
        ("0 * * * *", "07:00", "2025-06-01 00:00", "2025-06-01 01:00"),
        ("0 2 * * *", "03:00", "2027-03-28 01:00", "2027-03-28 02:00"),
        ("30 2 * * *", "03:00", "2027-03-28 01:00", "2027-03-28 01:30"),
        ("0 2 * * *", "02:20", "2027-03-28 01:00", "2027-03-28 01:20"),
        ("0 2 * * *", "07:00", "2027-03-28 01:00", "2027-03-28 05:00"),
        ("30 2 * * *", "02:15", "2027-03-28 01:00", "2027-03-29 00:15"),
        ("0 3 * * *", "03:00", "2027-03-28 01:00", "2027-03-29 01:00"),
        ("30 * * * *", "02:45", "2027-10-31 01:30", "2027-10-31 01:45"),
    ],
)
def test_a_run_ends_at_until_or_when_the_next_is_due(cron, until, due, end):
    assert Timing.parse(cron, "Europe/Berlin", until).end_of(utc(due)) == utc(end)


def test_it_fires_once_however_many_workers_look(engine, add):
    due = add("--on", "rtx", "--priority", -5, "--until", "07:00").next_due
    assert fire_due(engine, due - timedelta(seconds=1)) == []
    together = threading.Barrier(4)

    def look(_):
        together.wait()
        return fire_due(engine, due)

    with ThreadPoolExecutor(4) as workers:
        fired = [sweep for found in workers.map(look, range(4)) for sweep in found]
    (sweep,) = list_sweeps(engine)
    assert fired == [sweep.id]
    assert (sweep.name, sweep.due_at, sweep.expires_at) == ("nightly", due, due + 6 * HOUR)
    assert (sweep.priority, sweep.spec["on"], progress(engine, sweep.id).queued) == (-5, ["rtx"], 2)
    assert find_schedule(engine, "nightly").next_due == due + DAY


def test_a_worker_that_died_before_moving_the_schedule_on_causes_no_second_sweep(engine, add):
    due = add().next_due
    fire_due(engine, due)
    set_schedule(engine, next_due=due)
    assert fire_due(engine, due) == []
    assert find_schedule(engine, "nightly").next_due == due + DAY


def test_after_downtime_it_fires_once_and_the_unfinished_run_expires(cli, engine, add):
    due = add().next_due
    (first,) = fire_due(engine, due)
    (second,) = fire_due(engine, due + 5 * DAY + HOUR)
    assert fire_due(engine, due + 5 * DAY + 2 * HOUR) == []
    assert find_sweep(engine, second).due_at == due + 5 * DAY
    assert find_sweep(engine, second).seed != find_sweep(engine, first).seed
    assert progress(engine, second).queued == 2
    assert json.loads(cli("report", first, "--format", "json").stdout)["cells"][0]["not_run"] == 2


def test_a_night_that_was_missed_altogether_takes_no_machine_by_day(engine, add):
    add("--until", "07:00")
    set_schedule(engine, next_due=utc("2025-06-01 01:00"))
    (missed,) = fire_due(engine, utc("2025-06-01 09:00"))
    assert find_sweep(engine, missed).expires_at == utc("2025-06-01 07:00")
    assert expire(engine) == 2


@only_sqlite
def test_a_broken_schedule_is_reported_and_holds_up_no_other(engine, add):
    due = add(name="broken").next_due
    add()
    set_schedule(engine, "broken", timezone="Nowhere/Known")
    assert len(fire_due(engine, due + DAY)) == 1
    with pytest.raises(ToolsoakError, match="Cannot start the schedule 'broken'"):
        fire_due(engine, due + DAY)


def test_update_takes_up_edited_scenarios_from_any_folder(cli, engine, tmp_path, monkeypatch):
    (tmp_path / "suite").mkdir()
    scenario = tmp_path / "suite/mine.yaml"
    scenario.write_text(SCENARIO.format("Hello"))
    (tmp_path / "suite/sweep.yaml").write_text("models: [good]\nscenarios: [mine.yaml, greeting]\nrepetitions: 3\n")
    monkeypatch.chdir(tmp_path)
    added = cli(
        "schedule", "add", "nightly", "suite/sweep.yaml", "--cron", "@daily", "--tz", "asia/tokyo", "--no-notify"
    )
    assert "6 trials each time" in added.stdout
    before = find_schedule(engine, "nightly")
    scenario.write_text(SCENARIO.format("Good evening"))
    assert scenarios_of(engine, before)[0].prompt == "Hello"

    monkeypatch.chdir(tmp_path.parent)
    assert "Edited: mine\n" in cli("schedule", "update", "nightly", "-n", 4, "--until", "6:30").stdout
    after = find_schedule(engine, "nightly")
    assert scenarios_of(engine, after)[0].prompt == "Good evening"
    assert (after.spec["models"], after.spec["repetitions"], after.until) == (["good"], 4, "06:30")
    assert (after.timezone, after.next_due, after.notify) == ("Asia/Tokyo", before.next_due, False)

    scenario.unlink()
    assert "There is no file" in cli("schedule", "update", "nightly", "-n", 9).stderr
    assert find_schedule(engine, "nightly") == after
    cli("schedule", "update", "nightly", "-s", "greeting", "--cron", "0 9 * * *", "--until", "none")
    after = find_schedule(engine, "nightly")
    assert (after.until, after.next_due.hour, len(after.scenario_hashes)) == (None, 0, 1)


def test_list_and_remove(cli, engine, add):
    due = add("--until", "07:00").next_due
    assert f"0 1 * * * in UTC, until 07:00\n  next   {due:%a %Y-%m-%d} 01:00 UTC" in cli("schedule", "list").stdout
    assert json.loads(cli("schedule", "list", "--format", "json").stdout)[0]["next_due"] == due.isoformat()
    assert "exists" in cli("schedule", "add", "nightly", "--cron", "@daily", "-m", "other").stderr
    fire_due(engine, due)
    assert cli("schedule", "remove", "nightly").exit_code == 0
    assert fire_due(engine, due + DAY) == []
    assert find_sweep(engine, "nightly").state == "open"
    assert cli("schedule", "remove", "nightly").exit_code == 2


@only_sqlite
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--cron", "0 25 * * *"], "Bad hour"),
        (["--cron", "0 1 * *"], "five fields"),
        (["--cron", "0 0 1 * * *"], "five fields"),
        (["--cron", "0 0 30 2 *"], "Bad day-of-month"),
        (["--cron", "0 0 */20 * 1#2"], "never due"),
        (["--cron", "0," * 5000], "over 400 characters"),
        (["--timezone", "Europe/Berlim"], "Did you mean Europe/Berlin?"),
        (["--timezone", "new york"], "Did you mean America/New_York?"),
        (["--timezone", "+02:00"], "no time zone"),
        (["--until", "7am"], "24-hour time"),
        (["-n", "2000000"], "the limit is"),
        (["--variant", "windw=4"], "window"),
        (["-s", "nothing-of-that-name.yaml"], "no file"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, engine, options, message):
    result = cli("schedule", "add", "nightly", "--cron", "0 1 * * *", "-m", "good", *options)
    assert (result.exit_code, message in result.stderr) == (2, True), result.output
    assert list_schedules(engine) == []


@pytest.fixture
def from_files(cli, engine, tmp_path):
    (tmp_path / "mine.yaml").write_text(SCENARIO.format("Hello"))
    (tmp_path / "sweep.yaml").write_text("models: [good]\nscenarios: [mine.yaml, greeting]\nrepetitions: 3\n")
    cli("schedule", "add", "nightly", tmp_path / "sweep.yaml", "--cron", "@daily", "--temperature", 0.2)
    with TestClient(create_app(engine), base_url="http://localhost") as client:
        yield lambda: client.get("/fleet").text


def test_edited_files_are_flagged_until_an_update_reads_them(cli, engine, from_files, tmp_path):
    assert "is out of date" not in cli("schedule", "list").stdout + from_files()
    (tmp_path / "mine.yaml").write_text(SCENARIO.format("Good evening"))
    (tmp_path / "sweep.yaml").write_text("models: [good, bad]\nscenarios: [mine.yaml, greeting]\ntemperature: 1\n")
    fire_due(engine, find_schedule(engine, "nightly").next_due)
    for shown in (from_files(), cli("schedule", "list").stdout):
        assert "nightly is out of date. Edited: mine. Settings: models, repetitions." in shown
    cli("schedule", "update", "nightly")
    spec = find_schedule(engine, "nightly").spec
    assert (spec["models"], spec["repetitions"], spec["temperature"]) == (["good", "bad"], 10, 0.2)
    assert "is out of date" not in from_files() + cli("schedule", "list").stdout


@only_sqlite
def test_an_older_built_in_scenario_is_flagged_even_where_the_files_are_absent(cli, engine, from_files, tmp_path):
    schedule = find_schedule(engine, "nightly")
    mine, greeting = scenarios_of(engine, schedule)
    older = Scenario(name="greeting", prompt=greeting.prompt, expect={"calls": []})
    replace_schedule(engine, replace(schedule, scenario_hashes=[mine.hash, older.hash]), [older])
    (tmp_path / "sweep.yaml").unlink()
    listed = cli("schedule", "list").stdout
    assert "could not be checked here" in listed
    assert all("out of date. Edited: greeting." in shown for shown in (listed, from_files()))

    assert cli("schedule", "update", "nightly").exit_code == 2
    assert "keeps its copy" in cli("schedule", "update", "nightly", "--no-notify").stderr
    muted = find_schedule(engine, "nightly")
    assert (muted.notify, muted.scenario_hashes, muted.spec) == (False, [mine.hash, older.hash], schedule.spec)
