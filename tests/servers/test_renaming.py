"""Tool names that MCP allows and OpenAI's protocol does not."""

import re

import pytest

from tests.scripted_server import ScriptedServer, call
from tests.servers.test_verdicts import PAGES, vllm_stream
from tests.trials import document, expected, in_turn, run_trials, tool, trial
from toolsoak.wire.tool_names import stand_ins

LONG = f"server_{'very_' * 14}search"
NAMES = ["notes.search", "notes_search", "notes/search", "notes.add", LONG, LONG.replace("very_v", "very_V", 7), "é"]
ADD = document("add", [expected("notes.add", text="a")], tools=[tool("notes.add", "text", returns="Added.")])
WRITTEN = '<tool_call>{"name": "notes_add", "arguments": {"text": "a"}}</tool_call>'


def test_every_name_is_valid_and_differs_from_the_others():
    changed = stand_ins(NAMES)
    sent = [changed.get(name, name) for name in NAMES]
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in sent)
    assert len(set(sent)) == len(NAMES)
    assert (sent[1], sent[3]) == ("notes_search", "notes_add")


@pytest.mark.parametrize(("protocol", "sent"), [("openai", "notes_add"), ("ollama", "notes.add")])
def test_only_the_server_sees_the_other_name(protocol, sent):
    verdict, transcript, requests = trial(ADD, call(sent, text="a"), "Added.", protocol=protocol)
    assert (verdict.outcome, transcript.turns[0].reply.calls[0].name) == ("pass", "notes.add")
    body = requests[-1].body
    assert body["tools"][0]["function"]["name"] == body["messages"][-2]["tool_calls"][0]["function"]["name"] == sent


def test_a_leak_under_the_other_name_is_a_leak():
    assert trial(ADD, WRITTEN, protocol="openai")[0].outcome == "leaked_call"


def test_the_other_name_in_the_raw_tokens_is_not_held_against_the_server():
    made = {"tool_calls": [{"index": 0, "function": {"name": "notes_add", "arguments": '{"text": "a"}'}}]}
    script = in_turn(vllm_stream((made, WRITTEN), finish="tool_calls"), "Added.")
    with ScriptedServer(script, ollama=False, pages=PAGES["vllm"]) as server:
        ((verdict, transcript),) = run_trials(server, ADD, "openai")
    assert (verdict.outcome, verdict.flags) == ("pass", ())
    assert "notes.add" in transcript.turns[0].reply.raw
