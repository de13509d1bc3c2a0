"""A prompt, a tool list and a conversation are stored once, and go when nothing needs them."""

import json
import stat
from datetime import timedelta

import pytest

import toolsoak
from tests.release.stored import restore
from tests.scripted_server import ScriptedServer, call
from tests.sweeps import column, rows
from toolsoak.scenario.catalog import find_scenarios
from toolsoak.store import scenarios, tables, texts
from toolsoak.store.clock import now
from toolsoak.store.database import open_database
from toolsoak.store.prune import prune
from toolsoak.store.transcript_documents import uncompressed
from toolsoak.store.transcripts import load_trial

SYSTEM = "House rule \x00 é. " * 400
TOOLS = [{"name": f"tool_{n}", "description": "A long description. " * 30, "returns": "pong"} for n in range(14)]
TURNS = 4


class Forgetful(dict):
    def __setitem__(self, key, value):
        pass


@pytest.fixture(autouse=True)
def forgetful(monkeypatch):
    """So that every text comes from the database."""
    monkeypatch.setattr(texts, "_chains", {})
    monkeypatch.setattr(texts, "_REMEMBERED", 1)
    monkeypatch.setattr(scenarios, "_worlds", Forgetful())


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "tests"
    folder.mkdir()
    said = [
        {"role": role, "content": f"Private {role} {turn}. " * 20}
        for turn in range(TURNS)
        for role in ("user", "assistant")
    ]
    looked_up = {"tool": "tool_1", "result": "Private result. " * 20, "conversation": "a", "number": 0}
    (folder / "said.jsonl").write_text("\n".join(map(json.dumps, said)))
    (folder / "world.jsonl").write_text(json.dumps(looked_up))
    (folder / "agent.json").write_text(json.dumps({"system": SYSTEM, "tools": TOOLS, "world": {"file": "world.jsonl"}}))
    for turn in range(1, TURNS + 1):
        own = {"name": f"turn-{turn}", "agent": "agent.json", "prompt": ["Go.", "Go on."], "suites": ["mine"]}
        own |= {"history": {"file": "said.jsonl", "messages": 2 * turn}}
        own |= {
            "expect": {"calls": [{"tool": "tool_0"}], "answer": {"contains": "pong", "not": {"contains": "Private"}}}
        }
        (folder / f"turn-{turn}.json").write_text(json.dumps(own))
    return folder


@pytest.fixture
def run(database_url, folder):
    def script(request):
        return "It said pong." if request.results else call("tool_0")

    with ScriptedServer(script) as server:
        yield lambda *names: toolsoak.run_sweep(
            server=server.url, scenarios=[folder / f"{name}.json" for name in names] or [folder], repetitions=2
        )


def stored_text(engine):
    plain = column(engine, "SELECT document FROM scenarios UNION ALL SELECT text FROM texts")
    return "".join([*plain, *map(uncompressed, column(engine, "SELECT document FROM transcripts"))])


def age(engine, sweep_id):
    long_ago, of_sweep = now(-31 * 86_400.0), tables.cells.select().where(tables.cells.c.sweep_id == sweep_id)
    these = tables.trials.c.cell_id.in_(of_sweep.with_only_columns(tables.cells.c.id))
    rows(engine, tables.trials.update().where(these).values(finished_at=long_ago))
    rows(engine, tables.sweeps.update().where(tables.sweeps.c.id == sweep_id).values(finished_at=long_ago))


def test_what_trials_share_is_stored_once_and_read_back_whole(run, folder):
    assert [cell.passed for cell in run().cells] == [2] * TURNS
    run()
    engine = open_database()
    stored = stored_text(engine)
    assert stored.count("House rule") == 400
    assert stored.count("Private user 0.") == 2 * 20  # as the scenarios have it, and as the transcripts do
    assert max(column(engine, "SELECT length(document) FROM transcripts")) < 2_000
    written = {scenario.name: scenario for scenario in find_scenarios([str(folder)])}
    for trial in toolsoak.read_trials():
        read, scenario = load_trial(engine, trial.trial_id), written[trial.scenario]
        assert (read.scenario, read.scenario.hash) == (scenario, trial.scenario_hash)
        assert (read.transcript.system, len(read.transcript.tools)) == (SYSTEM, 14)
        given = [getattr(each, "reply", each).text for each in read.transcript.messages[:-3]]
        assert given == [message.content for message in scenario.history]


def test_prune_removes_every_word_of_a_scenario_that_nothing_needs(run, cli):
    before, engine = run(), open_database()
    age(engine, before.sweep_id)
    before = toolsoak.read_report()
    assert cli("db", "prune", "--older-than", 30, "--dry-run").stdout == "Would delete 8 transcripts and 4 scenarios.\n"
    assert "Private" in stored_text(engine)
    assert cli("db", "prune", "--older-than", 30).stdout == "Deleted 8 transcripts and 4 scenarios.\n"
    assert "Private" not in stored_text(engine)
    assert column(engine, "SELECT hash FROM texts") == []
    unworded = {"cells": {"__all__": {"paraphrases": {"__all__": {"prompt", "text"}}}}}
    assert toolsoak.read_report().model_dump(exclude=unworded) == before.model_dump(exclude=unworded)
    for command in (["show", 1], ["regrade"], ["report", "-s", "mine"]):
        assert cli(*command).exit_code == 0
    assert "`db prune` has removed scenarios of sweep 1" in cli("resume", "-n", 3).stderr
    assert [cell.passed for cell in run().cells] == [2] * TURNS


def test_prune_keeps_what_a_schedule_a_transcript_or_an_open_sweep_needs(run, folder, cli):
    run()
    engine = open_database()
    cli("schedule", "add", "nightly", "--cron", "0 1 * * *", "-m", "model", "-s", folder / "turn-1.json")
    rows(engine, "UPDATE trials SET passed = false WHERE cell_id IN (SELECT id FROM cells WHERE scenario = 'turn-2')")
    rows(engine, tables.sweeps.update().where(tables.sweeps.c.id == run("turn-3").sweep_id).values(finished_at=None))
    age(engine, 1)
    prune(engine, timedelta(30), keep_failures=True)
    assert column(engine, "SELECT name FROM scenarios WHERE pruned") == ["turn-4"]
    stored = stored_text(engine)
    assert ("Private user 2." in stored, "Private user 3." in stored) == (True, False)
    for trial_id in column(engine, "SELECT trial_id FROM transcripts"):
        assert load_trial(engine, trial_id).transcript.system == SYSTEM


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_only_its_owner_can_read_a_database_file(tmp_path, is_upgraded):
    if is_upgraded:
        restore(f"sqlite:///{tmp_path}/new.db")
        (tmp_path / "new.db").chmod(0o644)
    engine = open_database(f"sqlite:///{tmp_path}/new.db")
    with engine.connect():
        modes = {path.suffix: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("new.db*")}
    modes.pop(".lock", None)
    assert modes == {".db": 0o600, ".db-wal": 0o600, ".db-shm": 0o600}


def test_a_current_database_that_everyone_can_read_is_hidden_before_it_gets_more(tmp_path):
    (link := tmp_path / "link").symlink_to("copy.db")
    with open_database(f"sqlite:///{tmp_path}/copy.db").connect():
        files = [tmp_path / f"copy.db{suffix}" for suffix in ("", "-wal", "-shm")]
        for file in files:
            file.chmod(0o644)
        open_database(f"sqlite:///{link}")
        assert [stat.S_IMODE(file.stat().st_mode) for file in files] == [0o600] * 3


def test_prune_keeps_the_scenarios_that_a_search_has_not_come_to(sqlite_url, folder, cli):
    with ScriptedServer() as server:
        cli("find", "--server", server.url, "-s", folder, "--reliability", 0.7)
    engine = open_database()
    rows(engine, "UPDATE cells SET scenario_hash = (SELECT min(hash) FROM scenarios)")
    assert (prune(engine, timedelta(30)).scenarios, len(column(engine, "SELECT hash FROM scenarios"))) == (0, TURNS)
