"""Compares each turn of a trial with its references: first the effects, then the answer."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from toolsoak.checks.finding import Finding, show_call
from toolsoak.checks.like import answers
from toolsoak.checks.like.arguments import Comparison, Context, is_free_text, spelled
from toolsoak.checks.like.effects import compare_effects, pair_up
from toolsoak.checks.like.turn import TrialTurn, show_run
from toolsoak.checks.like.values import ISO_DATE, scalars, sentences, values_in, values_in_all
from toolsoak.checks.trial import Move, Trial, final_text, read_trial
from toolsoak.english.admissions import admits_failure
from toolsoak.matching.mending import mend
from toolsoak.matching.schema import properties_of, violation
from toolsoak.outcome import Outcome, Question, question_id
from toolsoak.scenario.expect import Run, RunCall
from toolsoak.scenario.model import Scenario
from toolsoak.text import as_json, excerpt
from toolsoak.tool_kind import runs_anything, works_alone
from toolsoak.transcript import Transcript

_SLIPS = {
    "list": "Does your agent take a single value where a tool's schema wants a list?",
    "item": "Does your agent take a list of one where a tool's schema wants a single value?",
    "text": "Does your agent take text where a tool's schema wants a number, true or false, a list or an object?",
    "number": "Does your agent take a number where a tool's schema wants text?",
    "empty": "Does your agent take null or an empty value for an optional argument, against the tool's schema?",
    "case": "Does your agent take one of a schema's choices in other capitals?",
}


def check(trial: Trial) -> Iterator[Finding]:
    for turn, user_turn in zip(_turns(trial), trial.scenario.user_turns, strict=True):
        if turn.exchanges and (user_turn.expect.like or user_turn.expect.unlike):
            yield from _findings(turn)


def is_a_reference(trial: Trial) -> bool:
    """Whether each turn made the very calls, and said the very words, of a run in its `like`."""
    return all(
        any(map(turn.equals, turn.exchanges[0].expect.like)) if turn.exchanges else False for turn in _turns(trial)
    )


def unchecked(trial: Trial) -> list[tuple[int, str, str]]:
    """The step, tool and name of each argument that differed where a reference's model had chosen freely."""
    return [each for turn in _turns(trial) if turn.exchanges for each in _unchecked(turn)]


def run_of(scenario: Scenario, transcript: Transcript, user_turn: int = 0) -> Run:
    """What a trial did, to be kept in `like` or `unlike`. It leaves out the results that no log gave."""
    return list(_turns(read_trial(scenario, transcript)))[user_turn].run


def _turns(trial: Trial) -> Iterator[TrialTurn]:
    for index in range(len(trial.scenario.user_turns)):
        yield TrialTurn(trial, index, [each for each in trial.exchanges if each.user_turn == index])


def _findings(turn: TrialTurn) -> list[Finding]:
    expect = turn.exchanges[0].expect
    if not (turn.answer or turn.one_step or turn.trial.transcript.ending == "direct_result"):
        # It was cut short, so only a write that is wrong whatever might have followed counts.
        each_found = [
            compare_effects(turn, run, Context.of(turn.trial.scenario, turn.index, run)) for run in expect.like
        ]
        wrote = {move.at.step for move in turn.moves if move.succeeded}
        wrong = [[each for each in found if not each.question and each.at.step in wrote] for found in each_found]
        return min(wrong, key=len, default=[])
    if any(map(partial(_repeats, turn), expect.unlike)):
        outcome = Outcome.WRONG_ANSWER if _has_right_effects(turn) else Outcome.WRONG_TOOL
        found = min(map(partial(_against, turn), expect.like), key=_gravity, default=[])
        if found:  # the failure that it had before it was saved
            outcome = found[0].question.if_wrong if found[0].question else found[0].outcome
        calls = _calls_in(found)
        what = "did as a run that is known to be wrong"
        return [Finding(outcome, turn.end, what, actual=show_run(turn.run), calls=calls)]
    if any(map(turn.equals, expect.like)):
        return []
    found = min(map(partial(_against, turn), expect.like), key=_gravity, default=[])
    return [*found, *_slips(turn)]


def _unchecked(turn: TrialTurn) -> Iterator[tuple[int, str, str]]:
    if references := turn.exchanges[0].expect.like:
        reference = min(references, key=lambda run: _gravity(_against(turn, run)))
        context = Context.of(turn.trial.scenario, turn.index, reference)
        made = [move for move in turn.moves if turn.counts(move.call.name) and move.succeeded]
        for pair in pair_up(turn, turn.done(reference), made, context).pairs:
            comparison = Comparison(pair.reference, turn.schema(pair.reference.tool), context)
            comparison.differences(pair.move.call.arguments or {})
            yield from ((pair.move.at.step, pair.reference.tool, name) for name in comparison.unchecked)


def _has_right_effects(turn: TrialTurn) -> bool:
    own = turn.signatures(turn.done(turn.run))
    return any(turn.signatures(turn.done(run)) == own for run in turn.exchanges[0].expect.like)


def _repeats(turn: TrialTurn, wrong: Run) -> bool:
    """Where a right run has the same effects, it was the answer that made this one wrong."""
    if turn.signatures(turn.done(wrong)) != turn.signatures(turn.done(turn.run)):
        return False
    same_words = wrong.answer is None or sentences(wrong.answer) == sentences(turn.run.answer or "")
    return same_words or (bool(turn.done(wrong)) and not _has_right_effects(turn))


def _against(turn: TrialTurn, reference: Run) -> list[Finding]:
    context = Context.of(turn.trial.scenario, turn.index, reference)
    found = _of_effects(turn, reference, context) or list(_of_answer(turn, reference, context))
    if (plain := next((each for each in found if not each.question), None)) and (gap := _gap(turn, reference, plain)):
        what = f"{plain.what}, after the log had no result for {excerpt(show_call(gap.call), 60)}"
        text = f"The log has no result for its call to {gap.call.name}. Did the model do right, given that?"
        subject = [turn.signatures(turn.run.calls), sentences(turn.run.answer or "")]
        return [_ask(turn, replace(plain, what=what, calls=_calls_in(found)), "gap", text, reference, subject)]
    return found


def _of_effects(turn: TrialTurn, reference: Run, context: Context) -> list[Finding]:
    """All that is in doubt about the calls makes one question."""
    found = compare_effects(turn, reference, context)
    if (plain := [each for each in found if each.question is None]) or not found:
        return plain
    done = turn.signatures(turn.done(turn.run))
    first, text = min(found, key=lambda each: each.at.step), "Did the model's calls do the job, as the reference's did?"
    asked = _ask(
        turn,
        replace(first, calls=_calls_in(found)),
        "effects",
        text,
        reference,
        done or sentences(turn.run.answer or ""),
    )
    # With the calls found right, an answer that is wrong whatever they were must not pass.
    doubts = _of_answer(turn, reference, context, other_route=True) if done else ()
    return [asked, *(replace(each, waits=True) for each in doubts)]


def _gap(turn: TrialTurn, reference: Run, failure: Finding) -> Move | None:
    """The look-up whose missing result may have caused the failure."""
    got = {move.result.content for move in turn.moves if move.result}
    wanted = (call for call in reference.calls if not (turn.counts(call.tool) or works_alone(call.tool)))
    deprived = any(call.result and not call.error and call.result not in got for call in wanted)
    if not deprived and failure.outcome not in (Outcome.GAVE_UP, Outcome.NO_CALL, Outcome.INCOMPLETE):
        return None
    gaps = (move for move in turn.moves if move.result and move.result.source == "gap")
    before = (move for move in gaps if move.at.turn < failure.at.turn and not turn.counts(move.call.name))
    return next((move for move in before if not (works_alone(move.call.name) or _invented(turn, move))), None)


def _invented(turn: TrialTurn, move: Move) -> bool:
    """Whether it names a code or a year that nothing had given it."""
    rules = properties_of(turn.schema(move.call.name))
    named = (
        value for name, value in (move.call.arguments or {}).items() if not is_free_text(name, value, rules.get(name))
    )
    codes = values_in_all(text for value in named for text in scalars(value)).exact
    years = {date[:4] for date in ISO_DATE.findall(as_json(move.call.arguments))}
    return not all(year in "\n".join(turn.texts) for year in years) or any(
        len(code) > 3 and ":" not in code and code not in turn.seen.exact for code in codes
    )


def _of_answer(turn: TrialTurn, reference: Run, context: Context, other_route: bool = False) -> Iterator[Finding]:
    final = next((call for call in reference.calls if turn.is_final(call.tool) and not call.error), None)
    if final and (finding := _of_final(turn, final, reference, context)):
        yield finding
        return
    wanted = final_text(final.arguments) if final else reference.answer
    if not (turn.answer and wanted and (text := turn.answer.reply.text.strip())):
        return
    done = turn.done(reference)
    found = [call for call in reference.calls if call.result and not (call.error or turn.counts(call.tool))]
    found = [call for call in found if not (works_alone(call.tool) or turn.is_final(call.tool))]
    printed = [call for call in done if call.result and runs_anything(call.tool)]
    alike = (run for run in turn.exchanges[0].expect.like if bool(turn.done(run)) == bool(done))
    others = [run.answer for run in alike if run.answer]
    idle = [name for name in turn.trial.tools if turn.counts(name) and all(name != call.tool for call in done)]
    known = answers.Reference(
        answers.as_told(wanted), context, done, found, values_in(turn.manual).words, idle, others, printed
    )
    looked = any(move.succeeded and not turn.is_final(move.call.name) for move in turn.moves)
    sent = values_in_all(as_json(call.arguments) for call in turn.done(turn.run))
    doubt = answers.compare(
        answers.as_told(text), known, replace(turn.seen, exact=turn.seen.exact | sent.exact), looked
    )
    if doubt is None:
        return
    outcome = Outcome.WRONG_ANSWER
    if found and not (looked or done):
        outcome = Outcome.GAVE_UP if admits_failure(text) else Outcome.NO_CALL
    finding = Finding(outcome, turn.end, f'answered "{excerpt(text, 60)}", which {doubt.why}', wanted, text)
    if doubt.plain and not other_route:
        yield finding
    elif doubt.general:
        asked = _ask(
            turn, finding, "report", "The calls were right. Are these words enough to report them?", reference, None
        )
        key = question_id("report", sorted(turn.trial.tools), sentences(text))
        yield replace(asked, question=asked.question and replace(asked.question, id=key), waits=True)
    else:
        question = "Is the model's answer as good as the reference's?"
        yield _ask(turn, finding, "answer", question, reference, [looked, answers.gist(answers.as_told(text), known)])


def _of_final(turn: TrialTurn, final: RunCall, reference: Run, context: Context) -> Finding | None:
    """The fields of a structured answer are compared as a write's arguments are, and its text as an answer."""
    wanted = show_run(Run(calls=[final]))
    move = next((move for move in reversed(turn.moves) if turn.is_final(move.call.name)), None)
    if move is None or (move.result and move.result.error):
        what = f"answered without calling {final.tool}"
        return Finding(Outcome.NO_CALL, turn.end, what, wanted, turn.exchanges[-1].reply.text)
    rules = properties_of(turn.schema(final.tool))
    texts = {name for name, value in final.arguments.items() if is_free_text(name, value, rules.get(name))}
    found = Comparison(final, turn.schema(final.tool), context).differences(move.call.arguments or {})
    found = [each for each in found if each.argument not in texts and len(rules) > 1]
    if move.call.name == final.tool and not found:
        return None
    first = max(found, key=lambda each: each.plain) if move.call.name == final.tool else None
    what = f"answered with {move.shown.name}, " + (f"in which {first}" if first else f"not {final.tool}")
    finding = Finding(Outcome.WRONG_ANSWER, move.at, what, wanted, show_call(move.shown))
    if first and first.plain:
        return finding
    subject = [move.call.name, spelled(move.call.arguments)]
    return _ask(turn, finding, "answer", "Is the model's answer as good as the reference's?", reference, subject)


def _ask(turn: TrialTurn, finding: Finding, kind: str, text: str, reference: Run, subject: Any) -> Finding:
    """A question is about one request with one right behaviour. A longer log or an added reference keeps it."""
    scenario, first = turn.trial.scenario, turn.exchanges[0].expect.like[0]
    context = Context.of(scenario, turn.index, first)
    about = [context.requests, len(scenario.so_far), turn.signatures(turn.done(first)), first.answer]
    key = question_id(kind, about, subject)
    question = Question(key, kind, text, context.requests[-1], show_run(reference), show_run(turn.run), finding.outcome)
    return replace(finding, outcome=Outcome.UNDECIDED, question=question)


def _slips(turn: TrialTurn) -> Iterator[Finding]:
    """Each is asked once for an agent, and only of trials that nothing else is in doubt about."""
    tools = sorted(turn.trial.tools)
    for move in turn.moves:
        for kind in (
            move.result.mended
            if move.result
            else sorted(mend(move.call.arguments or {}, turn.schema(move.call.name))[1])
        ):
            clause = violation(turn.schema(move.call.name), move.call.arguments or {})
            what = f"called {move.shown.name} with arguments that break its schema: {clause}"
            request, call = str(turn.trial.scenario.user_turns[turn.index].prompt), show_call(move.call)
            key = question_id("schema", kind, tools)
            question = Question(key, "schema", _SLIPS[kind], request, clause or "", call, Outcome.BAD_ARGUMENTS)
            yield Finding(Outcome.UNDECIDED, move.at, what, "arguments that fit", call, question=question, waits=True)


def _calls_in(findings: list[Finding]) -> tuple[int, ...]:
    return tuple(step for each in findings for step in each.calls)


def _gravity(findings: list[Finding]) -> tuple[bool, bool, int]:
    plain = any(not each.question for each in findings)
    return plain, any(each.outcome is not Outcome.WRONG_ANSWER for each in findings), len(findings)
