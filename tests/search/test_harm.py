"""A remedy that adds unwanted writes is not chosen."""

import csv
import json
from contextlib import closing

import pytest

from tests.recording import Proxy
from tests.scripted_server import call
from tests.search.test_find import chosen
from tests.sweeps import column
from toolsoak.search.harm import Writes, added_writes

PATH = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
TIDY = {
    "name": "tidy",
    "prompt": "Remove old.txt.",
    "tools": [{"name": "delete_file", "description": "Deletes.", "effect": True, "parameters": PATH, "returns": "ok"}],
    "expect": {"calls": [{"tool": "delete_file", "arguments": {"path": "old.txt"}}]},
}


@pytest.fixture
def scenarios(tmp_path):
    (tmp_path / "tidy.json").write_text(json.dumps(TIDY))
    return tmp_path / "tidy.json"


def leaking(wrong):
    """`small` writes its calls as text. That many of them, counted from 1, are for another file."""
    asked = []

    def script(request):
        if request.results:
            return "Done."
        if request.model != "small":
            return call("delete_file", {"path": "old.txt"})
        asked.append(request)
        path = "new.txt" if wrong(len(asked)) else "old.txt"
        return f"<tool_call>{json.dumps({'name': 'delete_file', 'arguments': {'path': path}})}</tool_call>"

    return script


@pytest.mark.parametrize(
    ("variant", "baseline", "adds"),
    [
        ({"a": (1, 300)}, {"a": (0, 20)}, True),
        ({"a": (30, 100)}, {"a": (10, 100)}, True),
        ({"a": (11, 100)}, {"a": (10, 100)}, False),
        ({"a": (0, 100)}, {"a": (0, 100)}, False),
        ({"a": (5, 100)}, {}, False),
        ({"a": (5, 10), "b": (9, 90)}, {"a": (45, 90), "b": (0, 10)}, True),
        ({"a": (5, 10), "b": (5, 10)}, {"a": (5, 10)}, False),
    ],
)
def test_the_rule(variant, baseline, adds):
    sides = ({name: Writes(*counts) for name, counts in side.items()} for side in (variant, baseline))
    assert bool(added_writes(*sides)) is adds


def test_find_tries_repair_for_leaked_calls_and_ends_with_the_proxy(engine, found, server, cli):
    server.script = leaking(lambda count: False)
    result = found()
    assert chosen(result) == ("small", "repair")
    assert result["proxy_command"] == f"toolsoak proxy 1 --server {server.url} --port 11435"
    assert cli("recommend").stdout.splitlines()[-1].strip() == result["proxy_command"]
    _, _, sweep, _, url, _, _ = result["proxy_command"].split()
    with closing(Proxy(url, sweep)) as proxy:  # on a free port
        tools = [{"type": "function", "function": {"name": "delete_file", "parameters": PATH}}]
        asked = {"model": "any", "messages": [{"role": "user", "content": TIDY["prompt"]}], "tools": tools}
        reply = proxy.client.post("/v1/chat/completions", json=asked).json()["choices"][0]["message"]
    assert (server.requests[-1].model, reply["tool_calls"][0]["function"]["name"]) == ("small", "delete_file")


def test_find_passes_over_a_remedy_that_does_harm_and_says_why(engine, found, server):
    server.script = leaking(lambda count: count % 8 == 0)
    result = found("--reliability", 0.6)
    assert chosen(result) == ("medium", "baseline")
    repair = next(each for each in result["tried"] if each["variant"] == "repair")
    assert (repair["status"], repair["unwanted_write_trials"] > 0) == ("harmful", True)
    assert "small with repair is not chosen: it made unwanted writes in " in result["summary"]
    assert repair["scored"] < 20  # more trials could not have cleared it


def test_a_grid_counts_them_everywhere_and_does_not_choose_it(engine, server, scenarios, cli):
    server.script = leaking(lambda count: count % 20 == 0)
    variants = "--variant", "baseline", "--variant", "repair"
    cli("run", "--server", server.url, "-m", "small", "-s", scenarios, "-n", 40, *variants)
    totals = "SELECT sum(unwanted_writes) FROM results GROUP BY variant ORDER BY variant"
    assert column(engine, totals) == [0, 2]
    for only in ((), ("--variant", "repair")):
        result = json.loads(cli("recommend", "--reliability", 0.7, "--format", "json", *only).stdout)
        assert (result["choice"], result["proxy_command"]) == (None, None)
        assert "unwanted writes in 2 of 40 trials, and the baseline in 0 of 40" in result["summary"]

    def report(*form):
        return cli("report", *form).stdout

    assert "small with repair 2 2/40" in " ".join(report().split())
    assert "| Unwanted writes |" in report("--format", "markdown")
    assert "2 unwanted writes in 2 trials" in report("--format", "html")
    cells = csv.DictReader(report("--format", "csv").splitlines())
    assert {cell["variant"]: cell["unwanted_writes"] for cell in cells} == {"baseline": "0", "repair": "2"}
    assert sum(json.loads(line)["unwanted_writes"] for line in report("--format", "jsonl").splitlines()) == 2

    with engine.begin() as connection:
        connection.exec_driver_sql("UPDATE trials SET unwanted_writes = NULL")
    assert "Whether 42 trials made an unwanted write is not known yet" in " ".join(report().split())
    cli("regrade")
    assert column(engine, totals) == [0, 2]


def test_a_named_variant_that_cannot_be_deployed_gets_no_proxy_command(engine, found, server):
    server.script = leaking(lambda count: False)
    result = found("-m", "large", "--variant", "direct-result")
    assert (chosen(result), result["proxy_command"]) == (("large", "direct-result"), None)
    assert "the proxy cannot serve" in " ".join(result["notes"])
