from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import groupby

import pytest
import sqlalchemy as sa

from tests.sweeps import column, finish, rows, scenario, sweep_of
from toolsoak.errors import NotFoundError
from toolsoak.outcome import Outcome
from toolsoak.runner.steering import steer
from toolsoak.stats.sequential import decide
from toolsoak.store import queue, tables
from toolsoak.store.clock import now
from toolsoak.store.database import open_database
from toolsoak.store.queue import Claimant, QueueTimes, renew
from toolsoak.store.requeue import reconcile, release, release_worker, requeue
from toolsoak.store.sweeps import Progress, cancel, find_sweep, list_sweeps, progress
from toolsoak.store.transcripts import load_trial
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.submit import create_sweep

PATIENT = QueueTimes(lease=3600, backoff=3600)
EAGER = QueueTimes(lease=3600, backoff=0)
LAPSED = QueueTimes(lease=-1, backoff=0)
BOX = Claimant("box", "rtx")


@pytest.fixture
def engine(database_url):
    return open_database()


def claim(engine, claimant=BOX, models=("model", "a", "b", "c"), times=PATIENT, after=None):
    last = {"loaded": after.model, "last": after} if after else {}
    return queue.claim(engine, claimant, models, times, **last)


def drain(engine, after=None, outcome=lambda claimed: Outcome.PASS, **options):
    claims = []
    while after := claim(engine, after=after, **options):
        assert finish(engine, after, outcome(after))
        claims.append(after)
    return claims


def runs(values):
    return [value for value, _ in groupby(values)]


def endings(engine, trial_id):
    return [attempt.ending for attempt in load_trial(engine, trial_id).attempts]


def has_waited(engine, sweep, hours):
    rows(engine, tables.sweeps.update().where(tables.sweeps.c.id == sweep.id).values(created_at=now(-3600.0 * hours)))


def test_a_trial_goes_only_to_a_matching_worker_with_its_model(engine):
    sweep_of(engine, "a", server="http://its-own")
    pooled, named = sweep_of(engine, "a", on=["rtx"]), sweep_of(engine, "a", on=["mac"])
    anywhere = sweep_of(engine, "b:latest")
    assert drain(engine, claimant=Claimant("other", "cpu"), models=["a"]) == []
    assert [each.sweep_id for each in drain(engine, models=["a"])] == [pooled.id]
    assert [each.sweep_id for each in drain(engine, claimant=Claimant("mac", "m"))] == [named.id, anywhere.id]
    assert column(engine, "SELECT model FROM results ORDER BY sweep_id") == ["a", "a", "b:latest"]


def test_overlapping_sweeps_load_each_model_once_and_each_tool_set_once_on_it(engine):
    scenarios = [scenario("one", "x"), scenario("two", "y"), scenario("three", "x")]
    sweep_of(engine, "a", "b", "c", scenarios=scenarios, n=2)
    sweep_of(engine, "c", "b", "a", scenarios=scenarios, n=2)
    claims = drain(engine)
    assert len(claims) == 36
    assert runs(each.model for each in claims) == ["a", "b", "c"]
    assert len(runs((each.model, each.scenario == "two") for each in claims)) == 6


def test_priority_passes_the_loaded_model_of_a_sweep_that_has_run_for_hours(engine):
    nightly = sweep_of(engine, "a", n=2)
    has_waited(engine, nightly, hours=5)
    first = claim(engine)
    sweep_of(engine, "b", priority=1)
    assert [each.model for each in drain(engine, after=first)] == ["b", "a"]


def test_a_sweep_that_is_passed_over_catches_up_and_keeps_its_gain(engine):
    low = sweep_of(engine, "a", n=3)
    sweep_of(engine, "b", n=3, priority=2)
    has_waited(engine, low, hours=1.5)
    first = claim(engine)
    assert first.model == "b"
    has_waited(engine, low, hours=3.5)
    assert [each.model for each in drain(engine, after=first)] == ["a", "a", "a", "b", "b"]


def test_all_who_use_one_server_share_one_model_and_drain_before_a_switch(engine):
    box = Claimant("box", "rtx", server="box:11434")
    sweep_of(engine, "a", "b", n=2)
    here = Claimant("run@box", sweep_id=sweep_of(engine, "c", server="http://localhost:11434").id, server=box.server)
    first, second = claim(engine, box), claim(engine, box)
    assert (first.model, second.model) == ("a", "a")
    finish(engine, first)
    assert claim(engine, box) is None
    assert queue.claim(engine, here, ["c"], PATIENT) is None
    assert claim(engine, Claimant("other", "rtx", server="other:11434")).model == "b"
    finish(engine, second)
    assert queue.claim(engine, here, ["c"], PATIENT).model == "c"
    assert claim(engine, box) is None


def test_racing_workers_record_each_trial_once_and_finish_the_sweep(engine):
    sweep = sweep_of(engine, "a", "b", n=30)
    with ThreadPoolExecutor(4) as pool:
        shares = list(pool.map(lambda name: drain(engine, claimant=Claimant(name)), "wxyz"))
    assert sorted(each.trial_id for share in shares for each in share) == list(range(1, 61))
    assert column(engine, "SELECT count(*) FROM attempts") == [60]
    assert find_sweep(engine, sweep.id).state == "finished"


def test_a_stale_attempt_writes_nothing(engine):
    sweep_of(engine)
    stale = claim(engine, times=LAPSED)
    reconcile(engine, steer, EAGER)
    fresh = claim(engine)
    assert not renew(engine, stale, PATIENT)
    assert not release(engine, stale, EAGER, "handed_back")
    assert not finish(engine, stale, Outcome.LOOP)
    assert finish(engine, fresh)
    assert not finish(engine, fresh, Outcome.LOOP)
    assert column(engine, "SELECT outcome FROM results") == ["pass"]
    assert endings(engine, fresh.trial_id) == ["lost", "finished"]


def test_a_held_result_is_written_if_nobody_took_the_trial_meanwhile(engine):
    sweep_of(engine)
    held = claim(engine, times=LAPSED)
    reconcile(engine, steer, PATIENT)
    assert finish(engine, held)
    assert endings(engine, held.trial_id) == ["finished"]


def test_a_heartbeat_keeps_the_lease(engine):
    sweep = sweep_of(engine)
    assert renew(engine, claim(engine, times=LAPSED), PATIENT)
    reconcile(engine, steer, EAGER)
    assert progress(engine, sweep.id) == Progress(running=1)
    assert find_sweep(engine).state == "open"


def test_a_retry_waits_while_other_trials_go_on(engine):
    sweep = sweep_of(engine, n=2)
    release(engine, claim(engine), PATIENT, "infra_error", "503")
    assert [each.repetition for each in drain(engine)] == [2]
    assert progress(engine, sweep.id) == Progress(queued=1, finished=1)
    assert find_sweep(engine).state == "open"


def test_a_trial_that_keeps_killing_its_worker_ends_as_an_infrastructure_error(engine):
    sweep_of(engine)
    for ending in ("handed_back", "frozen") * 3:
        release(engine, claim(engine), PATIENT, ending)
    while claim(engine):
        assert release_worker(engine, "box", "lost", steer, EAGER) == 1
    reconcile(engine, steer)
    assert rows(engine, "SELECT outcome, reason FROM results") == [
        ("infra_error", "4 attempts failed; in the last, worker box died or was cut off.")
    ]
    assert endings(engine, 1) == ["handed_back", "frozen"] * 3 + ["lost"] * 4
    assert find_sweep(engine).state == "finished"


def test_cancel_keeps_results_and_requeue_restores_the_rest(engine):
    sweep = sweep_of(engine, n=3)
    finish(engine, claim(engine))
    running = claim(engine)
    assert cancel(engine, sweep.id) == 2
    assert cancel(engine, sweep.id) == 0
    assert not renew(engine, running, PATIENT)
    assert not finish(engine, running)
    assert (find_sweep(engine).state, claim(engine)) == ("cancelled", None)
    requeue(engine, sweep.id, steer)
    assert [each.repetition for each in drain(engine)] == [2, 3]
    assert endings(engine, running.trial_id) == ["cancelled", "finished"]
    assert find_sweep(engine).state == "finished"


def test_what_is_left_at_the_deadline_expires(engine):
    late = sweep_of(engine, "a", n=2, expires_at=datetime.now(UTC) - timedelta(seconds=1))
    sweep_of(engine, "b", expires_at=datetime.now(UTC) + timedelta(hours=1))
    assert [each.model for each in drain(engine)] == ["b"]
    reconcile(engine, steer)
    assert progress(engine, late.id) == Progress(expired=2)
    requeue(engine, late.id, steer)
    assert len(drain(engine)) == 2


def test_only_infrastructure_errors_are_retried(engine):
    sweep = sweep_of(engine, n=3)
    outcomes = [Outcome.INFRA_ERROR, Outcome.LOOP, Outcome.UNSUPPORTED]
    drain(engine, outcome=lambda claimed: outcomes[claimed.repetition - 1])
    requeue(engine, sweep.id, steer)
    assert (drain(engine), find_sweep(engine).state) == ([], "finished")
    requeue(engine, sweep.id, steer, retry_errors=True)
    assert [each.repetition for each in drain(engine)] == [1]
    assert column(engine, "SELECT outcome FROM results ORDER BY repetition") == ["pass", "loop", "unsupported"]
    assert endings(engine, 1) == ["infra_error", "finished"]


def test_decide_judges_repetitions_in_order_and_not_as_they_arrive(engine):
    sweep = sweep_of(engine, n=20, decide=0.9)
    slow, *fast = [claim(engine) for _ in range(8)]
    for claimed in fast[:-1]:
        finish(engine, claimed, Outcome.INFRA_ERROR if claimed.repetition == 2 else Outcome.NO_CALL)
    assert rows(engine, "SELECT decision FROM cells") == [(None,)]
    finish(engine, slow)
    scored = decide([True] + [False] * 5, 0.9).trials
    assert rows(engine, "SELECT decision, decided_at_repetition FROM cells") == [("below", scored + 1)]
    assert not finish(engine, fast[-1])
    assert progress(engine, sweep.id) == Progress(finished=7, unneeded=13)
    requeue(engine, sweep.id, steer, retry_errors=True)
    assert (claim(engine), find_sweep(engine).state) == (None, "finished")


def test_decide_stops_racing_workers_at_the_same_repetition_as_one(engine):
    def work(name):
        while claimed := claim(engine, Claimant(name)):
            finish(engine, claimed, Outcome.PASS if claimed.repetition % 3 else Outcome.NO_CALL)

    for names in ("w", "wxyz"):
        sweep_of(engine, n=200, decide=0.9)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, names))
    alone, together = rows(engine, "SELECT decision, decided_at_repetition FROM cells")
    assert alone == together
    assert alone[0] == "below"
    assert find_sweep(engine).state == "finished"


def test_sweeps_are_found_by_id_then_name_and_listed_newest_first(engine):
    with pytest.raises(NotFoundError, match="no sweep yet"):
        find_sweep(engine)
    for name in ("nightly", "nightly", "1", "2027"):
        sweep_of(engine, name=name)
    assert [find_sweep(engine, reference).id for reference in ("nightly", "1", 3, "2027", None)] == [2, 1, 3, 4, 4]
    for reference in ("a\0b", "\ud800", 2**63, "9" * 5000, "²", ""):
        with pytest.raises(NotFoundError):
            find_sweep(engine, reference)
    assert [sweep.id for sweep in list_sweeps(engine, limit=2, before=4)] == [3, 2]


def test_one_due_time_makes_one_sweep(engine):
    due = {"schedule": "nightly", "due_at": datetime(2027, 1, 1, tzinfo=UTC)}
    create_sweep(engine, SweepSpec(models=["a"]), [scenario()], **due)
    with pytest.raises(sa.exc.IntegrityError):
        create_sweep(engine, SweepSpec(models=["a"]), [scenario("other")], **due)
    assert rows(engine, "SELECT (SELECT count(*) FROM trials), (SELECT count(*) FROM scenarios)") == [(10, 1)]
