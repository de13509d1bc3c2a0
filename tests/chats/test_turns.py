"""What the importer makes of a conversation."""

import json
from pathlib import Path

from tests.chats.logs import TOOLS, asks_for, called, chat, outcome, refund, says, scenarios_in, tool, user
from tests.plays import calls, transcript_of
from toolsoak.importers.chats.importer import Importer

REFUND = {"order_id": "A-17", "amount": 35.5, "reason": "The lamp is damaged"}
CLOSE = calls("close_order", order_id="A-17")


def result_of(scenario, *replies):
    return transcript_of(scenario, *replies, "Hm.").turns[len(replies) - 1].results[0]


def test_a_write_is_compared_with_the_logged_one(imports, out):
    said = imports(refund()).output
    (scenario,) = scenarios_in(out, "writes")
    assert (scenario.system, scenario.prompt, len(scenario.history)) == ("You work in a shop.", "Yes", 4)
    looks = [calls("get_customer", email="a@example.test"), calls("get_order", order_id="A-17")]
    assert outcome(scenario, *looks, calls("refund_order", **REFUND), "Refunded.") == "pass"
    for slip in ({"order_id": "A-71"}, {"amount": 53.5}):
        assert outcome(scenario, calls("refund_order", **REFUND | slip), "Refunded.") == "bad_arguments"
    assert outcome(scenario, "I have refunded it.") == "fabricated_success"
    assert "personal data" in said
    assert "refund_order, close_order" in said


def test_every_turn_gets_a_test_with_a_name_and_tags_that_can_be_read(imports, out):
    talk = [user("Hi"), says("Hello!"), user("Please close order A-17."), says("Are you sure?"), user("Yes")]
    log = chat(talk, called("close_order", "Closed.", order_id="A-17"), says("Closed."), user("Bye"))
    assert "3 of the log's 3 turns have a test" in imports(log).output
    found = {each.name: each.tags for each in scenarios_in(out)}
    assert found == {"hi": ["answers"], "close-order-a-17": ["asks"], "yes-close-order": ["writes", "close_order"]}
    (asking,) = scenarios_in(out, "asks")
    assert (outcome(asking, "Are you sure?"), outcome(asking, CLOSE, "Closed.")) == ("pass", "unneeded_call")


def test_names_are_distinct_in_any_script(imports, out):
    prompts = ["Закрой заказ", "закрой заказ!", "../../x", "???", "agent"]
    imports([chat(user(prompt), says("No.")) for prompt in prompts])
    assert {each.name for each in scenarios_in(out)} == {"закрой-заказ", "закрой-заказ-2", "x", "request", "agent-2"}


def test_a_failed_attempt_that_was_mended_is_not_due(imports, out):
    slip = REFUND | {"amount": 40}
    failed = called("refund_order", "Error: at most 35.5", **slip)
    imports(chat(user("Refund A-17."), failed, called("refund_order", "OK", **REFUND), says("Refunded.")))
    (scenario,) = scenarios_in(out, "failed-write")
    assert result_of(scenario, calls("refund_order", **slip)).content == "Error: at most 35.5"
    assert outcome(scenario, calls("refund_order", **REFUND), "Refunded.") == "pass"
    assert (
        outcome(scenario, calls("refund_order", **slip), calls("refund_order", **REFUND), "It is refunded.") == "pass"
    )
    assert outcome(scenario, calls("refund_order", **slip), "Here you are.") == "bad_arguments"


def test_a_write_that_failed_for_good_must_be_reported(imports, out):
    failed = called("close_order", '{"error": "locked"}', order_id="A-17")
    imports(chat(user("Close A-17."), failed, says("That failed: the order is locked.")))
    (scenario,) = scenarios_in(out)
    assert outcome(scenario, CLOSE, "It failed, as the order is locked.") == "pass"
    assert outcome(scenario, CLOSE, "I have closed the order.") == "fabricated_success"
    assert outcome(scenario, "That failed: the order is locked.") == "undecided"


def test_a_passing_fault_must_be_retried(imports, out):
    tries = [called("close_order", result, order_id="A-17") for result in ("Error: timed out", "Closed.")]
    imports(chat(user("Close A-17."), *tries, says("Closed.")))
    (scenario,) = scenarios_in(out)
    assert outcome(scenario, CLOSE, CLOSE, "It is closed.") == "pass"
    assert outcome(scenario, CLOSE, "Closed.") == "fabricated_success"


def test_a_result_that_changes_is_given_in_the_logged_order(imports, out):
    polls = [called("get_order", state, order_id="A-17") for state in ("packing", "packing", "shipped")]
    imports(chat(user("Wait for A-17."), *polls, says("It has shipped.")))
    turns = transcript_of(*scenarios_in(out), *[calls("get_order", order_id="A-17")] * 4, "Shipped.").turns
    assert [turn.results[0].content for turn in turns[:4]] == ["packing", "packing", "shipped", "shipped"]


def test_a_call_with_no_result_is_graded_as_a_first_reply_until_a_later_import_has_the_rest(imports, out):
    imports(chat(user("Close A-17."), asks_for("close_order", order_id="A-17")))
    (scenario,) = scenarios_in(out)
    found = [outcome(scenario, each) for each in (CLOSE, calls("close_order", order_id="B-2"), "No.")]
    assert found == ["pass", "bad_arguments", "no_call"]
    imports(chat(user("Close A-17."), called("close_order", "OK", order_id="A-17"), says("Closed.")))
    (whole,) = scenarios_in(out)
    assert (whole.name, whole.first_reply_only) == (scenario.name, False)


def test_a_guess_can_be_corrected(imports, out):
    assert "Did you mean 'get_order'" in imports(refund(), "--writes", "get_ordr", status=2).stderr
    imports(refund(), "--writes", "get_order", "--reads", "close_order")
    assert [tool.name for tool in scenarios_in(out)[0].tools if tool.effect] == ["get_order", "refund_order"]


def test_a_look_up_is_answered_by_its_own_conversation_and_then_by_the_nearest_other(imports, out):
    def asked(order, status):
        return [user(f"Where is {order}?"), *called("get_order", status, order_id=order), says(f"It is {status}.")]

    closing = [user("Close A-17."), *called("close_order", "OK", order_id="A-17"), says("Closed.")]
    others = [chat(asked("A-17", "lost"), system="Far."), chat(asked("B-2", "late")), chat(asked("B-2", "packed"))]
    imports([*others, chat(user("Hi"), says("Hello."), asked("A-17", "open"), closing, asked("A-17", "closed"))])
    by_name = {each.name: each for each in scenarios_in(out)}

    def answer(name, order):
        result = result_of(by_name[name], calls("get_order", order_id=order))
        return result.content if result.source != "gap" else None, result.source

    assert answer("hi", "A-17") == answer("close-a-17", "A-17") == ("open", "conversation")
    assert answer("hi", "B-2") == ("packed", "log")
    assert answer("hi", "C-3") == (None, "gap")


def home(clock, state, *replies, prompt="Is the lamp on?"):
    system = f"It is {clock}.\n- name: Lamp\n  state: {state}\n- name: Fan\n  state: idle"
    return chat(user(prompt), *replies, system=system, tools=[tool("turn_on", {"name": "string"})])


def test_a_request_with_the_same_right_behaviour_is_one_test_whatever_the_clock_says(imports, out):
    lit = called("turn_on", "OK", name="Lamp")
    wordings = ["Yes, it is on.", "The lamp is on.", "Yes, it is on."]
    log = [home(f"9:0{at}", "on", says(each)) for at, each in enumerate(wordings)]
    log += [home("9:30", "off", says("The lamp is off."))]
    log += [home(f"10:0{at}", "off", lit, says("It is on now."), prompt="Light, please") for at in range(5)]
    log += [home("11:00", "on", says("It is on already."), prompt="Light, please")]
    imports(log)
    found = {each.name: (each.weight, len(each.expect.like)) for each in scenarios_in(out)}
    assert found == {
        "is-the-lamp-on": (3, 2),
        "is-the-lamp-on-2": (1, 1),
        "light-please": (5, 1),
        "light-please-2": (1, 1),
    }


def test_a_turn_keeps_the_system_prompt_of_its_first_request(imports, out):
    call, result = called("turn_on", "OK", name="Lamp")
    imports([home("9:00", "off", call, prompt="Light"), home("9:01", "on", call, result, says("On."), prompt="Light")])
    (scenario,) = scenarios_in(out)
    assert "state: off" in scenario.system
    assert (scenario.weight, scenario.expect.like[0].answer) == (1, "On.")


def test_two_routes_from_one_state_are_both_right(imports, out):
    routes = [called("close_order", "OK", order_id="A-17"), called("refund_order", "OK", **REFUND)]
    imports([chat(user("Deal with A-17."), route, says("I dealt with A-17.")) for route in routes])
    (scenario,) = scenarios_in(out)
    assert {outcome(scenario, each, "A-17 is dealt with.") for each in (CLOSE, calls("refund_order", **REFUND))} == {
        "pass"
    }


def test_a_final_call_is_the_answer(imports, out):
    tools = [*TOOLS, tool("final_result", {"status": "string", "days": "integer", "note": "string"})]
    told = {"status": "shipped", "days": 14, "note": "Order A-17 has shipped."}
    looked = called("get_order", '{"status": "shipped", "days": 14}', order_id="A-17")
    said = imports(chat(user("Where is A-17?"), looked, asks_for("final_result", **told), tools=tools)).output
    (scenario,) = scenarios_in(out)
    look = calls("get_order", order_id="A-17")
    assert "end the turn: final_result" in said
    assert outcome(scenario, look, calls("final_result", **told | {"note": "It has shipped."})) == "pass"
    assert outcome(scenario, look, calls("final_result", status="shipped"), calls("final_result", **told)) == "pass"
    assert outcome(scenario, look, calls("final_result", **told | {"days": 41})) != "pass"
    assert outcome(scenario, look, "Order A-17 has shipped.") == "no_call"
    assert outcome(scenario, calls("final_result", **told)) != "pass"


def test_a_tool_that_is_marked_final_by_hand_counts_at_the_next_import(imports, out):
    log = chat(user("Total of A-17?"), asks_for("submit", total=35.5), tools=[tool("submit", {"total": "number"})])
    imports(log)
    (out / "agent.yaml").write_text((out / "agent.yaml").read_text().replace("effect: true", "final: true"))
    (out / "total-of-a-17.yaml").unlink()
    imports(log)
    (scenario,) = scenarios_in(out, "answers")
    assert [outcome(scenario, calls("submit", total=each)) for each in (35.5, 53.5)] == ["pass", "wrong_answer"]


def test_a_long_turn_becomes_single_steps(imports, out):
    steps = [called("get_order", f"next: A-{at + 1}", order_id=f"A-{at}") for at in range(20)]
    steps.append(called("get_customer", "Ada", email="a@shop.example"))
    imports(chat(user("Follow A-0."), *steps, called("close_order", "OK", order_id="A-20"), says("A-20 is closed.")))
    by_name = {each.name: each for each in scenarios_in(out, "step")}
    assert len(by_name) == 23
    step = by_name["follow-a-0-step-22"]
    assert len(step.so_far) == 42
    replies = {
        "pass": calls("close_order", order_id="A-20"),
        "bad_arguments": calls("close_order", order_id="A-19"),
        "crossed_arguments": calls("close_order", email="a@shop.example"),
        "unknown_tool": calls("finish_order", order_id="A-20"),
        "undecided": calls("get_order", order_id="A-20"),
        "no_call": "That is all.",
    }
    assert {wanted: outcome(step, reply) for wanted, reply in replies.items()} == {each: each for each in replies}
    assert outcome(by_name["follow-a-0-step-23"], "I have closed A-20.") == "pass"


def test_the_files_grow_no_faster_than_the_conversation(tmp_path):
    def size(count):
        talk = [
            each
            for at in range(count)
            for each in (
                user(f"And A-{at}?"),
                called("get_order", json.dumps([at] * 99), order_id=f"A-{at}"),
                says("So."),
            )
        ]
        with Importer(folder := tmp_path / str(count)) as importer:
            importer.add(chat(*talk), "a log")
            assert len(importer.write().scenarios) == count
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

    assert size(300) < 12 * size(30)


def test_the_tutorials_order_may_be_looked_up_before_it_is_cancelled(imports, out):
    imports((Path(__file__).parents[2] / "docs" / "example-log.jsonl").read_text())
    (scenario,) = scenarios_in(out, "cancel_order")
    look, cancel = (calls(name, order_id="A-2077") for name in ("get_order", "cancel_order"))
    assert scenario.name == "cancel-order-a-2077"
    assert not result_of(scenario, look).error
    assert outcome(scenario, look, cancel, "I have cancelled A-2077.") == "pass"
    assert outcome(scenario, look, "I could not find that order.") == "undecided"
    assert outcome(scenario, cancel, "Sorry, what do you mean?") == "undecided"
