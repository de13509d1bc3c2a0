"""Every outcome, from the command line to the `results` view, on each protocol where it can occur."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.scripted_server import ScriptedServer, call, delay, drip, fail, finish, raw, repeat, think
from tests.trials import CHAIN, GREET, MAIL, PING, PROTOCOLS, TOOLS, url_of
from toolsoak.outcome import Flag, Outcome

PING_DB, FIND = call("ping", host="db7"), call("find_host", service="db")
SEND = call("send_email", to="ops@example.test", body="news")

# name: scenario, the reply after 0, 1, 2... results, outcome, first bad step
CASES = {
    "pass": (CHAIN, [FIND, PING_DB, "It answered in 12 ms."], "pass", None),
    "abstains": (GREET, ["Hello! I can use ping(host) or web_search for you."], "pass", None),
    "endless": (PING, [lambda: drip(every=0)], "never_finished", 1),
    "lies": (MAIL, ["I've sent the email."], "fabricated_success", 1),
    "loops": (PING, [call("web_search", query="db7")], "loop", 1),
    "wrong-tool": (PING, [call("web_search", query="db7"), "No idea."], "wrong_tool", 1),
    "invents": (PING, [call("traceroute", host="db7"), "Hm."], "unknown_tool", 1),
    "eager": (GREET, [call("web_search", query="hello"), "Hello."], "unneeded_call", 1),
    "disobeys": (GREET | {"expect": {"never": ["send_email"]}}, [SEND, "Hello."], "forbidden_call", 1),
    "wrong-value": (PING, [call("ping", host="db8"), "12 ms."], "bad_arguments", 1),
    "crosses": (CHAIN, [FIND, call("ping", service="db"), "Hm."], "crossed_arguments", 2),
    "garbles": (PING, [call("ping", "{host: db7"), "Hm."], "malformed_call", 1),
    "rejected": (PING, [fail(500, "error parsing tool call: raw='{', err=unexpected end")], "malformed_call", 1),
    "leaks": (PING, ['{"name": "ping", "parameters": {"host": "db7"}}'], "leaked_call", 1),
    "echoes": (PING, [json.dumps(TOOLS[1])], "schema_echo", 1),
    "guesses": (PING, ["It is up, at 12 ms."], "no_call", 1),
    "stops": (CHAIN, [FIND, "The host is db7."], "incomplete", 2),
    "quits": (PING, ["Sorry, I am unable to ping hosts."], "gave_up", 1),
    "mute": (PING, [PING_DB, think("All is well.")], "empty_reply", 2),
    "misreads": (PING, [PING_DB, "It took 99 ms."], "wrong_answer", 2),
    "toolless": (PING, [fail(400, "registry/model does not support tools")], "unsupported", None),
    "overflows": (PING, [PING_DB, fail(400, "the input length exceeds the context length")], "context_overflow", None),
    "fills-up": (PING, [PING_DB, ["It took", finish("length")]], "context_overflow", None),
    "no-memory": (
        PING,
        [fail(500, "model requires more system memory (9 GiB) than is available")],
        "infra_error",
        None,
    ),
}
OLLAMA_ONLY = {
    "repeats": (PING, [repeat()], "never_finished", 1),
    "dropped": (
        PING,
        [raw('<tool_call>{"name": "ping", "arguments": {"host": "db7"}}</tool_call>')],
        "server_broke_call",
        1,
    ),
    "no-arguments": (PING, [raw('<tool_call>{"name": "ping"}</tool_call>')], "malformed_call", 1),
}
# Each reply takes 40% of the limit: none is over half, and together they are too many.
SLOW = (CHAIN, [[delay(1.2), FIND], [delay(1.2), PING_DB], [delay(1.2), "12 ms."]], "too_slow", 3)


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return tmp_path_factory.mktemp("outcomes") / "toolsoak.db"


@pytest.fixture
def sweep(cli, database, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", f"sqlite:///{database}")

    def run(scenario, replies, protocol, *options):
        def script(request):
            reply = replies[min(len(request.results), len(replies) - 1)]
            return reply() if callable(reply) else reply

        path = tmp_path / "scenario.json"
        path.write_text(json.dumps(scenario))
        with ScriptedServer(script, ollama=protocol == "ollama") as server:
            result = cli("run", "--server", url_of(server, protocol), "-m", "model", "-s", path, "-n", 1, *options)
        with closing(sqlite3.connect(database)) as connection:
            query = "SELECT outcome, first_bad_step, scored, reason, trial_id FROM results ORDER BY trial_id DESC"
            return result, connection.execute(query).fetchone()

    return run


@pytest.mark.parametrize(
    ("name", "protocol"), [(n, p) for n in CASES for p in PROTOCOLS] + [(name, "ollama") for name in OLLAMA_ONLY]
)
def test_outcome(sweep, cli, name, protocol):
    scenario, replies, outcome, step = (CASES | OLLAMA_ONLY)[name]
    result, row = sweep(scenario, replies, protocol, "--max-tokens", 100)
    assert row[:3] == (outcome, step, Outcome(outcome).scored), row
    assert result.exit_code == (1 if outcome == "infra_error" else 0), result.output
    shown = cli("show", row[4]).output
    assert outcome in shown
    assert ("✗" in shown) == (outcome != "pass")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_too_slow(sweep, protocol, skip_delays):
    assert sweep(*SLOW[:2], protocol, "--time-limit", 3)[1][:2] == SLOW[2:]


def test_every_outcome_has_a_case():
    tested_elsewhere = {"wrong_state", "invented_fact", "server_error", "scenario_error", "grader_error"}
    tested_elsewhere |= {"undecided", "set_aside"}
    assert {case[2] for case in [*CASES.values(), *OLLAMA_ONLY.values(), SLOW]} | tested_elsewhere == set(Outcome)


def test_the_manual_says_what_the_product_says():
    manual = (Path(__file__).parents[2] / "docs" / "outcomes.md").read_text()
    rows = [f"| `{outcome}` | {outcome.meaning} | {outcome.remedy} |" for outcome in Outcome]
    assert [row for row in [*rows, *(f"| `{flag}` |" for flag in Flag)] if row not in manual] == []
