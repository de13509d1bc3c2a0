"""Questions and answers, through the commands and on both databases."""

import json
import os
import pty
import select
import subprocess
import sys
import termios
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.review.shop import HOSTILE
from tests.review.shop import shop as script
from tests.scripted_server import Model, ScriptedServer
from tests.sweeps import sweep_of
from toolsoak.outcome import Answer
from toolsoak.render.review import mark_difference
from toolsoak.review.answering import overturn
from toolsoak.runner import trial as attempts
from toolsoak.runner.steering import steer
from toolsoak.store.answers import answer, take_back
from toolsoak.store.database import open_database
from toolsoak.store.searches import scenarios_of
from toolsoak.store.sweeps import find_sweep

OPEN, RIGHT = ("undecided", "rules"), ("pass", "person")


def test_trials_that_did_the_same_share_a_question_and_one_answer_settles_them(shop_on_both):
    shop = shop_on_both
    shared, odd, test = shop.questions()
    assert [(len(each["trial_ids"]), each["can_change_choice"]) for each in (shared, odd)] == [(4, True), (2, True)]
    assert (test["kind"], test["scenarios"]) == ("test", ["hours"])
    rates = "SELECT passed, undecided, high, weight, tags FROM reliability WHERE model LIKE 'twin%' AND weight > 1"
    assert shop.sql(rates) == [(0, 2, 1, 9, "writes")]

    assert "checked by rules only" in shop.cli("report").stdout
    assert "4 trials are now pass" in shop.answer({shared["id"]: "right", odd["id"]: "wrong"}).output
    outcomes = shop.outcomes()
    assert (outcomes["other"], outcomes["twin"], outcomes["odd"]) == (RIGHT, RIGHT, (odd["if_wrong"], "person"))
    assert outcomes["logged"] == ("pass", "rules")
    assert shop.sql(rates) == [(2, 0, 1, 9, "writes")]
    assert shop.questions() == [test]
    for command in (["report"], ["report", "--history", 2], ["recommend"]):
        assert "checked by rules and a person" in shop.cli(*command).stdout

    shop.cli("regrade")
    assert shop.outcomes() == outcomes
    shop.cli("db", "prune", "--older-than", 0)
    shop.run()
    assert shop.outcomes(sweep=2) == outcomes


def test_a_pruned_trial_is_still_settled_by_its_answer(shop):
    shared, odd, _ = shop.questions()
    shop.cli("db", "prune", "--older-than", 0)
    assert shop.cli("show", 1).output.count("not stored") == 1
    given = answer(open_database(), {shared["id"]: Answer(True), odd["id"]: Answer(False)}, steer)
    assert (shop.outcomes()["twin"], shop.outcomes()["odd"]) == (RIGHT, (odd["if_wrong"], "person"))
    take_back(open_database(), given.ids, steer)
    assert shop.questions() == [shared, odd]


def test_those_that_can_change_the_choice_come_first(shop):
    sizes = {"odd": 1, "logged": 2, "other": 3, "twin": 4}
    (shop.folder / "hours.yaml").unlink()
    shop.run("-n", 50, models=[Model(name, size=size * 10**9) for name, size in sizes.items()])
    order = [(len(each["trial_ids"]), each["can_change_choice"]) for each in shop.questions()]
    assert order == [(50, True), (100, False)]


def test_an_answer_settles_a_search_from_its_stored_trials(shop):
    models = [Model("twin", size=10**9), Model("logged", size=2 * 10**9)]
    with ScriptedServer(script, models=models) as server:
        found = shop.cli("find", "--server", server.url, "-s", shop.folder / "cancel.yaml", "--reliability", 0.7)
    trials = shop.sql("SELECT count(*) FROM results")
    assert ("Use logged" in found.output, "toolsoak review 2" in found.output) == (True, True)
    shop.answer({shop.questions()[0]["id"]: "right"})
    assert "Use twin" in shop.cli("recommend").output
    assert shop.sql("SELECT count(*) FROM results") == trials


def test_a_wrong_test_is_set_aside_in_later_sweeps_too(shop_on_both):
    shop = shop_on_both
    shop.answer({shop.questions()[-1]["id"]: "wrong"})
    shop.run()
    assert {*shop.outcomes("hours").values(), *shop.outcomes("hours", 2).values()} == {("set_aside", "person")}
    assert shop.sql("SELECT sum(scored) FROM reliability WHERE scenario = 'hours'") in ([(0,)], [("0",)])
    assert "test" not in [each["kind"] for each in shop.questions()]


def test_a_test_that_is_set_aside_is_not_run_until_that_is_undone(shop):
    given = overturn(open_database(), shop.trial_of("idle", "hours"), right=False, of_test=True)
    shop.run()
    tries = "SELECT scenario, max(attempts) FROM results WHERE sweep_id = 2 AND scenario IN ('cancel', 'hours')"
    assert shop.sql(f"{tries} GROUP BY scenario ORDER BY scenario") == [("cancel", 1), ("hours", 0)]
    assert "Set aside as wrong tests, and in no rate: hours." in " ".join(shop.cli("report").stdout.split())
    assert len(json.loads(shop.cli("report", "--format", "json").stdout)["models"]) == len(shop.outcomes())
    assert (
        "It was not run"
        in shop.cli("show", shop.sql("SELECT max(trial_id) FROM results WHERE attempts = 0")[0][0]).stdout
    )
    take_back(open_database(), given.ids, steer)
    assert set(shop.outcomes("hours", 2).values()) == {("scenario_error", "rules")}


def test_a_later_search_says_that_it_leaves_it_out(shop):
    overturn(open_database(), shop.trial_of("idle", "hours"), right=False, of_test=True)
    with ScriptedServer("No.", [Model("idle")]) as server:
        found = json.loads(shop.cli("find", "--server", server.url, "-s", shop.folder, "--format", "json").stdout)
    assert "Set aside as wrong tests, and in no rate: hours." in found["notes"]
    assert shop.outcomes("hours", 2) == {}


def test_a_sweep_of_nothing_else_ends_at_once(shop):
    overturn(open_database(), shop.trial_of("idle", "hours"), right=False, of_test=True)
    hours = [each for each in scenarios_of(open_database(), find_sweep(open_database(), 1)) if each.name == "hours"]
    assert sweep_of(open_database(), "idle", scenarios=hours).finished_at


def test_a_right_test_is_not_asked_about_again(shop):
    before = shop.outcomes("hours")
    shop.answer({shop.questions()[-1]["id"]: "right"})
    assert (shop.outcomes("hours"), len(shop.questions())) == (before, 2)


@pytest.mark.parametrize(("model", "right"), [("idle", True), ("logged", False), ("odd", True), ("odd", False)])
def test_any_verdict_can_be_overturned_and_restored(shop, model, right):
    before = shop.outcomes()
    given = overturn(open_database(), shop.trial_of(model), right=right)
    after = shop.outcomes()
    outcome, by = after[model]
    assert (outcome == "pass", outcome == "undecided", by) == (right, False, "person")
    assert after == before | {model: after[model]}
    take_back(open_database(), given.ids, steer)
    assert shop.outcomes() == before


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('{"ID": "right", "feedfacecafe": "right"}', "feedfacecafe"),
        ('{"ID": "right", "x\\u0000": "right"}', "x\\x00"),
        ('{"ID": "maybe"}', "maybe"),
        ('{"ID": true}', "true"),
        ('{"ID": "right", "ID": "wrong"}', "twice"),
        ('{"ID": "right"', "line 1"),
        ('["ID"]', "no answers"),
        ("", "not JSON"),
    ],
)
def test_a_bad_answers_file_changes_nothing_and_names_the_cause(shop, content, named):
    before = shop.questions()
    shop.file.write_text(content.replace("ID", before[0]["id"]))
    result = shop.cli("review", "--answers", shop.file)
    assert (result.exit_code, named in result.output, shop.questions()) == (2, True, before)


def test_an_answers_file_may_come_from_windows(shop):
    shop.file.write_text(f'{{\r\n"{shop.question_of("twin")}": "Right"\r\n}}', encoding="utf-16")
    shop.cli("review", "--answers", shop.file)
    assert shop.outcomes()["twin"] == RIGHT


def test_people_who_answer_at_once_lose_nothing(shop_on_both):
    shop, engine = shop_on_both, open_database()
    shared, odd, _ = (each["id"] for each in shop.questions())
    words = [{odd: Answer(True)}, *({shared: Answer(bool(n % 2))} for n in range(7))]
    with ThreadPoolExecutor(8) as pool:
        stored = [each.ids[0] for each in pool.map(lambda given: answer(engine, given, steer), words)]
    latest = max(zip(stored[1:], words[1:], strict=True))[1][shared]
    assert len(set(stored)) == 8
    assert (shop.outcomes()["odd"], shop.outcomes()["twin"][0] == "pass") == (RIGHT, latest.right)


def test_an_answer_that_comes_while_a_trial_is_being_recorded_reaches_it(shop, monkeypatch):
    key, record = shop.question_of("twin"), attempts.record

    def late(engine, claim, transcript, verdict, *rest):
        if verdict.questions:
            answer(engine, {key: Answer(True)}, steer)
        return record(engine, claim, transcript, verdict, *rest)

    monkeypatch.setattr(attempts, "record", late)
    shop.run("-n", 1, models=["twin"])
    assert shop.outcomes(sweep=2) == {"twin": RIGHT}


def test_a_person_outranks_a_judge_whose_answers_count_only_where_it_is_named(shop):
    engine, key = open_database(), shop.question_of("twin")
    answer(engine, {key: Answer(True, "big (q4)")}, steer, "big")
    assert shop.outcomes()["twin"] == OPEN
    with engine.begin() as connection:
        connection.exec_driver_sql("UPDATE sweeps SET judge = 'big'")
    answer(engine, {key: Answer(True, "big (q4)")}, steer, "big")
    assert shop.outcomes()["twin"] == ("pass", "judge")
    assert key in [each["id"] for each in shop.questions("--judged")]
    assert "big (q4) agrees with 0 of your 1 answer" in shop.answer({key: "wrong"}).output
    answer(engine, {key: Answer(True, "big (q4)")}, steer, "big")
    assert shop.outcomes()["twin"][1] == "person"


def test_random_passes_are_drawn_once_and_bound_the_graders_misses(shop_on_both):
    shop = shop_on_both
    shop.run("-n", 30, models=["logged"])
    (question,) = shop.questions("--passes", 20)
    assert (len(question["trial_ids"]), shop.questions("--passes", 5)) == (20, [question])
    assert "Nobody has checked the 20 random passes" in " ".join(shop.cli("review").output.split())
    shop.answer({question["id"]: "right"})
    (checked,) = json.loads(shop.cli("review", "--format", "json").stdout)["checked_passes"]
    assert (checked["confirmed"], checked["low"]) == (20, pytest.approx(0.05 ** (1 / 20)))
    assert "confirmed 20 of 20" in " ".join(shop.cli("recommend").output.split())


def test_one_key_answers_skips_or_undoes_in_a_terminal(shop):
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen([sys.executable, "-m", "toolsoak", "review"], stdin=theirs, stdout=theirs) as review:
        for presses, key in enumerate("wurtsq", 1):
            while shown.count(b"Quit") < presses or termios.tcgetattr(theirs)[3] & termios.ICANON:
                shown += os.read(ours, 65536) if select.select([ours], [], [], 0.01)[0] else b""
                assert review.poll() is None
            os.write(ours, key.encode())
    for end in (ours, theirs):
        os.close(end)
    assert (review.returncode, shop.outcomes()["twin"], shop.outcomes()["odd"]) == (0, RIGHT, OPEN)
    assert b"Question 3 of 3" in shown
    assert HOSTILE.encode() not in shown


@pytest.mark.parametrize(
    ("reference", "actual", "left", "right"),
    [
        ('pay(to="Ann", sum=10.5)', 'pay(to="ann", sum=105)', ["10.5"], ["105"]),
        ("set(to=5)", "set(to=-5)", ["5"], ["-5"]),
        ('on(kind=["light"])', 'on(kind="light")', ["[", "]"], []),
        ("", "anything", [], []),
    ],
)
def test_only_the_difference_is_marked(reference, actual, left, right):
    sides = mark_difference(reference, actual)
    assert [[text for text, differs in side if differs] for side in sides] == [left, right]
    assert ["".join(text for text, _ in side) for side in sides] == [reference, actual]
