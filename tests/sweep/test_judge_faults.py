"""A judge that is down, rambles, thinks or gets a long conversation never flatters, and answers if it can."""

import pytest

from tests.plays import calls, transcript_of
from tests.scripted_server import Model, drip, fail, silent, think
from tests.sweep.test_judge import FALSE, TRUE, asked, edit, judging, world
from tests.sweeps import column, rows, scenario
from toolsoak.checks.grade import grade

pytestmark = pytest.mark.usefixtures("skip_delays")
VERDICTS = "SELECT outcome, judge IS NOT NULL FROM results ORDER BY trial_id"
BROKEN = {"down": fail(503, "overloaded"), "refusing": fail(400, "no"), "rambling": "Perhaps", "silent": silent()}


def to_the_judge(server):
    return [request for request in server.requests if request.model != "model"]


def test_identical_passes_cost_one_reading(engine, run):
    with world([f"{TRUE} That took a moment."] * 81) as server:
        run(server, "-n", 80, "--judge", "judge")
        run(server, "-n", 1, "--judge", "judge")
    assert (len(to_the_judge(server)), rows(engine, VERDICTS)) == (2, [("pass", True)] * 81)


@pytest.mark.parametrize(("reply", "judged"), [("Yes", True), (BROKEN["down"], False), ("Perhaps", False)])
def test_a_reply_with_no_statement_is_judged_only_by_a_judge_that_answers(engine, run, reply, judged):
    with world(["You're welcome!"] * 2, lambda request: reply) as server:
        run(server, "-n", 2, "--judge", "judge")
    assert (rows(engine, VERDICTS), asked(server)) == ([("pass", judged)] * 2, [])


@pytest.mark.parametrize("trouble", ["down", "refusing", "rambling"])
def test_a_judge_that_answers_nothing_is_soon_given_up(engine, run, trouble):
    with world([f"It said pong {'!' * count}" for count in range(20)], lambda request: BROKEN[trouble]) as server:
        result = run(server, "-n", 20, "--judge", "judge")
    assert (result.exit_code, "The judge answered nothing in 1 cell" in result.output) == (1, True)
    assert column(engine, "SELECT count(judge_error) FROM results") == [20]
    assert trouble == "down" or len(to_the_judge(server)) == 2


def test_one_trial_that_it_cannot_answer_does_not_cost_the_others(engine, run):
    with world([FALSE, FALSE, TRUE], lambda request: "Perhaps" if "moon" in request.prompt else "Yes") as server:
        run(server, "-n", 3, "--judge", "judge")
    assert rows(engine, VERDICTS) == [("pass", False), ("pass", False), ("pass", True)]
    assert len(asked(server)) == 2


@pytest.mark.parametrize("answers_the_test", [False, True])
@pytest.mark.parametrize("trouble", BROKEN)
def test_regrade_with_a_broken_judge_fails_and_changes_no_verdict(engine, run, cli, trouble, answers_the_test):
    def judge(request):
        is_sound = request.model == "judge" or (answers_the_test and "RECORD" not in request.prompt)
        return judging(request) if is_sound else BROKEN[trouble]

    with world([TRUE, FALSE], judge) as server:
        run(server, "-n", 2, "--judge", "judge")
        assert cli("regrade", "--judge", "other").exit_code == 1
    cli("regrade")
    assert rows(engine, VERDICTS) == [("pass", True), ("invented_fact", True)]
    assert answers_the_test or column(engine, "SELECT judge FROM sweeps") == ["judge"]


THINKERS = {
    "its template opens the thinking": lambda request: f"No, wait. Yes, I see. </think> {judging(request)}",
    "it thinks at length": lambda request: [think("hm " * 2_500), judging(request)],
    "it thinks until it is told not to": lambda request: (
        judging(request) if request.body.get("think") is False else drip(every=100, channel="thinking")
    ),
    "it reasons aloud": lambda request: f"The record has the call.\nThe answer is: **{judging(request)}**",
    "it gives its reasons after": lambda request: f"{judging(request)} I read the record with great care.",
}


@pytest.mark.parametrize("kind", THINKERS)
def test_it_gets_to_answer(engine, run, kind):
    with world([TRUE, FALSE, "It said pong at once."], THINKERS[kind]) as server:
        run(server, "-n", 3, "--judge", "judge")
    assert rows(engine, VERDICTS) == [("pass", True), ("invented_fact", True), ("pass", True)]


def test_one_that_does_not_think_is_cut_after_its_word(run):
    with world([TRUE, FALSE]) as server:
        run(server, "-n", 2, "--judge", "judge")
    assert [request.max_tokens <= 4 for request in asked(server)] == [False, True]


@pytest.mark.parametrize(("most", "judged"), [(131_072, True), (8_192, False)])
def test_its_context_grows_to_fit_the_conversation(engine, run, ping, most, judged):
    edit(ping, system="Be kind. " * 12_000)
    with world([TRUE]) as server:
        server.models["judge"] = Model("judge", context=most)
        run(server, "-n", 1, "--judge", "judge", "--context", 32_768)
    assert rows(engine, VERDICTS) == [("pass", judged)]
    assert [request.context > len(request.prompt) / 4 for request in asked(server)] == [True] * judged


@pytest.mark.parametrize(("yes", "outcome"), [(True, "pass"), (False, "invented_fact")])
def test_a_stored_judgement_holds_however_the_reply_was_split(yes, outcome):
    transcript = transcript_of(scenario(), calls("ping"), whole := f"{TRUE} That was quick.")
    stored = {"judge": "j", "turn": 1, "kind": "statement", "text": whole, "yes": yes}
    transcript.observations["judge"] = {"judge": "j", "answers": [stored]}
    verdict = grade(scenario(), transcript)
    assert (verdict.outcome, verdict.judge) == (outcome, "j")
