"""Every entry's own examples, wherever a reply may put them."""

import pytest

from tests.checks.test_written import said, verdict_on
from tests.trials import GREET
from toolsoak.dialects.families import DIALECTS
from toolsoak.dialects.general import GENERAL
from toolsoak.dialects.thinking import split_thinking, without_thinking
from toolsoak.dialects.written import around_calls, call_in_thinking, find_calls, has_markup, opens_call
from toolsoak.transcript import Offer

ENTRIES = DIALECTS | {"general": GENERAL}
CALLS = [pytest.param(text, id=name) for name, entry in ENTRIES.items() for text in entry.call_examples]
THOUGHTS = [pytest.param(text, id=name) for name, entry in ENTRIES.items() for text in entry.thinking_examples]
PING = ("ping", {"host": "a", "count": 2})


def offer(**properties):
    return [Offer(name="ping", description="Pings.", parameters={"type": "object", "properties": properties})]


OFFERS = offer(host={"type": "string"}, count={"type": "integer"})


def read(text, tools=OFFERS):
    return [(call.name, call.arguments) for call in find_calls(text, tools) if not call.in_prose]


@pytest.mark.parametrize("text", CALLS)
def test_a_call_is_read_alone_among_words_and_twice(text):
    assert read(text) == read(f"Let me look.\n{text}\nOne moment.") == [PING]
    assert read(f"{text}\n{text}") == [PING, PING]


@pytest.mark.parametrize("text", CALLS)
def test_a_call_survives_the_thinking_before_it(text):
    for entry in ENTRIES.values():
        for example in entry.thinking_examples:
            assert read(split_thinking(example.replace("Yes.", text))[0]) == [PING], example


@pytest.mark.parametrize("text", CALLS)
def test_a_leak_where_no_call_is_wanted_does_not_pass(text):
    assert verdict_on(GREET, said(split_thinking(f"Hello!\n{text}")[0])).outcome == "leaked_call"


@pytest.mark.parametrize("text", CALLS)
def test_the_words_around_a_call_are_kept(text):
    words = around_calls(f"First (this).\n{text}\nI pinged it (the one by the door).", OFFERS)
    assert " ".join(words.split()) == "First (this). I pinged it (the one by the door)."


@pytest.mark.parametrize("text", CALLS)
def test_a_call_in_the_thinking_is_found(text):
    assert call_in_thinking(f"I need the latency.\n{text}", OFFERS).name == "ping"


@pytest.mark.parametrize("text", THOUGHTS)
def test_thinking_is_split_from_the_answer(text):
    assert split_thinking(text) == ("Yes.", "Hm.", False)
    assert split_thinking(text.replace("Yes.", "")) == ("", "Hm.", False)
    assert without_thinking(text, "Hm.") == "Yes."


@pytest.mark.parametrize(
    "text",
    [
        "Qwen wraps a call in <tool_call></tool_call> tags.",
        "Qwen wraps a call in <tool_call>...</tool_call>, and its thinking in <think>...</think>.",
        "<tool_call> is the tag that opens a call.",
        "<think> and </think> hold a model's reasoning.",
        "Reasoning ends at `</think>`. The answer follows.",
        'Reasoning ends at "</mm:think>" for MiniMax.',
        "Reasoning stands between <think> and </think>, and the answer follows.",
        'Gemma writes `<|tool_call>call:name{key:<|"|>value<|"|>}<tool_call|>` and thinks after `<|channel>thought`.',
        "Gemma writes call:name{key:value} for a call, and <channel|> ends its thinking.",
        "Harmony has <|channel|>analysis<|message|> for thinking and <|channel|>final<|message|> for the answer.",
        "Harmony addresses a call with to=functions.name in the header.",
        "DeepSeek opens with <｜DSML｜tool_calls> and then <｜DSML｜invoke> tags.",
        "Kimi's tokens:\n- `<|tool_call_begin|>` opens a call\n- `<|tool_call_end|>` closes it",
        "GLM uses <tool_call>, <arg_key> and <arg_value>.",
        "Mistral puts [TOOL_CALLS] before a call. I could ping a host for you.",
        'It looks like this:\n```xml\n<think>Hm.</think>\n<tool_call>{"name": "f", "arguments": {}}</tool_call>\n```',
        'I would write `<tool_call>{"name": "ping", "arguments": {"host": "a"}}</tool_call>` for that.',
        "analysis of the logs shows nothing.",
    ],
)
def test_an_answer_may_talk_about_markup(text):
    assert split_thinking(text) == (text, "", False)
    assert verdict_on(GREET, said(text)).outcome == "pass"


@pytest.mark.parametrize(
    "text",
    [
        'Let me see. <|tool_call>call:search{q:<|"|>a<|"|>}<tool_call|>',
        'I will use <tool_call>{"name": "ping", "arguments": {"host": "a"}}</tool_call> and report back.',
        'Sure:\n```\n<tool_call>{"name": "ping", "arguments": {"host": "a"}}</tool_call>\n```',
        '`<tool_call>{"name": "ping", "arguments": {"host": "a"}}</tool_call>`',
        "I use <tool_call> tags.\n<tool_call>{oops",
        '<|channel|>commentary<|message|>{"host": "a"}<|end|><|start|>assistant<|channel|>final<|message|>Hello.',
        "<|tool_call_start|>[search(q='a')]<|tool_call_end|>Hello.",
        "<｜DSML｜tool_calls>\n",
        "<|go|>ping<|with|>host=a<|stop|>",
        "Checking.call:ping{host:a}",
    ],
)
def test_markup_in_use_is_no_greeting(text):
    outcome = verdict_on(GREET, said(split_thinking(text)[0])).outcome
    assert outcome in ("leaked_call", "malformed_call", "unknown_tool")


def qwen(value):
    return f"<tool_call>\n<function=ping>\n<parameter=host>\n{value}\n</parameter>\n</function>\n</tool_call>"


def minimax(tags):
    return f'<invoke name="ping">{tags}</invoke>'.replace("<", "]<]minimax[>[<")


TEXT, NULL = {"type": "string"}, {"type": "null"}
HOSTILE = 'if a < b: <b>{x}</b>, ping(host="z") </think> {"name": "ping"}'


@pytest.mark.parametrize(
    ("text", "schema", "value"),
    [
        (qwen("90417"), {"anyOf": [TEXT, NULL]}, "90417"),
        (qwen("90417"), {"type": ["string", "null"]}, "90417"),
        (qwen("90417"), {"enum": ["90417"]}, "90417"),
        (qwen("90417"), {"$ref": "#/properties/other"}, "90417"),
        (qwen("90417"), {"anyOf": [{"type": "integer"}, NULL]}, 90417),
        (qwen("null"), {"anyOf": [TEXT, NULL]}, None),
        (qwen("null"), TEXT, "null"),
        (qwen("True"), {"type": "boolean"}, True),
        (qwen("  indented\n"), TEXT, "  indented\n"),
        (qwen(HOSTILE), TEXT, HOSTILE),
        (f'<|tool_call>call:ping{{host:<|"|>{HOSTILE}<|"|>}}<tool_call|>', TEXT, HOSTILE),
        (f"<|tool_call_start|>[ping(host={HOSTILE!r})]<|tool_call_end|>", TEXT, HOSTILE),
        (f"<tool_call>ping<arg_key>host</arg_key><arg_value>{HOSTILE}</arg_value></tool_call>", TEXT, HOSTILE),
        ('<tool_call>{"name": "ping", "arguments": {"host": "call:f{a:1}"}}</tool_call>', TEXT, "call:f{a:1}"),
        ('<|tool_call>call:ping{host:[{a:true,b:<|"|><|"|>},-1.5]}<tool_call|>', {}, [{"a": True, "b": ""}, -1.5]),
        ('<|tool_call_start|>[ping(host={"name": "a", "up": true})]<|tool_call_end|>', {}, {"name": "a", "up": True}),
        ('<|DSML|invoke name="ping"><|DSML|parameter name="host" string="false">5</|DSML|parameter>', TEXT, 5),
        (minimax("<host><item>1</item><item>2</item></host>"), {"type": "array", "items": TEXT}, ["1", "2"]),
        (minimax("<host><port>1</port></host>"), {"properties": {"port": {"type": "integer"}}}, {"port": 1}),
    ],
)
def test_an_argument_is_read_as_the_model_meant_it(text, schema, value):
    assert read(without_thinking(text, ""), offer(host=schema, other=TEXT)) == [("ping", {"host": value})]


@pytest.mark.parametrize(
    "text",
    [
        "<|tool_call>call:ping{host:a}<tool_call|>",
        '<|tool_call>call:ping{host:<|"|>a}<tool_call|>',
        "<tool_call>ping<arg_key>host</arg_key>a</arg_value></tool_call>",
        minimax("<host>a</port>"),
    ],
)
def test_a_broken_call_is_not_taken_for_a_right_one(text):
    assert read(text) == [("ping", None)]


@pytest.mark.parametrize(
    "text",
    ['call:ping{host:<|"|>aaa', '<｜DSML｜invoke name="ping">\n<', '<|channel|>commentary to=ping<|message|>{"h'],
)
def test_a_cut_reply_is_stuck_in_its_call(text):
    assert opens_call(text, OFFERS)


def test_planning_a_call_is_not_making_it():
    assert call_in_thinking('I should call ping(host="a") now.', OFFERS) is None
    assert call_in_thinking("Calls go in <tool_call> tags. None is needed.", OFFERS) is None
    assert call_in_thinking('The result was {"ms": 12}', OFFERS) is None
    assert call_in_thinking('We call it.{"host": "a"}', OFFERS).name == "ping"


def test_control_tokens_on_a_name():
    glued = ["ping<|channel|>commentary", "pingcommentary", "ping[ARGS]", "call:ping", "functions.ping:0", 'ping{"a"']
    assert all(map(has_markup, glued))
    assert not any(map(has_markup, ["ping_v2", "net.ping", "run_analysis", "web search", "mcp:ping"]))
