import random
from xml.etree import ElementTree

import pytest
import sqlalchemy as sa

from toolsoak.gate.decide import gate
from toolsoak.nightly.roles import record_roles
from toolsoak.store.sweeps import close_finished, find_sweep

GOOD, WORSE = "x" + "." * 19, "xxxx" + "." * 16
OTHER = {"identity": {"model_digest": "b" * 64, "server_version": "0.25.0"}}


def night(**trials):
    return {(model, f"s{number}"): each for model, each in trials.items() for number in range(10)}


def failures(result):
    return [(check["kind"], check["model"], check["scenario"]) for check in result["checks"] if check["failed"]]


def test_a_floor(results, read):
    results.add({("m", "s"): "." * 9 + "x", ("m", "t"): "." * 8 + "xx"})
    assert failures(read("gate", "--floor", 0.9, status=1)) == [("floor", "m", "t")]
    assert read("gate", "--floor", "80%")["passed"]


@pytest.mark.parametrize("trials", ["...ii", "...ee", "...qq", "uuuuu"])
def test_too_little_scored(results, read, trials):
    results.add({("m", "s"): "....i", ("m", "t"): trials})
    assert failures(read("gate", status=1)) == [("scored", "m", "t")]
    assert read("gate", "--min-scored", 0, status=int("." not in trials))["passed"] is ("." in trials)


def test_what_decide_saved_is_not_missing(results, read):
    results.add({("m", "s"): "." * 35 + "-" * 65}, decide=0.9)
    assert read("gate")["passed"]


def test_a_drop_that_no_single_cell_shows(results_on_both, read, words):
    results_on_both.add(night(a=GOOD, b=GOOD))
    changed = {"settings": {"temperature": 1.0}}
    results_on_both.add(night(a=WORSE, b=GOOD), identity={"a": OTHER["identity"]}, prompt="Edited.", columns=changed)
    result = read("gate", "--baseline", 1, status=1)
    assert failures(result) == [("baseline", "a", None)]
    (check,) = (check for check in result["checks"] if check["failed"])
    assert {change["what"] for change in check["changes"]} == {"digest", "server", "scenario", "settings"}
    assert 0.05 < check["smallest_drop"] < 0.15
    table = words("gate", "--baseline", 1, status=1)
    assert "FAILED a across scenarios 160/200 passed against 190/200" in table
    assert "digest aaaaaaaaaaaa → bbbbbbbbbbbb" in table
    assert "temperature=0.7 → temperature=1" in table
    assert read("gate", 1, "--baseline", 2)["passed"]  # getting better is no failure


def test_one_cell_that_collapses(results, read):
    results.add(night(m=WORSE))
    results.add(night(m=GOOD) | {("m", "s3"): "x" * 20})
    assert failures(read("gate", status=1)) == [("history", "m", "s3")]


def test_history_is_the_recent_sweeps_of_the_same_name(results_on_both, read):
    add = results_on_both.add
    add({("m", "s"): "x" * 20}, name="nightly")
    assert "Not tested for a drop" in read("gate", status=1)["notes"][0]
    add({("m", "s"): GOOD}, name="nightly")
    add({("m", "s"): "x" * 20}, name="experiment")
    add({("m", "s"): "e" * 20}, name="nightly")
    add({("m:latest", "s"): GOOD}, name="nightly")
    add({("m", "s"): "x." * 10}, name="nightly")
    add({("m", "s"): "x" * 20}, name="nightly")
    result = read("gate", 6, "--history", 2, status=1)
    assert result["history_sweep_ids"] == [2, 5]
    assert result["checks"][-1]["difference"]["a_scored"] == 40


def test_unjudged_nights_are_not_read_again_for_every_later_one(results):
    for trials in [GOOD] * 9 + ["x" * 20] + [GOOD] * 3:
        last = results.add({("m", "s"): trials}, name="nightly")
    close_finished(results.engine)
    statements = []
    sa.event.listen(results.engine, "before_cursor_execute", lambda *event: statements.append(event[2]))
    assert gate(results.engine, last).history_sweep_ids == [5, 6, 7, 8, 9, 11, 12]
    reads = [each for each in statements if "trials.seed" in each]
    assert 13 <= len(reads) <= 2 * 13
    assert not any("trials.output_tokens" in each for each in reads)


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_postgres_does_not_compile_the_reading_of_cells(results_on_both):
    sweep, jit = results_on_both.add({("m", "s"): GOOD}), set()

    @sa.event.listens_for(results_on_both.engine, "before_cursor_execute")
    def note(_connection, cursor, statement, *_):
        if "counting" in statement:
            jit.update(cursor.connection.execute("SHOW jit").fetchone())

    gate(results_on_both.engine, sweep)
    assert jit == {"off"}


@pytest.mark.parametrize(
    ("what", "unlike"),
    [
        ("settings", {"columns": {"settings": {"temperature": 1.0}}}),
        ("scenario", {"prompt": "Edited."}),
        ("server", {"identity": {"m": {"server_version": "0.25.0"}}}),
    ],
)
def test_a_change_in_one_night_of_the_history_is_named(results, read, what, unlike):
    for options in ({}, unlike, {}, {}):
        results.add({("m", "s"): GOOD}, name="nightly", **options)
    assert [change["what"] for change in read("gate")["checks"][-1]["changes"]] == [what]


def test_nights_with_one_seed_are_not_counted_twice(results, read):
    for _ in range(4):
        results.add({("m", "s"): GOOD}, seed=5)
    difference = read("gate")["checks"][-1]["difference"]
    assert (difference["a_scored"], difference["test"]) == (20, "mcnemar")


def test_a_weaker_host_is_held_to_its_own_past(results, read):
    for _ in range(3):
        results.add({("m", "s"): ["."] * 60 + [("x", OTHER)] * 20})
    assert read("gate")["passed"]


def test_too_few_trials_to_show_any_drop(results, words):
    results.add({("m", "s"): ".."})
    results.add({("m", "s"): "xx"})
    assert "m in s 2/2 0/2 -100 0.17 none" in words("gate")


def test_stopped_cells(results, read):
    results.add({("m", "s"): "." * 35 + "-"}, decide=0.9)
    results.add({("m", "s"): "xxx-"}, decide=0.9)
    assert read("gate", status=1)["checks"][-1]["difference"]["test"] == "anytime"
    results.add({("m", "s"): GOOD})
    results.add({("m", "s"): GOOD})
    assert read("gate")["checks"][-1]["difference"]["test"] == "fisher"


def test_junit_keeps_text_as_text(results, cli, tmp_path):
    model, reason = '<m> & "é"', "It said ]]></failure><a b='\x1b[2J'>"
    results.add({(model, "s"): [("x", {"reason": reason})], (model, "t"): "."})
    result = cli("gate", "--floor", 0.5, "--format", "junit", "--junit", tmp_path / "gate.xml")
    assert (result.exit_code, result.stdout) == (1, (tmp_path / "gate.xml").read_text())
    root = ElementTree.parse(tmp_path / "gate.xml").getroot()
    assert (root.get("tests"), root.get("failures"), len(root.findall(".//testcase"))) == ("4", "1", 4)
    (case,) = root.findall(".//testcase[failure]")
    assert (case.get("classname"), case.get("name")) == (model, "s: floor")
    assert case[0].text.endswith("It said ]]></failure><a b='\\x1b[2J'>")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("--baseline", 2), "its own baseline"), (("--baseline", 1), "in common"), (("--floor", 90), "between 0 and 1")],
)
def test_bad_input(results, words, arguments, message):
    results.add({("m", "s"): "."})
    results.add({("m", "t"): "."})
    assert message in words("gate", *arguments, status=2)


def nights_of(results, rates, rng):
    """Whether each night passed, as a worker and the gate would find."""
    for rate in rates:
        cells = {("m", f"s{n}"): ["." if rng.random() < rate else "x" for _ in range(10)] for n in range(3)}
        sweep = results.add(cells, name="nightly")
        close_finished(results.engine)
        record_roles(results.engine)
        yield gate(results.engine, find_sweep(results.engine, sweep.id)).passed


def test_a_slide_is_held_to_the_accepted_level_until_it_is_accepted(results, cli):
    rng = random.Random(1)
    passed = list(nights_of(results, [0.95 - 0.03 * night for night in range(21)], rng))
    assert all(passed[:3]) and not any(passed[-5:])
    assert cli("gate", "--accept-drop").exit_code == 0
    assert all(nights_of(results, [0.4] * 2, rng))


def test_the_accepted_level_follows_a_rise(results, read):
    for wrong in [20] * 7 + [1] * 7 + list(range(2, 19)):
        results.add({("m", "s"): "x" * wrong + "." * (40 - wrong)}, name="nightly")
    close_finished(results.engine)
    record_roles(results.engine)
    result = read("gate", status=1)
    assert (result["accepted_sweep_ids"], ("accepted", "m", "s") in failures(result)) == (list(range(8, 15)), True)


def test_a_model_that_joins_later_has_an_accepted_level_of_its_own(results, read):
    for wrong in range(-8, 17):
        late = {("late", "s"): "x" * wrong + "." * (40 - wrong)} if wrong >= 0 else {}
        results.add({("m", "s"): "." * 40} | late, name="nightly")
    result = read("gate", status=1)
    assert ("accepted", "late", "s") in failures(result)
    assert result["accepted_sweep_ids"] == [*range(1, 8), *range(9, 16)]
