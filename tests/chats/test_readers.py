"""What each format's reader makes of the cases that a plain conversation does not show."""

import json

import pytest

from tests.chats.logs import asks_for, called, chat, lines, says, user
from toolsoak.importers.chats import records
from toolsoak.importers.chats.log import Log, counted

CLOSE = chat(user("Close A-17."), called("close_order", "Closed.", order_id="A-17"), says("Done."))


@pytest.fixture
def read(tmp_path):
    """The conversations and the refusals of a file with these lines."""

    def read(*given, **options):
        (tmp_path / "log").write_text("".join(each if isinstance(each, str) else lines(each) for each in given))
        return [found for _, found in Log(**options).read_path(tmp_path / "log")]

    return read


def told(conversation):
    """Each turn as its prompt, its calls with their results, and its answer."""
    return [(turn.prompt, [(c.tool, c.result) for c in turn.calls], turn.answer) for turn in conversation.turns]


def text(words):
    return {"type": "text", "text": words}


def use(name, call_id):
    return {"type": "tool_use", "id": call_id, "name": name, "input": {}}


def result(call_id, content, **more):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, **more}


@pytest.mark.parametrize(
    ("odd", "named"),
    [
        (says([{"type": "server_tool_use", "name": "web_search"}]), "server_tool_use"),
        ({"role": "ipython", "content": "42"}, "ipython"),
        (says(None) | {"tool_calls": [{"function": "close_order", "arguments": {}}]}, "a call that cannot be read"),
        ({"type": "web_search_call"}, "role"),
    ],
)
def test_what_is_not_understood_costs_its_turn_and_no_other(read, odd, named):
    [found] = read(chat(user("Search."), odd, says("I can't."), CLOSE["messages"][1:]))
    assert named in found.turns[0].flaw
    assert found.turns[1].flaw is None


def test_a_field_or_a_tool_that_is_left_out_is_named(read):
    [found] = read(CLOSE | {"tool_schemas": [{}], "tool_call_count": 1, "tools": [{"type": "web_search"}]})
    assert found.problems == [
        "its field `tool_schemas` is not read",
        "its tool web_search is no function, so a test does not offer it",
    ]


def test_a_problem_is_listed_once_with_its_count():
    problems = [f"log:{line}: turn {line} was left out: why." for line in range(1, 1020)] + ["log:5: other."]
    assert counted(problems) == ["log:1: turn 1 was left out: why. (1,019 times)", "log:5: other."]


SHAPE = {"type": "json_object"}
CHOSEN = {"tool_choice": "required", "parallel_tool_calls": False, "response_format": SHAPE, "reasoning_effort": "low"}


@pytest.mark.parametrize(
    ("logged", "kept", "ignored"),
    [
        (CHOSEN, CHOSEN, []),
        ({"tool_choice": "auto", "reasoning": {"effort": "high"}}, {"reasoning_effort": "high"}, []),
        ({"tool_choice": "none"}, {}, []),
        ({"options": {"num_ctx": 512}, "top_k": 5}, {"top_k": 5}, ["options"]),
        (
            CHOSEN | {"top_k": 5, "response": {"system_fingerprint": "fp_ollama"}},
            {"response_format": SHAPE, "reasoning_effort": "low", "temperature": 1.0, "top_p": 1.0},
            ["tool_choice", "parallel_tool_calls", "top_k"],
        ),
        ({"temperature": 0, "response": {"system_fingerprint": "fp_ollama"}}, {"temperature": 0, "top_p": 1.0}, []),
        (
            {"path": "/api/chat", "temperature": 0, "format": "json", "think": "low"},
            {"response_format": SHAPE, "reasoning_effort": "low"},
            ["temperature"],
        ),
    ],
)
def test_a_field_is_kept_unless_the_logged_server_ignored_it(read, logged, kept, ignored):
    [found] = read(CLOSE | logged)
    assert (found.settings, [problem.split("`")[1] for problem in found.problems]) == (kept, ignored)


def test_a_response_goes_on_from_the_one_that_it_names(read):
    made = {"type": "function_call", "call_id": "c", "name": "close_order", "arguments": "{}"}
    output = {"type": "function_call_output", "call_id": "c", "output": "Closed."}
    first = {"request": {"model": "m", "input": "Close it."}, "response": {"id": "r1", "output": [made]}}
    second = {"request": {"model": "m", "input": [output], "previous_response_id": "r1"}}
    second["response"] = {"id": "r2", "output": [says("Done.")]}
    assert told(read(first, second)[-1]) == [("Close it.", [("close_order", "Closed.")], "Done.")]
    assert read(second) == ["it goes on from a response that the log does not hold"]


def entry(name, parent, message, reply=None):
    kind = message["role"]
    return {"type": kind, "uuid": name, "parentUuid": parent, "message": message | {"id": reply}, "sessionId": "s"}


def test_claude_codes_parallel_calls_retries_and_subagents(read):
    session = [
        {"type": "file-history-snapshot", "snapshot": {}},
        entry("u", None, user("Check both.")),
        entry("dropped", "u", says([text("No.")]), "m0"),
        entry("a1", "u", says([use("first", "1")]), "m1"),
        entry("a2", "a1", says([use("second", "2")]), "m1"),
        entry("sub", None, user("Look around.")),
        entry("sub2", "sub", says([text("Nothing.")]), "m9"),
        entry("r2", "a2", user([result("2", [text("two")], is_error=True)])),
        {"type": "a-new-kind"},
        entry("r1", "a1", user([result("1", "one"), text("<system-reminder>Be good.</system-reminder>")])),
        entry("a3", "r1", says([text("One is up.")]), "m2"),
    ]
    broken, main, subagent = read(*session, '{"type": "user", "mess')
    assert "valid JSON" in broken
    assert told(main) == [("Check both.", [("first", "one"), ("second", "two")], "One is up.")]
    assert [call.failed for call in main.turns[0].calls] == [False, True]
    assert len(main.turns[0].replies) == 2
    assert told(subagent) == [("Look around.", [], "Nothing.")]


def test_claude_codes_own_notes_are_neither_its_system_prompt_nor_a_turn_within_a_turn(read):
    [found] = read(
        entry("caveat", None, user("Caveat: local commands follow.")) | {"isMeta": True},
        entry("u", "caveat", user("Use the skill.")),
        entry("a", "u", says([use("Skill", "1")]), "m1"),
        entry("r", "a", user([result("1", "Launching")])),
        entry("skill", "r", user([text("Do it well.")])) | {"isMeta": True},
        entry("end", "skill", says([text("Done.")]), "m2"),
    )
    assert (found.system, told(found)[1:]) == ("", [("Use the skill.", [("Skill", "Launching")], "Done.")])


def test_pis_last_branch_is_read_without_its_failed_requests(read):
    def said(name, parent, message):
        return {"type": "message", "id": name, "parentId": parent, "timestamp": "", "message": message}

    [found] = read(
        {"type": "session", "id": "s", "timestamp": ""},
        said("u", None, user([text("Hi")])),
        said("old", "u", says([text("Go away.")])),
        {"type": "model_change", "id": "m", "parentId": "u", "timestamp": ""},
        said("failed", "m", says([text("He")]) | {"stopReason": "error"}),
        said("new", "failed", says([{"type": "thinking", "thinking": "Hm"}, text("Hello.")])),
    )
    assert [reply.text for reply in found.turns[0].replies] == ["Hello."]


def test_clines_calls_in_xml_are_not_taken_for_an_answer(read):
    context = text("<environment_details>ACT MODE</environment_details>")
    [found] = read(
        [
            user([text("<task>\nRead it.\n</task>"), context]),
            says([text("<read_file><path>a</path></read_file>")]),
            user([text("[read_file for 'a'] Result:"), text("hello"), context]),
        ]
    )
    assert [(turn.prompt, "XML" in turn.flaw) for turn in found.turns] == [("Read it.", True)]


def test_clines_refusals_feedback_and_reminders(read):
    context = text("<environment_details>ACT MODE</environment_details>")
    feedback = "The user has provided feedback on the results. Go on.\n<feedback>\nNow test it.\n</feedback>"
    [found] = read(
        [
            user([text("<task>Write it.</task>"), context]),
            says([use("write_to_file", "1")]),
            user([result("1", "[write_to_file for 'a'] Result:\nThe user denied this operation."), context]),
            says([use("attempt_completion", "2")]),
            user([result("2", f"[attempt_completion] Result:\n{feedback}"), context]),
            says([text("Sure.")]),
            user([text("[ERROR] You did not use a tool in your previous response!"), context]),
        ]
    )
    assert [(turn.prompt, bool(turn.flaw)) for turn in found.turns] == [("Write it.", False), ("Now test it.", True)]
    assert [call.rejected for call in found.turns[0].calls] == [True, False]


def test_a_call_that_opencodes_user_did_not_allow_is_rejected(read):
    state = {"status": "error", "input": {}, "error": "The user rejected permission to use this specific tool call."}
    call = {"type": "tool", "tool": "bash", "callID": "1", "state": state}
    said = [{"info": {"role": "user"}, "parts": [text("Clean up.")]}, {"info": {"role": "assistant"}, "parts": [call]}]
    assert read({"messages": said})[0].turns[0].calls[0].rejected


def test_a_message_that_claude_code_queued_costs_its_turn(read):
    queued = {"type": "attachment", "uuid": "q", "parentUuid": "r", "attachment": {"type": "queued_command"}}
    [found] = read(
        entry("u", None, user("Look.")),
        entry("a", "u", says([use("Read", "1")]), "m1"),
        entry("r", "a", user([result("1", "Text")])),
        queued,
        entry("end", "q", says([text("Deleted, as you asked.")]), "m2"),
    )
    assert "while the agent was at work" in found.turns[0].flaw


def test_pis_compaction_and_hermes_session_notes_cost_no_turn(read):
    said = [{"type": "message", "message": each} for each in (user("Hi"), says("Hello."))] + [{"type": "compaction"}]
    [pi] = read(*(each | {"id": str(at), "parentId": str(at - 1), "timestamp": ""} for at, each in enumerate(said)))
    [hermes] = read({"role": "session_meta", "tools": CLOSE["tools"]}, user("Hi"), says("Hello."))
    assert [[turn.flaw for turn in each.turns] for each in (pi, hermes)] == [[None], [None]]
    assert ("summary" in pi.problems[0], len(hermes.tools)) == (True, 4)


def test_langfuses_calls_and_choices_are_not_taken_for_text(read):
    def trace(given, output):
        return {"observations": [{"type": "GENERATION", "input": given, "output": output}]}

    asked, call, answer = CLOSE["messages"][1:4]
    chained = says("") | {"additional_kwargs": {"tool_calls": call["tool_calls"]}}
    [found] = read(trace([asked, chained, answer], {"index": 0, "message": says("Done.")}))
    assert told(found) == [("Close A-17.", [("close_order", "Closed.")], "Done.")]
    as_text = says(json.dumps(call["tool_calls"])) | {"finish_reason": "tool_calls"}
    assert read(trace([asked], [as_text])) == ["a generation in it has its calls as text"]


def open_webui(*output):
    return {"chat": {"params": {"system": "Be brief."}, "messages": [user("Close it."), says("") | {"output": output}]}}


def answered(name, arguments, output, status="completed"):
    call = {"type": "function_call", "call_id": name, "name": name, "arguments": json.dumps(arguments)}
    return call | {"status": status}, {"type": "function_call_output", "call_id": name, "output": [text(output)]}


def test_open_webuis_marks_and_questions(read):
    asked = {"questions": [{"id": "q", "question": "Which order?"}]}
    answer = json.dumps({"status": "answered", "answers": {"q": {"type": "option", "label": "A-17"}}})
    question, failed = answered("ask_user", asked, answer), answered("close_order", {}, "Nope", "failed")
    [found] = read(open_webui(*question, *failed), system="You work in a shop.")
    assert told(found) == [("Close it.", [], "Which order?"), ("A-17", [("close_order", "Nope")], None)]
    assert (found.turns[1].calls[0].failed, found.system) == (True, "You work in a shop.\nBe brief.")
    [found] = read(open_webui(*answered("close_order", {}, "Error: tool call rejected by user.", "rejected")))
    assert found.turns[0].calls[0].rejected
    assert any("the model's own system prompt" in problem for problem in found.problems)


def test_a_given_system_prompt_and_tools_serve_only_where_the_log_has_none(read):
    given = {"system": "Given.", "tools": [{"name": "given"}]}
    own, bare = read(CLOSE, CLOSE["messages"][1:], **given)
    assert (own.system, len(own.tools)) == ("You work in a shop.", 4)
    assert (bare.system, bare.tools, bare.problems) == ("Given.", given["tools"], [])


def test_spans_in_otlps_json(read):
    def span(**attributes):
        listed = [{"key": f"gen_ai.{key.replace('_', '.', 1)}", "value": value} for key, value in attributes.items()]
        return {"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "chat", "attributes": listed}]}]}]}

    def said(role, words):
        return {"stringValue": json.dumps([{"role": role, "parts": [{"type": "text", "content": words}]}])}

    most = {"request_max_tokens": {"intValue": "64"}}
    whole = span(input_messages=said("user", "Hi"), output_messages=said("assistant", "Hello."), **most)
    cut, empty = span(input_messages={"stringValue": '[{"role": "us'}), span(request_model={"stringValue": "m"})
    found, *refusals = read(whole, cut, empty)
    assert (told(found), found.settings) == ([("Hi", [], "Hello.")], {"max_tokens": 64})
    assert ["cut off" in refusals[0], "capture of content" in refusals[1]] == [True, True]


def test_calls_in_a_training_sets_tags(read):
    said = [
        ("human", "Close it."),
        ("gpt", '<think>Hm</think>\n<tool_call>\n{"name": "close_order", "arguments": {}}\n</tool_call>'),
        ("tool", '<tool_response>\n{"name": "close_order", "content": "Closed."}\n</tool_response>'),
        ("gpt", "Done."),
    ]
    [found] = read({"conversations": [{"from": who, "value": words} for who, words in said]})
    assert told(found) == [("Close it.", [("close_order", "Closed.")], "Done.")]


def test_an_answer_that_pydantic_ai_refused_is_no_reference(read):
    feedback = user("Validation feedback:\nPlain text responses are not permitted.\n\nFix the errors and try again.")
    [found] = read(chat(user("Close it."), says("Sure."), feedback, asks_for("final_result")))
    assert [(turn.prompt, "did not accept" in turn.flaw) for turn in found.turns] == [("Close it.", True)]
    assert found.final_tools == ["final_result"]


@pytest.mark.parametrize("apart", [False, True], ids=["one record", "a message a line"])
def test_a_conversation_just_over_the_limit_is_refused_and_the_next_is_read(read, monkeypatch, apart):
    monkeypatch.setattr(records, "MAX_CHARACTERS", 5_000)
    messages = [user("x" * 2_500), says("y" * 2_500)]
    refusal, found = read(*(messages if apart else [chat(*messages)]), CLOSE)
    assert ("over the limit of 5,000" in refusal, found.turns[0].answer) == (True, "Done.")


def test_a_folder_is_one_log_and_a_bad_file_does_not_end_it(tmp_path):
    (tmp_path / "old").mkdir()
    for name, content in {"a.json": b"\x1f\x8b", "notes.txt": b"", "old/b.jsonl": lines(CLOSE).encode()}.items():
        (tmp_path / name).write_bytes(content)
    (_, packed), (_, notes), (source, found) = Log().read_path(tmp_path)
    assert ("compressed" in packed, "not read" in notes) == (True, True)
    assert (source, found.turns[0].answer) == (f"{tmp_path}/old/b.jsonl:1", "Done.")
