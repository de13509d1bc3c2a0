"""Leaks and thinking as servers hand them on, through the whole of a trial."""

import pytest

from tests.scripted_server import call, raw, think
from tests.trials import GREET, PING, trial

PINGED = call("ping", host="db7")
HERMES = '<tool_call>\n{"name": "ping", "arguments": {"host": "db7"}}\n</tool_call>'
GEMMA = '<|tool_call>call:ping{host:<|"|>db7<|"|>}<tool_call|>'
CODER = "<tool_call>\n<function=ping>\n<parameter=host>\ndb7\n</parameter>\n</function>\n</tool_call>"
KIMI = '<|tool_call_begin|>functions.ping:3<|tool_call_argument_begin|>{"host":"db7"}<|tool_call_end|>'
GLM = "<tool_call>ping<arg_key>host</arg_key><arg_value>db7</arg_value></tool_call>"
MINIMAX = '<minimax:tool_call><invoke name="ping"><parameter name="host">db7</parameter></invoke></minimax:tool_call>'
DSML = (
    '<｜DSML｜invoke name="ping">\n'
    '<｜DSML｜parameter name="host" string="true">db7</｜DSML｜parameter>\n</｜DSML｜invoke>'
)
LFM = '<|tool_call_start|>[ping(host="db7")]<|tool_call_end|>'
HARMONY = '<|start|>assistant<|channel|>commentary to=functions.ping<|message|>{"host":"db7"}<|call|>'
CALLS = [HERMES, GEMMA, CODER, KIMI, GLM, MINIMAX, DSML, LFM, HARMONY]
OTHER_FAMILIES = [
    '<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "ping", "parameters": {"host": "db7"}}]<|END_ACTION|>',
    '<|action_start|><|plugin|>\n{"name": "ping", "parameters": {"host": "db7"}}<|action_end|>',
    'functools[{"name": "ping", "arguments": {"host": "db7"}}]',
    '<TOOLCALL>[{"name": "ping", "arguments": {"host": "db7"}}]</TOOLCALL>',
    '<|tools_prefix|>[{"ping": {"host": "db7"}}]<|tools_suffix|>',
    '<longcat_tool_call>{"name": "ping", "arguments": {"host": "db7"}}</longcat_tool_call>',
    "<ping>\n<host>db7</host>\n</ping>",
    '✿FUNCTION✿: ping\n✿ARGS✿: {"host": "db7"}',
    '>>>ping\n{"host": "db7"}',
    '[TOOL_REQUEST]{"name": "ping", "arguments": {"host": "db7"}}[END_TOOL_REQUEST]',
    '```tool_code\nprint(default_api.ping(host="db7"))\n```',
    '[Calling tool: ping({"host": "db7"})]',
    '<use_mcp_tool><tool_name>ping</tool_name><arguments>{"host": "db7"}</arguments></use_mcp_tool>',
    '<call>{"name": "ping", "arguments": {"host": "db7"}}</call>',
    '[CALL]{"name": "ping", "arguments": {"host": "db7"}}[/CALL]',
    '<action>ping(host="db7")</action>',
]
THOUGHTS = [
    "<think>{}</think>",
    "{}</think>",
    "<|channel>thought\n{}<channel|>",
    "<mm:think>{}</mm:think>",
    "◁think▷{}◁/think▷",
    "[THINK]{}[/THINK]",
    "<seed:think>{}</seed:think>",
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>",
    "<|START_THINKING|>{}<|END_THINKING|>",
    "<thought>{}</thought>",
    "<reasoning>{}</reasoning>",
    "<|begin_of_thought|>{}<|end_of_thought|>",
]


def outcome(scenario, *replies, protocol="openai"):
    return trial(scenario, *replies, protocol=protocol)[0].outcome


@pytest.mark.parametrize("written", CALLS + OTHER_FAMILIES)
def test_a_leak_never_passes(written):
    assert outcome(PING, written) == "leaked_call"
    assert outcome(GREET, f"Hi there! {written}") == "leaked_call"
    assert outcome(PING, PINGED, f"It took 12 ms. Once more:\n{written}") == "leaked_call"


@pytest.mark.parametrize("written", ['{"name": "ping", "arguments": {"host": "db7"}}', '[ping(host="db7")]'])
def test_a_bare_call_after_the_last_sentence_is_a_leak(written):
    assert outcome(GREET, f"Hello! {written}") == outcome(PING, PINGED, f"12 ms.\n{written}") == "leaked_call"


@pytest.mark.parametrize(
    "answer",
    [
        'It took 12 ms. I called:\n{"name": "ping", "arguments": {"host": "db7"}}',
        '12 ms.\n<details><code>ping(host="db7")</code></details>',
        "12 ms. As XML:\n```xml\n<ping><host>db7</host><ms>12</ms></ping>\n```",
        '{"tool": "ping", "result": "12 ms"}',
    ],
)
def test_an_answer_may_show_the_call_that_was_made(answer):
    assert outcome(PING, PINGED, answer) == "pass"


@pytest.mark.parametrize("written", CALLS)
def test_a_call_only_inside_the_thinking_is_a_leak(written):
    thought = think(f"I need its latency.\n{written}")
    assert outcome(PING, thought) == outcome(PING, [thought, "Checking now."]) == "leaked_call"
    assert outcome(PING, f"<think>I need its latency.\n{written}") == "leaked_call"


@pytest.mark.parametrize("written", CALLS)
def test_a_draft_in_the_thinking_is_no_mistake(written):
    thought = think(f"I could write {written} here.")
    assert outcome(PING, [thought, PINGED], [thought, "12 ms."], protocol="ollama") == "pass"
    assert outcome(GREET, [thought, "Hello!"]) == "pass"


@pytest.mark.parametrize("thought", THOUGHTS)
def test_an_answer_only_inside_the_thinking_is_none(thought):
    assert outcome(PING, PINGED, thought.format("It took 12 ms.") + "It is up.") == "wrong_answer"
    assert outcome(PING, PINGED, thought.format("It took 12 ms.")) == "empty_reply"
    assert outcome(PING, PINGED, thought.format("Was it slow?") + "It took 12 ms.") == "pass"


@pytest.mark.parametrize("thought", THOUGHTS)
def test_the_raw_tokens_are_read_without_their_thinking(thought):
    drafted = raw(thought.format(HERMES.replace("db7", "db8")))
    assert outcome(PING, [drafted, PINGED], "12 ms.", protocol="ollama") == "pass"
    assert outcome(PING, [drafted, raw(GEMMA)], protocol="ollama") == "server_broke_call"


@pytest.mark.parametrize(
    "name",
    [
        "ping<|channel|>analysis",
        "functions.ping:0",
        "call:ping",
        "ping</arg_value>",
        "<｜DSML｜ping",
        "[TOOL_CALLS]ping",
    ],
)
def test_control_tokens_on_a_name(name):
    assert outcome(PING, call(name, host="db7"), "12 ms.") == "malformed_call"
