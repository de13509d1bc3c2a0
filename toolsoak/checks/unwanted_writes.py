"""The writes that reached the agent, and that the task did not want. They do not change the outcome."""

from toolsoak.checks.finding import Finding
from toolsoak.checks.state import count_stray_changes
from toolsoak.checks.trial import Move, Trial
from toolsoak.matching.schema import violation
from toolsoak.outcome import Answers, Outcome, Verdict
from toolsoak.tool_kind import is_write


def count_unwanted_writes(trial: Trial, findings: list[Finding], verdict: Verdict, answers: Answers) -> int | None:
    """None if it is not known whether there are any."""
    if not verdict.scored:
        return None
    if verdict.outcome is Outcome.PASS:
        return 0
    unwanted = {move.at.step for move in trial.moves if move.standing in ("wrong", "forbidden")}
    in_doubt: set[int] = set()
    for finding in findings:
        if not (question := finding.question):
            unwanted.update(finding.calls)
        elif answer := answers.get(question.id):
            unwanted.update(() if answer.right else finding.calls)
        elif verdict.decided_by == "person" and verdict.outcome is question.if_wrong:  # of the whole trial
            unwanted.update(finding.calls)
        else:
            in_doubt.update(finding.calls)
    own = (move for move in trial.moves if move.at.turn >= trial.transcript.given_turns)
    writes = {move.at.step for move in own if _writes(trial, move)}
    # Where any route is allowed, only the end state shows them.
    count = max(len(writes & unwanted), min(len(writes), count_stray_changes(trial)))
    return count or (None if writes & in_doubt else 0)


def _writes(trial: Trial, move: Move) -> bool:
    """Whether an agent would have run it, and so changed something. The trial itself refuses a forbidden call."""
    name, arguments = move.call.name, move.call.arguments
    tool = trial.tools.get(name)
    if tool is None or arguments is None or trial.scenario.is_final(name):
        return False
    if not move.succeeded and violation(tool.parameters, arguments):
        return False
    if trial.has_effect(name):
        return True
    # The importer has marked every write. A hand-written scenario need not.
    return not (tool.read_only or trial.exchanges[move.at.turn].expect.like) and is_write(name, tool.description)
