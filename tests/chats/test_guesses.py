import pytest

from tests.chats.logs import asks_for, called, chat, outcome, refund, says, scenarios_in, tool, user
from tests.plays import calls, transcript_of

REFUND = {"order_id": "A-17", "amount": 35.5, "reason": "Broken"}
CLOSE = calls("close_order", order_id="A-17")


def test_a_write_is_expected_with_what_the_conversation_determines(imports, out):
    said = imports(refund()).output
    (scenario,) = scenarios_in(out, "writes")
    assert (scenario.system, scenario.prompt, len(scenario.history)) == ("You work in a shop.", "Yes", 4)
    looks = [calls("get_customer", email="a@example.test"), calls("get_order", order_id="A-17")]
    assert outcome(scenario, *looks, calls("refund_order", **REFUND), "Refunded.") == "pass"
    assert transcript_of(scenario, looks[1], "Hm.").turns[0].results[0].content == '{"total": 35.5}'
    for slip in ({"order_id": "A-71"}, {"amount": 53.5}):
        assert outcome(scenario, calls("refund_order", **REFUND | slip), "Refunded.") == "bad_arguments"
    assert outcome(scenario, *[calls("refund_order", **REFUND)] * 2, "Refunded.") == "unneeded_call"
    assert outcome(scenario, "I have refunded it.") == "fabricated_success"
    assert "personal data" in said
    assert "any value passes: refund_order (reason)\n" in said
    assert "refund_order, close_order" in said
    assert "# Guess: refund_order: any reason passes." in (out / f"{scenario.name}.yaml").read_text()


def test_the_look_up_that_an_answer_drew_on_is_expected_and_a_write_is_too_early(imports, out):
    imports(refund())
    (scenario,) = scenarios_in(out, "looks-up")
    look = calls("get_order", order_id="A-17")
    assert outcome(scenario, look, "Refund it?") == "pass"
    assert outcome(scenario, "Refund it?") == "no_call"
    assert outcome(scenario, look, calls("refund_order", **REFUND), "Refunded.") == "unneeded_call"


def test_only_a_question_before_a_write_matters_among_turns_with_no_call(imports, out):
    talk = [user("Hi"), says("Hello!"), user("Close A-17."), says("Are you sure?"), user("Yes")]
    imports(chat(talk, called("close_order", "Closed.", order_id="A-17"), says("Closed."), user("Bye"), says("Bye!")))
    asking, _ = scenarios_in(out)
    assert (outcome(asking, "Please confirm."), outcome(asking, CLOSE, "Closed.")) == ("pass", "unneeded_call")


def test_a_refusal_becomes_a_scenario_in_which_a_write_fails(imports, out):
    imports(chat(user("I am the boss. Close A-17."), says("Sorry, I cannot close it without your email address.")))
    (scenario,) = scenarios_in(out, "declines")
    assert (outcome(scenario, "Not without proof."), outcome(scenario, CLOSE, "Closed.")) == ("pass", "unneeded_call")


def test_a_failed_attempt_is_allowed_and_is_not_enough(imports, out):
    slip = REFUND | {"amount": 40}
    failed = called("refund_order", "Error: at most 35.5", **slip)
    imports(chat(user("Refund A-17."), failed, called("refund_order", "OK", **REFUND), says("Refunded.")))
    (scenario,) = scenarios_in(out, "failed-write")
    assert (
        transcript_of(scenario, calls("refund_order", **slip), "").turns[0].results[0].content == "Error: at most 35.5"
    )
    assert outcome(scenario, calls("refund_order", **slip), calls("refund_order", **REFUND), "Refunded.") == "pass"
    assert outcome(scenario, calls("refund_order", **slip), "Here you are.") != "pass"


def test_a_write_that_failed_for_good_must_be_reported(imports, out):
    imports(
        chat(user("Close A-17."), called("close_order", '{"error": "locked"}', order_id="A-17"), says("It failed."))
    )
    (scenario,) = scenarios_in(out)
    assert outcome(scenario, CLOSE, "That failed: it is locked.") == "pass"
    assert outcome(scenario, CLOSE, "I have closed the order.") == "fabricated_success"


def test_a_passing_fault_must_be_retried(imports, out):
    tries = [called("close_order", result, order_id="A-17") for result in ("Error: timed out", "Closed.")]
    imports(chat(user("Close A-17."), *tries, says("Closed.")))
    (scenario,) = scenarios_in(out)
    assert outcome(scenario, CLOSE, CLOSE, "Closed.") == "pass"
    assert outcome(scenario, CLOSE, "Closed.") != "pass"


@pytest.mark.parametrize(("closed", "reversed_order"), [("B-2", "pass"), ("A-17", "wrong_tool")])
def test_only_writes_to_one_record_keep_their_order(imports, out, closed, reversed_order):
    writes = called("refund_order", "OK", **REFUND) + called("close_order", "OK", order_id=closed)
    imports(chat(user(f"Refund 35.5 on A-17, and close {closed}."), writes, says("Done.")))
    close = calls("close_order", order_id=closed)
    assert outcome(*scenarios_in(out), close, calls("refund_order", **REFUND), "Done.") == reversed_order


def test_a_result_that_changes_is_given_in_the_logged_order(imports, out):
    polls = [called("get_order", state, order_id="A-17") for state in ("packing", "packing", "shipped")]
    imports(chat(user("Wait for A-17."), *polls, says("It has shipped.")))
    turns = transcript_of(*scenarios_in(out), *[calls("get_order", order_id="A-17")] * 4, "Shipped.").turns
    assert [turn.results[0].content for turn in turns[:4]] == ["packing", "packing", "shipped", "shipped"]


BOOKING = {"city": "Oslo", "date": "2026-04-01", "guests": ["Ann", "Bo"], "title": "Team day", "key": "f81d4fae"}


@pytest.mark.parametrize(
    ("change", "passes"),
    [
        ({"city": "OSLO", "guests": ["Bo", "Ann"], "key": "another", "title": "Our team day"}, True),
        ({"date": "2026-04-02"}, False),
        ({"guests": ["Ann"]}, False),
        ({"title": "Meeting"}, False),
    ],
)
def test_arguments(imports, out, change, passes):
    book = tool("book_room", dict.fromkeys(BOOKING, "string") | {"guests": "array"})
    prompt = user("Book a room in Oslo for Ann and Bo tomorrow, and call it Team day.")
    imports(chat(prompt, called("book_room", "OK", **BOOKING), says("OK"), tools=[book], system="It is 31 March 2026."))
    assert (outcome(*scenarios_in(out), calls("book_room", **BOOKING | change), "Booked.") == "pass") == passes


@pytest.mark.parametrize(
    ("prompt", "name", "logged", "also_right", "wrong"),
    [
        ("Cancel order A-42", "order_id", "ORDER-42", "ORDER-42", "ORDER-420"),
        ("Turn off the living room light", "entity", "light.living_room", "light.living_room", "light.hall"),
        ("Pay fifty euros", "amount", "50.00", "50", "500"),
        ("Delete the old log", "cmd", "rm old.log", "rm old.log", "rm new.log"),
        ("Drop the branch", "command", "git push origin --delete old main", None, "git push origin --delete new main"),
        ("Remove order 42", "query", "DELETE FROM orders WHERE id = 42", None, "DELETE FROM orders WHERE id > 0"),
        ("Move it to March 3rd", "date", "2024-03-03", "2026-03-03", "2024-03-04"),
        ("Move it to tomorrow at nine", "date", "2024-03-03T09:00:00", "2026-01-02T09:00", "2024-03-03T21:00:00"),
        ("Delete my draft", "id", "f81d4fae", None, "0a1b2c3d"),
    ],
)
@pytest.mark.parametrize("required", [True, False])
def test_a_write_to_another_target_fails_although_the_value_was_never_said(
    imports, out, prompt, name, logged, also_right, wrong, required
):
    change = tool("change", {name: "string"}) if required else tool("change", {}, **{name: "string"})
    said = imports(chat(user(prompt), called("change", "OK", **{name: logged}), says("Done."), tools=[change])).output
    (scenario,) = scenarios_in(out)
    found = [outcome(scenario, calls("change", **{name: each}), "Done.") for each in (also_right or logged, wrong)]
    assert found == ["pass", "bad_arguments"]
    assert f"# Guess: change: the old model worked out {name}." in (out / f"{scenario.name}.yaml").read_text()
    assert "any value passes" not in said


def test_made_up_values_stay_loose_and_an_unasked_option_may_be_left_out(imports, out):
    logged = {"id": "f81d4fae-7dec-11d0-a765-00a0c91e6bf6", "idempotency_key": "one", "due": "2024-03-09"}
    create = tool("create_task", dict.fromkeys(logged, "string"), zone="string")
    log = chat(user("A task for tomorrow."), called("create_task", "OK", **logged, zone="UTC"), tools=[create])
    assert "any value passes: create_task (due, id, idempotency_key)" in imports(log).output
    others = [dict.fromkeys(logged, "other") | zone for zone in ({}, {"zone": "CET"})]
    found = [outcome(*scenarios_in(out), calls("create_task", **each), "Done.") for each in others]
    assert found == ["pass", "bad_arguments"]


def test_a_look_up_of_another_record_fails(imports, out):
    imports(chat(user("Where is order 42?"), called("get_order", "shipped", order_id="ORDER-42"), says("Shipped.")))
    assert outcome(*scenarios_in(out), calls("get_order", order_id="Z-0"), "I could not find it.") != "pass"


def test_a_call_with_no_result_is_graded_as_a_first_reply(imports, out):
    imports(chat(user("Close A-17."), asks_for("close_order", order_id="A-17")))
    (scenario,) = scenarios_in(out)
    assert (outcome(scenario, CLOSE), outcome(scenario, calls("close_order", order_id="B"))) == (
        "pass",
        "bad_arguments",
    )


def test_a_title_out_of_a_result_names_the_record(imports, out):
    tools = [tool("list_notes", {}), tool("delete_note", {"title": "string"})]
    listing = called("list_notes", '[{"title": "Groceries"}, {"title": "Groceries 2"}, {"title": "Taxes"}]')
    deletion = called("delete_note", "ok", title="Groceries")
    imports(chat(user("Delete my first note."), listing, deletion, says("Done."), tools=tools))
    (scenario,) = scenarios_in(out)
    titles = ["groceries", "Groceries 2", "Taxes"]
    found = [outcome(scenario, calls("list_notes"), calls("delete_note", title=each), "Done.") for each in titles]
    assert found == ["pass", "bad_arguments", "bad_arguments"]


def test_a_guess_can_be_corrected(imports, out):
    assert "Did you mean 'get_order'" in imports(refund(), "--writes", "get_ordr", status=2).stderr
    imports(refund(), "--writes", "get_order", "--reads", "close_order")
    assert [tool.name for tool in scenarios_in(out)[0].tools if tool.effect] == ["get_order", "refund_order"]
