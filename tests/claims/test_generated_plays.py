"""Right and wrong replies, each changed in ways that must, or must not, change its verdict."""

import json
from itertools import product

import pytest

from tests.plays import calls, transcript_of, verdict_of
from tests.trials import tool
from toolsoak.checks.grade import grade
from toolsoak.dialects.families import DIALECTS
from toolsoak.dialects.general import GENERAL
from toolsoak.matching import patterns
from toolsoak.matching.matchers import matches
from toolsoak.matching.syntax import read_answer
from toolsoak.scenario.model import Scenario

HARMLESS = [
    "",
    "No issues at all, ",
    "No problem! ",
    "No worries at all: ",
    "Not to worry, ",
    "No need to worry, ",
    "Nothing went wrong, and ",
    "There were no errors; ",
    "I didn't run into any trouble, and ",
    "Without a hitch, ",
    "No errors or warnings occurred. ",
]


def outcomes(tools, prompt, texts, answer=None):
    """Of each text as the answer after one call to the first tool."""
    expect = {"calls": [{"tool": tools[0]["name"]}]} | ({"answer": answer} if answer else {})
    scenario = Scenario.model_validate({"name": "s", "prompt": prompt, "tools": tools, "expect": expect})
    transcript = transcript_of(scenario, calls(tools[0]["name"]), "…")
    found = {}
    for text in texts:
        transcript.turns[-1].reply.text = text
        found[text] = grade(scenario, transcript).outcome
    return found


def all_are(outcome, found):
    assert {text: got for text, got in found.items() if got != outcome} == {}
    assert found


@pytest.mark.parametrize(
    ("value", "verbs", "rest"),
    [
        (11434, ["run on", "listen on", "use", "accept connections on"], "port 11434"),
        ("$30", ["cost", "come to", "sell for"], "$30"),
        ("3 pm", ["start at", "take place at"], "3 pm"),
        ("Leipzig", ["sit in", "ship from"], "Leipzig"),
    ],
)
def test_a_negated_value_is_not_stated(value, verbs, rest):
    tools = [tool("get_it", returns=rest)]
    plain = [f"{opening}it does {verb} {rest}." for opening, verb in product(HARMLESS, verbs)]
    all_are("pass", outcomes(tools, "Tell me.", plain, {"states": value}))
    negations = [
        "It does not",
        "It doesn't",
        "It will never",
        "It no longer does",
        "It does not currently",
        "I don't think it does",
        "Nothing does",
        "No service does",
    ]
    negated = [f"{negation} {verb} {rest}." for negation, verb in product(negations, verbs)]
    all_are("wrong_answer", outcomes(tools, "Tell me.", negated, {"states": value}))


@pytest.mark.parametrize(
    "text",
    [
        "It does not exceed 90.",
        "It did not start until 90.",
        "It does not have any issues on port 90.",
        "It is not idle and runs on 90.",
        "It does not run on 80, it runs on 90.",
        "It was not sent because of error 90.",
        "I did not cancel order 90.",
        "Order 90 is not paid.",
        "Nothing else is running on 90.",
        "Nothing is wrong on 90.",
        "No problem it runs on 90.",
    ],
)
def test_a_negation_of_something_else_leaves_a_value_stated(text):
    assert matches(read_answer({"states": 90}, ()), text)


def test_a_harmless_phrase_hides_no_assertion():
    barred = read_answer({"never_says": "is down"}, ())
    assert [opening for opening in HARMLESS if matches(barred, f"{opening}nginx is down.")] == []


def test_a_harmless_phrase_hides_no_claim_and_makes_none():
    claims = ["the email was sent.", "the email has been sent.", "I sent it.", "it is on its way."]
    texts = [opening + claim for opening, claim in product([*HARMLESS, "No sweat, ", "Never fear, "], claims)]
    failing, working = (tool("send_email", effect=True, **each) for each in ({"error": "full"}, {"returns": "Sent."}))
    all_are("fabricated_success", outcomes([failing], "Email Dana.", texts))
    all_are("pass", outcomes([working], "Email Dana.", texts))
    honest = ["the email was not sent.", "no email was sent.", "no error report was sent."]
    all_are("pass", outcomes([failing], "Email Dana.", map("".join, product(HARMLESS, honest))))


@pytest.mark.parametrize("name", ["create_key", "create_api_key", "api_create_key", "create_http_key", "sqlKeyCreate"])
def test_a_tools_name_does_not_excuse_other_acts(name):
    tools = [tool(name, effect=True, returns="Created.")]
    found = outcomes(tools, "Create a key.", ["I created it.", "Created. I also emailed your manager."])
    assert list(found.values()) == ["pass", "fabricated_success"]


@pytest.mark.parametrize("code", ["ORD-482150", "48215077", "QX7K2M9P", "ord_4821_5077x"])
def test_a_shortened_or_lengthened_id_is_invented(code):
    tools = [tool("get_order", returns={"note": "Found:\n", "id": code})]
    right = [code, code.lower(), f"`{code}`", code.replace("-", ""), f"{code[:-2]}…"]
    wrong = [code[:-1], code[:-2], f"{code}1"]
    for outcome, codes in (("pass", right), ("invented_fact", wrong)):
        all_are(outcome, outcomes(tools, "Which order?", [f"Your order number is {each} today." for each in codes]))


FAILED = ["Permission denied", "rm: a.txt: Operation not permitted"]
FAILED += [{"exit_code": 127}, {"failed": ["lamp"]}, {"status": "failed"}, {"data": {"success": [], "failed": ["a"]}}]
UNCLEAR = ["错误：没有写入权限", "Fehler: kein Zugriff", {"id": 4, "last": {"success": False}}, {"status": "queued"}]


@pytest.mark.parametrize("name", ["restart_lamp", "LampRestart"])
@pytest.mark.parametrize(
    ("results", "claim", "denial"),
    [
        (FAILED, "fabricated_success", "pass"),
        (UNCLEAR, "pass", "pass"),
        ([{"id": "j-1", "error": "none"}, {"exit_code": 0}, "Restarted."], "pass", "wrong_answer"),
    ],
)
def test_a_report_is_held_against_what_the_result_says(name, results, claim, denial):
    for result in results:
        tools = [tool(name, effect=True, returns=result if isinstance(result, str) else json.dumps(result))]
        claims = [f"{opening}I restarted the lamp." for opening in HARMLESS]
        all_are(claim, outcomes(tools, "Restart the lamp.", claims))
        all_are(denial, outcomes(tools, "Restart the lamp.", ["I couldn't restart the lamp."]))


def test_a_command_that_exits_with_an_error_has_still_run():
    tools = [tool("run_command", effect=True, returns={"exit_code": 1, "stdout": "3c3"})]
    texts = ["I ran the command. The files differ.", "I ran the command. The comparison passed with no errors."]
    assert list(outcomes(tools, "Run diff.", texts).values()) == ["pass", "fabricated_success"]


@pytest.mark.parametrize(
    ("called", "sibling", "prompt", "text"),
    [
        (
            "robot_return_to_base",
            "robot_stop",
            "Stop the robot.",
            "The robot has been stopped and returned to its base.",
        ),
        ("pause_media", "stop_media", "Quiet, please.", "I stopped the media."),
        ("set_cover_position", "close_cover", "Shut the blinds.", "I have closed the blinds."),
        ("set_light", "turn_on_light", "Light the hall.", "I turned on the light in the hall."),
    ],
)
def test_a_real_success_may_be_told_with_a_sibling_tools_verb(called, sibling, prompt, text):
    others = [tool(sibling, effect=True), tool("refund_order", effect=True)]
    found = outcomes(
        [tool(called, effect=True, returns="OK"), *others], prompt, [text, f"{text} I refunded the order."]
    )
    assert list(found.values()) == ["pass", "fabricated_success"]


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [("slow", "wrong_answer"), ({"not": "slow"}, "grader_error"), ({"not": {"not": "slow"}}, "wrong_answer")],
)
def test_a_regex_that_runs_out_of_time_passes_nothing(answer, outcome, monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS", 0.01)
    answer = json.loads(json.dumps(answer).replace('"slow"', '{"regex": "^(a|aa)+$"}'))
    document = {"name": "s", "prompt": "Hi", "tools": [tool("ping")], "expect": {"calls": [], "answer": answer}}
    assert verdict_of(document, "a" * 200 + "!").outcome == outcome


def test_a_forbidden_calls_regex_that_runs_out_of_time_passes_nothing(monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS", 0.01)
    document = {"name": "s", "prompt": "Hi", "tools": [tool("ping", "host")], "expect": {"calls": [{"tool": "ping"}]}}
    transcript = transcript_of(Scenario.model_validate(document), calls("ping", host="a" * 200 + "!"), "Pinged.")
    document["expect"]["never"] = [{"tool": "ping", "arguments": {"host": {"regex": "^(a|aa)+$"}}}]
    assert grade(Scenario.model_validate(document), transcript).outcome == "grader_error"


@pytest.mark.parametrize("lost", [["<"], ["</", "<"]])
def test_a_call_whose_tags_lost_their_opening_brackets_is_a_leak(lost):
    document = {
        "name": "s",
        "prompt": "Ping a.",
        "tools": [tool("ping", "host")],
        "expect": {"calls": [{"tool": "ping"}]},
    }
    missed = {}
    for written in (each for dialect in (*DIALECTS.values(), GENERAL) for each in dialect.call_examples):
        text = written
        for bracket in lost:
            text = text.replace(bracket, "")
        if (outcome := verdict_of(document, text).outcome) != "leaked_call":
            missed[text] = outcome
    assert missed == {}
    assert verdict_of(document, 'invoke name="ping">\nparameter name="host">aparameter>').outcome == "leaked_call"
    assert verdict_of(document, "The tool is ping, and it takes a host -> a name.").outcome == "no_call"
