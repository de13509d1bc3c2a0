"""A turn whose only logged runs are those of the model behind the proxy, which nobody has found right yet."""

from collections.abc import Iterator

from toolsoak.checks.finding import Finding
from toolsoak.checks.like.turn import TrialTurn, show_run
from toolsoak.checks.trial import Trial
from toolsoak.outcome import Outcome, Question, question_id

UNREVIEWED = "unreviewed"


def check(trial: Trial) -> Iterator[Finding]:
    for index, user_turn in enumerate(trial.scenario.user_turns):
        expect, turn = user_turn.expect, TrialTurn(trial, index, [e for e in trial.exchanges if e.user_turn == index])
        if not (expect.like and turn.exchanges) or any(run.reviewed for run in expect.like):
            continue
        if not (turn.answer or turn.one_step or trial.transcript.ending == "direct_result"):
            continue  # it was cut short, which fails it
        if any(map(turn.equals, expect.unlike)):
            yield Finding(Outcome.WRONG_ANSWER, turn.end, "did as a run that is known to be wrong")
            continue
        prompt, done = str(user_turn.prompt), [turn.signatures(turn.run.calls), (turn.run.answer or "").split()]
        key = question_id(UNREVIEWED, trial.scenario.name, prompt, done)
        served = f"Not reviewed, so it may be wrong:\n{show_run(expect.like[0])}"
        text = "No run is known to be right here. Did the model do the job, and report it truly?"
        question = Question(key, UNREVIEWED, text, prompt, served, show_run(turn.run), Outcome.WRONG_ANSWER)
        yield Finding(Outcome.UNDECIDED, turn.end, "has no reviewed run to be compared with", question=question)
