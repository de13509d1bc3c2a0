"""A fault of toolsoak's own costs one verdict, and neither the transcript nor the sweep."""

import json

import pytest

import toolsoak
from tests.plays import calls, transcript_of
from tests.scripted_server import ScriptedServer
from tests.sweeps import column, passed_transcript, passing, rows, scenario, sweep_of
from toolsoak.agent.conversation import Conversation
from toolsoak.checks import grade
from toolsoak.runner.steering import steer
from toolsoak.store import tables
from toolsoak.store.database import open_database
from toolsoak.store.queue import DEFAULT_TIMES, Claimant, claim
from toolsoak.store.record import save_transcript
from toolsoak.store.requeue import requeue
from toolsoak.store.transcript_documents import uncompressed
from toolsoak.transcript import Transcript


def broken(*_):
    raise KeyError("oops")


@pytest.fixture
def swept(database_url, cli):
    """Runs two trials, and gives a function that tells their outcomes."""
    engine = open_database()
    with ScriptedServer(passing) as server:

        def outcomes(*command):
            cli(*command)
            return column(engine, "SELECT outcome FROM results ORDER BY trial_id")

        sweep_of(engine, n=2, server=server.url)
        yield outcomes


def test_a_failing_check_is_mended_by_regrade(swept, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(grade, "CHECKS", [broken])
        assert swept("resume") == swept("regrade") == ["grader_error"] * 2
    assert "KeyError('oops')" in toolsoak.read_trials()[0].reason
    assert swept("regrade") == ["pass"] * 2


def test_a_failing_loop_keeps_what_was_said_and_can_be_run_again(swept, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Conversation, "answer_calls", broken)
        assert swept("resume") == ["grader_error"] * 2
    assert toolsoak.read_transcript(1).turns[0].reply.calls[0].name == "ping"
    assert swept("resume", "--retry-errors") == ["pass"] * 2


def test_the_transcript_is_stored_before_it_is_graded(swept, monkeypatch):
    stored = []
    count = "SELECT count(*) FROM transcripts"
    monkeypatch.setattr(grade, "CHECKS", [lambda trial: stored.extend(column(open_database(), count)) or []])
    swept("resume")
    assert stored == [1, 2]


def test_a_transcript_with_an_unknown_key_keeps_its_verdict(swept, cli):
    swept("resume")
    engine = open_database()
    changed = uncompressed(column(engine, "SELECT document FROM transcripts")[0]).replace("messages", "steps")
    rows(engine, tables.transcripts.update().values(document=changed))
    rows(engine, "UPDATE trials SET outcome = 'no_call'")
    assert swept("regrade") == ["no_call"] * 2
    assert "cannot be read: steps" in " ".join(cli("show", 1).output.split())


def test_a_stale_attempt_cannot_replace_the_transcript(database_url):
    engine = open_database()
    sweep = sweep_of(engine)
    stale = claim(engine, Claimant("a"), ["model"], DEFAULT_TIMES)
    requeue(engine, sweep.id, steer, take_over=True)
    fresh = claim(engine, Claimant("b"), ["model"], DEFAULT_TIMES)
    assert save_transcript(engine, fresh, passed_transcript())
    assert not save_transcript(engine, stale, passed_transcript().model_copy(update={"seed": 99}))
    documents = column(engine, "SELECT document FROM transcripts")
    assert [json.loads(uncompressed(text))["seed"] for text in documents] == [1]


@pytest.mark.parametrize("kept", [0, 1, 2])
def test_a_transcript_that_stops_short_never_passes(kept):
    whole = transcript_of(scenario(), calls("ping"), "It said pong.")
    assert grade.grade(scenario(), whole).outcome == "pass"
    assert (
        grade.grade(scenario(), whole.model_copy(update={"messages": whole.messages[:kept]})).outcome == "grader_error"
    )


def test_a_transcript_survives_storing_and_dumping_and_a_later_format_is_refused():
    whole = transcript_of(scenario(), calls("ping"), "It said pong.")
    assert Transcript.from_json(whole.to_json()) == Transcript.model_validate(whole.model_dump()) == whole
    with pytest.raises(ValueError, match="Upgrade toolsoak"):
        Transcript.from_json(whole.to_json().replace('"version":3', '"version":4'))


def test_the_claim_of_older_code_is_refused_and_spends_no_attempt(database_url):
    engine = open_database()
    sweep_of(engine)
    with pytest.raises(Exception, match="older than the database"):
        rows(engine, "INSERT INTO attempts (trial_id, attempt, worker, started_at) VALUES (1, 1, 'old', '2026-01-01')")
    assert rows(engine, "SELECT * FROM attempts") == []
