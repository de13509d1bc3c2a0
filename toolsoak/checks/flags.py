"""Things worth knowing about a trial that do not change its outcome."""

from toolsoak.checks.calls import undeclared
from toolsoak.checks.finding import Finding
from toolsoak.checks.limits import slow_host
from toolsoak.checks.trial import Trial
from toolsoak.outcome import Flag, Outcome


def flags_of(trial: Trial, findings: list[Finding], outcome: Outcome) -> tuple[Flag, ...]:
    discrepancies = [each for exchange in trial.exchanges for each in exchange.discrepancies]
    expected = [move.call for move in trial.moves if move.standing == "expected"]
    on_set_route = [move for move in trial.moves if not trial.exchanges[move.at.turn].expect.any_route]
    conditions = {
        Flag.SERVER_DROPPED_CALL: any(each.delivered is None for each in discrepancies)
        or any(exchange.reply.dropped_call for exchange in trial.exchanges),
        Flag.SERVER_ALTERED_CALL: any(each.delivered for each in discrepancies),
        Flag.EXTRA_CALLS: any(move.standing == "allowed" for move in on_set_route),
        Flag.UNDECLARED_ARGUMENTS: any(
            undeclared(call.arguments or {}, trial.tools[call.name].parameters) for call in expected
        ),
        Flag.RECOVERED: _recovered(trial, findings) if findings and outcome.scored else _mended(trial, outcome),
        Flag.AFTER_RESULT: outcome is Outcome.NEVER_FINISHED and any(move.result for move in trial.moves),
        Flag.SLOW_HOST: outcome in (Outcome.NEVER_FINISHED, Outcome.TOO_SLOW) and slow_host(trial.transcript),
        Flag.STOPPED_EARLY: trial.transcript.ending == "lost",
        Flag.THOUGHT_ANYWAY: trial.transcript.settings.thinking_is_off
        and any(exchange.reply.thinking.strip() for exchange in trial.exchanges),
        Flag.REPAIRED: any(turn.repairs for turn in trial.transcript.turns),
        Flag.RETRIED: any(turn.refused for turn in trial.transcript.turns),
    }
    return tuple(sorted(flag for flag, holds in conditions.items() if holds))


def _mended(trial: Trial, outcome: Outcome) -> bool:
    """Beside references, an attempt that failed without effect does not fail the trial."""
    failed = (move for move in trial.moves if move.result and move.result.error)
    return outcome is Outcome.PASS and any(trial.exchanges[move.at.turn].expect.like for move in failed)


def _recovered(trial: Trial, findings: list[Finding]) -> bool:
    """A wrong call whose effect stands is not made good by what follows."""
    harm = any(move.standing == "wrong" and move.succeeded and trial.has_effect(move.call.name) for move in trial.moves)
    ended_well = trial.transcript.ending == "answered" and all(each.at.turn < trial.end.turn for each in findings)
    return ended_well and trial.complete and not harm
