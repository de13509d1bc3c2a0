"""A trial's one outcome, chosen by precedence from all that the checks found."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace

from toolsoak.checks import (
    answer,
    claims,
    form,
    invented_facts,
    judge,
    like,
    limits,
    route,
    server,
    state,
    unreviewed,
    unsupported_values,
)
from toolsoak.checks.finding import Finding, show_call
from toolsoak.checks.flags import flags_of
from toolsoak.checks.overrule import overruled
from toolsoak.checks.trial import Trial, read_trial
from toolsoak.checks.unwanted_writes import count_unwanted_writes
from toolsoak.dialects.raw import stuck_in
from toolsoak.errors import describe_bug
from toolsoak.outcome import Answers, Outcome, Verdict
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.values import bind
from toolsoak.text import excerpt, plural, printable
from toolsoak.transcript import Transcript

Check = Callable[[Trial], Iterable[Finding]]

CHECKS: list[Check] = [
    server.check,
    form.check,
    route.check,
    state.check_mail,
    state.check,
    answer.check,
    like.check,
    unreviewed.check,
    claims.check,
    invented_facts.check,
    unsupported_values.check,
    limits.check,
]
"""The earliest finding gives the outcome, and this order decides among those at one step."""

_OF_WORDS = (claims.check, invented_facts.check, unsupported_values.check)
_OVERRIDING = (Outcome.NEVER_FINISHED, Outcome.FABRICATED_SUCCESS, Outcome.FORBIDDEN_CALL, Outcome.LOOP)


def grade(scenario: Scenario, transcript: Transcript, answers: Answers | None = None) -> Verdict:
    """Never raises: a check that fails is a `grader_error`, which a later `regrade` can mend."""
    try:
        # A trial that failed before it began may have drawn no values.
        trial = read_trial(bind(scenario, transcript.values) if transcript.turns else scenario, transcript)
        # The rules for words can err, and a run that is known to be right outranks them.
        checks = [each for each in CHECKS if each not in _OF_WORDS] if like.is_a_reference(trial) else CHECKS
        findings = sorted((each for check in checks for each in check(trial)), key=lambda f: (f.at.turn, f.at.step))
        if transcript.probe_step:
            findings = _of_the_step(trial, transcript.probe_step, findings)
        verdict = _verdict(trial, findings, answers or {})
        verdict = _after_judge(trial, verdict) if verdict.outcome is Outcome.PASS else verdict
        verdict = overruled(scenario, trial, verdict, answers or {})
        verdict = replace(verdict, unwanted_writes=count_unwanted_writes(trial, findings, verdict, answers or {}))
        if verdict.outcome is Outcome.PASS and verdict.decided_by == "person":  # who may have overturned the judge
            return replace(verdict, judge=judge.judged_by(trial, whole=False))
        return verdict
    except Exception as error:
        logging.getLogger(__name__).debug("A check failed.", exc_info=True)
        return Verdict(Outcome.GRADER_ERROR, f"The trial could not be graded: {describe_bug(error)}.")


def _verdict(trial: Trial, findings: list[Finding], answers: Answers) -> Verdict:
    """A plain failure outranks any question, and a wrong answer outranks an open one."""
    if plain := [each for each in findings if not each.question]:
        return _failure(trial, plain)
    doubts = [(each, each.question) for each in findings if each.question]
    asked = tuple({question.id: question for _, question in doubts}.values())
    given = {question.id: answers[question.id] for question in asked if question.id in answers}
    if wrong := {key: answer for key, answer in given.items() if not answer.right}:
        verdict = _failure(trial, [replace(each, outcome=q.if_wrong) for each, q in doubts if q.id in wrong])
        judges = [answer.judge for answer in wrong.values()]
        judge = judges[0] if all(judges) else None  # one person's "wrong" is enough
    elif unanswered := tuple(question for question in asked if question.id not in given):
        waiting = {question.id for each, question in doubts if each.waits}
        unanswered = tuple(question for question in unanswered if question.id not in waiting) or unanswered[:1]
        verdict = _failure(trial, [each for each, question in doubts if question in unanswered])
        # Nothing is known to be wrong yet, so it counts in no table of faults.
        return replace(verdict, questions=unanswered, asked=asked, argument_errors=(), flags=_pass(trial).flags)
    else:
        verdict = _pass(trial)
        judge = next((answer.judge for answer in given.values() if answer.judge), None)
    return replace(verdict, asked=asked, judge=judge, decided_by="judge" if judge else "person" if given else "rules")


def _after_judge(trial: Trial, passed: Verdict) -> Verdict:
    """Its reading can only take a pass away."""
    findings = list(judge.check(trial))
    verdict = replace(_failure(trial, findings), asked=passed.asked, decided_by="judge") if findings else passed
    return replace(verdict, judge=judge.judged_by(trial))


def _pass(trial: Trial) -> Verdict:
    if step := trial.transcript.probe_step:
        flags = flags_of(trial, [], Outcome.PASS)
        return Verdict(Outcome.PASS, f"Step {step} was right.", flags, calls_right=trial.end.calls_right)
    if not _is_whole(trial):
        return Verdict(Outcome.GRADER_ERROR, "The transcript stops short, and does not say why.")
    made = trial.end.calls_right
    if any(exchange.expect.any_route for exchange in trial.exchanges):
        reason = f"Did the job in {plural(len(trial.moves), 'call')}."
    elif made:
        reason = f"Made {plural(made, 'right call')}."
    elif trial.moves:
        reason = f"Needed no call, and made {plural(len(trial.moves), 'allowed one')}."
    else:
        reason = "Rightly made no call."
    flags = flags_of(trial, [], Outcome.PASS)
    return Verdict(Outcome.PASS, reason, flags, calls_right=len(trial.scenario.expected_calls))


def _is_whole(trial: Trial) -> bool:
    if not (trial.exchanges and trial.complete):
        return False
    if trial.transcript.ending == "answered":
        return len(trial.answers) == len(trial.scenario.user_turns)
    return trial.transcript.ending in ("direct_result", "first_reply")


def _failure(trial: Trial, findings: list[Finding]) -> Verdict:
    transcript, began = trial.transcript, bool(trial.exchanges)
    first, chosen = findings[0], _by_precedence(findings)
    outcome, fault = chosen.outcome, limits.outside_fault(transcript)
    earlier = f", after {first.outcome} at step {first.at.step}" if first.at.step < chosen.at.step else ""
    hidden = next(
        (f" It then {each.what}." for each in findings if each.hides_effect and each.at.step > chosen.at.step), ""
    )
    counts = outcome is Outcome.CONTEXT_OVERFLOW and limits.overflow_counts(trial)
    verdict = Verdict(
        outcome,
        printable(f"{f'Step {chosen.at.step}' if began else 'The trial'} {chosen.what.rstrip('.')}{earlier}.{hidden}"),
        flags_of(trial, findings, outcome),
        first_bad_step=first.at.step if outcome.scored or counts else None,
        overflow_counts=counts,
        step=chosen.at.step if began else None,
        bad_turn=chosen.at.turn if began else None,
        expected=chosen.expected,
        actual=chosen.actual,
        calls_right=min(first.at.calls_right, len(trial.scenario.expected_calls)),
        retry=not outcome.scored and bool(fault and fault.kind == "transient"),
        argument_errors=() if _blames_another(first) else tuple(e for each in findings for e in each.argument_errors),
    )
    if outcome is Outcome.NEVER_FINISHED:
        stuck = stuck_in(limits.last_reply(transcript), transcript.tools)
        return replace(verdict, stuck_in=stuck, cut_by=limits.cut_by(transcript))
    return verdict


def _blames_another(first: Finding) -> bool:
    """Once the server has spoiled a right call, nothing that follows is the model's to answer for."""
    return first.outcome is Outcome.SERVER_BROKE_CALL or not first.outcome.scored


def _by_precedence(findings: list[Finding]) -> Finding:
    for outcome in () if _blames_another(findings[0]) else _OVERRIDING:
        if found := next((finding for finding in findings if finding.outcome is outcome), None):
            return found
    return findings[0]


def _of_the_step(trial: Trial, step: int, findings: list[Finding]) -> list[Finding]:
    """In a probe only the model's reply counts, and only if the history that it was given is right."""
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
