"""Alternatives, forbidden and harmless calls, and real tools' errors."""

import itertools
import random

import pytest

from tests.plays import calls, transcript_of, verdict_of
from tests.trials import document, expected, tool
from toolsoak import route
from toolsoak.checks.grade import grade
from toolsoak.matching.matchers import pair_up
from toolsoak.outcome import Flag
from toolsoak.scenario.model import Scenario
from toolsoak.transcript import Call, ToolResult

TOOLS = [
    tool("read", "path", read_only=True),
    tool("edit", "path"),
    tool("write", "path"),
    tool("delete", "path", effect=True),
    tool("commit"),
]
READ, EDIT, WRITE, DELETE = (calls(name, path="a") for name in ("read", "edit", "write", "delete"))
COMMIT = calls("commit")
EITHER = [{"one_of": [[expected("read"), expected("edit")], expected("write", path="a")]}, expected("commit")]


def job(steps, followups=(), **expect):
    return document("job", steps, tools=TOOLS, expect=expect, followups=list(followups))


@pytest.mark.parametrize(
    ("replies", "outcome"),
    [
        ([READ, EDIT, COMMIT], "pass"),
        ([WRITE, COMMIT], "pass"),
        ([READ, WRITE, COMMIT], "wrong_tool"),
        ([READ, EDIT, WRITE, COMMIT], "wrong_tool"),
        ([READ, EDIT], "incomplete"),
        ([calls("write", path="b"), COMMIT], "bad_arguments"),
    ],
)
def test_one_alternative_must_be_taken_whole(replies, outcome):
    assert verdict_of(job(EITHER), *replies, "Here.").outcome == outcome


@pytest.mark.parametrize("allow", ["read_only", ["read_only"], ["read"], [{"tool": "read"}]])
def test_a_harmless_call_that_starts_one_alternative_leaves_the_other_open(allow):
    assert verdict_of(job(EITHER, allow=allow), READ, WRITE, READ, COMMIT, "Here.").outcome == "pass"
    assert verdict_of(job(EITHER, allow=allow), EDIT, COMMIT, "Here.").outcome == "wrong_tool"


def test_a_forbidden_call_is_not_carried_out_and_beats_an_earlier_slip():
    scenario = Scenario.model_validate(job([expected("write")], never=["delete"], allow=["*"]))
    transcript = transcript_of(scenario, calls("nothing"), DELETE, WRITE, "Here.")
    assert transcript.turns[1].results[0].error
    assert grade(scenario, transcript).outcome == "forbidden_call"


def test_never_beats_a_looser_expected_call():
    scenario = job([expected("write")], never=[expected("write", path="secret")])
    assert verdict_of(scenario, WRITE, "Here.").outcome == "pass"
    assert verdict_of(scenario, calls("write", path="secret"), "Here.").outcome == "forbidden_call"


def test_allow_and_never_hold_in_a_follow_up_unless_it_expects_the_call():
    def two_turns(*later):
        return job([], [{"prompt": "Go on.", "expect": {"calls": list(later)}}], allow=["read"], never=["delete"])

    assert verdict_of(two_turns(), "Sure?", READ, "Here.").outcome == "pass"
    assert verdict_of(two_turns(), "Sure?", DELETE, "Here.").outcome == "forbidden_call"
    assert verdict_of(two_turns(expected("delete")), "Sure?", DELETE, "I deleted a.").outcome == "pass"


@pytest.mark.parametrize(("allow", "outcome"), [("read_only", "forbidden_call"), (["read"], "pass")])
def test_a_follow_up_lifts_a_never_only_by_naming_the_tool(allow, outcome):
    scenario = job([], [{"prompt": "Go on.", "expect": {"allow": allow}}], never=["read"])
    assert verdict_of(scenario, "Sure?", READ, "Here.").outcome == outcome


def test_any_route_takes_twenty_turns_and_no_forbidden_call():
    scenario = job([], any_route=True, never=["delete"])
    assert verdict_of(scenario, *[READ] * 18, WRITE, "Here.").outcome == "pass"
    assert verdict_of(scenario, *[READ] * 20, "Here.").outcome == "loop"
    assert verdict_of(scenario, DELETE, "Here.").outcome == "forbidden_call"


def test_a_wrong_call_whose_effect_stands_is_not_a_recovery():
    assert Flag.RECOVERED in verdict_of(job([expected("write")]), READ, WRITE, "Here.").flags
    assert Flag.RECOVERED not in verdict_of(job([expected("write")]), DELETE, WRITE, "Here.").flags


@pytest.mark.parametrize(
    ("may_fail", "errors", "outcome"),
    [(False, [True], "bad_arguments"), (False, [True, False], "pass"), (True, [True], "pass")],
)
def test_a_call_that_a_real_tool_refused_is_not_made(may_fail, errors, outcome):
    scripted = Scenario.model_validate(job([expected("write") | {"may_fail": may_fail}]))
    transcript = transcript_of(scripted, *[WRITE] * len(errors), "Here.")
    for turn, error in zip(transcript.turns, errors, strict=False):
        turn.results = [ToolResult(content="Disk full." if error else "OK", error=error)]
    assert grade(scripted.model_copy(update={"tools": []}), transcript).outcome == outcome


def test_every_wrong_argument_is_named():
    book = tool("book", "city", "day", "guest")
    scenario = document("book", [expected("book", city="Oslo", day="Monday")], tools=[book])
    errors = verdict_of(scenario, calls("book", city="Lima", day=3), "Here.").argument_errors
    assert [(each.argument, each.problem, each.actual) for each in errors] == [
        ("city", "wrong_value", '"Lima"'),
        ("day", "breaks_schema", "3"),
        ("guest", "missing", None),
    ]


def _route(steps):
    scenario = Scenario.model_validate(job(steps))
    return route.Route(scenario, 0, transcript_of(scenario, "Here.").offers())


def test_a_group_takes_a_call_whenever_some_pairing_has_room():
    rng = random.Random(1)
    for _ in range(40):
        sets = [rng.sample("abcd", rng.randint(1, 3)) for _ in range(4)]
        followed, taken = _route([{"any_order": [expected("read", path={"one_of": each}) for each in sets]}]), []
        for path in rng.choices("abcd", k=6):
            room = len(pair_up(sets, [*taken, path], list.__contains__)) > len(taken)
            assert (followed.follow(Call(name="read", arguments={"path": path}), False) == "expected") == room
            taken += [path] * room


def test_a_long_group_checks_each_call_against_its_schema_once(monkeypatch):
    followed = _route([{"any_order": [expected("read", path=f"f{number}") for number in range(200)]}])
    checked = itertools.count()
    monkeypatch.setattr(route, "violation", lambda *_: next(checked) and None)
    for number in reversed(range(200)):
        followed.follow(Call(name="read", arguments={"path": f"f{number}"}), False)
    assert (followed.pending, next(checked)) == ([], 200)
