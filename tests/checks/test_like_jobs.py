"""Jobs with several parts or several look-ups, against runs that are known to be right."""

import json

import pytest

from tests.checks.test_like import TEXT, made, scenario, tool
from tests.plays import calls, verdict_of

NUMBER = {"type": "integer"}
TOOLS = [
    tool("list_parcels", False),
    tool("read_note", False, name=TEXT),
    tool("cancel_parcel", parcel_id=NUMBER),
    tool("update_parcel", parcel_id=NUMBER, city=TEXT, weight=NUMBER),
    tool("copy_parcel", parcel_id=NUMBER, city=TEXT, weight=NUMBER),
    tool("post_notice", text=TEXT),
]
PARCELS = made(
    "list_parcels",
    json.dumps(
        [
            {"id": 41, "owner": "Mira", "city": "Oslo", "weight": 20, "due": "12:15"},
            {"id": 57, "owner": "Jonas", "city": "Oslo", "weight": 30, "due": "14:45"},
            {"id": 63, "owner": "Petra", "city": "Bern", "weight": 90, "due": "16:00"},
        ]
    ),
)
LOOK = calls("list_parcels")


def job(prompt, *logged, answer):
    return scenario(prompt, *logged, answer=answer, tools=TOOLS, system="You look after parcels.")


@pytest.mark.parametrize(
    "prompt",
    [
        "Which parcels are bound for Oslo? Cancel the heaviest parcel.",
        "Cancel the heaviest parcel, and tell me which parcels are bound for Oslo.",
    ],
)
@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ("Parcel 63 is cancelled. 41 and 57 go to Oslo.", "pass"),
        ("Parcel 63 is cancelled. 41 goes to Oslo.", "undecided"),
        ("Parcel 63 is cancelled.", "undecided"),
    ],
)
def test_a_write_does_not_answer_the_question_beside_it(prompt, answer, outcome):
    told = "These parcels are bound for Oslo:\n- 41\n- 57\n\nI cancelled the heaviest parcel, 63, which weighs 90 kg."
    test = job(prompt, PARCELS, made("cancel_parcel", parcel_id=63), answer=told)
    assert verdict_of(test, LOOK, calls("cancel_parcel", parcel_id=63), answer).outcome == outcome


@pytest.mark.parametrize(
    ("name", "logged", "sent", "outcome"),
    [
        ("update_parcel", {"city": "Oslo"}, {}, "pass"),
        ("update_parcel", {}, {"city": "Oslo"}, "pass"),
        ("update_parcel", {"city": "Bern"}, {}, "undecided"),
        ("update_parcel", {}, {"city": "Bern"}, "undecided"),
        ("copy_parcel", {"city": "Oslo"}, {}, "undecided"),
    ],
)
def test_an_update_may_repeat_or_leave_out_what_does_not_change(name, logged, sent, outcome):
    write = made(name, parcel_id=41, weight=25, **logged)
    test = job("Mira's parcel weighs 25 kg.", PARCELS, write, answer="The parcel has 25 kg.")
    replies = LOOK, calls(name, parcel_id=41, weight=25, **sent), "The parcel has 25 kg."
    assert verdict_of(test, *replies).outcome == outcome


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("Jonas brings cider, Mira bread and cheese, Petra plums.", "pass"),
        ("Jonas brings cider, Mira bread and cheese. For Petra see her note.", "undecided"),
    ],
)
def test_free_text_keeps_something_of_each_look_up(text, outcome):
    test = job(
        "Post what everyone brings.",
        made("read_note", "Mira: bread, cheese. Jonas: cider. Petra has her own note.", name="party"),
        made("read_note", "I have plums.", name="Petra"),
        made("post_notice", text="Mira: bread, cheese; Jonas: cider; Petra: plums"),
        answer="I posted the notice.",
    )
    replies = calls("read_note", name="party"), calls("post_notice", text=text), "I posted the notice."
    assert verdict_of(test, *replies).outcome == outcome


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ("Between 12:15 and 14:45 lie 02:30.", "pass"),
        ("Between 12:15 and 14:45 you can fetch them, best at 14:30.", "undecided"),
    ],
)
def test_a_time_that_was_worked_out_is_not_its_twin_in_the_afternoon(answer, outcome):
    prompt = "We close at 14:30. How long between the first two parcels?"
    test = job(prompt, PARCELS, answer="They are due at 12:15 and 14:45, so 02:30.")
    assert verdict_of(test, LOOK, answer).outcome == outcome


@pytest.mark.parametrize(
    ("answer", "passes"),
    [("41 for Mira, 57 for Jonas.", True), ("41 for Mira.", False), ("41 Mira, 57 Jonas, 63 Petra.", False)],
)
def test_a_whole_list_needs_no_count(answer, passes):
    told = "There are 2 parcels bound for Oslo:\n- 41, Mira\n- 57, Jonas\n\nOnly these 2 are on their way."
    test = job("Which parcels are bound for Oslo?", PARCELS, answer=told)
    assert (verdict_of(test, LOOK, answer).outcome == "pass") is passes
