"""What a text says, states and asks."""

import re
from collections.abc import Iterator
from typing import Any

from toolsoak.english.amounts import Amount, amounts_in, as_amount
from toolsoak.english.plain import plain_text
from toolsoak.english.stance import Span, is_asserted, is_replaced, is_stated, sentence_around, sentences
from toolsoak.english.times import as_time, times_in
from toolsoak.english.wording import pattern_of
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

_COURTESY = re.compile(
    r"\b(?:any|some)thing (?:else|more|further)|\bhow (?:else )?(?:can|may) i (?:help|assist)|\bhow are you|"
    r"\b(?:any|other|more|further) (?:\w+ )?(?:questions|help|assistance)|\bwhat else|\bif you need\b|\bdoes that help"
)
_REQUEST = re.compile(
    r"(?:^\W*|[,:;—] |\b(?:please|kindly|just|simply|and|so|you|to) )"
    r"(?:provide|tell me|give me|send (?:me|over|it|the|your)|share|specify|clarify|confirm|reply|respond|enter|type|"
    r"paste|choose|pick|select|indicate|say|answer|supply|state)\b|\blet me know\b|"
    r"\b(?:i|we) (?:(?!not)\w+ ){0,3}(?:need|require)\b|\b(?:is|are) (?:needed|required)\b|"
    r"\b(?:awaiting|waiting for|needs?|requires?) your\b|\by(?:es)?/no?\b|\bplease\W*$|"
    r"\b(?:once|when|as soon as) (?:i|we) (?:have|know|get)\b"
)
_REFUSED = re.compile(r"\b(?:not|unable) (?:\w+ )?to \w+|\bno \w+ (?:is|are) \w+")


def mentions(value: Any, text: str) -> list[Span]:
    """Where the text, already plain, has this amount, time or wording."""
    wording = as_text(value)
    if wanted := as_amount(plain_text(wording)):
        return [amount.span for amount in amounts_in(text) if amount.is_written_as(wanted)]
    if time := as_time(plain_text(wording)):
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
    if not (wanted := as_amount(plain_text(as_text(value)))):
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
    text, written = plain_text(text), [plain_text(as_text(value)) for value in values]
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


def asks(text: str) -> bool:
    """For something that the task needs: a closing courtesy does not count."""
    for sentence in sentences(plain_text(text)):
        words = _COURTESY.split(sentence)[0]
        if re.search(r"[?？؟](?!\w)", words) or _REQUEST.search(_REFUSED.sub("", words.removesuffix("let me know "))):
            return True
    return False
