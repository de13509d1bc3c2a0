import html
import json
import tracemalloc

import pytest

from tests.chats.logs import TOOLS, asks_for, called, chat, lines, outcome, refund, says, scenarios_in, user
from tests.plays import calls
from toolsoak.importers.chats import records
from toolsoak.importers.chats.importer import Importer
from toolsoak.importers.chats.log import Log

TWO = [refund("A-17"), refund("É-18")]


@pytest.mark.parametrize("chunk", [7, 1 << 18])
@pytest.mark.parametrize(
    "content",
    [
        lines(*TWO).encode(),
        json.dumps(TWO, ensure_ascii=False).encode("utf-8-sig"),
        json.dumps(TWO, indent=2).replace("\n", "\r\n").encode(),
        lines(*TWO).encode("utf-16"),
        "\n".join(json.dumps(each, indent="\t") for each in TWO).encode(),
    ],
    ids=["lines", "array", "indented", "utf-16", "objects"],
)
def test_a_log_reads_the_same_however_it_is_saved(tmp_path, monkeypatch, content, chunk):
    monkeypatch.setattr(records, "_CHUNK", chunk)
    (tmp_path / "log").write_bytes(content)
    assert [record.value for record in records.read_records(tmp_path / "log")] == TWO


@pytest.mark.parametrize("indent", [2, "\t"])
def test_an_array_is_read_past_a_broken_item(tmp_path, indent):
    text = json.dumps([{"a": [{"b": 1}]}, {"a": [{"b": 2}, {"c": 3}]}, {"a": 4}], indent=indent).replace("2", "two")
    (tmp_path / "log").write_text(text)
    found = [(record.line, record.value) for record in records.read_records(tmp_path / "log")]
    assert found == [(2, {"a": [{"b": 1}]}), (9, None), (19, {"a": 4})]


def test_a_bad_log_imports_what_it_can_and_lists_the_rest_by_line(imports, out, monkeypatch):
    monkeypatch.setattr(records, "MAX_CHARACTERS", 5_000)
    monkeypatch.setattr(records, "_CHUNK", 1_000)
    picture = user([{"type": "text", "text": "This one."}, {"type": "image_url", "image_url": {"url": "data:,x"}}])
    look, cut = called("get_order", "{}", order_id="A"), asks_for("close_order", order_id="A")
    cut["tool_calls"][0]["function"]["arguments"] = '{"order_id": '
    bad = {
        "not whole, valid JSON": '{"messages": [',
        "no conversation": '{"prompt": "Hi"}',
        "no tools and no calls": json.dumps(chat(user("Hi"), says("Hello"), tools=[])),
        "an image": json.dumps(chat(picture, look)),
        "cannot be read": json.dumps(chat(user("B"), cut)),
        "fits no tool": json.dumps(chat(user("C"), called("delete_all", "OK"))),
        "not a chat message": '{"messages": [5]}',
        "not a list of functions": '{"messages": [], "tools": [5]}',
        "nested too deeply": "[" * 3_000,
        "over the limit": json.dumps(chat(user("x" * 20_000))),
        "not UTF-8": '{"messages": "caf\udce9"}',
    }
    listed = imports(("\n".join(bad.values()) + "\n" + lines(refund())).encode(errors="surrogateescape")).stderr
    for number, problem in enumerate(bad, 1):
        assert any(f"log.json:{number}: " in line and problem in line for line in listed.splitlines()), listed
    assert len(scenarios_in(out)) == 2


@pytest.mark.parametrize(("log", "cause"), [("", "No scenario"), ("a,b\n", "valid JSON"), (b"\x1f\x8b", "compressed")])
def test_a_file_that_is_no_log(imports, out, log, cause):
    assert cause in imports(log, status=2).stderr
    assert not out.exists()


def test_ollamas_results_find_their_calls_by_name():
    made = [{"function": {"index": 0, "name": name, "arguments": {"order_id": "A"}}} for name in ("first", "second")]
    results = [{"role": "tool", "tool_name": name, "content": name} for name in ("second", "first")]
    messages = [user("Go"), {"role": "assistant", "content": "", "thinking": "Hm", "tool_calls": made}, *results]
    request = {"messages": messages, "options": {"temperature": 0.2, "seed": 1}}
    [read] = Log().read({"request": request, "response": {"message": says("Done.")}})
    assert [(call.tool, call.result) for call in read.turns[0].calls] == [("first", "first"), ("second", "second")]
    assert (read.turns[0].answer, read.settings) == ("Done.", {"temperature": 0.2})


ARGUMENTS = json.dumps({"order_id": "A-17"})
IN_TEXT = (
    '<details type="reasoning" done="true" duration="1">\n<summary>Thought</summary>\n&gt; Hm\n</details>\n'
    f'<details type="tool_calls" done="true" id="1" name="close_order" arguments="{html.escape(json.dumps(ARGUMENTS))}"'
    f' result="{html.escape(json.dumps("Closed <A-17>"))}">\n<summary>Tool Executed</summary>\n</details>\nClosed.'
)
OUTPUT = [
    {"type": "reasoning", "content": [{"type": "output_text", "text": "Hm"}]},
    {"type": "function_call", "call_id": "1", "name": "close_order", "arguments": ARGUMENTS, "status": "completed"},
    {"type": "function_call_output", "call_id": "1", "output": [{"type": "input_text", "text": "Closed <A-17>"}]},
    {"type": "message", "content": [{"type": "output_text", "text": "Closed."}]},
]
SOURCE = {
    "source": {"name": "shop/close_order"},
    "document": ["Closed <A-17>"],
    "metadata": [{"source": "shop/close_order", "parameters": {"order_id": "A-17"}}],
    "tool_result": True,
}


def open_webui(reply):
    messages = {
        "u": user("Close A-17.") | {"parentId": None},
        "regenerated": says("No.") | {"parentId": "u"},
        "a": says("Closed.") | {"parentId": "u"} | reply,
    }
    return json.dumps(
        [{"chat": {"params": {"system": "Be brief."}, "history": {"currentId": "a", "messages": messages}}}]
    )


@pytest.mark.parametrize("reply", [{"content": IN_TEXT}, {"output": OUTPUT}, {"sources": [SOURCE]}], ids=min)
def test_open_webuis_export(imports, out, reply):
    assert "--tools gives the real ones" in imports(open_webui(reply)).output
    (scenario,) = scenarios_in(out)
    assert (scenario.system, scenario.expect.like[0].calls[0].result) == ("Be brief.", "Closed <A-17>")
    assert outcome(scenario, calls("close_order", order_id="A-17"), "Closed.") == "pass"
    assert outcome(scenario, calls("close_order", order_id="A-18"), "Closed.") == "bad_arguments"


def test_a_tool_set_stands_in_for_the_tools_that_a_log_lacks(imports, out, tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS))
    imports(open_webui({"output": OUTPUT}), "--tools", tmp_path / "tools.json")
    assert len(scenarios_in(out)[0].tools) == len(TOOLS)


TEXTS = [
    "007",
    "no",
    "null",
    "a: b #12",
    "{{x}} ${HOME}",
    "!!python/object *a &b",
    "a\n---\n b \n\n\tc",
    "a\n- b\n#c",
]
TEXTS += [" a\r\nb\n", "\x00\x1b[2J\x85\u2028😀", "'\"\\", "<<", "2026-01-31", "line\n" * 60 + "end"]


def test_text_stays_text(imports, out, cli):
    def conversation(text):
        look, write = called("get_order", text, order_id=text), called("close_order", text, order_id=text)
        return chat(user(text), look, says("OK"), user(text), write, says("OK"), system=text)

    imports([conversation(text) for text in TEXTS])
    found = {scenario.prompt: scenario for scenario in scenarios_in(out, "writes")}
    assert found.keys() == set(TEXTS)
    for text, scenario in found.items():
        prompt, call, result, _ = scenario.history
        assert [prompt.content, call.tool_calls[0].function.arguments["order_id"], result.content] == [text] * 3
        assert [scenario.system, scenario.expect.like[0].calls[0].result] == [text] * 2
    checked = cli("check", out)
    assert checked.exit_code == 0, [line for line in checked.stderr.splitlines() if line.startswith("error")]


@pytest.mark.parametrize("save", [json.dumps, lambda log: lines(*log)], ids=["array", "lines"])
def test_memory_does_not_grow_with_the_log(tmp_path, out, save):
    (log := tmp_path / "log").write_text(save([refund(f"A-{number}", system="x" * 100_000) for number in range(100)]))
    tracemalloc.start()
    with Importer(out) as importer:
        assert list(importer.add_file(log)) == []
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < log.stat().st_size / 3


def test_each_scenario_has_the_settings_of_its_own_request(imports, out):
    options = {"temperature": 0, "num_ctx": 8192, "num_predict": -1, "mirostat": 1, "seed": 5}
    whole = refund("A-1")
    for made in (call["function"] for message in whole["messages"] for call in message.get("tool_calls", ())):
        made["arguments"] = json.loads(made["arguments"])  # as Ollama's own API takes them
    first_turn = whole | {"messages": whole["messages"][:5], "options": options, "think": False}
    said = imports([first_turn, whole | {"options": {"temperature": 0.9}}]).output
    imports(refund("B-2") | {"max_completion_tokens": 300, "chat_template_kwargs": {"enable_thinking": True}})
    found = [each.settings.model_dump(exclude_none=True, exclude={"max_turns"}) for each in scenarios_in(out)]
    assert sorted(found, key=str) == [
        {"temperature": 0, "think": False, "context": 8192},
        {"temperature": 0.9},
        *[{"think": True, "max_tokens": 300}] * 2,
    ]
    assert "may hold: mirostat, num_predict\n" in said


def test_half_a_character_does_not_cost_the_turn(imports, out):
    write = called("refund_order", "OK \ud83d", order_id="A-3", amount=1, reason="Sad \ud83d")
    assert "left out:" not in imports(chat(user("\ud83d \0 Refund A-3"), write, says("Done."))).output
    assert [each.prompt for each in scenarios_in(out)] == ["\ufffd \0 Refund A-3"]
