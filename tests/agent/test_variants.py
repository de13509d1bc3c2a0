import itertools
from dataclasses import replace

import pytest

from tests.scripted_server import call
from tests.trials import CHAIN, GREET, MAIL, PING, document, expected, tool, trial
from toolsoak.errors import InputError
from toolsoak.lint import shared_root
from toolsoak.scenario.model import Scenario
from toolsoak.settings import Overrides
from toolsoak.transcript import Call, Offer, Reply
from toolsoak.variants.hints import Hints
from toolsoak.variants.renaming import distinct_names
from toolsoak.variants.variant import parse_variant
from toolsoak.wire.model import Message, Request, assistant_message

PING_DB, FIND = call("ping", host="db7"), call("find_host", service="db")
PHASED = CHAIN | {
    "phases": [{"name": "find", "tools": ["find_host"], "calls": 1}, {"name": "test", "tools": ["ping"], "calls": 1}]
}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("baseline", "baseline"),
        ("Window=04 + short_descriptions", "short-descriptions+window=4"),
        ("think=no+baseline+temperature=.20", "temperature=0.2+think=off"),
        ("max_tokens=2000000", "max-tokens=2000000"),
    ],
)
def test_one_variant_has_one_name(text, name):
    assert parse_variant(text).name == parse_variant(name).name == name


@pytest.mark.parametrize(
    "text",
    [
        "",
        "shrot",
        "window",
        "window=0",
        "window=²",
        "temperature=nan",
        "think=maybe",
        "a+",
        "direct-result=1",
        "top-p=2",
        "window=2+window=3",
    ],
)
def test_a_bad_variant_lists_the_valid_ones(text):
    with pytest.raises(InputError, match=r"short-descriptions.*window=N.*think=on\|off"):
        parse_variant(text)


@pytest.mark.parametrize(
    ("variant", "scenario", "changes"),
    [
        ("baseline", PING, True),
        ("short-descriptions", PING, False),
        ("explicit-parameters", PING, True),
        ("direct-result", PING, True),
        ("direct-result", CHAIN, False),
        ("direct-result", GREET, False),
        ("window=2", CHAIN, False),
        ("window=1", CHAIN, True),
        ("phase-tools", CHAIN, False),
        ("phase-tools", PHASED, True),
        ("distinct-names", PING, False),
        ("temperature=0.7", PING | {"settings": {"temperature": 0.7}}, False),
        ("temperature=0.7", PING, True),
        ("max-tokens=1024", PING, True),
        ("window=9+directive-prompt", PING, True),
    ],
)
def test_a_variant_that_changes_nothing_says_why(variant, scenario, changes):
    assert (parse_variant(variant).no_effect(Scenario.model_validate(scenario), Overrides()) is None) == changes


def test_descriptions_are_shortened_and_then_given_their_parameters():
    tools = [
        tool("ping", "host", description="Ping a host, e.g. db7.example.test, once. It may be slow."),
        {"name": "uptime", "description": "Long. Very.", "short_description": "Brief."},
    ]
    offers = trial(PING | {"tools": tools}, "No.", variant="explicit-parameters+short-descriptions")[2][0].offers
    assert [offer["description"] for offer in offers.values()] == [
        "Ping a host, e.g. db7.example.test, once. Parameters: host (string, required).",
        "Brief. It takes no parameters.",
    ]


def test_the_directive_joins_the_system_prompt():
    system = trial(GREET | {"system": "Be brief."}, "Hi.", variant="directive-prompt")[2][0].system
    assert system.startswith("Be brief.\n\nAct through the tools")


def test_direct_result_ends_at_the_result_and_still_grades_the_call():
    verdict, _, requests = trial(PING, PING_DB, "a wrong answer", variant="direct-result")
    assert (verdict.outcome, len(requests)) == ("pass", 1)
    assert trial(PING, call("ping", host="db8"), variant="direct-result")[0].outcome == "bad_arguments"
    assert trial(MAIL, "I sent the email.", variant="direct-result")[0].outcome == "fabricated_success"


def test_a_window_keeps_the_task_and_the_last_calls():
    last = trial(CHAIN | {"system": "Be brief."}, FIND, PING_DB, "12 ms", variant="window=1")[2][-1]
    assert (last.system, last.prompts, last.calls) == ("Be brief.", [CHAIN["prompt"]], [("ping", {"host": "db7"})])


def test_a_phase_ends_when_its_calls_are_made():
    verdict, _, requests = trial(
        PHASED, call("find_host", service="x"), FIND, PING_DB, "12 ms", variant="phase-tools", stop_lost=False
    )
    assert [request.tools for request in requests] == [["find_host"], ["find_host"], ["ping"], ["ping"]]
    assert verdict.flags == ("recovered",)


def test_a_tool_of_an_earlier_phase_is_the_wrong_tool_and_not_an_unknown_one():
    assert trial(PHASED, FIND, FIND, "Hm.", variant="phase-tools", protocol="openai")[0].outcome == "wrong_tool"


def test_renamed_tools_are_graded_under_their_real_names():
    tools = [tool("search_docs", "query", returns="Try search_code."), tool("search_code", "query", alias="grep")]
    calls = [expected("search_docs"), expected("search_code")]
    scenario = document(
        "twins", calls, tools=[*tools, tool("search_web", "query")], prompt="Use search_docs to search."
    )
    verdict, _, requests = trial(
        scenario, call("docs", query="a"), call("grep", query="b"), "Ok.", variant="distinct-names"
    )
    assert verdict.outcome == "pass"
    assert (requests[1].prompt, requests[1].results) == ("Use docs to search.", ["Try grep."])
    hidden = trial(scenario, call("search_docs", query="a"), "Hm.", variant="distinct-names", protocol="openai")[0]
    assert hidden.outcome == "unknown_tool"


@pytest.mark.parametrize(
    "result", ["search_code", "a.txt\nsearch_code\nb.txt", '{"job": "search_code"}', "Open src/search_code.py"]
)
def test_renaming_leaves_data_alone(result):
    tools = [tool("search_docs", "query", returns=result, alias="docs"), tool("search_code", "query", alias="grep")]
    twins = document("twins", [expected("search_docs")], tools=tools)
    assert trial(twins, call("docs", query="a"), "Ok.", variant="distinct-names")[2][1].results == [result]


def test_a_model_that_copies_a_tools_name_as_data_passes():
    tools = [
        tool("search_docs", "query", returns="The job is search_code now.", alias="docs"),
        tool("search_code", "query", alias="grep"),
    ]
    twins = document("twins", [expected("search_docs"), expected("search_code", query="search_code")], tools=tools)
    for query, outcome in (("search_code", "pass"), ("grep", "bad_arguments")):
        plays = call("docs", query="a"), call("grep", query=query), "Ok."
        verdict, _, requests = trial(twins, *plays, variant="distinct-names")
        assert (verdict.outcome, requests[1].results) == (outcome, ["The job is search_code now."])


def test_a_setting_that_the_server_lacks_is_never_tested_in_name_only():
    verdict, _, requests = trial(GREET, "Hi.", variant="top-k=5", protocol="openai")
    assert (verdict.outcome, "has no top-k" in verdict.reason, requests) == ("infra_error", True, [])


def test_derived_names_share_no_root_however_alike_the_tools():
    names = [f"{verb}_{noun}" for verb in ("get", "list", "delete") for noun in ("user", "users", "file", "fileInfo")]
    renamed = distinct_names([Offer(name=name, description="Does the thing.", parameters={}) for name in names], {})
    shown = [renamed.get(name, name) for name in names]
    assert len(set(shown)) == len(names)
    assert not any(shared_root(a, b) for a, b in itertools.combinations(shown, 2))


@pytest.mark.parametrize(("called", "delivered"), [("b", "a"), ("c", "b"), ("a", "c"), ("other", "other")])
def test_a_call_comes_back_as_the_model_wrote_it_with_no_scenario_in_sight(called, delivered):
    variant = replace(parse_variant("distinct-names"), hints=Hints(aliases={"a": "b", "b": "c"}))
    asked = Request("m", None, [Message("user", "Go.")], [Offer(name=n, description="", parameters={}) for n in "ab"])
    reply = variant.restore(Reply(calls=[Call(name=called, arguments={})]), asked, variant.apply(asked))
    again = variant.apply(replace(asked, messages=[*asked.messages, assistant_message(reply)]))
    assert (reply.calls[0].name, again.messages[-1].calls[0].name) == (delivered, called)


def test_only_the_remedies_that_read_the_route_cannot_be_deployed():
    names = ("window=4+distinct-names+temperature=0", "direct-result", "phase-tools+directive-prompt")
    assert [parse_variant(name).deployable for name in names] == [True, False, False]
