"""The two questions that can be asked of any trial: was it right, and is its test right? Their answers outrank all."""

from collections.abc import Iterator
from dataclasses import replace

from toolsoak.checks.finding import show_call, show_expected
from toolsoak.checks.trial import Trial
from toolsoak.matching.matchers import describe
from toolsoak.outcome import Answers, Outcome, Question, Verdict, question_id
from toolsoak.scenario.model import Expect, Scenario
from toolsoak.text import as_json, excerpt
from toolsoak.transcript import Call, Transcript

TRIAL, TEST = "trial", "test"


def overruled(scenario: Scenario, trial: Trial, verdict: Verdict, answers: Answers) -> Verdict:
    """`scenario` is the stored one, with no values filled in."""
    test, own = id_of_test(scenario.hash), _id_of_trial(scenario, trial.transcript)
    known = {key: answers.get(key) for key in (test, own, *verdict.answers, *(each.id for each in verdict.asked))}
    if (answer := known[test]) and not answer.right:
        verdict = Verdict(Outcome.SET_ASIDE, "A person said that this test is wrong.", decided_by="person")
    elif (answer := known[own]) and verdict.outcome.scored:
        verdict = _as_answered(trial, verdict, right=answer.right)
        verdict = replace(verdict, questions=(), asked=(question_about_trial(scenario, trial),), decided_by=answer.by)
    return replace(verdict, answers=known)


def _as_answered(trial: Trial, verdict: Verdict, *, right: bool) -> Verdict:
    if verdict.outcome is not Outcome.UNDECIDED and right == (verdict.outcome is Outcome.PASS):
        return verdict
    reason = f"A person found it {'right' if right else 'wrong'}. It had been {verdict.outcome}: {verdict.reason}"
    if right:
        made = trial.end.calls_right if trial.transcript.probe_step else len(trial.scenario.expected_calls)
        return Verdict(Outcome.PASS, reason, verdict.flags, calls_right=made)
    if verdict.questions:
        return replace(verdict, outcome=verdict.questions[0].if_wrong, reason=reason)
    step = trial.end.step
    return replace(verdict, outcome=Outcome.WRONG_ANSWER, reason=reason, first_bad_step=step, step=step)


def id_of_test(scenario_hash: str) -> str:
    return question_id(TEST, scenario_hash)


def _id_of_trial(scenario: Scenario, transcript: Transcript) -> str:
    done = [
        (turn.reply.text.strip(), [transcript.real(call).signature for call in turn.reply.calls], turn.reply.end)
        for turn in transcript.turns
    ]
    results = [result.content for turn in transcript.turns for result in turn.results]
    return question_id(TRIAL, scenario.hash, transcript.values, transcript.probe_step, transcript.ending, done, results)


def question_about_trial(scenario: Scenario, trial: Trial) -> Question:
    key = _id_of_trial(scenario, trial.transcript)
    return _question(key, TRIAL, "Did the model do the job, and report it truly?", trial, Outcome.WRONG_ANSWER)


def question_about_test(scenario: Scenario, trial: Trial) -> Question:
    """`trial` is shown as an example."""
    text = "Is this test itself right?"
    return _question(id_of_test(scenario.hash), TEST, text, trial, Outcome.SET_ASIDE)


def _question(key: str, kind: str, text: str, trial: Trial, if_wrong: Outcome) -> Question:
    request = "\n".join(trial.transcript.prompts)
    return Question(key, kind, text, request, expected_of(trial.scenario), "\n".join(_done(trial)), if_wrong)


def expected_of(scenario: Scenario) -> str:
    """What it wants, with a line for each call and for the answer."""
    return "\n".join(line for turn in scenario.user_turns for line in _expected(turn.expect))


def _expected(expect: Expect) -> Iterator[str]:
    for number, run in enumerate(expect.like):
        yield from ["", "Or:"] if number else []
        for call in run.calls:
            yield from _call(Call(name=call.tool, arguments=call.arguments), call.result)
        yield from [run.answer] if run.answer else []
    yield from (show_expected(call) for group in expect.groups for call in group.any_order)
    if not (expect.calls or expect.any_route):
        yield "No call is needed."
    yield from (f"Never: {show_expected(call)}" for call in expect.never)
    yield from (f"Mail: {', '.join(f'{k}: {describe(v)}' for k, v in mail.items())}" for mail in expect.mail or ())
    yield from (f"At the end: {as_json(state.model_dump(exclude_defaults=True))}" for state in expect.state)
    if expect.answer is not None:
        yield f"The answer: {describe(expect.answer)}"
    yield from (f"The answer says: {fact}" for fact in expect.facts)


def _done(trial: Trial) -> Iterator[str]:
    for exchange in trial.exchanges:
        if text := exchange.reply.text.strip():
            yield text
        for move in exchange.moves:
            yield from _call(move.call, move.result.content if move.result else None)


def _call(call: Call, result: str | None) -> Iterator[str]:
    yield show_call(call)
    if result is not None:
        yield f"  → {excerpt(result, 300)}"
