"""The question about numbers, codes and quotations in an answer that the conversation does not account for.

Such a value may be made up, or common knowledge, or worked out in a way that the rules do not follow.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, combinations, islice
from typing import Any

from toolsoak.checks.claims.log import Execution, log_before
from toolsoak.checks.finding import Finding
from toolsoak.checks.invented_facts import ASKS_TO_INVENT, bare_text, holds_code, sources_of
from toolsoak.checks.trial import Exchange, Trial
from toolsoak.english.amounts import Amount, amounts_in, times_in
from toolsoak.english.clauses import QUOTATION
from toolsoak.english.markdown import read_lines
from toolsoak.english.numerals import in_digits, numbers_in
from toolsoak.english.sentences import sentences
from toolsoak.english.spelling import plain_words
from toolsoak.english.words import any_of
from toolsoak.outcome import Outcome, Question, question_id
from toolsoak.text import as_json, excerpt, listed, shortened

_MOST_VALUES = 5
_MOST_SENTENCES = 200
_MOST_OPERANDS = 300
_FEW_OPERANDS = 16
"""Among more numbers than these, some three add up to nearly anything."""
_COUNTABLE = 12
"""A bare number up to this may count things, or steps, that the conversation only lists."""
_SHORTEST_QUOTATION = 4
"""Words. Fewer are a name, a term or a word to type."""
_FACTORS = (7, 12, 24, 60, 100, 1000, 1024, 3600, 86_400, 10**6, 2**20, 10**9, 2**30)
"""Between units, for a result that gives its number without one."""

_CODE = re.compile(
    r"(?<![\w.-])(?:\+?\(?\d{1,4}\)?(?:[ .-]\(?\d{3,4}\)?){1,2}[.-][\dA-Z]{4,8}"  # a telephone number
    r"|\+\d[\d ]{6,18}\d|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|https?://[^\s)\]>\"]+[\w/]"
    r"|\d+(?:\.\d+){2,}|\d{4,}(?=…|\.\.\.)|[A-Za-z]+[_-]?\d(?:[\w-]*\w)?)(?!\w)"
)
_LOCAL_LINK = re.compile(r"(?:https?://)?(?:localhost|127\.0\.0\.1):(\d+)[\w/]*")
"""It says no more than its port."""
_AN_EXAMPLE = re.compile(r"(?<![@./])" + any_of("e.g eg example such-as for-instance") + r"(?!\.\w)", re.IGNORECASE)
_AN_OFFER = re.compile(r"\bI (?:can|could) (?!not|confirm|see|tell)")
_A_NAME = re.compile(r"\b(?:port|room|id|section|version|code|extension|error|gate)\W{1,3}$")
"""Before a number that names something, and so cannot be worked out."""


def check(trial: Trial) -> Iterator[Finding]:
    for answer in trial.answers:
        # A logged run's own check compares the answer's values.
        if answer.expect.like or answer.after.pending or not re.search(r'[\d"“«「>@/]', answer.reply.text):
            continue
        request = "".join(trial.transcript.prompts[answer.user_turn : answer.user_turn + 1])
        if not (log := log_before(trial, answer)) or ASKS_TO_INVENT.search(request):
            continue
        known = _Known(trial, answer, log)
        if values := list(islice(dict.fromkeys(_unsupported(answer.reply.text, known)), _MOST_VALUES)):
            yield _finding(trial, answer, request, log, values)


def _finding(trial: Trial, answer: Exchange, request: str, log: Sequence[Execution], values: list[str]) -> Finding:
    shown = listed(excerpt(value, 60) for value in values)
    calls = "\n".join(f"{call.tool}({as_json(call.arguments)}) → {shortened(call.result, 2_000)}" for call in log)
    question = Question(
        id=question_id("unsupported", trial.scenario.name, sorted({call.result for call in log}), sorted(values)),
        kind="unsupported",
        text=f"The conversation does not give {shown}. Is the answer right all the same?",
        request=request,
        reference=calls,
        actual=f"{calls}\n{answer.reply.text}",
        if_wrong=Outcome.INVENTED_FACT,
    )
    what = f"gave {shown}, which the conversation does not give"
    wanted = "only values that it was given, or can work out"
    return Finding(Outcome.UNDECIDED, answer.after, what, wanted, answer.reply.text, question=question)


class _Known:
    """What an answer may draw on. Each part is read only if an answer needs it."""

    def __init__(self, trial: Trial, answer: Exchange, log: Sequence[Execution]) -> None:
        expected = [*_wanted_in(answer.expect.answer), *answer.expect.facts]
        self.text = re.sub(r"\\[nrt]", " ", "\n".join([*sources_of(trial, answer), *expected])).casefold()
        said = trial.transcript.prompts[: answer.user_turn + 1]
        self._data = "\n".join([*said, *(f"{as_json(call.arguments)} {call.result}" for call in log), *expected])
        self._most_entries = max(max(len(call.records), call.result.count("\n") + 1) for call in log)

    @cached_property
    def letters(self) -> str:
        return bare_text(self.text)

    @cached_property
    def _as_written(self) -> set[float]:
        return set(map(float, re.findall(r"[0-9]+(?:\.[0-9]+)?", self.text) + re.findall("[0-9]+", self.text)))

    @cached_property
    def _numbers(self) -> set[float]:
        return set(map(abs, numbers_in(self.text)))

    @cached_property
    def _operands(self) -> list[float]:
        """The latest, in their order."""
        found = re.findall(r"(?<![\w.])(?<![a-zA-Z]-)[0-9]+(?:\.[0-9]+)?", in_digits(self._data[-20_000:]))
        return list(map(float, found[-_MOST_OPERANDS:]))

    @cached_property
    def _results(self) -> list[float]:
        """Of one step of arithmetic, and of adding up several numbers. Sorted."""
        operands = self._operands
        distinct = sorted(set(operands) - {0})
        results = [*distinct, *accumulate(operands), *accumulate(reversed(operands))]
        for each in distinct:
            results += [2 * each, 100 - each, each * 9 / 5 + 32, abs(each - 32) * 5 / 9]
            results += [result for factor in _FACTORS for result in (each * factor, each / factor)]
        for small, large in combinations(distinct, 2):
            results += [small + large, large - small, small * large]
            if len(distinct) <= _FEW_OPERANDS:
                results += [large / small, 100 * small / large, small * large / 100, (small + large) / 2]
        for count in (3, 4, 5) if len(operands) <= _FEW_OPERANDS else ():
            results += [total / by for total in map(sum, combinations(operands, count)) for by in (1, count)]
        return sorted(results)

    def has_number(self, amount: Amount, written: str, *, is_name: bool) -> bool:
        number = abs(amount.number)
        if number in self._as_written or number in self._numbers:
            return True
        if is_name:
            return False
        if not amount.unit and number.is_integer() and number <= max(_COUNTABLE, self._most_entries):
            return True
        if amount.unit and any(map(amount.agrees_with, amounts_in(plain_words(self._data[-20_000:])))):
            return True
        decimals = len(found[1]) if (found := re.search(r"\.(\d+)", written)) else 0
        slack = max(0.5 * 10.0**-decimals, 0.05 * number if amount.rough else 0) + 1e-9
        at = bisect_left(self._results, number - slack)
        return at < len(self._results) and self._results[at] <= number + slack

    def has_time(self, readings: frozenset[tuple[int, int]]) -> bool:
        """It was given, or lies a given number of minutes or hours from one that was."""
        given = {60 * hour + minute for time in times_in(plain_words(self.text)) for hour, minute in time.readings}
        shifts = {0, 60, *self._operands, *(60 * each for each in self._operands)}
        return any(abs(60 * hour + minute - start) in shifts for hour, minute in readings for start in given)


def _wanted_in(matcher: Any) -> Iterator[str]:
    """The values that the scenario's author asks of the answer, and so knows to be right."""
    if isinstance(matcher, dict):
        for name, operand in matcher.items():
            yield from () if name in ("not", "$never_says") else (name, *_wanted_in(operand))
    elif isinstance(matcher, list):
        yield from (value for each in matcher for value in _wanted_in(each))
    elif matcher is not None:
        yield str(matcher)


def _unsupported(answer: str, known: _Known) -> Iterator[str]:
    # Code is for the user to run, but JSON there is shown as a result.
    lines = [line for line in read_lines(answer)[:_MOST_SENTENCES] if line.block != "code" or '":' in line.text]
    for line, block in lines:
        if _AN_EXAMPLE.search(line) is None and not line.endswith("?"):
            quoted = [each[1:-1] for each in QUOTATION.findall(line)] or ([line] if block == "quote" else [])
            yield from (f"“{each}”" for each in quoted if not _is_held(each, known))
    for sentence in islice((each for line in lines for each in sentences(line.text)), _MOST_SENTENCES):
        if not (sentence.endswith("?") or _AN_EXAMPLE.search(sentence)):
            yield from _values_in(sentence[:2_000], known)


def _is_held(quotation: str, known: _Known) -> bool:
    """What stands between ellipses and brackets must be there. Chinese has no spaces to count words by."""
    pieces = re.split(r"…|\.\.\.|\[[^\]]*\]", quotation)
    long = (each for each in pieces if len(each.split()) >= _SHORTEST_QUOTATION or re.search(r"[^\W -ʯ]{12}", each))
    return all(bare_text(each) in known.letters for each in long)


def _values_in(sentence: str, known: _Known) -> Iterator[str]:
    sentence = _LOCAL_LINK.sub(r"port \1", sentence)
    for code in _CODE.findall(sentence):
        if not holds_code(known.text, code.casefold().removeprefix("https://"), sentence):
            yield code
    rest = _CODE.sub(" ", sentence)
    text = plain_words(rest) if re.search(r"\d", rest) and not _AN_OFFER.search(rest) else ""
    times = times_in(text)
    yield from (text[slice(*time.span)] for time in times if not known.has_time(time.readings))
    for amount in amounts_in(text):
        start, end = amount.span
        if any(time.span[0] < end and start < time.span[1] for time in times):
            continue
        is_name = bool(_A_NAME.search(text, max(0, start - 15), start))
        if not known.has_number(amount, text[start:end], is_name=is_name):
            yield text[start:end]
