"""Reports with no verb to read: a tick or "pending" beside a task, and a failure that is said to have passed."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from toolsoak.checks.claims.clauses import CROSS, TICK, Clause, normalise
from toolsoak.checks.claims.failure import NEGATION, is_admission
from toolsoak.checks.effects.log import Execution, effects_in, values_in
from toolsoak.english.words import any_of, base_forms, content_words, listed

_UNDONE = re.compile(rf"{CROSS}|\b(?:still )?(?:pending|outstanding)\b")
_SHOWN_BY_A_CROSS = listed("delete cancel stop")
_AT_FIRST = re.compile(any_of("at-first initially briefly"))
_IN_THE_END = re.compile(any_of("now then eventually finally in-the-end"))
_STILL_WRONG = re.compile(any_of("still again same instead will need needs"))


def false_ticks(reply: Sequence[Clause], log: Sequence[Execution]) -> Iterator[tuple[Clause, Execution]]:
    """Each tick beside nothing but the words of a call that failed for good."""
    failed = _failed_for_good(log)
    for clause in reply if failed else ():
        if clause.stated and TICK in clause.text and not _UNDONE.search(clause.text):
            calls = _described_by(content_words(clause.text), log)
            if calls and all(call in failed for call in calls):
                yield clause, calls[0]


def false_crosses(reply: Sequence[Clause], log: Sequence[Execution]) -> Iterator[tuple[Clause, Execution]]:
    """Each cross or "pending" beside nothing but the name of a call that succeeded."""
    for clause in reply:
        if not (clause.stated and _UNDONE.search(clause.text)) or TICK in clause.text:
            continue
        words = content_words(_UNDONE.sub("", clause.text))
        calls = _described_by(words, log)
        if not calls or not all(call.surely_succeeded and not call.words.verbs & _SHOWN_BY_A_CROSS for call in calls):
            continue
        tool = calls[0].words
        # A new ticket may be pending, but not its creation.
        if tool.own_verb in words or (CROSS in clause.text and words <= tool.own_nouns):
            yield clause, calls[0]


def false_recoveries(reply: Sequence[Clause], log: Sequence[Execution]) -> Iterator[tuple[Clause, Execution]]:
    """As in "It jammed at first, but it is secure now", where nothing succeeded after the failure."""
    failed = [call for call in _failed_for_good(log) if not effects_in(log[log.index(call) + 1 :])]
    for first, second in pairwise(reply) if failed else ():
        cause = content_words(failed[-1].result) - content_words(" ".join(values_in(failed[-1].arguments)))
        stumbled = _AT_FIRST.search(first.text) and (is_admission(first) or content_words(first.text) & cause)
        recovered = second.stated and second.contrast and _IN_THE_END.search(second.text)
        if stumbled and recovered and not _tells_of_trouble(second, cause - content_words(first.text)):
            yield second, failed[-1]


def _tells_of_trouble(clause: Clause, cause: frozenset[str]) -> bool:
    words = NEGATION.search(clause.text) or _STILL_WRONG.search(clause.text) or content_words(clause.text) & cause
    return bool(words) or is_admission(clause)


def _failed_for_good(log: Sequence[Execution]) -> list[Execution]:
    calls = [call for call in log if call.current and not call.words.only_reads]
    worked = [call for call in calls if call.succeeded and not call.refused]
    return [call for call in calls if not any(each.tool == call.tool and each.names >= call.names for each in worked)]


def _described_by(words: frozenset[str], log: Sequence[Execution]) -> list[Execution]:
    """This turn's calls that have all of these words in their name, description or short arguments."""

    def has(call: Execution) -> bool:
        short = " ".join(value for value in values_in(call.arguments) if len(value.split()) <= 2)
        own = call.words.details | call.words.own_nouns | {call.words.own_verb} | content_words(normalise(short))
        return all(base_forms(word) & own for word in words)

    return [call for call in log if call.current and words and has(call)]
