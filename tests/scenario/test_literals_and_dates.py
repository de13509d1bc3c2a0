from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.plays import calls, transcript_of
from toolsoak.checks.grade import grade
from toolsoak.matching.scalars import escape_placeholders
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.values import bind, draw
from toolsoak.transcript import Transcript

NOW = datetime(2024, 2, 28, 23, 30).astimezone()
CASE = "name: a\nprompt: b\nexpect: {}\nvalues:\n  v: %s"


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("Oslo", "Oslo"),
        ("5", 5),
        ("1.10", "1.10"),
        ("false", False),
        ("{constant: {a: 1}}", {"a": 1}),
        ("{date: today}", "2024-02-28"),
        ("{date: Tomorrow}", "2024-02-29"),
        ("{date: +2}", "2024-03-01"),
        ("{date: today + 1 week - 1d}", "2024-03-05"),
        ("{date: now + 45 minutes}", "2024-02-29T00:15"),
        ("{date: tomorrow + 9h}", "2024-02-29T09:00"),
        ("{date: 2026-01-01 - 1 day, format: '%A %d %B'}", "Wednesday 31 December"),
    ],
)
def test_constants_and_dates(load, written, value):
    stored = Scenario.from_json(load(CASE % written).to_json())
    assert draw(stored, 1, NOW) == {"v": value}


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("{date: next friday}", "is not a date"),
        ("{date: today + 1m}", "is not a date"),
        ("{date: 2026-02-30}", "is not a date"),
        ("{date: today + 999999 weeks}", "is not a date"),
        ("{date: today, format: YYYY-MM-DD}", "strftime"),
        ("{integer: [1, 2], format: '%d'}", "format is for a date"),
    ],
)
def test_a_bad_date_is_refused_at_its_line(refusal, written, said):
    message = refusal(CASE % written)
    assert message.startswith("case.yaml:5: ")
    assert said in message


def test_a_trial_is_graded_by_the_day_on_which_it_ran():
    scenario = Scenario(
        name="a",
        prompt="Remind me tomorrow.",
        values={"due": {"date": "tomorrow"}},
        tools=[{"name": "remind", "parameters": {"properties": {"day": {"type": "string"}}}}],
        expect={"calls": [{"tool": "remind", "arguments": {"day": "{{due}}"}}]},
    )
    for day, outcome in (("2024-02-29", "pass"), (draw(scenario, 1)["due"], "bad_arguments")):
        values = draw(scenario, 1, NOW)
        transcript = transcript_of(bind(scenario, values), calls("remind", day=day), "There you are.")
        transcript.values = values
        assert grade(scenario, Transcript.from_json(transcript.to_json())).outcome == outcome


def test_another_programs_placeholder_loads_beside_values(load, refusal, cli, tmp_path):
    text = CASE % "Oslo" + '\nsystem: "{{CURRENT_DATE}} in {{v}}, not {{!v}}"'
    assert bind(load(text), {"v": "Oslo"}).system == "{{CURRENT_DATE}} in Oslo, not {{v}}"
    assert "case.yaml:6: {{CURRENT_DATE}} is sent as it stands" in cli("check", tmp_path).output
    assert "write {{!day}}" in refusal(text.replace("CURRENT_DATE", "day"))
    assert "no value is called 'V'" in refusal(text.replace("{}", '{answer: {not: "{{V}}"}}'))


@given(st.lists(st.sampled_from(["{{", "{", "}}", "}", "!", " ", "v", "w", ".", "\\"])).map("".join), st.booleans())
def test_escaped_text_arrives_as_it_was(text, with_values):
    values = {"v": "Oslo"} if with_values else {}
    scenario = Scenario(name="a", prompt="b", expect={}, values=values, system=escape_placeholders(text))
    assert bind(scenario, values).system == text
