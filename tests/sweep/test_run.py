import json
import os
import pty
import random
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import pytest

from tests.rig import eventually
from tests.scripted_server import Model, ScriptedServer, die, fail, raw, silent
from tests.sweeps import column, passing, rows
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import Progress, cancel, progress


@pytest.fixture
def run(cli, engine, server, ping):
    return lambda *arguments: cli("run", "--server", server.url, "-s", ping, *arguments)


def test_a_scenario_that_cannot_be_passed_is_pointed_out(run, ping):
    assert "Warning" not in run("-n", 1).stderr
    document = json.loads(ping.read_text())
    document["tools"][0]["parameters"] = {"type": "object", "properties": {"count": {"type": "integer"}}}
    document["expect"]["calls"][0]["arguments"] = {"count": "3"}
    ping.write_text(json.dumps(document))
    assert "Warning: ping may fail every model" in (warned := run("-n", 1).stderr)
    assert "count must be of type integer" in warned


@pytest.mark.parametrize(
    ("in_file", "options", "asked"),
    [
        ("", [], True),
        ("", ["--no-raw-tokens"], False),
        ("", ["--variant", "raw-tokens=off"], False),
        ("raw_tokens: false", [], False),
        ("raw_tokens: false", ["--raw-tokens"], True),
    ],
)
def test_without_raw_tokens_a_dropped_call_is_an_empty_reply(run, engine, server, tmp_path, in_file, options, asked):
    (tmp_path / "sweep.yaml").write_text(f"repetitions: 1\n{in_file}")
    server.script = lambda request: raw('<tool_call>{"name": "pong", "arguments": {}}</tool_call>')
    result = run(tmp_path / "sweep.yaml", *options)
    assert server.requests[-1].body["logprobs"] is asked
    assert column(engine, "SELECT outcome FROM results") == ["unknown_tool" if asked else "empty_reply"]
    assert ("Raw tokens were off" in result.stdout) is not asked


@contextmanager
def stuck_run(server, ping, **options):
    """A `run` of four trials in a process of its own, while the model is silent in the third."""
    reached = threading.Event()

    def script(request):
        if len(server.requests) != 5:
            return passing(request)
        reached.set()
        return silent()

    server.script = script
    command = [sys.executable, "-m", "toolsoak", "run", "--server", server.url, "-s", ping, "-n", "4", "--slots", "1"]
    with subprocess.Popen(command, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options) as process:
        try:
            assert reached.wait(120)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("path", ["", "/v1"])
def test_run_stores_every_trial_and_prints_the_report(database_url, cli, server, ping, path):
    result = cli("run", "--server", server.url + path, "-s", ping, "-n", 3, "--temperature", 0.2, "--name", "first")
    assert result.exit_code == 0, result.output
    assert "3/3" in result.stdout
    assert "\x1b" not in result.output
    stored = rows(open_database(), "SELECT sweep_name, outcome, seed FROM results ORDER BY repetition")
    assert stored == [("first", "pass", request.seed) for request in server.requests[::2]]
    assert {request.temperature for request in server.requests} == {0.2}


def test_run_finds_the_server_and_takes_its_chat_models_starting_with_the_loaded_one(cli, engine, ping, monkeypatch):
    with ScriptedServer(passing, ["a", "b", Model("c", tools=False), Model("embed", embedding=True)]) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        cli("run", "-s", ping, "-n", 1, "-m", "b")
        result = cli("run", "-s", ping, "-n", 2)
    assert result.exit_code == 0, result.output
    assert rows(engine, "SELECT DISTINCT model, outcome FROM results WHERE sweep_id = 2 ORDER BY 1") == [
        ("a", "pass"),
        ("b", "pass"),
        ("c", "unsupported"),
    ]
    assert server.loads[:2] == ["b", "a"]
    assert server.loads.count("b") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-m", "modle"], "Did you mean model? `ollama pull modle` fetches it. It has: model."),
        (["-m", ""], "models cannot be ''"),
        (["-s", "servics"], "Did you mean 'services'?"),
        (["--variant", "window=x"], "Valid ones"),
        (["-n", "0"], "repetitions cannot be 0"),
        (["-n", "2000000"], "the limit is 1,000,000"),
        (["--temperature", "nan"], "temperature cannot be nan"),
        (["--decide", "90"], "Write it like 0.9 or 90%"),
        (["--seed", "-1"], "seed cannot be -1"),
        (["missing.yaml"], "no sweep file 'missing.yaml'"),
    ],
)
def test_bad_input_is_refused_with_nothing_written(run, engine, arguments, message):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert rows(engine, "SELECT id FROM sweeps") == []


def test_an_unreachable_server_is_named_and_the_failed_start_is_stored(run, engine, server):
    server.stop()
    result = run()
    assert result.exit_code == 1
    assert f"127.0.0.1:{server.port}" in result.stderr
    [(error,)] = rows(engine, "SELECT start_error FROM sweeps")
    assert f"127.0.0.1:{server.port}" in error and rows(engine, "SELECT id FROM trials") == []


def test_a_model_that_fails_is_no_failure_of_the_command_and_is_not_retried(run, engine, server):
    server.script = "I would rather chat."
    assert run("-n", 2).exit_code == 0
    assert column(engine, "SELECT outcome FROM results") == ["no_call"] * 2
    assert len(server.requests) == 2


def test_a_cell_of_infrastructure_errors_fails_the_command_until_they_are_retried(run, cli, engine, server):
    server.script = server.probe = fail(500, "model requires more system memory (9 GiB) than is available")
    result = run("-n", 2)
    assert result.exit_code == 1
    assert "requires more system memory" in result.stderr
    assert "toolsoak resume 1 --retry-errors" in result.stderr
    server.script, server.probe = passing, "ok"
    assert cli("resume").exit_code == 1
    assert cli("resume", "--retry-errors").exit_code == 0
    assert column(engine, "SELECT outcome FROM results") == ["pass"] * 2


@pytest.mark.slow
def test_a_server_that_dies_stops_the_run_and_resume_goes_on(run, cli, engine, server):
    def dying(request):
        if len(server.requests) < 5:
            return passing(request)
        server.stop()
        return die()

    server.script = dying
    result = run("-n", 5)
    assert result.exit_code == 1
    assert "Sweep 1 stopped with 2 of 5 trials done. `toolsoak resume 1`" in result.stderr
    assert progress(engine, 1) == Progress(finished=2, queued=3)
    with ScriptedServer(passing) as moved:
        assert cli("resume", "--server", moved.url).exit_code == 0
    assert len(moved.requests) == 6
    assert column(engine, "SELECT outcome FROM results") == ["pass"] * 5


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_resume_runs_only_what_a_signal_left(cli, engine, server, ping, number):
    with stuck_run(server, ping) as process:
        eventually(lambda: progress(engine, 1).finished == 2)  # the second is recorded while the third runs
        process.send_signal(number)
        errors = process.communicate()[1].decode()
    if number != signal.SIGKILL:
        assert process.returncode == 1
        assert errors.endswith("2 of 4 trials done. `toolsoak resume 1` runs the rest.\n")
        assert "Traceback" not in errors
        assert progress(engine, 1) == Progress(finished=2, queued=2)
    assert cli("resume").exit_code == 0
    assert len(server.requests) == 5 + 4
    assert column(engine, "SELECT outcome FROM results") == ["pass"] * 4
    assert column(engine, "SELECT ending FROM attempts WHERE trial_id = 3 ORDER BY attempt") == [
        "handed_back",
        "finished",
    ]


def test_a_terminal_shows_a_live_bar_and_gets_its_cursor_back(engine, server, ping):
    reader, terminal = pty.openpty()
    with stuck_run(server, ping, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        process.send_signal(signal.SIGINT)
        shown = b""
        with suppress(OSError):
            while data := os.read(reader, 4096):
                shown += data
    os.close(reader)
    assert b"0 of 4 trials done" in shown
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l") >= 0


def test_cancel_stops_a_run(run, engine, server):
    def cancelling(request):
        if len(server.requests) == 3:
            cancel(engine, 1)
        return passing(request)

    server.script = cancelling
    result = run("-n", 5)
    assert result.exit_code == 1
    assert "cancelled, with 4 trials not run" in result.stderr
    assert len(server.requests) <= 6  # the next trial may have begun while the last was being recorded


def test_decide_needs_at_most_a_fifth_of_the_trials(cli, engine, ping):
    def script(request):
        lucky = random.Random(f"{request.model} {request.seed}").random() * 100 < int(request.model)
        return passing(request) if lucky else "No."

    with ScriptedServer(script, ["100", "70", "30", "0"]) as server:
        result = cli("run", "--server", server.url, "-s", ping, "--decide", 0.9, "-n", 200, "--seed", 1)
    assert result.exit_code == 0, result.output
    assert progress(engine, 1).finished <= 160
    cells = json.loads(cli("report", "--format", "json").stdout)["cells"]
    assert {cell["model"]: cell["decision"] for cell in cells} == {
        "100": "above",
        "70": "below",
        "30": "below",
        "0": "below",
    }
