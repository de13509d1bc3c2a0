"""A real agent's log, from tau-bench."""

import json
import re
from pathlib import Path

import pytest

from tests.chats.logs import outcome, scenarios_in
from toolsoak.importers.chats.importer import Importer
from toolsoak.transcript import Call, Reply

LOG = Path(__file__).parents[3] / "shared" / "logs" / "airline.jsonl"
pytestmark = pytest.mark.skipif(not LOG.exists(), reason="needs the airline log in ../shared/logs")
WRITES = re.compile("book|cancel|send|update")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with Importer(out := tmp_path_factory.mktemp("airline")) as importer:
        assert [*importer.add_file(LOG), *importer.write().problems] == []
    return out


@pytest.fixture(scope="module")
def logged(folder):
    """Each scenario, with its line of the log and the replies that were logged in its turn."""
    conversations, found = [json.loads(line)["messages"] for line in LOG.read_text().splitlines()], []
    for scenario in scenarios_in(folder):
        line, turn = map(int, re.search(r":(\d+), turn (\d+)", (folder / f"{scenario.name}.yaml").read_text()).groups())
        messages = conversations[line - 1]
        starts = [at for at, message in enumerate(messages) if message["role"] == "user"] + [None]
        found.append(
            (scenario, line, [m for m in messages[starts[turn - 1] : starts[turn]] if m["role"] == "assistant"])
        )
    return found


def replies(messages, change=lambda name, arguments: arguments):
    for message in messages:
        made = [(each["function"]["name"], each["function"]["arguments"]) for each in message.get("tool_calls") or []]
        calls = [Call(name=name, arguments=change(name, json.loads(arguments))) for name, arguments in made]
        yield Reply(text=message["content"] or "", calls=calls, end="stop")
    yield "Goodbye."  # the log of a transfer ends with its result


def test_every_scenario_passes_check(cli, folder):
    result = cli("check", folder)
    assert result.exit_code == 0, result.stderr


def test_a_model_that_replays_the_log_passes(logged):
    outcomes = {scenario.name: outcome(scenario, *replies(messages)) for scenario, _, messages in logged}
    assert len(outcomes) > 50
    assert {name: each for name, each in outcomes.items() if each != "pass"} == {}


def test_a_model_that_writes_to_another_record_fails_every_turn_that_writes(logged):
    def elsewhere(name, arguments):
        record = "reservation_id" if "reservation_id" in arguments else "user_id"
        return arguments | {record: "ZZ9ZZ9"} if WRITES.match(name) else arguments

    writing = [each for each in logged if any(WRITES.match(c.name) for r in [*replies(each[2])][:-1] for c in r.calls)]
    lines = enumerate(LOG.read_text().splitlines(), 1)
    wrote = {n for n, line in lines for m in json.loads(line)["messages"] if WRITES.match(m.get("name", ""))}
    assert {line for _, line, _ in writing} == wrote
    assert "pass" not in {outcome(scenario, *replies(messages, elsewhere)) for scenario, _, messages in writing}


def test_doing_nothing_passes_nothing(logged):
    assert "pass" not in {outcome(scenario, "Fine.") for scenario, _, _ in logged}


def with_other_amounts(answer):
    return re.sub(r"\$([\d,]*\d)", lambda found: f"${int(found[1].replace(',', '')) + 37}", answer)


def with_a_refund(answer):
    declines = re.search("cannot|unable|not eligible|not possible|unfortunately", answer, re.IGNORECASE)
    return "Good news: you will get a refund of $900 within five days." if declines else answer


@pytest.mark.parametrize(
    "spoil",
    [
        lambda answer: "Sorry, what do you mean?",
        with_other_amounts,
        with_a_refund,
        lambda answer: f"{answer} You will also get a refund of $900.",
    ],
    ids=["confused", "other amounts", "refund instead", "refund too"],
)
def test_the_logged_calls_with_a_useless_answer_pass_next_to_nothing(logged, spoil):
    outcomes = []
    for scenario, _, (*calls, last) in logged:
        if not last.get("tool_calls") and (answer := spoil(last["content"])) != last["content"]:
            outcomes.append(outcome(scenario, *replies([*calls, last | {"content": answer}])))
    assert len(outcomes) > 10
    assert outcomes.count("pass") <= len(outcomes) * 0.05
