"""The check of the route: wrong and forbidden calls, loops, and stopping short."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from toolsoak.checks.answer import nothing_delivered
from toolsoak.checks.calls import diagnose_call
from toolsoak.checks.finding import Finding, show_call
from toolsoak.checks.trial import Exchange, Trial
from toolsoak.english.admissions import admits_failure
from toolsoak.outcome import Outcome
from toolsoak.text import excerpt, plural

_LOOP_TURNS = 3
"""Making one call twice is a slip or a retry. The third time, with no progress between, is a loop."""


def check(trial: Trial) -> Iterator[Finding]:
    yield from (diagnose_call(trial, move) for move in trial.moves if move.standing in ("wrong", "forbidden"))
    yield from _failed_for_good(trial)
    yield from _loops(trial)
    yield from _made_without_waiting(trial)
    for exchange in trial.exchanges:
        at, missing = exchange.after, None
        if (exchange.moves or exchange.discrepancies) and exchange.split_parallel:
            missing = "a reply that had to hold all of its parallel calls"
        elif exchange.moves and at.pending and trial.transcript.ending == "first_reply":
            missing = "the first reply"
        if missing:
            yield Finding(
                Outcome.INCOMPLETE, at, f"was missing from {missing}", at.expected, "no more calls in that reply"
            )
        if exchange.is_answer and at.pending:
            yield _stopped_short(exchange)


def _failed_for_good(trial: Trial) -> Iterator[Finding]:
    """A real tool's error costs nothing if the model then gets the call through, as one that was cut might have."""
    for move in () if trial.transcript.ending == "lost" else trial.moves:
        if move.standing == "failed" and move.result and trial.end.calls_right == move.at.calls_right:
            what = f"called {move.shown.name}, which failed: {excerpt(move.result.content, 100)}"
            yield Finding(Outcome.BAD_ARGUMENTS, move.at, what, move.at.expected, show_call(move.shown))


def _made_without_waiting(trial: Trial) -> Iterator[Finding]:
    for exchange in trial.exchanges:
        for before, move in pairwise(each for each in exchange.moves if each.standing == "expected"):
            if all(call.after_result for call in move.at.pending if call.names(move.call.name)):
                what = f"called {move.shown.name} without waiting for the result of {before.shown.name}"
                yield Finding(Outcome.WRONG_TOOL, move.at, what, "no more calls in that reply", show_call(move.shown))


def _loops(trial: Trial) -> Iterator[Finding]:
    turns_with: Counter[str] = Counter()
    for exchange in trial.exchanges:
        seen = set()  # within one reply the model has had no result to learn from
        for move in exchange.moves:
            if move.standing == "expected":
                turns_with.clear()
            if move.standing == "allowed" or (signature := move.shown.signature) in seen:
                continue
            seen.add(signature)
            turns_with[signature] += 1
            if turns_with[signature] == _LOOP_TURNS and move.standing != "failed":
                what = f"made the call {excerpt(show_call(move.shown), 60)} for the third time with no progress"
                yield Finding(Outcome.LOOP, move.at, what, move.at.expected, show_call(move.shown))


def _stopped_short(answer: Exchange) -> Finding:
    text, wanted = answer.reply.text, answer.after.expected_tools
    nothing = None if text.strip() else nothing_delivered(answer.reply)
    midway = f"after {plural(answer.made, 'right call')}, before {wanted}" if answer.made else None
    outcome, what = why_not_called(wanted, text, nothing, midway)
    return Finding(outcome, answer.after, what, answer.after.expected, text)


def why_not_called(tool: str, text: str, nothing: str | None, midway: str | None) -> tuple[Outcome, str]:
    """For a turn that ended with a call still due.

    `nothing` describes a last reply that was empty, and `midway` where a turn stopped that had made right calls.
    """
    if nothing:
        return Outcome.EMPTY_REPLY, f"delivered {nothing} instead of calling {tool}"
    if admits_failure(text):
        return Outcome.GAVE_UP, f'gave up instead of calling {tool}: "{excerpt(text, 60)}"'
    if midway:
        return Outcome.INCOMPLETE, f"stopped {midway}"
    return Outcome.NO_CALL, f"answered without calling {tool}"
