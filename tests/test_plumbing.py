"""Texts and lengths of time are read one way, and slow steps shown one way, wherever they come up."""

import time

import pytest

from toolsoak.cli import terminal
from toolsoak.progress import tracked
from toolsoak.quantities import parse_duration
from toolsoak.scenario.catalog import find_scenarios


@pytest.mark.parametrize(
    ("text", "hours"), [("26h", 26), ("26hours", 26), ("1w", 168), ("1d4h", 28), ("1.5D", 36), (" 90 min ", 1.5)]
)
def test_a_length_of_time(text, hours):
    assert parse_duration(text).total_seconds() == hours * 3600


@pytest.mark.parametrize("text", ["", "26", "1:30", "-1h", "0s", "soon", "nan", "inf", "1.2.3h", "9" * 20 + "w"])
def test_what_is_no_length_of_time(text):
    assert parse_duration(text) is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_scenario_and_its_prompt_load_in_the_same_encodings(tmp_path, encoding):
    (tmp_path / "a.yaml").write_text("name: a\nsystem: {file: system.md}\nprompt: Hi\nexpect: {calls: []}\n", encoding)
    (tmp_path / "system.md").write_text("Grüß dich.\nBe brief.", encoding, newline="\r\n")
    assert find_scenarios([str(tmp_path)])[0].system == "Grüß dich.\nBe brief."


def test_a_slow_step_shows_its_progress_and_a_quick_one_does_not(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 3_600)
    with terminal.showing_progress():
        assert list(tracked("abc", "Reading")) == ["a", "b", "c"]
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    shown = ""
    with terminal.showing_progress():
        for item in tracked("abc", "Reading"):
            while item == "b" and "Reading: 1 of 3\n" not in shown:
                time.sleep(0.05)
                shown += capsys.readouterr().err
    assert shown == "Reading: 1 of 3\n"
