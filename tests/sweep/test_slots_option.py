"""--slots and `slots=`, wherever a sweep can start."""

import pytest

import toolsoak
from tests.scripted_server import ScriptedServer
from tests.sweeps import column, passing, rows, sweep_of, together


@pytest.mark.parametrize("command", [["run", "-n", 9], ["find", "--reliability", 0.5]])
def test_that_many_trials_overlap(cli, engine, server, ping, command):
    gate = together(3)
    server.script = lambda request: gate(request) if len(server.requests) > 2 else passing(request)  # `find` tries one
    result = cli(*command, "--server", server.url, "-s", ping, "--slots", 3)
    assert result.exit_code == 0, result.output
    assert rows(engine, "SELECT max(slots), min(passed) FROM results") == [(3, True)]


def test_each_server_has_its_own_and_resume_keeps_or_changes_them(cli, engine, ping):
    def most_since(repetition):
        query = f"SELECT max(slots) FROM results WHERE repetition >= {repetition} GROUP BY target ORDER BY target"
        return column(engine, query)

    with ScriptedServer(together(2)) as a, ScriptedServer(together(3)) as b:
        where = ["--server", f"a={a.url}", "--server", f"b={b.url}"]
        cli("run", *where, "-s", ping, "-n", 4, "--slots", "b=3", "--slots", 2)
        assert most_since(0) == [2, 3]
        a.script, b.script = passing, together(3)
        cli("resume", "-n", 10, "--slots", "a=1")
        assert most_since(5) == [1, 3]
        cli("resume", "-n", 14, "--slots", 1)
        assert most_since(11) == [1, 1]


@pytest.mark.parametrize(("slots", "most"), [(2, 2), ({"a": 3}, 3), ("auto", 1)])
def test_python_takes_them(engine, server, ping, slots, most):
    server.script = together(most)
    toolsoak.run_sweep(server={"a": server.url}, scenarios=[ping], repetitions=most, slots=slots)
    assert column(engine, "SELECT max(slots) FROM results") == [most]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *((["run", "--slots", bad], "from 1 to 128, or auto") for bad in ("0", "129", "-1", "2.5", "many", "", "²")),
        (["run", "--slots", "gpu=2"], "no server goes by that"),
        (["find", "-m", "model", "--on", "gpu", "--slots", "2"], "Workers have their own slots"),
        (["resume", "--slots", "2"], "Leave out --slots"),
    ],
)
def test_bad_slots_are_refused_before_anything_runs(cli, engine, server, arguments, message):
    sweep_of(engine)
    result = cli(*arguments, *(["--server", server.url] if arguments[0] == "run" else []))
    assert (result.exit_code, message in result.output) == (2, True), result.output
    assert (column(engine, "SELECT count(*) FROM sweeps"), server.paths) == ([1], [])
