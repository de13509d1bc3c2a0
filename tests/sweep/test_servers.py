"""Several servers in one run, and sweeps that grow."""

import json

import pytest

import toolsoak
from tests.scripted_server import Model, ScriptedServer
from tests.sweeps import column, passing, rows, scenario, sweep_of
from toolsoak.store.database import open_database
from toolsoak.store.enqueue import add_repetitions, insert_cells
from toolsoak.store.sweeps import find_sweep
from toolsoak.sweep.plan import plan_sweep
from toolsoak.sweep.spec import SweepSpec

GGUF = "mid-4b-Q4_K_M.gguf"
CELLS = "SELECT target, model, served_model, count(*), sum(passed) FROM results GROUP BY 1, 2, 3 ORDER BY 1, 2"


@pytest.fixture
def first():
    with ScriptedServer(passing, models=["mid-4b", "qwen3:1b", "qwen3:4b"]) as server:
        yield server


@pytest.fixture
def second():
    with ScriptedServer("No.", models=[GGUF], ollama=False) as server:
        yield server


@pytest.fixture
def run(cli, engine, first, second, ping):
    servers = ["--server", f"a={first.url}", "--server", f"b-2={second.url}/v1"]
    return lambda *arguments: cli("run", *servers, "-s", ping, "-n", 1, *arguments)


def keys(server):
    return {request.headers.get("authorization") for request in server.requests}


def test_each_server_runs_the_mapped_model_with_its_own_key(run, cli, engine, first, second, monkeypatch):
    monkeypatch.setenv("TOOLSOAK_SERVER_KEY", "general")
    monkeypatch.setenv("TOOLSOAK_SERVER_KEY_B_2", "second")
    assert run("-m", "mid-4b", "--map", f"mid-4b={GGUF}").exit_code == 0
    assert cli("resume", "-n", 8).exit_code == 0
    assert rows(engine, CELLS) == [("a", "mid-4b", "mid-4b", 8, 8), ("b-2", "mid-4b", GGUF, 8, 0)]
    assert (keys(first), keys(second)) == ({None}, {"Bearer second"})
    assert find_sweep(engine).state == "finished"
    (contrast,) = json.loads(cli("compare", "a", "b-2", "--format", "json").stdout)["contrasts"]
    assert (contrast["cells"][0]["test"], contrast["cells"][0]["verdict"]) == ("mcnemar", "worse")


def test_a_pattern_takes_what_each_server_has(run, engine):
    assert "b-2 does not run qwen3:1b, qwen3:4b" in run("-m", "qwen3*").stderr
    assert [row[:2] for row in rows(engine, CELLS)] == [("a", "qwen3:1b"), ("a", "qwen3:4b")]
    assert "have no chat model 'llama*'" in run("-m", "llama*").stderr


def test_a_dead_server_stops_no_other_and_may_move(run, cli, engine, first):
    run("-m", "mid*", "--map", f"mid-4b={GGUF}")
    first.stop()
    assert "stopped with 3 of 4 trials done" in cli("resume", "-n", 2).stderr
    with ScriptedServer(passing, models=["mid-4b"]) as moved:
        assert "It ran on a, b-2" in cli("resume", "--server", moved.url).stderr
        assert cli("resume", "--server", f"a={moved.url}").exit_code == 0
    assert [row[3] for row in rows(engine, CELLS)] == [2, 2]


def test_servers_without_names_go_by_their_ports(cli, engine, first, second, ping):
    cli("run", "--server", first.url, "--server", second.url, "-s", ping, "-n", 1, "-m", "mid*")
    assert set(column(engine, "SELECT target FROM results")) == {f"127.0.0.1:{each.port}" for each in (first, second)}
    twins = cli("run", "--server", f"a-b={first.url}", "--server", f"A_b={second.url}")
    assert (twins.exit_code, "Two servers go by" in twins.stderr) == (2, True)


@pytest.mark.parametrize(
    ("listing", "typed"),
    [
        ([{"id": "smol.gguf", "aliases": ["small"], "owned_by": "llamacpp"}], "small"),
        ([{"id": "smol.gguf"}], "./gguf/smol.gguf"),
        (None, "smol.gguf"),
    ],
)
def test_a_model_runs_under_any_name_that_the_server_answers_to(cli, engine, ping, listing, typed):
    pages = {"/v1/models": listing and {"data": listing}}
    with ScriptedServer(passing, models=["smol.gguf"], ollama=False, pages=pages) as server:
        options = "--server", f"{server.url}/v1", "-s", ping, "-n", 1
        assert (cli("run", *options, "-m", typed).exit_code, cli("resume", "-n", 2).exit_code) == (0, 0)
        assert "no chat model 'other'" in cli("run", *options, "-m", "other").stderr
    assert rows(engine, CELLS) == [(None, typed, "smol.gguf", 2, 2)]


def test_python_takes_servers_settings_and_own_variants(engine, first, second, ping):
    variant = {"name": "v2", "system": "Be brief.", "options": {"typical_p": 0.5}, "with": ["presence-penalty=1"]}
    where = {"server": {"a": first.url, "b": second.url}, "model_map": {"mid-4b": GGUF}}
    toolsoak.run_sweep(**where, models=["mid-4b"], scenarios=[ping], variants=[variant], repetitions=1, top_p=0.9)
    for server, sent in ((first, first.requests[0].body["options"]), (second, second.requests[0].body)):
        assert server.requests[0].system == "Be brief."
        assert (sent["typical_p"], sent["presence_penalty"], sent["top_p"]) == (0.5, 1, 0.9)


def test_resume_keeps_the_trials_and_adds_the_rest(cli, engine, server, ping):
    cli("run", "--server", server.url, "-s", ping, "-n", 2)
    before = rows(engine, "SELECT trial_id, seed, finished_at FROM results ORDER BY 1")
    assert "has 3 trials left" in cli("resume", "-n", 5).stderr
    assert rows(engine, "SELECT trial_id, seed, finished_at FROM results ORDER BY 1")[:2] == before
    assert "has 5 repetitions already" in cli("resume", "-n", 4).stderr
    assert "the limit is 1,000,000" in cli("resume", "-n", 10**30).stderr
    assert len(server.requests) == 10


def test_a_grown_sweep_equals_one_planned_whole(database_url):
    engine, both = open_database(), ["baseline", "directive-prompt"]
    whole, grown = sweep_of(engine, "a", "b", n=4, seed=1, variants=both), sweep_of(engine, "a", n=2, seed=1)
    plan = plan_sweep(SweepSpec(models=["a", "b"], variants=both, repetitions=2), [scenario()])
    with engine.begin() as connection:
        insert_cells(connection, grown.id, 1, plan.lanes)
    last_cell = column(engine, "SELECT max(id) FROM cells")
    assert (add_repetitions(engine, grown.id, 3, last_cell), add_repetitions(engine, grown.id, 4)) == (3, 11)
    query = "SELECT model, variant, repetition, seed FROM trials JOIN cells ON cells.id = cell_id WHERE sweep_id = "
    assert sorted(rows(engine, f"{query}{grown.id}")) == sorted(rows(engine, f"{query}{whole.id}"))


def test_a_map_for_no_model_is_pointed_out(run):
    said = run("-m", "mid-4b", "--map", f"mid-4={GGUF}").stderr
    assert "--map has no effect for mid-4, which no server has" in said
    assert "Did you mean mid-4b?" in said
    assert "no effect" not in run("-m", "mid-4b", "--map", f"mid-4b={GGUF}").stderr


def test_an_installed_embedding_model_is_not_to_be_pulled(cli, engine, ping):
    with ScriptedServer(passing, ["chat", Model("embed", embedding=True)]) as server:
        said = cli("run", "--server", server.url, "-s", ping, "-m", "embed:latest").stderr
    assert ("is installed, but cannot chat" in said, "ollama pull" in said) == (True, False)
