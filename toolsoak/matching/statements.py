"""What a text says and states.

A wording is whole words, with `a|b` for alternatives, `(a|b)` inside it, `*` for any ending and `...` for a gap.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from toolsoak.english.amounts import Amount, amounts_in, as_amount, as_time, times_in
from toolsoak.english.sentences import Span, sentence_around
from toolsoak.english.spelling import plain_text, plain_words
from toolsoak.english.stance import is_asserted, is_replaced, is_stated
from toolsoak.matching.scalars import as_text

_PERHAPS = r"(?:maybe|perhaps|possibly|(?:it )?(?:might|may|could) (?:also |actually )?be)"
_OR_NUMBER = re.compile(
    rf"(?: [a-z]+){{0,3}}[ ,(—]+(?:or|(?:(?:or|but|though|although) )?{_PERHAPS}) (?:[a-z]+ ){{0,3}}|-| to "
)
_OR_AFTER = re.compile(r"(?: \w+)?[ ,(—]+or (?!so\b|not\b)")
_OR_BEFORE = re.compile(r"\bor (?:(?:the|in|at|on|maybe|perhaps|possibly) ){0,3}(?:\S*/)?$")
_RESTATED = re.compile(
    r" ?(?:\(|/|=|≈|,? or|[,—] (?:ie|that is|which is)|,|—) ?(?:(?:about|roughly|approx\w*|around) |[~≈] ?)?"
)
_OPPOSITE = re.compile(r"un([a-z]{3,}(?:ed|able)|paid|read|sent|healthy|safe)", re.IGNORECASE)

_GROUP = r"\([^()|]*\|[^()]*\)"
_TOKEN = re.compile(rf"({_GROUP}| ?\.\.\. ?|\*|\|)")
_SPACE = r"""(?:[ :"']{1,4}| [|—] )"""  # "Status: down" and a table's row say "status down"
_ENDS_GAP = "not|no|never|and|but|n?or|so|that|because|if|rather|instead|without"
_GAP = rf"""{_SPACE}(?:(?!(?:{_ENDS_GAP})\b)[\w$€£%@/'"-]+(?:\.\w+)*{_SPACE}){{0,4}}?"""


def mentions(value: Any, text: str) -> list[Span]:
    """Where the text, already plain, has this amount, time or wording."""
    wording = as_text(value)
    if wanted := as_amount(plain_words(wording)):
        return [amount.span for amount in amounts_in(text) if amount.is_written_as(wanted)]
    if time := as_time(plain_words(wording)):
        return [each.span for each in times_in(text) if each.readings & time.readings]
    if opposite := _OPPOSITE.fullmatch(wording):
        wording += f"|(not|not yet|not been) {opposite[1]}"
    return [found.span() for found in pattern_of(wording).finditer(text) if found[0]]


def says(wordings: list[Any], text: str) -> bool:
    text = plain_text(text)
    return any(is_stated(text, span) for wording in wordings for span in mentions(wording, text))


def never_says(wordings: list[Any], text: str) -> bool:
    return asserted_words(wordings, text) is None


def asserted_words(wordings: list[Any], text: str) -> str | None:
    """The first words of the text that assert one of these wordings."""
    text = plain_text(text)
    spans = (span for wording in wordings for span in mentions(wording, text))
    return next((text[slice(*span)] for span in spans if is_asserted(text, span)), None)


def states(values: list[Any], text: str) -> bool:
    return not unstated(values, text)


def unstated(values: list[Any], text: str) -> list[Any]:
    text = plain_text(text)

    def counts(value: Any, span: Span) -> bool:
        if not is_replaced(text, span):
            return True
        # Both sides of a change may be wanted.
        sentence = " ".join(sentence_around(text, span))
        return any(mentions(other, sentence) for other in values if other != value)

    return [
        value
        for value in values
        if not any(is_stated(text, span) and counts(value, span) for span in _unhedged(value, text))
    ]


def _unhedged(value: Any, text: str) -> Iterator[Span]:
    if not (wanted := as_amount(plain_words(as_text(value)))):
        for span in mentions(value, text):
            before, after = sentence_around(text, span)
            if not _OR_BEFORE.search(before) and not _OR_AFTER.match(after):
                yield span
        return
    amounts = amounts_in(text)
    for at, amount in enumerate(amounts):
        neighbours = [*amounts[max(0, at - 1) : at], *amounts[at + 1 : at + 2]]
        if amount.is_written_as(wanted) and not any(_rivals(amount, each, wanted, text) for each in neighbours):
            yield amount.span


def _rivals(amount: Amount, other: Amount, wanted: Amount, text: str) -> bool:
    """As in "61 or 16", "between 50 and 61", and a conversion that is wrong."""
    if other.agrees_with(wanted) or other.relative:
        return False
    first, second = sorted((amount.span, other.span))
    between = text[first[1] : second[0]]
    if other.unit and other.unit != (amount.unit or wanted.unit):
        return first == amount.span and other.is_comparable(wanted) and bool(_RESTATED.fullmatch(between))
    opening = text[max(0, first[0] - 8) : first[0]]
    if opening.endswith("from "):  # a change
        return False
    return bool(_OR_NUMBER.fullmatch(between)) or (between == " and " and opening == "between ")


def no_other(values: list[Any], text: str) -> bool:
    text, written = plain_text(text), [plain_words(as_text(value)) for value in values]
    amounts = [amount for each in written if (amount := as_amount(each)) and amount.unit]
    times = {reading for each in written if (time := as_time(each)) for reading in time.readings}
    names = [each for each in written if not (as_amount(each) or as_time(each))]
    other_times = [each.span for each in times_in(text) if not each.readings & times] if times else []
    others = *_other_amounts(amounts, text), *other_times, *_other_names(names, text)
    return not any(is_asserted(text, span) for span in others)


def _other_amounts(allowed: list[Amount], text: str) -> Iterator[Span]:
    for amount in amounts_in(text):
        alike = [each for each in allowed if amount.unit and each.unit and amount.unit.kind == each.unit.kind]
        at_odds = any(amount.is_comparable(each) or amount.number == each.number for each in alike)
        if at_odds and not amount.relative and not any(map(amount.agrees_with, alike)):
            yield amount.span


def _other_names(allowed: list[str], text: str) -> Iterator[Span]:
    """`T-12` bars `T-21`, `page 14` bars `page 41`, and `9 rows` bars `6 rows`."""
    numbers_by_form: dict[str, list[list[str]]] = {}
    for name in allowed:
        form = re.sub(r"\d+", lambda _: r"\d+", re.escape(name)).replace(r"\ \d", r"(?::? | [|—] )\d")
        numbers_by_form.setdefault(form, []).append(re.findall(r"\d+", name))
    loose = {amount.span[0] for amount in amounts_in(text) if amount.relative or amount.rough}
    for form, numbers in numbers_by_form.items():
        for found in re.finditer(rf"(?<![\w.-]){form}(?!\w)", text):
            if re.findall(r"\d+", found[0]) not in numbers and found.start() not in loose:
                yield found.span()


@lru_cache(maxsize=1024)
def pattern_of(wording: str) -> re.Pattern[str]:
    """For a text that `plain_text` has read."""
    return re.compile(rf"(?:(?<![\w])(?<!\w-)(?<!\d\.)|(?=\W))(?:{_translated(wording)})(?:(?<=\W)|(?!-?\w|\.\d))")


def sample_of(wording: str) -> str:
    firsts = re.sub(_GROUP, lambda group: group[0][1:].partition("|")[0], wording)
    return " ".join(firsts.partition("|")[0].replace("*", "").replace("...", " ").split())


def has_empty_choice(wording: str) -> bool:
    choices = re.sub(_GROUP, lambda group: group[0][1:-1], wording).split("|")
    return not all(plain_words(choice.replace("...", "")) for choice in choices)


def _translated(wording: str) -> str:
    pieces = _TOKEN.split(re.sub(r" *\| *", "|", " ".join(wording.split())))
    return "".join(_sign(piece) if at % 2 else _words(piece) for at, piece in enumerate(pieces))


def _sign(sign: str) -> str:
    return f"(?:{_translated(sign[1:-1])})" if sign[0] == "(" else {"*": r"\w*", "|": "|"}.get(sign, _GAP)


def _words(piece: str) -> str:
    words = _SPACE.join(map(re.escape, plain_words(piece).split()))
    return _SPACE * piece.startswith(" ") + words + _SPACE * (piece.endswith(" ") and bool(words))
