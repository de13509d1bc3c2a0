"""What `repair` and `retry` did, in `show`, on the trial's page and in its figures."""

import json

import pytest

from tests.scripted_server import ScriptedServer, call, delay
from tests.trials import PING, in_turn

LEAKED = '<tool_call>{"name": "ping", "arguments": {"host": "db7"}}</tool_call>'


@pytest.fixture
def remedied(cli, sqlite_url, tmp_path):
    (tmp_path / "ping.json").write_text(json.dumps(PING))
    with ScriptedServer(in_turn([delay(0.3), call("pong", host="db7")], LEAKED, "12 ms")) as server:
        options = "-s", tmp_path / "ping.json", "-n", 1, "--variant", "repair+retry"
        assert cli("run", "--server", server.url, *options).exit_code == 0


def in_order(text, *parts):
    places = [" ".join(text.split()).index(part) for part in parts]
    return places == sorted(places)


def test_show_tells_it_in_order(remedied, cli):
    assert in_order(
        cli("show", 1).stdout,
        'refused pong(host="db7")',
        "told There is no tool named pong",
        "as it came <tool_call>",
        "repair delivered a call in the text.",
        'call 1 ping(host="db7")',
    )


def test_the_page_tells_it_as_text(remedied, connect):
    page = connect().get("/trials/1").text
    assert in_order(page, "Refused reply", "pong(", "Asked again", "no tool named pong", "As it came", "Call 1")
    assert ("&lt;tool_call&gt;" in page, "<tool_call>" in page) == (True, False)


def test_a_refused_reply_costs_its_tokens_and_time_and_a_repaired_one_counts_once(remedied, cli):
    first, last = json.loads(cli("show", 1, "--format", "json").stdout)["transcript"]["turns"]
    replies = [first["refused"][0]["reply"], first["unrepaired"], last["reply"]]
    (row,) = json.loads(cli("sql", "--format", "json", "SELECT * FROM results").stdout)
    for name in ("prompt_tokens", "output_tokens"):
        assert all(reply[name] for reply in replies)
        assert row[name] == sum(reply[name] for reply in replies)
    assert (row["outcome"], row["calls"], row["seconds"] >= 0.3) == ("pass", 1, True)
