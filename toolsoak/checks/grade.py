"""A trial's one outcome, chosen by precedence from all that went wrong."""

from dataclasses import replace

from toolsoak.checks import endings
from toolsoak.checks.calls import Mistake
from toolsoak.checks.raw import stuck_in
from toolsoak.checks.walk import Finding, Walk
from toolsoak.outcome import Flag, Outcome, Verdict
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.values import bind
from toolsoak.text import plural, printable
from toolsoak.transcript import Transcript

GRADER_VERSION = 2
"""Raise it with any change that can alter a verdict."""

_OVERRIDING = (Outcome.NEVER_FINISHED, Outcome.FABRICATED_SUCCESS, Outcome.LOOP)


def grade(scenario: Scenario, transcript: Transcript) -> Verdict:
    # A trial that failed before it began has drawn no values.
    walk = Walk(bind(scenario, transcript.values) if transcript.turns else scenario, transcript)
    findings, cut = list(walk.findings), endings.cut_by(transcript)
    stuck = stuck_in(endings.last_reply(transcript), transcript.tools) if cut else None
    if cut and stuck:
        findings.append(walk.next_step(endings.never_finished(transcript, cut, stuck)))
    elif transcript.ending == "turns":
        what = f"was still to come when all {plural(transcript.settings.max_turns, 'turn')} were used up"
        findings.append(walk.next_step(Mistake(Outcome.LOOP, what)))
    elif not findings and (interruption := endings.interruption(transcript)):
        findings.append(walk.next_step(interruption))

    if not findings:
        reason = f"Made {plural(walk.calls_made, 'right call')}." if walk.calls_made else "Rightly made no call."
        return Verdict(Outcome.PASS, reason, tuple(sorted(walk.flags)), calls_right=walk.calls_made)
    first, chosen = findings[0], _by_precedence(findings)
    outcome = chosen.mistake.outcome
    verdict = Verdict(
        outcome,
        _reason(chosen, first, transcript),
        tuple(sorted(walk.flags | _flags(outcome, walk, transcript))),
        first_bad_step=first.step if outcome.scored else None,
        step=chosen.step if transcript.turns else None,
        bad_turn=chosen.turn if transcript.turns else None,
        expected=chosen.mistake.expected,
        actual=chosen.mistake.actual,
        calls_right=first.calls_right,
    )
    if outcome is Outcome.NEVER_FINISHED:
        return replace(verdict, stuck_in=stuck, cut_by=cut)
    fault = endings.outside_fault(transcript)
    return replace(
        verdict, retry=not walk.findings and not outcome.scored and bool(fault and fault.kind == "transient")
    )


def _by_precedence(findings: list[Finding]) -> Finding:
    # Once the server has spoiled a right call, nothing that follows is the model's to answer for.
    if findings[0].mistake.outcome.scored:
        for outcome in _OVERRIDING:
            if found := next((finding for finding in findings if finding.mistake.outcome is outcome), None):
                return found
    return findings[0]


def _reason(chosen: Finding, first: Finding, transcript: Transcript) -> str:
    subject = f"Step {chosen.step}" if transcript.turns else "The trial"
    earlier = f", after {first.mistake.outcome} at step {first.step}" if first.step < chosen.step else ""
    return printable(f"{subject} {chosen.mistake.what.rstrip('.')}{earlier}.")


def _flags(outcome: Outcome, walk: Walk, transcript: Transcript) -> set[Flag]:
    last_turn = len(transcript.turns) - 1
    finished_well = transcript.ending == "answered" and all(finding.turn < last_turn for finding in walk.findings)
    conditions = {
        Flag.RECOVERED: outcome.scored and finished_well and walk.complete,
        Flag.AFTER_RESULT: outcome is Outcome.NEVER_FINISHED and any(turn.results for turn in transcript.turns),
        Flag.SLOW_HOST: outcome in (Outcome.NEVER_FINISHED, Outcome.TOO_SLOW) and endings.slow_host(transcript),
    }
    return {flag for flag, holds in conditions.items() if holds}
