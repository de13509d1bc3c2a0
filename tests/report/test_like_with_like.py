"""A rate may move because the measuring changed. No report hides that."""

import pytest

from toolsoak.report.changes import edits_between

GOOD, BAD = "." * 20, "x" * 12 + "." * 8
OLD = {"grader_version": 0}


def test_a_stricter_grader_is_named_with_the_way_to_regrade(results, read, words):
    results.add({("m", "s"): GOOD}, columns=OLD)
    results.add({("m", "s"): BAD})
    failed = read("gate", status=1)["checks"][-1]
    assert "but the grader changed, which may be the cause" in failed["message"]
    assert [(change["what"], change["before"]) for change in failed["changes"]] == [("grader", "version 0")]
    assert "But the grader changed" in read("compare", 1, 2)["summary"]
    for command, status in (("gate", 1), ("compare 1 2", 0), ("report --history 2", 0)):
        printed = words(*command.split(), status=status)
        assert "grader version 0 →" in printed
        assert "`toolsoak regrade 1` grades sweep 1 again" in printed


def test_the_gate_holds_a_cell_to_its_own_graders_nights_where_it_has_any(results_on_both, read):
    for _ in range(3):
        results_on_both.add({("m", "s"): GOOD}, columns=OLD)
    results_on_both.add({("m", "s"): BAD})
    results_on_both.add({("m", "s"): BAD})
    result = read("gate")
    assert (result["checks"][-1]["difference"]["a_scored"], result["checks"][-1]["changes"]) == (20, [])
    assert "toolsoak regrade --all" in result["notes"][0]


def test_a_sweep_of_two_graders_says_so(results, read):
    results.add({("m", "s"): [(".", OLD), "."]})
    assert len(read("report")["cells"][0]["grader_versions"]) == 2
    for command in ("report", "recommend", "gate"):
        assert any("graded by versions 0 and" in note for note in read(command)["notes"])
    results.add({("m", "s"): ".."})
    assert not any("grader" in note for note in read("report")["notes"])


def test_an_edit_is_said_in_words_and_once(results, words):
    results.add({("m", name): GOOD for name in "stuv"})
    results.add({("m", name): GOOD for name in "stuv"}, prompt="Go on.")
    for command in ("gate", "compare 1 2", "report --history 2"):
        assert words(*command.split()).count("prompt changed (s, t and 2 more)") == 1


PING = {"name": "ping", "description": "Ping."}


@pytest.mark.parametrize(
    ("before", "after", "edits"),
    [
        ({"system": "a", "tags": ["x"]}, {"system": "b"}, ["system prompt changed"]),
        ({}, {"system": "b"}, ["system prompt added"]),
        ({"tools": [PING]}, {"tools": [PING | {"description": "Pong."}]}, ["description of ping changed"]),
        ({"tools": [PING]}, {"tools": [{"name": "trace"}]}, ["tool ping removed", "tool trace added"]),
        ({"tools": [PING, {"name": "a"}]}, {"tools": [{"name": "a"}, PING]}, ["order of the tools changed"]),
        ({"expect": {"calls": [1]}}, {"expect": {"calls": [1], "answer": "7"}}, ["expected answer changed"]),
        ({"options": {"top_k": 20}}, {"options": {"top_k": 0}}, ["option top_k changed"]),
        ({"some_new_key": 1}, {}, ["some_new_key removed"]),
    ],
)
def test_edits(before, after, edits):
    assert edits_between(before, after) == edits


def test_two_definitions_of_a_variant_are_never_pooled_and_their_difference_is_named(results_on_both, read, words):
    def night(system, trials):
        results_on_both.add({("m", "s", "v2"): trials}, variants=[{"name": "v2", "system": system}])

    night("Be brief.", GOOD)
    night("Be exact.", GOOD)
    night("Be kind.", BAD)
    assert read("gate", status=1)["checks"][-1]["difference"]["a_scored"] == 20
    for command, status in (("gate", 1), ("compare 1 3", 0), ("report --history 3 --variant v2", 0)):
        assert "system prompt changed (variant v2)" in words(*command.split(), status=status)
    night("Be brief.", GOOD)
    result = read("gate")
    assert (result["checks"][-1]["difference"]["a_passed"], result["checks"][-1]["changes"]) == (20, [])
    assert "another definition in sweep 2, 3" in result["notes"][0]
    assert sorted(row["scored"] for row in read("sql", "SELECT scored FROM daily_reliability")) == [20, 20, 40]
