import math
from dataclasses import replace

import pytest

from tests.sweeps import column, finish, passed_transcript, rows, sweep_of
from toolsoak.errors import NotFoundError
from toolsoak.outcome import GRADER_VERSION, Outcome, Verdict
from toolsoak.runner.steering import steer
from toolsoak.store import tables
from toolsoak.store.clock import now
from toolsoak.store.database import open_database
from toolsoak.store.queue import Claimant, QueueTimes, claim
from toolsoak.store.record import record, save_transcript
from toolsoak.store.requeue import requeue
from toolsoak.store.sweeps import Progress, progress
from toolsoak.store.transcripts import load_trial
from toolsoak.sweep.regrade import regrade
from toolsoak.transcript import Call, Identity

HOSTILE = "a\0b\ud800c\udfff\x1b[31m\u2028%s'\\u0000🙂"


@pytest.fixture
def engine(database_url):
    return open_database()


def take(engine):
    return claim(engine, Claimant("box"), ["model"], QueueTimes())


def test_a_result_carries_its_measures_and_steps(engine):
    sweep_of(engine)
    finish(engine, take(engine))
    measures = "calls, seconds, prompt_tokens, output_tokens, context_used"
    assert rows(engine, f"SELECT {measures} FROM trials") == [(1, 2.0, 220, 11, 120)]
    assert rows(engine, "SELECT step, tool, tool_error, prompt_tokens FROM steps") == [(1, "ping", False, 100)]
    assert load_trial(engine, 1).transcript == passed_transcript()


@pytest.mark.parametrize("number", [10**30, 2**63, -(2**70)])
def test_nothing_that_a_model_or_server_emits_loses_a_trial(engine, number):
    sweep_of(engine)
    transcript = passed_transcript()
    transcript.identity = Identity(backend="ollama", served_model=HOSTILE, model_digest=HOSTILE, parameters=number)
    reply = transcript.turns[0].reply
    reply.text = reply.raw = reply.thinking = HOSTILE
    reply.calls = [Call(name=HOSTILE * 1000, arguments={HOSTILE: [HOSTILE, math.inf, number], "nan": math.nan})]
    reply.prompt_tokens = reply.output_tokens = number
    claimed = take(engine)
    assert save_transcript(engine, claimed, transcript)
    assert record(engine, claimed, transcript, Verdict(Outcome.UNKNOWN_TOOL, HOSTILE), steer)
    stored = load_trial(engine, 1).transcript
    assert math.isnan(stored.turns[0].reply.calls[0].arguments.pop("nan"))
    del reply.calls[0].arguments["nan"]
    assert stored == transcript
    assert rows(engine, "SELECT outcome, prompt_tokens FROM results") == [("unknown_tool", 120)]


@pytest.mark.parametrize("trial_id", [0, 2, 2**63, -(2**70)])
def test_an_unknown_trial_is_not_found(engine, trial_id):
    sweep_of(engine)
    with pytest.raises(NotFoundError):
        load_trial(engine, trial_id)


def test_regrade_says_what_changed_and_stores_it(engine):
    sweep_of(engine, n=3)
    for outcome in (Outcome.PASS, Outcome.LOOP, Outcome.LOOP):
        finish(engine, take(engine), outcome)
    rows(engine, "UPDATE trials SET grader_version = 0")
    rows(engine, "DELETE FROM transcripts WHERE trial_id = 3")
    foreseen = regrade(engine, dry_run=True)
    assert column(engine, "SELECT DISTINCT grader_version FROM results") == [0]
    assert not foreseen.stored
    assert regrade(engine) == replace(foreseen, stored=True)
    assert (foreseen.graded, foreseen.without_transcript) == (2, 1)
    assert [(change.trial_id, change.before, change.after) for change in foreseen.changes] == [(2, "loop", "pass")]
    assert rows(engine, "SELECT outcome, passed, grader_version FROM results ORDER BY trial_id") == [
        ("pass", True, GRADER_VERSION),
        ("pass", True, GRADER_VERSION),
        ("loop", False, 0),
    ]


def test_regrade_withdraws_a_decision_that_no_longer_holds(engine):
    sweep = sweep_of(engine, n=10, decide=0.9)
    while claimed := take(engine):
        finish(engine, claimed, Outcome.LOOP)
    assert column(engine, "SELECT decision FROM cells") == ["below"]
    saved = progress(engine, sweep.id).unneeded
    regrade(engine, sweep.id)
    assert rows(engine, "SELECT decision, decided_at_repetition FROM cells") == [(None, None)]
    requeue(engine, sweep.id, steer)
    assert progress(engine, sweep.id) == Progress(finished=10 - saved, queued=saved)


def test_prune_deletes_old_transcripts_and_keeps_their_results(engine, cli):
    sweep_of(engine, n=3)
    for outcome in (Outcome.PASS, Outcome.LOOP, Outcome.PASS):
        finish(engine, take(engine), outcome)
    rows(engine, tables.trials.update().where(tables.trials.c.id < 3).values(finished_at=now(-31 * 86_400.0)))
    assert cli("db", "prune", "--older-than", 30, "--dry-run").stdout == "Would delete 2 transcripts.\n"
    assert cli("db", "prune", "--older-than", 30, "--keep-failures").stdout == "Deleted 1 transcript.\n"
    assert column(engine, "SELECT trial_id FROM transcripts ORDER BY 1") == [2, 3]
    cli("db", "prune", "--older-than", 30)
    assert [load_trial(engine, trial_id).transcript is None for trial_id in (1, 2, 3)] == [True, True, False]
    assert rows(engine, "SELECT (SELECT count(*) FROM results), (SELECT count(*) FROM steps)") == [(3, 3)]
