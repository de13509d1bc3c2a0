"""A history and a world that lie in files of their own, which many scenarios share."""

import json

import pytest

from toolsoak.errors import InputError
from toolsoak.scenario.catalog import find_scenarios

SAID = [
    {"role": "user", "content": "Wo läuft db?"},
    {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "find", "arguments": '{"name": "db"}'}}]},
    {"role": "tool", "tool_call_id": "a", "content": "db7"},
    {"role": "assistant", "content": "On db7."},
]
CALL = {"tool": "find", "arguments": {"name": "db"}, "result": "db7", "conversation": "a", "number": 0}
LINES = "".join(json.dumps(message, ensure_ascii=False) + "\n" for message in SAID)


@pytest.fixture
def load(tmp_path):
    (tmp_path / "said.jsonl").write_text(LINES)
    (tmp_path / "world.jsonl").write_text(json.dumps(CALL))
    (tmp_path / "agent.yaml").write_text("system: Be brief.\ntools: [{name: find, returns: db7}]\n")

    def load(*keys):
        for number, own in enumerate(keys):
            document = {"name": f"s{number}", "agent": "agent.yaml", "prompt": "Go.", "expect": {"calls": []}} | own
            (tmp_path / f"s{number}.json").write_text(json.dumps(document))
        return find_scenarios([str(tmp_path)])

    return load


def test_a_file_means_what_the_same_text_in_the_scenario_does(load):
    (inline,) = load({"history": SAID, "so_far": SAID[1:3], "world": {"calls": [CALL]}})
    said = {"file": "said.jsonl"}
    (named,) = load({"history": said, "so_far": said | {"after": 1, "messages": 3}, "world": {"file": "world.jsonl"}})
    assert (named, named.hash) == (inline, inline.hash)


def test_scenarios_of_one_folder_hold_the_same_objects(load, tmp_path):
    with (tmp_path / "agent.yaml").open("a") as agent:
        agent.write("world: {file: world.jsonl}\n")
    short, long = load(*({"history": {"file": "said.jsonl", "messages": count}} for count in (1, 4)))
    assert (len(short.history), len(long.history)) == (1, 4)
    assert short.history[0] is long.history[0]
    assert short.tools[0] is long.tools[0]
    assert short.world is long.world


@pytest.mark.parametrize(
    "saved", [LINES.encode("utf-16"), LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"), LINES.strip().encode()]
)
def test_a_file_as_editors_save_it(load, tmp_path, saved):
    (clean,) = load({"history": {"file": "said.jsonl"}})
    (tmp_path / "said.jsonl").write_bytes(saved)
    assert load({"history": {"file": "said.jsonl"}}) == [clean]


@pytest.mark.parametrize(
    ("reference", "text", "said"),
    [
        ({"messages": 5}, LINES, "s0.json:1: said.jsonl has only 4 messages"),
        ({"messages": 2}, LINES, "a cut after 2 messages parts a call from its result"),
        ({"after": 2}, LINES, "a cut after 2 messages parts a call from its result"),
        ({"after": 4, "messages": 1}, LINES, "`after` is past `messages`"),
        ({"mesages": 1}, LINES, "Did you mean 'messages'?"),
        ({"file": "../said.jsonl"}, LINES, "lies outside"),
        ({"file": "gone.jsonl"}, LINES, "there is no file 'gone.jsonl'"),
        ({}, "", "said.jsonl is empty"),
        ({}, LINES.replace('"user"', '"User"'), "said.jsonl:1: 'role' cannot be 'User'"),
        ({}, LINES[:-9], "said.jsonl:4: this line is not one whole JSON object"),
        ({}, json.dumps(SAID), "said.jsonl:1: this line is not one whole JSON object"),
        ({}, "\n" + LINES.replace('"tool_call_id": "a"', '"tool_call_id": "b"'), "said.jsonl:4: no call is waiting"),
        ({}, LINES.replace('"user"', '"system"'), "said.jsonl:1: history takes no system message"),
    ],
)
def test_what_is_wrong_is_named_with_its_line(load, tmp_path, reference, text, said):
    (tmp_path / "said.jsonl").write_text(text)
    with pytest.raises(InputError) as refusal:
        load({"history": {"file": "said.jsonl"} | reference})
    assert said in str(refusal.value)
