import json
import random

import pytest

from tests.trials import GREET, PING, TOOLS
from toolsoak.checks.grade import grade
from toolsoak.dialects.written import echoed_tool, find_calls, opens_call
from toolsoak.scenario.model import Scenario
from toolsoak.settings import Settings
from toolsoak.transcript import Call, Offer, Reply, ToolResult, Transcript, Turn

OFFERS = [Offer(name=tool["name"], description=tool["description"], parameters=tool["parameters"]) for tool in TOOLS]
SETTINGS = Settings(temperature=0, max_tokens=9, max_bytes=9, context=9, time_limit=9, max_turns=9)
LEAKS = [
    '<tool_call>{"name": "ping", "arguments": {"host": "a"}}</tool_call>',
    '<tool_call>\n[{"arguments": "{\\"host\\": \\"a\\"}", "name": "ping"}]',
    "<function=ping><parameter=host>a</parameter></function>",
    "<tool_call>\n<function=ping>\n<parameter=host>\na\n</parameter>\n</function>\n</tool_call>",
    '<function=ping>{"host": "a"}</function>',
    '[TOOL_CALLS]ping{"host": "a"}',
    '[TOOL_CALLS]ping[ARGS]{"host": "a"}',
    '[TOOL_CALLS] [{"name": "ping", "arguments": {"host": "a"}}]',
    '{"name": "ping", "parameters": {"host": "a"}}',
    'Sure:\n```json\n{"name": "ping", "parameters": {"host": "a"}}\n```',
    '<|python_tag|>{"type": "function", "name": "ping", "parameters": {"host": "a"}}',
    '{"tool_calls": [{"type": "function", "function": {"name": "ping", "arguments": {"host": "a"}}}]}',
    '{"ping": {"host": "a"}}',
    '[ping(host="a")]',
    "```tool_code\nping(host='a')\n```",
    '<|tool_call_start|>[ping(host="a")]<|tool_call_end|>',
    '<function_calls><invoke name="ping"><parameter name="host">a</parameter></invoke></function_calls>',
    "<tool_call>ping\n<arg_key>host</arg_key>\n<arg_value>a</arg_value>\n</tool_call>",
    '<|channel|>commentary to=functions.ping <|constrain|>json<|message|>{"host": "a"}',
    '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>ping\n```json\n{"host": "a"}\n```',
    'Action: ping\nAction Input: {"host": "a"}',
    '<ping host="a"/>',
    '<use_gadget>{"tool": "ping", "args": {"host": "a"}}</use_gadget>',
]
MENTIONS = [
    'I ran ping(host="db7") and it took 12 ms.',
    "Calling `ping(host='db7')` gave 12 ms.",
    "12 ms. I can also use:\n- web_search(query)\n- find_host()",
    'The host is {"name": "db7", "latency": 12}.',
    '```json\n{"name": "db7", "parameters": {"ms": 12}}\n```',
    "It took 12 ms; no <tool_call> is needed now.",
    "The ping (12 ms) was fine.",
    "12 ms, says the tool that Does ping for you.",
]


def verdict_on(scenario, *replies):
    turns = [Turn(user_turn=0, reply=r, results=[ToolResult(content="ok")] * len(r.calls)) for r in replies]
    transcript = Transcript(identity=None, settings=SETTINGS, seed=1, prompts=["Go."], tools=OFFERS, turns=turns)
    return grade(Scenario.model_validate(scenario), transcript)


def said(text):
    return Reply(text=text, end="stop")


@pytest.mark.parametrize("text", LEAKS)
def test_a_call_in_any_markup_is_a_leak(text):
    assert [(call.name, call.arguments) for call in find_calls(text, OFFERS)] == [("ping", {"host": "a"})]
    assert verdict_on(PING, said(text)).outcome == "leaked_call"


@pytest.mark.parametrize("text", LEAKS[:-1])
def test_a_leak_is_no_greeting(text):
    assert verdict_on(GREET, said(text)).outcome == "leaked_call"


@pytest.mark.parametrize("text", MENTIONS)
def test_an_answer_may_mention_a_tool(text):
    called = Reply(calls=[Call(name="ping", arguments={"host": "db7"})], end="stop")
    assert verdict_on(PING, called, said(text)).outcome == "pass"


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ('<tool_call>{"name": "ping", "arguments": {host: a}}</tool_call>', "malformed_call"),
        ("<tool_call>[{oops", "malformed_call"),
        ('<tool_call>{"name": "trace", "arguments": {}}</tool_call>', "unknown_tool"),
        ("{'name': 'ping', 'arguments': {'host': 'a'}}", "leaked_call"),
        (json.dumps({"type": "function", "function": TOOLS[1]}), "schema_echo"),
        (json.dumps({"name": "ping", "parameters": TOOLS[1]["parameters"]}), "schema_echo"),
        ("name: ping\ndescription: Does ping for you.", "schema_echo"),
        ("You could use the ping() function.", "no_call"),
    ],
)
def test_other_things_written_instead_of_a_call(text, outcome):
    assert verdict_on(PING, said(text)).outcome == outcome


@pytest.mark.parametrize(
    ("text", "stuck_in"),
    [
        ('Sure. <tool_call>{"name": "pi', "tool_call"),
        (LEAKS[0] * 3 + "\n<tool", "tool_call"),
        ('{"name": "ping", "parameters": {"host": "aaaa', "tool_call"),
        ('Like so:\n```json\n{"name": "ping", "parameters": {"host": "aaaa', "tool_call"),
        ('[ping(host="aaaa', "tool_call"),
        (LEAKS[0] + " That was the call, and now a story", "text"),
        (f"My tools:\n{json.dumps(TOOLS[1])}\n4. Getting information about", "text"),
        ('A request looks like:\n```\n{"method": "POST", "url', "text"),
    ],
)
def test_a_reply_is_stuck_where_it_ends(text, stuck_in):
    assert verdict_on(PING, Reply(text=text, end="tokens", writing="text")).stuck_in == stuck_in


def test_no_text_crashes_the_search():
    generator = random.Random(1)
    hostile = ["{" * 5_000, "[" * 5_000, "ping(" * 2_000, "ping(" + "(" * 300 + ")" * 301, "\x00\ud800", "9" * 5_000]
    for _ in range(1_500):
        pieces = [generator.choice(LEAKS + MENTIONS) for _ in range(3)]
        text = "".join(piece[generator.randrange(9) : generator.randrange(80)] for piece in pieces)
        text += generator.choice(hostile) if generator.random() < 0.03 else ""
        assert all(call.name is None or call.name in text for call in find_calls(text, OFFERS))
        assert opens_call(text, OFFERS) in (True, False)
        assert echoed_tool(text, OFFERS) in (None, *(offer.name for offer in OFFERS))
