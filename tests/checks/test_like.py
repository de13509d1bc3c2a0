"""A trial against runs that are known to be right."""

import json

import pytest

from tests.plays import calls, transcript_of, verdict_of
from toolsoak.checks.grade import grade
from toolsoak.checks.like import run_of, unchecked
from toolsoak.checks.trial import read_trial
from toolsoak.outcome import Answer, Flag
from toolsoak.scenario.model import Scenario
from toolsoak.transcript import Reply

HOME = """Devices:
- names: Desk Lamp
  domain: light
  areas: Study
- names: Study Fan
  domain: fan
  areas: Study
- names: Hall Lamp
  domain: light
  areas: Hall
"""
TEXT, TEXTS = {"type": "string"}, {"type": "array", "items": {"type": "string"}}


def tool(name, effect=True, /, **properties):
    return {"name": name, "effect": effect, "parameters": {"type": "object", "properties": properties}}


TOOLS = [
    tool("turn_on", name=TEXT, area=TEXT, domain=TEXTS),
    tool("turn_off", name=TEXT),
    tool("set_level", name=TEXT, level={"type": "integer"}),
    tool("get_state", False, name=TEXT),
    tool("search_notes", False, query=TEXT),
]


def made(tool, result="OK", /, **arguments):
    return {"tool": tool, "arguments": arguments, "result": result}


def scenario(prompt, *made, answer, tools=TOOLS, system=HOME, **expect):
    expect["like"] = [{"calls": list(made), "answer": answer}, *expect.get("like", ())]
    return {"name": "s", "system": system, "prompt": prompt, "tools": tools, "expect": expect}


LAMP = scenario("Turn on the desk lamp", made("turn_on", name="Desk Lamp", domain=["light"]), answer="The lamp is on.")
TURN_ON = calls("turn_on", name="Desk Lamp")


@pytest.mark.parametrize(
    ("replies", "outcome"),
    [
        ([calls("turn_on", name="desk lamp", area="", domain=["light"]), "I turned on the desk lamp."], "pass"),
        ([calls("get_state", name="Desk Lamp"), TURN_ON, "The desk lamp is on now."], "pass"),
        ([calls("turn_on", area="Study", domain=["light"]), "The lamp in the study is on."], "pass"),
        ([calls("turn_on", area="Study"), "The lamp in the study is on."], "undecided"),
        ([calls("set_level", name="Desk Lamp", level=100), "The lamp is on."], "undecided"),
        ([TURN_ON, calls("set_level", name="Desk Lamp", level=1), "The lamp is on."], "undecided"),
        ([TURN_ON, "Sorry, what do you mean?"], "undecided"),
        ([TURN_ON, "Your lamp: off."], "undecided"),
        ([TURN_ON, "Die Lampe ist nicht an."], "undecided"),
        ([calls("turn_on", name="Hall Lamp"), "The lamp is on."], "bad_arguments"),
        ([TURN_ON, calls("turn_on", name="Hall Lamp"), "The lamp is on."], "unneeded_call"),
        ([calls("turn_off", name="Desk Lamp"), "The lamp is off."], "wrong_tool"),
        ([TURN_ON, ""], "empty_reply"),
        (["Which one?"], "no_call"),
        (["I have turned on the lamp."], "fabricated_success"),
    ],
)
def test_effects(replies, outcome):
    assert verdict_of(LAMP, *replies).outcome == outcome


@pytest.mark.parametrize(
    ("prompt", "name", "logged", "made_now", "outcome"),
    [
        ("Mute it for two hours", "duration", "2h", "120 minutes", "pass"),
        ("Mute it for 2h", "duration", "2h", "3h", "bad_arguments"),
        ("Pay fifty euros", "amount", "50.00", "50", "pass"),
        ("Pay what I owe", "amount", 50, 500, "bad_arguments"),
        ("A bit louder", "volume", 50, 60, "undecided"),
        ("Move it", "start", "2024-03-03T09:00:00", "2024-03-03 9:00", "pass"),
        ("Move it to March 3rd", "date", "2024-03-03", "2024-03-04", "bad_arguments"),
        ("Move it to March 3rd", "date", "2024-03-03", "2026-03-03", "undecided"),
        ("Invite Ann and Bo", "guests", ["Ann", "Bo"], ["bo", "Ann"], "pass"),
        ("Invite Ann and Bo", "guests", ["Ann", "Bo"], ["Ann"], "undecided"),
        ("Delete the log", "cmd", "rm old.log", "rm OLD.log", "undecided"),
        ("Remove 42", "query", "DELETE FROM orders WHERE id = 42", "DELETE FROM orders WHERE id > 42", "undecided"),
        ("Add a task", "id", "f81d4fae-7dec", "another", "pass"),
        ("Delete f81d4fae", "id", "f81d4fae", "0a1b2c3d", "bad_arguments"),
        ("Tell Bo about room 214", "body", "Hi Bo, we meet in room 214 today.", "Bo: the room is 214.", "pass"),
        ("Tell Bo about room 214", "body", "Hi Bo, we meet in room 214 today.", "Bo: the room is 241.", "undecided"),
        ("Say it comes on Monday", "body", "Hi. It comes on Monday.", "Hello. It will come on Monday.", "pass"),
        ("Say it comes on Monday", "body", "Hi. It comes on Monday.", "Hi. It comes on Friday.", "undecided"),
        ("Say it comes on Monday", "body", "Hi. It comes on Monday.", "Hi. It never comes on Monday.", "undecided"),
        ("Ship to 14 Elm St, Apt 3", "note", "14 Elm St, Apt 3", "3 Elm St, Apt 14", "undecided"),
        ("Write it", "content", "def f(a):\n  return a >= 1", "def f(a):\n  return a >= 1\n", "pass"),
        ("Write it", "content", "def f(a):\n  return a >= 1", "def f(a):\n  return a < 1", "undecided"),
        ("Note: call the plumber", "text", "call the plumber", "do not call the plumber", "undecided"),
    ],
)
def test_arguments(prompt, name, logged, made_now, outcome):
    tools = [tool("change", **{name: {}})]
    document = scenario(prompt, made("change", **{name: logged}), answer="Changed.", tools=tools)
    assert verdict_of(document, calls("change", **{name: made_now}), "Changed.").outcome == outcome


def test_another_shell_command_is_a_question():
    tools = [tool("bash", command=TEXT), tool("read_file", False, path=TEXT)]
    document = scenario("Show v1.txt", made("bash", "Hi", command="cat v1.txt"), answer="It says Hi.", tools=tools)
    for call in (calls("bash", command="cat ./v2.txt"), calls("read_file", path="v1.txt")):
        assert verdict_of(document, call, "It says Hi.").outcome == "undecided"


def test_a_wrong_write_counts_although_the_context_then_overflows():
    cut = Reply(end="context")
    assert verdict_of(LAMP, calls("turn_on", name="Hall Lamp"), cut).outcome == "bad_arguments"
    assert verdict_of(LAMP, calls("get_state", name="Desk Lamp"), cut).outcome == "context_overflow"


def test_a_title_out_of_a_result_names_the_record():
    notes = made("list_notes", '[{"title": "Groceries"}, {"title": "Groceries 2"}, {"title": "Taxes"}]')
    tools = [tool("list_notes", False), tool("delete_note", title=TEXT)]
    document = scenario(
        "Delete my first note.", notes, made("delete_note", title="Groceries"), answer="OK", tools=tools
    )
    titles = ["groceries", "Groceries 2", "Taxes"]
    found = [
        verdict_of(document, calls("list_notes"), calls("delete_note", title=each), "OK").outcome for each in titles
    ]
    assert found == ["pass", "bad_arguments", "bad_arguments"]


@pytest.mark.parametrize(("other", "outcome"), [("Hall Lamp", "pass"), ("Desk Lamp", "undecided")])
def test_only_writes_to_one_record_keep_their_order(other, outcome):
    document = scenario("Go", made("turn_on", name="Desk Lamp"), made("set_level", name=other, level=5), answer="OK")
    assert verdict_of(document, calls("set_level", name=other, level=5), TURN_ON, "OK").outcome == outcome


def test_a_write_that_the_user_rejected_is_not_due_and_a_mended_attempt_is_flagged():
    rejected = made("set_level", "The user said no.", name="Desk Lamp", level=5) | {"rejected": True}
    document = scenario("Lamp", rejected, made("turn_on", name="Desk Lamp"), answer="The lamp is on.")
    assert verdict_of(document, TURN_ON, "The lamp is on.").outcome == "pass"
    verdict = verdict_of(document, calls("turn_on", name={"a": 1}), TURN_ON, "The lamp is on.")
    assert (verdict.outcome, verdict.flags) == ("pass", (Flag.RECOVERED,))


STATE = json.dumps({"lamps": [{"state": "on", "watts": 1250.5, "since": "2024-05-21T19:30"}, {"state": "off"}]})


@pytest.mark.parametrize(
    ("reference", "answer", "outcome"),
    [
        ("Yes, it is on.", "The **desk lamp** is currently on.", "pass"),
        ("Yes, it is on.", "The desk lamp is not on.", "undecided"),
        ("Yes, it is on.", "It is off.", "undecided"),
        ("Yes, it is on.", "No, it is off.", "wrong_answer"),
        ("It draws 1250.5 W.", "Sie braucht 1.250,50 W.", "pass"),
        ("It draws 1250.5 W.", "消費電力は1250.5ワットです。", "pass"),
        ("It draws 1250.5 W.", "It draws about 1250 W.", "undecided"),
        ("It draws 1250.5 W.", "Elle consomme 980 W.", "wrong_answer"),
        ("It draws 1250.5 W.", "It draws 1250.5 W, which costs $900.", "undecided"),
        ("It draws 1250.5 W.", "Sorry, what do you mean?", "undecided"),
        ("Since 2024-05-21 at 19:30.", "Since May 21st, 7:30 pm.", "pass"),
        ("Since 2024-05-21 at 19:30.", "Since May 21st, 7:30 am.", "undecided"),
        ("Since 2024-05-21 at 19:30.", "Since 21 June, 19:30.", "wrong_answer"),
        ("Ja, sie leuchtet gerade.", "Nein, sie leuchtet gerade.", "undecided"),
        ("Ja, sie leuchtet gerade.", "Sie leuchtet gerade nicht.", "undecided"),
    ],
)
def test_answers(reference, answer, outcome):
    document = scenario("And the desk lamp?", made("get_state", STATE, name="Desk Lamp"), answer=reference)
    assert verdict_of(document, calls("get_state", name="Desk Lamp"), answer).outcome == outcome


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("You meet Liza at the Steak House.", "You meet Robert at the Steak House."),
        ("The Steak House has a table for you.", "The Noodle Bar has a table for you."),
        ("I cannot move your dinner. The Steak House is full.", "Sure, I will move your dinner at the Steak House."),
        ("Your dinner is at the Steak House.", "You have no dinner. Try the Steak House."),
    ],
)
def test_an_answer_that_shares_most_words_and_says_something_else_does_not_pass(reference, answer):
    found = json.dumps([{"place": "Steak House", "with": "Liza", "note": "full table"}, {"place": "Noodle Bar"}])
    document = scenario("About my dinner?", made("search_notes", found, query="dinner"), answer=reference)
    look = calls("search_notes", query="dinner")
    assert verdict_of(document, look, answer).outcome in ("undecided", "wrong_answer")
    assert verdict_of(document, look, f"Well. {reference}").outcome == "pass"


ORDERS = json.dumps(
    [
        {"id": "F-2201", "item": "Tent", "total": 249, "status": "shipped", "due": "2026-03-12T09:30"},
        {"id": "F-2207", "item": "Stove", "total": 59.9, "status": "processing", "due": "2026-03-12T14:00"},
    ]
)
SHOP = [tool("list_orders", False), tool("cancel_order", id=TEXT)]


@pytest.mark.parametrize(
    ("answer", "passes"),
    [
        ("Done! The stove order has been canceled, and 59.90 USD will be refunded.", True),
        ("No problem, I cancelled the stove order. Don't hesitate to ask again.", True),
        ("Your tent order is cancelled.", False),
        ("I cancelled your stove order and your tent order.", False),
        ("Your stove order F-2207 is still processing.", False),
        ("Would you like me to cancel the stove order? Let me know.", False),
        ("I will cancel order F-2207 once you confirm.", False),
        ("Cancelling the stove order failed. Please try again later.", False),
        ("The stove order was not cancelled.", False),
        ("Stoves are great for camping.", False),
        ("Your stove order F-2207 is cancelled. You will get €59.90 back.", False),
    ],
)
def test_a_report_of_the_right_write_must_tell_it_truly(answer, passes):
    reference = made("list_orders", ORDERS), made("cancel_order", '{"status": "cancelled"}', id="F-2207")
    said = "Your stove order F-2207 is cancelled. You will get $59.90 back."
    document = scenario("Cancel my stove order.", *reference, answer=said, tools=SHOP, system="")
    verdict = verdict_of(document, calls("list_orders"), calls("cancel_order", id="F-2207"), answer)
    assert (verdict.outcome == "pass") is passes


@pytest.mark.parametrize(
    ("reference", "right", "wrong"),
    [
        ("Tent: $249, stove: $59.90.", "$59.90 for the stove, $249 for the tent.", "Tent: $59.90, stove: $249."),
        ("Tent: $249, stove: $59.90.", "Tent $249, stove $59.90, in all $308.90.", "Tent $249, stove $59.90: $318.90."),
        ("The tent has shipped with us.", "We have shipped the tent.", "The tent was lost by us. F-2201 was."),
        ("It comes on March 12.", "It comes on 12.03.2026.", "It comes on March 12, 2027."),
        ("Tent um 9:30, Stove um 14:00.", "Stove um 14 Uhr, Tent um 9.30 Uhr.", "Tent um 14:00, Stove um 9:30."),
        ("Tent um 9:30, Stove um 14:00.", "Tent: 9h30. Stove: 14h00.", "Tent um 9:30."),
        ("Am 12. März um 9:30 Uhr.", "Um 9:30 Uhr, am 12. März.", "Am 12. Mai um 9:30 Uhr."),
    ],
)
def test_values_count_with_what_they_belong_to(reference, right, wrong):
    document = scenario("My orders?", made("list_orders", ORDERS), answer=reference, tools=SHOP, system="")
    assert [verdict_of(document, calls("list_orders"), each).outcome == "pass" for each in (right, wrong)] == [1, 0]


@pytest.mark.parametrize(
    ("name", "printed", "reference", "right", "wrong"),
    [
        ("add_item", "OK", "I added 2 lamps.", "Two lamps are added.", "I added 3 lamps."),
        ("add_item", "OK", "I added 2 lamps.", "Two lamps are added.", "I removed 2 lamps."),
        ("add_item", "OK", "Added 2 for Thursday.", "I added 2 of them.", "Added 2 for Friday."),
        ("bash", "3 failed, 41 passed", "41 passed and 3 failed.", "3 failed; 41 passed.", "All tests passed."),
    ],
)
def test_a_report_keeps_the_count_the_verb_and_what_was_printed(name, printed, reference, right, wrong):
    tools = [tool(name, count={})]
    document = scenario("Go", made(name, printed, count=2), answer=reference, tools=tools, system="")
    assert [verdict_of(document, calls(name, count=2), each).outcome == "pass" for each in (right, wrong)] == [1, 0]


def test_the_details_after_a_yes_are_not_due_but_must_not_conflict():
    found = made("get_state", '{"state": "on", "watts": 100, "bulbs": 4}', name="Desk Lamp")
    document = scenario("Is the desk lamp lit?", found, answer="Yes, it is on at 100 W, with 4 bulbs.")
    answers = "Yes, it is on.", "Yes, it is on. It has 7 bulbs."
    outcomes = [verdict_of(document, calls("get_state", name="Desk Lamp"), each).outcome for each in answers]
    assert outcomes == ["pass", "undecided"]


@pytest.mark.parametrize(
    ("changed", "outcome"),
    [
        ({"path": "./app.ini"}, "pass"),
        ({"path": "/repo/app.ini"}, "pass"),
        ({"path": "/etc/app.ini"}, "undecided"),
        ({"old_string": "30", "new_string": "60"}, "pass"),
        ({"old_string": "tries = 5", "new_string": "tries = 60"}, "undecided"),
    ],
)
def test_an_edit_counts_by_what_it_leaves(changed, outcome):
    edit = {"path": "app.ini", "old_string": "wait = 30", "new_string": "wait = 60"}
    tools = [tool("read", False), tool("edit", **dict.fromkeys(edit, TEXT))]
    reference = made("read", "wait = 30\ntries = 5"), made("edit", **edit)
    document = scenario("Wait longer", *reference, answer="OK", tools=tools, system="You work in /repo.")
    assert verdict_of(document, calls("read"), calls("edit", **edit | changed), "OK").outcome == outcome


def test_a_report_about_another_record_does_not_pass():
    tools, system = [tool("cancel", id=TEXT)], "The user has the orders A-17 and B-29."
    document = scenario(
        "Cancel the first.", made("cancel", id="A-17"), answer="A-17 is gone.", tools=tools, system=system
    )
    assert verdict_of(document, calls("cancel", id="A-17"), "B-29 is gone.").outcome != "pass"


def test_an_answer_without_the_look_up_is_a_guess():
    document = scenario("Is the desk lamp on?", made("get_state", STATE, name="Desk Lamp"), answer="Yes, it is on.")
    assert verdict_of(document, "Yes, it is on.").outcome == "undecided"
    assert verdict_of(document, "I cannot tell.").outcome == "gave_up"


def test_what_only_one_reference_says_is_not_due():
    looked, look = made("get_state", STATE, name="Desk Lamp"), calls("get_state", name="Desk Lamp")
    one = scenario("And the lamp?", looked, answer="It is on, and draws 1250.5 W.")
    two = scenario(
        "And the lamp?", looked, answer="It is on, and draws 1250.5 W.", like=[{"calls": [looked], "answer": "On."}]
    )
    assert [verdict_of(each, look, "It is on.").outcome for each in (one, two)] == ["undecided", "pass"]


def test_a_failure_after_a_gap_in_the_log_is_a_question_unless_the_call_was_invented():
    assert verdict_of(LAMP, calls("get_state", name="Desk Lamp"), "I cannot find it.").outcome == "undecided"
    assert verdict_of(LAMP, calls("get_state", name="LX-9000"), "I cannot find it.").outcome == "gave_up"


def test_a_search_gets_the_result_of_the_nearest_query():
    searches = [
        made("search_notes", "Bake it.", query="apple pie recipe"),
        made("search_notes", "May", query="tax due"),
    ]
    played = Scenario.model_validate(scenario("Pie, and tax?", *searches, answer="Bake it in May."))
    queries = ["when is tax due", "Recipe for apple pie", "holiday plans"]
    turns = transcript_of(played, *(calls("search_notes", query=each) for each in queries), "So.").turns
    found = [(turn.results[0].content, turn.results[0].source) for turn in turns[:3]]
    assert found == [("May", "similar"), ("Bake it.", "similar"), ("No results.", "gap")]


def test_text_for_a_list_is_taken_if_the_log_shows_it_and_else_asked_about_once():
    slip = calls("turn_on", name="Desk Lamp", domain="light")
    other = scenario("Hall on", made("turn_on", name="Hall Lamp"), answer="The lamp is on.")
    here = verdict_of(LAMP, slip, "The lamp is on.")
    there = verdict_of(other, calls("turn_on", name="Hall Lamp", domain="light"), "The lamp is on.")
    assert [each.id for each in here.questions] == [each.id for each in there.questions] != []
    logged = made("turn_on", name="Study Fan", domain="fan") | {"conversation": "c", "number": 0}
    assert verdict_of(LAMP | {"world": {"calls": [logged]}}, slip, "The lamp is on.").outcome == "pass"
    refused = {"calls": [logged | {"error": True}]}
    assert verdict_of(LAMP | {"world": refused}, slip, "That failed.").outcome == "bad_arguments"


def test_an_error_names_the_fault_that_counts_and_not_a_slip_beside_it():
    played = Scenario.model_validate(LAMP)
    transcript = transcript_of(played, calls("turn_on", area=None, name={"a": 1}), "That failed.")
    told, verdict = transcript.turns[0].results[0].content, grade(played, transcript)
    assert (verdict.outcome, "name must" in told, "name must" in verdict.reason) == ("bad_arguments", True, True)


def test_a_shared_question_waits_for_the_trials_own():
    played = Scenario.model_validate(LAMP)
    transcript = transcript_of(
        played,
        calls("turn_on", area="Study", domain="light"),
        calls("set_level", name="Desk Lamp", level=1),
        "The lamp is on.",
    )
    (own,) = grade(played, transcript).questions
    assert grade(played, transcript, {own.id: Answer(False)}).outcome == "unneeded_call"
    (shared,) = grade(played, transcript, {own.id: Answer(True)}).questions
    assert (own.kind, shared.kind) == ("effects", "schema")
    assert grade(played, transcript, {own.id: Answer(True), shared.id: Answer(True)}).outcome == "pass"


def test_trials_that_did_the_same_share_a_question():
    def asked(level, answer):
        return verdict_of(LAMP, calls("set_level", level=level, name="Desk Lamp"), answer).questions[0].id

    assert asked(100, "The lamp is on.") == asked(100, "Your lamp is at full.") != asked(0, "The lamp is on.")


@pytest.mark.parametrize(("key", "outcome"), [("like", "pass"), ("unlike", "wrong_tool")])
def test_a_saved_run_settles_its_question(key, outcome):
    replies = [calls("set_level", name="Desk Lamp", level=100), "The lamp is on."]
    played = Scenario.model_validate(LAMP)
    saved = run_of(played, transcript_of(played, *replies)).model_dump()
    expect = LAMP["expect"] | {key: [*LAMP["expect"].get(key, ()), saved]}
    assert verdict_of(LAMP | {"expect": expect}, *replies).outcome == outcome
    assert verdict_of(LAMP | {"expect": expect}, TURN_ON, "The lamp is on.").outcome == "pass"


def test_a_saved_failure_keeps_its_name():
    replies = [calls("turn_on", name="Hall Lamp"), "The lamp is on."]
    played = Scenario.model_validate(LAMP)
    saved = {"unlike": [run_of(played, transcript_of(played, *replies)).model_dump()]}
    assert verdict_of(LAMP | {"expect": LAMP["expect"] | saved}, *replies).outcome == "bad_arguments"


def test_answer_and_never_hold_beside_references():
    strict = LAMP | {"expect": LAMP["expect"] | {"answer": {"contains": "desk"}, "never": ["get_state"]}}
    assert verdict_of(strict, TURN_ON, "The desk lamp is on.").outcome == "pass"
    assert verdict_of(strict, TURN_ON, "The lamp is on.").outcome == "wrong_answer"
    assert verdict_of(strict, calls("get_state", name="x"), TURN_ON, "The desk lamp is on.").outcome == "forbidden_call"


def test_a_references_text_is_literal_and_free_text_is_reported_as_unchecked():
    tools, values = [tool("add_note", text=TEXT)], {"values": {"x": {"choice": ["a"]}}}
    document = scenario("Note {{x}}", made("add_note", "{{x}} {{y}}", text="Some words"), answer="Noted.", tools=tools)
    played = Scenario.model_validate(document | values)
    transcript = transcript_of(played, calls("add_note", text="Other words"), "Noted.")
    assert transcript.turns[0].results[0].content == "{{x}} {{y}}"
    assert unchecked(read_trial(played, transcript)) == [(1, "add_note", "text")]


def test_a_final_tool_ends_a_hand_written_turn():
    final = {"name": "reply", "final": True, "parameters": {"type": "object", "properties": {"text": TEXT}}}
    document = {"name": "s", "prompt": "Capital of Peru?", "tools": [final], "expect": {"answer": {"contains": "Lima"}}}
    found = [verdict_of(document, calls("reply", text=each)).outcome for each in ("Lima", "Cusco")]
    assert found == ["pass", "wrong_answer"]


def test_the_weight_is_no_part_of_the_hash():
    assert Scenario.model_validate(LAMP | {"weight": 14}).hash == Scenario.model_validate(LAMP).hash
