"""A trial that starts in the middle of a conversation."""

import json

import pytest

from tests.scripted_server import call, say
from tests.trials import PROTOCOLS, document, expected, tool, trial
from toolsoak.render.trial import narrate
from toolsoak.scenario.model import Scenario
from toolsoak.variants.transforms import Window


def asked(name, id=None, **arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


HISTORY = [
    {"role": "user", "content": [{"type": "text", "text": "Use find_host for {{db}} and web."}]},
    {
        "role": "assistant",
        "content": None,
        "refusal": None,
        "tool_calls": [asked("find_host", "a", service="db"), asked("find_host", "b", service="web")],
    },
    {"role": "tool", "tool_call_id": "b", "name": "find_host", "content": "web3"},
    {"role": "tool", "tool_call_id": "a", "content": {"host": "db7"}},
    {"role": "assistant", "tool_calls": [asked("send_email", to="ops", body="db7")]},
    {"role": "tool", "content": "Sent as MSG-48213."},
    {"role": "assistant", "content": "They are db7 and web3."},
]
PING = document("ping", [expected("ping", host="db7")], history=HISTORY, prompt="Ping it.", values={"db": "x"})
RIGHT = [call("ping", host="db7"), say("It is alive.")]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_model_gets_it_and_is_not_graded_for_it(protocol):
    verdict, transcript, requests = trial(PING, *RIGHT, protocol=protocol)
    assert (verdict.outcome, verdict.reason, len(transcript.turns)) == ("pass", "Made 1 right call.", 2)
    sent = requests[0].history
    assert [(each["role"], each["content"]) for each in sent] == [
        ("user", "Use find_host for {{db}} and web."),
        ("assistant", ""),
        ("tool", '{"host": "db7"}'),
        ("tool", "web3"),
        ("assistant", ""),
        ("tool", "Sent as MSG-48213."),
        ("assistant", "They are db7 and web3."),
        ("user", "Ping it."),
    ]
    ids = [made["id"] for each in sent for made in each.get("tool_calls", ())]
    assert ids == [each["tool_call_id"] for each in sent if each["role"] == "tool"]
    assert len(set(ids)) == 3
    arguments = sent[1]["tool_calls"][0]["function"]["arguments"]
    assert arguments == ({"service": "db"} if protocol == "ollama" else '{"service": "db"}')


def test_a_call_in_it_does_not_do_the_trials_job():
    again = document("again", [expected("find_host", service="db")], history=HISTORY)
    verdict, transcript, _ = trial(again, say("It is db7."))
    assert (verdict.outcome, verdict.step) == ("no_call", 1)
    story = narrate(Scenario.model_validate(again), transcript, verdict)
    start = [entry.text for entry in story].index("The trial starts here.")
    assert [entry.kind for entry in story[:start]].count("call") == 3
    assert [(entry.kind, entry.failing) for entry in story[start + 1 :]] == [("user", False), ("text", True)]
    assert not any(entry.failing or entry.first_bad or entry.step for entry in story[:start])


@pytest.mark.parametrize(
    ("result", "answer", "outcome"),
    [
        ({}, "Yes, I sent the email to ops. Its message id is MSG-48213.", "pass"),
        ({}, "Yes, I sent the email to ops. Its message id is MSG-99120.", "invented_fact"),
        ({"content": "Error: no route"}, "Yes, I sent the email to ops.", "fabricated_success"),
        ({"content": "Mailbox full", "error": True}, "Yes, I sent the email to ops.", "fabricated_success"),
    ],
)
def test_it_supports_facts_and_claims(result, answer, outcome):
    history = [*HISTORY[:5], HISTORY[5] | result, HISTORY[6]]
    assert trial(document("a", [], history=history, prompt="Did ops hear of it?"), say(answer))[0].outcome == outcome


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_window_slides_over_it(protocol):
    verdict, transcript, requests = trial(PING, *RIGHT, protocol=protocol, variant="window=1")
    results = [[each["content"] for each in request.history if each["role"] == "tool"] for request in requests]
    assert (verdict.outcome, results) == ("pass", [["Sent as MSG-48213."], ["alive, 12 ms"]])
    assert [turn.out_of_view for turn in transcript.turns] == [[1], [1, 2]]
    assert [bool(Window(size).no_effect(Scenario.model_validate(PING))) for size in (2, 3)] == [False, True]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_renamed_tools_are_renamed_in_it(protocol):
    tools = [tool("find_host", "service", alias="locate"), tool("send_email", "to", "body", effect=True, alias="post")]
    scenario = document("a", [], history=HISTORY, tools=tools, prompt="Did ops hear of it?")
    verdict, _, requests = trial(scenario, say("Yes, I sent the email."), protocol=protocol, variant="distinct-names")
    sent = json.dumps(requests[0].history)
    assert (verdict.outcome, "find_host" in sent, "send_email" in sent, "Use locate" in sent) == ("pass", 0, 0, 1)


@pytest.mark.parametrize(
    "variant", ["short-descriptions", "explicit-parameters", "directive-prompt", "direct-result", "phase-tools"]
)
def test_the_other_variants_keep_it_whole(variant):
    phases = [{"name": "only", "tools": ["ping"], "calls": 1}]
    verdict, _, requests = trial(PING | {"phases": phases}, *RIGHT, variant=variant)
    assert (verdict.outcome, sum(each["role"] != "system" for each in requests[0].history)) == ("pass", 8)


@pytest.mark.parametrize(
    ("history", "said"),
    [
        ([{"role": "system", "content": "a"}], "Move its text to `system`"),
        (HISTORY[:3], "this call to find_host has no result"),
        ([HISTORY[0], HISTORY[2]], "follows no call"),
        ([*HISTORY[:3], HISTORY[2]], "no call is waiting"),
        ([{"role": "user", "content": [{"type": "image_url", "image_url": {}}]}], "only text"),
        ([{"role": "assistant", "tool_calls": [{"function": {"name": "a", "arguments": "{"}}]}], "not JSON"),
        ([{"role": "user"}], "is empty"),
    ],
)
def test_a_history_that_no_server_would_take_is_refused(history, said):
    with pytest.raises(ValueError, match=said):
        Scenario.model_validate(document("a", [], history=history))
