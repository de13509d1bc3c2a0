"""What counts in a probe: only the model's reply, and only if the history that it was given is right."""

from toolsoak.checks.finding import Finding, show_call
from toolsoak.checks.trial import Trial
from toolsoak.outcome import Outcome
from toolsoak.text import excerpt


def of_the_step(trial: Trial, step: int, findings: list[Finding]) -> list[Finding]:
    given = trial.transcript.given_turns
    for move in trial.moves:
        if move.at.turn < given and move.standing != "expected":
            failed = move.standing == "failed" and move.result
            why = f"failed: {excerpt(failed.content, 100)}" if failed else "is not right there"
            what = f"could not be given as history, since {excerpt(show_call(move.call), 100)} {why}"
            return [Finding(Outcome.SCENARIO_ERROR, move.at, what)]
    own = [each for each in findings if each.at.turn >= given or not each.outcome.scored]
    replies = trial.exchanges[given:]
    if own or (replies and (replies[-1].is_answer or trial.end.calls_right >= step)):
        return own
    return [Finding(Outcome.SCENARIO_ERROR, trial.end, "had not been taken when the probe ended")]
