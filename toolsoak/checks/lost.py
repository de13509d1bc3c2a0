"""Whether a trial that is still under way can no longer pass, whatever follows."""

from toolsoak.checks import answer
from toolsoak.checks.trial import read_trial
from toolsoak.scenario.model import Scenario
from toolsoak.transcript import Transcript


def is_lost(scenario: Scenario, so_far: Transcript) -> bool:
    """Only by faults that nothing later can mend. A real tool's error is none: the call may yet get through."""
    trial = read_trial(scenario, so_far.model_copy(update={"ending": "lost"}))
    return (
        any(move.standing in ("wrong", "forbidden") for move in trial.moves)
        or any(each.after.pending for each in trial.answers)
        or any(not finding.question for finding in answer.check(trial))
    )
